import { appendRange, type RowRanges } from '../../common/row-ranges.ts'
import type { DeletedRows } from '../../scan/provider.ts'

/** Translates between the rows that a row group stores and those that are not deleted, each counted from 0. */
export class LiveRows implements DeletedRows {
  readonly count: number
  /** Where each run of live rows starts among the stored rows. */
  readonly #storedStarts: number[] = []
  /** Where each run starts among the live rows, and then their number. */
  readonly #liveStarts: number[] = [0]

  /** `deleted` are rows of the file, in which the row group starts at `firstRow`. */
  constructor(deleted: RowRanges, firstRow: number, numRows: number) {
    const end = firstRow + numRows
    let count = 0
    let at = countAtMost(deleted, firstRow)
    // After an odd number of bounds, the first row lies within a deleted range.
    for (let start = at % 2 === 1 ? deleted[at++] : firstRow; start < end; start = deleted[at + 1] ?? end, at += 2) {
      count += Math.min(deleted[at] ?? end, end) - start
      this.#storedStarts.push(start - firstRow)
      this.#liveStarts.push(count)
    }
    this.count = count
  }

  storedRanges(live: RowRanges): RowRanges {
    const liveStarts = this.#liveStarts
    const stored: number[] = []
    let run = countAtMost(liveStarts, live[0]) - 1
    for (let i = 0; i < live.length; i += 2) {
      const end = Math.min(live[i + 1], this.count)
      for (let row = live[i]; row < end; ) {
        while (liveStarts[run + 1] <= row) run++
        const shift = this.#storedStarts[run] - liveStarts[run]
        const stop = Math.min(end, liveStarts[run + 1])
        stored.push(row + shift, stop + shift)
        row = stop
      }
    }
    return stored
  }

  liveBefore(storedRow: number): number {
    const run = countAtMost(this.#storedStarts, storedRow) - 1
    if (run < 0) return 0
    return Math.min(this.#liveStarts[run] + storedRow - this.#storedStarts[run], this.#liveStarts[run + 1])
  }

  /** The live rows among stored ones. */
  liveRanges(stored: RowRanges): RowRanges {
    const live: number[] = []
    for (let i = 0; i < stored.length; i += 2)
      appendRange(live, this.liveBefore(stored[i]), this.liveBefore(stored[i + 1]))
    return live
  }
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
