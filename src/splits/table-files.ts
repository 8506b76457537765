// Describes a table's file within a split. The description has the deleted rows themselves, so a split needs no log and
// no later commit can change its rows.
import { badQuery } from '../common/errors.ts'
import { appendRange, intersectRanges } from '../common/row-ranges.ts'
import type { FileView } from '../dataset/file-view.ts'
import { type FileLayout, layoutOf } from '../tables/rows/file-layout.ts'
import { packRanges, unpackRanges } from '../tables/rows/packed-ranges.ts'

export interface TableFileInSplit {
  readonly partitionValues: FileLayout['partitionValues']
  /** The lengths of alternate runs of kept and deleted rows, from the file's first row. */
  readonly runs: readonly number[]
}

/**
 * The file's partition values, and its deleted rows within `rowGroups`. Undefined for a file that is not part of a
 * table.
 */
export function describeTableFile(view: FileView, rowGroups: readonly number[]): TableFileInSplit | undefined {
  const layout = layoutOf(view)
  if (!layout) return undefined
  const wanted = new Set(rowGroups)
  const rows: number[] = []
  let firstRow = 0
  for (const [index, { numRows }] of view.file.footer.rowGroups.entries()) {
    if (wanted.has(index)) appendRange(rows, firstRow, firstRow + numRows)
    firstRow += numRows
  }
  const runs = intersectRanges(unpackRanges(layout.deleted), rows).map(
    (bound, i, bounds) => bound - (bounds[i - 1] ?? 0),
  )
  return { partitionValues: layout.partitionValues, runs }
}

export function layoutFrom(file: TableFileInSplit | undefined, fields: FileLayout['fields']): FileLayout {
  const { partitionValues, runs } = file ?? {}
  const isRun = (length: number, i: number): boolean => Number.isSafeInteger(length) && length >= Math.min(i, 1)
  const hasValues = Array.isArray(partitionValues) && partitionValues.every(pair => Array.isArray(pair?.[0]))
  if (!hasValues || !Array.isArray(runs) || runs.length % 2 === 1 || !runs.every(isRun)) {
    throw badQuery("The split's description of a table's file is damaged")
  }
  const deleted: number[] = []
  for (const length of runs) deleted.push((deleted.at(-1) ?? 0) + length)
  return { fields, partitionValues, deleted: packRanges(deleted) }
}
