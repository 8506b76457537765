/** Half-open ranges of rows as `[start, end, start, end, ...]`: ascending, not empty, and not touching one another. */
export type RowRanges = readonly number[]

export function countRows(ranges: RowRanges): number {
  let rows = 0
  for (let i = 0; i < ranges.length; i += 2) rows += ranges[i + 1] - ranges[i]
  return rows
}

/** Adds a range that starts no earlier than the last one does. */
export function appendRange(ranges: number[], start: number, end: number): void {
  if (end <= start) return
  const last = ranges.length - 1
  if (last > 0 && start <= ranges[last]) ranges[last] = Math.max(ranges[last], end)
  else ranges.push(start, end)
}

/** The part of `ranges` within [from, to). */
export function clipRanges(ranges: RowRanges, from: number, to: number): RowRanges {
  return intersectRanges(ranges, [from, to])
}

export function intersectRanges(a: RowRanges, b: RowRanges): RowRanges {
  const both: number[] = []
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    appendRange(both, Math.max(a[i], b[j]), Math.min(a[i + 1], b[j + 1]))
    if (a[i + 1] < b[j + 1]) i += 2
    else j += 2
  }
  return both
}

/** Leaves out the first `skip` rows and keeps at most `count` of the rest. */
export function sliceRanges(ranges: RowRanges, skip: number, count: number): RowRanges {
  const kept: number[] = []
  for (let i = 0; i < ranges.length && count > 0; i += 2) {
    const start = ranges[i] + skip
    const end = Math.min(ranges[i + 1], start + count)
    skip = Math.max(0, start - ranges[i + 1])
    if (end <= start) continue
    kept.push(start, end)
    count -= end - start
  }
  return kept
}
