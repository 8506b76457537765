import { corrupt, locate } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import { diagnose } from './diagnose.ts'
import type { RangeReader } from './range-reader.ts'
import type { FileSource } from './source.ts'

const MAGIC_BYTES = 4
/** The footer's length and the closing magic. */
const TRAILER_BYTES = 8
const SAMPLE_BYTES = 512

export interface FooterBytes {
  readonly bytes: Uint8Array
  /** The file ends in PARE: the bytes are crypto metadata followed by the encrypted footer. */
  readonly encrypted: boolean
  readonly offset: number
}

/** Checks an open file's closing magic and reads its footer. The first bytes are read only to explain a failure. */
export async function readFooterBytes(source: FileSource, reader: RangeReader, limits: Limits): Promise<FooterBytes> {
  const { byteLength, name: file } = source
  const end = byteLength - TRAILER_BYTES
  const trailer = end < MAGIC_BYTES ? new Uint8Array(0) : await reader.read(end, TRAILER_BYTES)
  const magic = String.fromCharCode(...trailer.subarray(4))
  if (magic !== 'PAR1' && magic !== 'PARE') {
    const start = await reader.read(0, Math.min(byteLength, SAMPLE_BYTES))
    throw locate(diagnose(start, byteLength), { file })
  }
  const length = new DataView(trailer.buffer, trailer.byteOffset).getUint32(0, true)
  const offset = end - length
  if (length === 0 || offset < MAGIC_BYTES) {
    throw corrupt(`The footer claims ${length} bytes in a file of ${byteLength}`, { file, offset: end })
  }
  try {
    checkLimit(limits, 'footerBytes', length, "The footer's size")
  } catch (error) {
    throw locate(error, { file })
  }
  return { bytes: await reader.read(offset, length), encrypted: magic === 'PARE', offset }
}
