// Makes two things show up in a CPU profile that otherwise would not. Only the profiled process is changed.
import { readFileSync } from 'node:fs'

/** The profiler charges a built-in to its caller, so each of those that move memory gets a frame of its own. */
export function exposeCopies() {
  const prototype = Object.getPrototypeOf(Uint8Array.prototype)
  for (const name of ['set', 'slice', 'fill', 'copyWithin']) {
    const builtIn = prototype[name]
    prototype[name] = function typedArrayCopy(...args) {
      return builtIn.apply(this, args)
    }
  }
}

/** The decoding kernels ship without their functions' names, so the build in the file `named` is compiled in their place. */
export function nameKernels(named) {
  const shipped = readFileSync(new URL('../../src/kernels/generated/decode.wasm', import.meta.url))
  WebAssembly.Module = new Proxy(WebAssembly.Module, {
    construct: (Module, [bytes]) => new Module(shipped.equals(bytes) ? readFileSync(named) : bytes),
  })
}
