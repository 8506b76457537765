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

const MAX_BLOCK_BYTES = 2 ** 17
let unsized: WeakRef<ZstdExports> | undefined

/** Decompresses data that need not say how large it is, as in Avro's blocks. Undefined if it is over `maxBytes`. */
export function decompressUnsized(input: Uint8Array, maxBytes: number): Uint8Array | undefined {
  const decoder = unsized?.deref() ?? instantiateZstd()
  unsized = new WeakRef(decoder)
  const { memory, malloc, free, decompress } = decoder
  const bound = sizeBound(input)
  const capacity = Math.min(bound, maxBytes)
  const from = input.length + capacity < 2 ** 31 ? malloc(input.length + capacity) : 0
  if (from === 0) return undefined
  new Uint8Array(memory.buffer).set(input, from)
  const size = decompress(from + input.length, capacity, from, input.length)
  const output = size < 0 ? undefined : new Uint8Array(memory.buffer, from + input.length, size).slice()
  free(from)
  if (!output && capacity === bound) throw corrupt('The zstd data is damaged')
  return output
}

/** The most that frames can hold, from the headers of their blocks (RFC 8878, section 3.1.1). */
function sizeBound(input: Uint8Array): number {
  let bound = 0
  for (let at = 0; at < input.length; ) {
    const descriptor = input[at + 4]
    const isSingleSegment = (descriptor >>> 5) & 1
    at += 6 - isSingleSegment + [0, 1, 2, 4][descriptor & 3] + [isSingleSegment, 2, 4, 8][descriptor >>> 6]
    for (let isLast = 0; !isLast && at < input.length; ) {
      const header = input[at] | (input[at + 1] << 8) | (input[at + 2] << 16)
      const [type, size] = [(header >>> 1) & 3, header >>> 3]
      // The types are raw, one repeated byte, and compressed.
      bound += type === 2 ? MAX_BLOCK_BYTES : size
      at += 3 + (type === 1 ? 1 : size)
      isLast = header & 1
    }
    // A checksum may follow.
    at += descriptor & 4
  }
  return bound
}
