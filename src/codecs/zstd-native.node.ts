import * as zlib from 'node:zlib'
import type { Codec } from './codec.ts'
import { type Inflate, zlibCodec } from './zlib.node.ts'
import { zstd as portable } from './zstd-wasm.ts'

/** Below this, setting up a native stream costs more than the faster decoding saves. */
const NATIVE_FROM_BYTES = 2 ** 16

/**
 * Uses node:zlib's zstd, if given, for large pages. Some releases stop after a page's first frame and all refuse very
 * large windows, so when it fails the WebAssembly decoder has the last word.
 */
export function zstdCodec(inflate: Inflate | undefined): Codec {
  if (!inflate) return portable
  const native = zlibCodec('zstd', inflate)
  return {
    decompress(input, output) {
      if (output.length < NATIVE_FROM_BYTES) return portable.decompress(input, output)
      try {
        native.decompress(input, output)
      } catch {
        portable.decompress(input, output)
      }
    },
  }
}

/** Node has zstd from 22.15 on. */
export const zstd: Codec = zstdCodec((zlib as { zstdDecompressSync?: Inflate }).zstdDecompressSync)
