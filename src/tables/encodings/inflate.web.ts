import { Z_BUF_ERROR, Z_FINISH, Z_STREAM_END, ZStream, zlibInflate, zlibInflateInit2 } from 'pako'
import { corrupt } from '../../common/errors.ts'

const WINDOW_BITS = { raw: -15, gzip: 15 + 16 }

/**
 * Inflates data of unknown size. Undefined if it comes to more than `maxBytes`.
 * DecompressionStream cannot serve, because it refuses the bytes that PyIceberg leaves after the end of a block.
 */
export function inflate(input: Uint8Array, framing: 'raw' | 'gzip', maxBytes: number): Uint8Array | undefined {
  const stream = new ZStream()
  zlibInflateInit2(stream, WINDOW_BITS[framing])
  stream.input = input
  stream.avail_in = input.length
  stream.output = new Uint8Array(0)
  for (;;) {
    const output = new Uint8Array(Math.min(maxBytes + 1, 4 * Math.max(input.length, stream.next_out, 256)))
    output.set(stream.output)
    stream.output = output
    stream.avail_out = output.length - stream.next_out
    const status = zlibInflate(stream, Z_FINISH)
    if (stream.next_out > maxBytes) return undefined
    if (status === Z_STREAM_END) return output.subarray(0, stream.next_out)
    if (status !== Z_BUF_ERROR || stream.avail_out > 0) throw corrupt('The compressed data is damaged')
  }
}
