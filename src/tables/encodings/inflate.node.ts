import { gunzipSync, inflateRawSync } from 'node:zlib'
import { corrupt } from '../../common/errors.ts'

/** Inflates data of unknown size. Undefined if it comes to more than `maxBytes`. */
export function inflate(input: Uint8Array, framing: 'raw' | 'gzip', maxBytes: number): Uint8Array | undefined {
  try {
    const maxOutputLength = Math.max(1, Math.min(maxBytes, 2 ** 31 - 1))
    // The result keeps its whole chunk alive, and a table may have thousands of small manifests.
    const chunkSize = Math.min(8 * input.length + 64, 2 ** 20)
    return (framing === 'raw' ? inflateRawSync : gunzipSync)(input, { maxOutputLength, chunkSize })
  } catch (error) {
    if ((error as { code?: string }).code === 'ERR_BUFFER_TOO_LARGE') return undefined
    throw corrupt('The compressed data is damaged')
  }
}
