// The door to the code that only a scan with a filter needs: judging statistics, evaluating rows, and choosing the
// ranges in which the other columns are read for the rows that pass.
import { countRows, type RowRanges, sliceRanges } from '../common/row-ranges.ts'

export { mergeVectors } from '../compute/merge.ts'
export { evaluate } from '../filter/evaluate.ts'
export { judge } from '../filter/judge.ts'

/** Starting a range costs a reader about as much as decoding this many rows and dropping them. */
const RANGE_COST = 48
/** Fewer ranges than this are always read exactly. */
const FEW_RANGES = 64
/** A scattered selection still passes over gaps this long, which may hold whole pages. */
const LONG_GAP = 256

/** The rows at ascending `positions` among the rows of `ranges`. Rows less than `gap` apart share a range. */
export function rowsAt(ranges: RowRanges, positions: Int32Array, gap = 1, picks?: Int32Array): number[] {
  const rows: number[] = []
  let range = 0
  // Added to a position in the current range, this gives its row.
  let shift = ranges[0]
  let start = 0
  let end = Number.NEGATIVE_INFINITY
  let covered = 0
  for (let i = 0; i < positions.length; i++) {
    let joins = true
    while (positions[i] + shift >= ranges[range + 1]) {
      shift += ranges[range + 2] - ranges[range + 1]
      range += 2
      joins = false
    }
    const row = positions[i] + shift
    if (!joins || row - end >= gap) {
      if (i > 0) {
        rows.push(start, end)
        covered += end - start
      }
      start = row
    }
    end = row + 1
    if (picks) picks[i] = covered + row - start
  }
  if (positions.length > 0) rows.push(start, end)
  return rows
}

interface LateRead {
  readonly ranges: RowRanges
  /** If the ranges hold more than the wanted rows: the positions of those among them. */
  readonly picks?: Int32Array
}

/** The ranges to read for `positions`: exact if those are sparse or come in runs, and wider if dense and scattered. */
export function planLateRead(ranges: RowRanges, positions: Int32Array): LateRead {
  const rows = countRows(ranges)
  // In a scattered selection a branch on each position would be mispredicted, so the sign bit does the counting.
  let runs = 1
  for (let i = 1; i < positions.length; i++) runs += (positions[i - 1] + 1 - positions[i]) >>> 31
  if (runs < FEW_RANGES || rows >= runs * RANGE_COST) return { ranges: rowsAt(ranges, positions) }
  const picks = new Int32Array(positions.length)
  if (longestGap(positions, rows) >= LONG_GAP) return { ranges: rowsAt(ranges, positions, LONG_GAP, picks), picks }
  const [first] = positions
  for (let i = 0; i < positions.length; i++) picks[i] = positions[i] - first
  return { ranges: sliceRanges(ranges, first, picks[picks.length - 1] + 1), picks }
}

/** The longest stretch of `rows` positions that holds none of `positions`. */
export function longestGap(positions: Int32Array, rows: number): number {
  let longest = 0
  let previous = 0
  for (let i = 0; i < positions.length; i++) {
    if (positions[i] - previous > longest) longest = positions[i] - previous
    previous = positions[i]
  }
  return Math.max(longest, rows - previous)
}
