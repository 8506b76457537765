import { embeddedBytes } from '#platform/kernels/embedded'
import { ParquetError } from '../common/errors.ts'

const compiled = new Map<string, WebAssembly.Module>()

/** A new instance, with memory of its own, of a module given as text or, where that is forbidden, precompiled. */
export function instantiate<Exports>(wasm: string | WebAssembly.Module, imports?: WebAssembly.Imports): Exports {
  const module = typeof wasm === 'string' ? compile(wasm) : wasm
  try {
    return new WebAssembly.Instance(module, imports).exports as Exports
  } catch (cause) {
    throw new ParquetError('LIMIT', 'There is no room for another WebAssembly memory', {}, { cause })
  }
}

function compile(text: string): WebAssembly.Module {
  let module = compiled.get(text)
  if (module) return module
  const bytes = embeddedBytes(text)
  try {
    module = new WebAssembly.Module(bytes)
  } catch (cause) {
    const reason =
      "WebAssembly with SIMD cannot be compiled here. In a page, add 'wasm-unsafe-eval' to script-src in the " +
      'Content-Security-Policy; in Node, run without --jitless; on Cloudflare Workers, bundle with the "workerd" condition'
    throw new ParquetError('UNSUPPORTED', reason, {}, { cause })
  }
  compiled.set(text, module)
  return module
}
