// The columns that a scan adds to the stored ones: row numbers and file names.
import { countRows, type RowRanges } from '../common/row-ranges.ts'
import { bytesVector, dictionaryVector, fixedVector } from '../vectors/create.ts'
import type { Vector } from '../vectors/vector.ts'
import type { Partition } from './provider.ts'

/** The positions in their file of a partition's rows. */
export function rowNumbers({ firstRow, deleted }: Partition, rows: RowRanges): Vector {
  const ranges = deleted?.storedRanges(rows) ?? rows
  const length = countRows(ranges)
  const halves = new Uint32Array(length * 2)
  for (let i = 0, at = 0; i < ranges.length; i += 2) {
    for (let row = firstRow + ranges[i]; row < firstRow + ranges[i + 1]; row++) {
      halves[at++] = row
      halves[at++] = row / 2 ** 32
    }
  }
  return fixedVector({ kind: 'int64' }, length, halves)
}

/** `rows` times the same text: as a dictionary of one entry, unless `isExpanded`. */
export function repeatedText(text: string, rows: number, isExpanded: boolean): Vector {
  const bytes = new TextEncoder().encode(text)
  const count = isExpanded ? rows : 1
  const offsets = new Int32Array(count + 1).map((_, row) => row * bytes.length)
  const data = new Uint8Array(count * bytes.length)
  data.set(bytes)
  for (let filled = bytes.length; filled < data.length; filled *= 2) data.copyWithin(filled, 0, filled)
  const vector = bytesVector({ kind: 'string' }, offsets, data)
  return isExpanded ? vector : dictionaryVector(new Int32Array(rows), vector)
}
