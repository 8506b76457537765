// Translates between the rows that a row group stores and those that are not deleted, each counted from 0.
import { appendRange, countRows, type RowRanges } from '../../common/row-ranges.ts'
import type { DeletedRows } from '../../scan/provider.ts'
import { type PackedRanges, packRanges, unpackRanges } from './packed-ranges.ts'

/** The runs of live rows, unpacked for lookups. */
interface LiveRuns {
  /** The runs among the stored rows. */
  readonly stored: RowRanges
  /** Where each run starts among the live rows, and then their number. */
  readonly liveStarts: readonly number[]
}

/** A dataset keeps these for all of its row groups, so the runs stay packed, and are unpacked again after a collection. */
export class LiveRows implements DeletedRows {
  readonly count: number
  readonly #packed: PackedRanges
  #runs: WeakRef<LiveRuns> | undefined

  /** `deleted` are rows of the file, in which the row group starts at `firstRow`. */
  constructor(deleted: RowRanges, firstRow: number, numRows: number) {
    const stored = rangesBetween(deleted, firstRow, firstRow + numRows)
    this.count = countRows(stored)
    this.#packed = packRanges(stored)
  }

  #unpacked(): LiveRuns {
    const known = this.#runs?.deref()
    if (known) return known
    const stored = unpackRanges(this.#packed)
    const runs = { stored, liveStarts: runningCounts(stored) }
    this.#runs = new WeakRef(runs)
    return runs
  }

  storedRanges(live: RowRanges): RowRanges {
    const { stored, liveStarts } = this.#unpacked()
    return storedRangesOf(live, stored, liveStarts)
  }

  liveBefore(storedRow: number): number {
    return liveBefore(storedRow, this.#unpacked())
  }

  /** The live rows among stored ones. */
  liveRanges(stored: RowRanges): RowRanges {
    const runs = this.#unpacked()
    const live: number[] = []
    for (let i = 0; i < stored.length; i += 2) {
      appendRange(live, liveBefore(stored[i], runs), liveBefore(stored[i + 1], runs))
    }
    return live
  }
}

/** The rows from `first` to `end` that are not deleted, counted from `first`. */
function rangesBetween(deleted: RowRanges, first: number, end: number): RowRanges {
  const ranges: number[] = []
  let at = countAtMost(deleted, first)
  // After an odd number of bounds, the first row lies within a deleted range.
  for (let start = at % 2 === 1 ? deleted[at++] : first; start < end; at += 2) {
    const isLast = at >= deleted.length
    ranges.push(start - first, (isLast ? end : Math.min(deleted[at], end)) - first)
    start = isLast ? end : deleted[at + 1]
  }
  return ranges
}

function runningCounts(ranges: RowRanges): number[] {
  const counts = [0]
  for (let i = 0; i < ranges.length; i += 2) counts.push(counts[i >>> 1] + ranges[i + 1] - ranges[i])
  return counts
}

function storedRangesOf(live: RowRanges, runs: RowRanges, liveStarts: readonly number[]): RowRanges {
  const stored: number[] = []
  let run = countAtMost(liveStarts, live[0]) - 1
  for (let i = 0; i < live.length; i += 2) {
    const end = Math.min(live[i + 1], liveStarts[liveStarts.length - 1])
    for (let row = live[i]; row < end; ) {
      while (liveStarts[run + 1] <= row) run++
      const shift = runs[2 * run] - liveStarts[run]
      const stop = Math.min(end, liveStarts[run + 1])
      stored.push(row + shift, stop + shift)
      row = stop
    }
  }
  return stored
}

function liveBefore(storedRow: number, { stored, liveStarts }: LiveRuns): number {
  const bounds = countAtMost(stored, storedRow)
  // After an odd number of bounds, the row lies within a run.
  return liveStarts[bounds >>> 1] + (bounds % 2 === 1 ? storedRow - stored[bounds - 1] : 0)
}

/** How many of the ascending numbers are at most `value`. */
function countAtMost(numbers: readonly number[], value: number): number {
  let low = 0
  for (let high = numbers.length; low < high; ) {
    const middle = (low + high) >>> 1
    if (numbers[middle] <= value) low = middle + 1
    else high = middle
  }
  return low
}
