// The reference zstd decoder, as scripts/third-party-wasm.mjs prepares it.
import { corrupt, ParquetError } from '../common/errors.ts'
import { wasm } from '../kernels/generated/zstd.ts'
import { instantiate } from '../kernels/instantiate.ts'
import type { Codec } from './codec.ts'
import { checkInflatedSize, damagedPage } from './failures.ts'
import { type WasmDecoder, wasmCodec } from './wasm-codec.ts'

interface ZstdExports {
  memory: WebAssembly.Memory
  initialize(): void
  malloc(size: number): number
  free(address: number): void
  /** The number of bytes written, or a negative number. */
  decompress(output: number, capacity: number, input: number, size: number): number
}

const WASM_PAGE = 65536

function instantiateZstd(): ZstdExports {
  const resize = (bytes: number): boolean => {
    try {
      memory.grow(Math.ceil(((bytes >>> 0) - memory.buffer.byteLength) / WASM_PAGE))
      return true
    } catch {
      return false
    }
  }
  const exports = instantiate<ZstdExports>(wasm, { host: { resize } })
  const { memory } = exports
  exports.initialize()
  return exports
}

function createDecoder(): WasmDecoder {
  const { memory, malloc, free, decompress } = instantiateZstd()
  return {
    memory,
    decompress(input, output) {
      const needed = input.length + output.length
      const from = needed < 2 ** 31 ? malloc(needed) : 0
      if (from === 0)
        throw new ParquetError('LIMIT', `There is no room to inflate a zstd page of ${output.length} bytes`)
      const to = from + input.length
      new Uint8Array(memory.buffer).set(input, from)
      const size = decompress(to, output.length, from, input.length)
      if (size < 0) throw damagedPage('zstd')
      checkInflatedSize('zstd', size, output)
      output.set(new Uint8Array(memory.buffer, to, size))
      free(from)
    },
  }
}

export const zstd: Codec = wasmCodec('zstd', createDecoder)

/** The decoder's answer when the output does not fit. */
const OUTPUT_TOO_SMALL = -70
let unsized: WeakRef<ZstdExports> | undefined

/** Decompresses data that does not say how large it is, as Avro's blocks do not. Undefined if it is over `maxBytes`. */
export function decompressUnsized(input: Uint8Array, maxBytes: number): Uint8Array | undefined {
  const decoder = unsized?.deref() ?? instantiateZstd()
  unsized = new WeakRef(decoder)
  const { memory, malloc, free, decompress } = decoder
  for (let guess = 16 * input.length + WASM_PAGE; ; guess *= 4) {
    const capacity = Math.min(guess, maxBytes)
    const from = input.length + capacity < 2 ** 31 ? malloc(input.length + capacity) : 0
    if (from === 0) return undefined
    new Uint8Array(memory.buffer).set(input, from)
    const size = decompress(from + input.length, capacity, from, input.length)
    const output = size < 0 ? undefined : new Uint8Array(memory.buffer, from + input.length, size).slice()
    free(from)
    if (!output && size !== OUTPUT_TOO_SMALL) throw corrupt('The zstd data is damaged')
    if (output || capacity === maxBytes) return output
  }
}
