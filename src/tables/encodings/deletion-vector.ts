// Deletion vectors, which Delta and Iceberg lay out alike.
import { corrupt, locate, ParquetError } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import { countRows } from '../../common/row-ranges.ts'
import { crc32 } from '../../format/checksum.ts'
import type { FileSource } from '../../io/source.ts'
import type { RunContext } from '../../scan/provider.ts'
import { type PackedRanges, packRanges } from '../rows/packed-ranges.ts'
import { readRoaring64 } from './roaring.ts'

const MAGIC = 1681511377
/** In a file, a vector has its size in front and its CRC-32 behind. */
export const FRAME_BYTES = 8

export interface StoredVector {
  readonly source: FileSource
  readonly offset: number
  /** With the size and the CRC. */
  readonly length: number
  /** The number of rows that the table's log says it deletes. */
  readonly cardinality: number
}

/** Fetches a vector from its file and checks it. */
export async function fetchDeletionVector(
  { source, offset, length, cardinality }: StoredVector,
  limits: Limits,
  { counters, signal }: RunContext,
): Promise<PackedRanges> {
  try {
    checkLimit(limits, 'footerBytes', length, "The deletion vector's size")
    await source.open(signal)
    if (length < FRAME_BYTES || offset + length > source.byteLength) {
      throw corrupt('The deletion vector lies outside its file')
    }
    const bytes = await source.read(offset, length, signal)
    counters.requests++
    counters.bytesRead += length
    const view = new DataView(bytes.buffer, bytes.byteOffset, length)
    const data = bytes.subarray(4, length - 4)
    if (view.getUint32(0) !== data.length) throw corrupt('The deletion vector has another size than the table gives')
    if (view.getUint32(length - 4) !== crc32(data)) {
      throw new ParquetError('CHECKSUM', 'The deletion vector is damaged: its CRC-32 does not match')
    }
    return parseDeletionVector(data, cardinality, limits)
  } catch (error) {
    signal.throwIfAborted()
    throw locate(error, { file: source.name, offset }, 'IO')
  }
}

/** The deleted rows of a vector without its frame. */
export function parseDeletionVector(data: Uint8Array, cardinality: number, limits: Limits): PackedRanges {
  if (data.length < 4 || new DataView(data.buffer, data.byteOffset).getUint32(0, true) !== MAGIC) {
    throw corrupt('The deletion vector does not start with its magic number')
  }
  const rows = readRoaring64(data.subarray(4), limits)
  const count = countRows(rows)
  if (count !== cardinality) throw corrupt(`The deletion vector holds ${count} rows, but the table says ${cardinality}`)
  return packRanges(rows)
}
