import { corrupt, locate } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import { onDemand } from '../common/on-demand.ts'
import type { RangeReader } from './range-reader.ts'
import type { FileSource } from './source.ts'

const loadDiagnosis = /* @__PURE__ */ onDemand('files that are not Parquet', () => import('./diagnose.ts'))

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
  const trailer = new Uint8Array(end < MAGIC_BYTES ? 0 : TRAILER_BYTES)
  // A local file is checked for changes by the next read, so that one check serves both.
  if (trailer.length > 0 && source.readInto) reader.readInto(end, trailer)
  else if (trailer.length > 0) trailer.set(await reader.read(end, TRAILER_BYTES))
  const magic = String.fromCharCode(trailer[4], trailer[5], trailer[6], trailer[7])
  if (magic !== 'PAR1' && magic !== 'PARE') {
    const start = await reader.read(0, Math.min(byteLength, SAMPLE_BYTES))
    throw locate((await loadDiagnosis()).diagnose(start, byteLength), { file })
  }
  const length = (trailer[0] | (trailer[1] << 8) | (trailer[2] << 16) | (trailer[3] << 24)) >>> 0
  const offset = end - length
  if (length === 0 || offset < MAGIC_BYTES) {
    throw corrupt(`The footer claims ${length} bytes in a file of ${byteLength}`, { file, offset: end })
  }
  try {
    checkLimit(limits, 'footerBytes', length, "The footer's size")
  } catch (error) {
    throw locate(error, { file })
  }
  const bytes = await reader.read(offset, length)
  // The footer is kept, and as a view it would keep all that was fetched with it.
  return { bytes: source.readInto ? bytes : bytes.slice(), encrypted: magic === 'PARE', offset }
}
