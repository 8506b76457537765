import { appendRange, type RowRanges, sliceRanges } from '../common/row-ranges.ts'
import { countBits } from '../vectors/bitmap.ts'

/** Starting a range costs a reader about as much as passing over this many rows under a mask. */
const RANGE_COST = 96
/** Fewer ranges than this are always read exactly. */
const FEW_RANGES = 64
/** A scattered selection still passes over gaps of this many words of its mask, which may hold whole pages. */
const LONG_GAP_WORDS = 16

/** Those of the rows of `ranges` that have passed a filter. */
export class PassingRows {
  readonly count: number
  /** How many passed, but were left out for the offset. */
  readonly skipped: number
  /** A bit for each row of the ranges. */
  readonly mask: Uint8Array
  readonly #ranges: RowRanges
  readonly #words: Int32Array

  /** Leaves out the first `skip` of the rows that are set in `passing`, and keeps up to `limit` after them. */
  constructor(ranges: RowRanges, passing: Uint8Array, rows: number, skip: number, limit: number) {
    const passed = countBits(passing, rows)
    this.skipped = Math.min(skip, passed)
    this.count = Math.min(passed - this.skipped, limit)
    this.#ranges = ranges
    this.#words = new Int32Array((rows + 31) >>> 5)
    this.mask = new Uint8Array(this.#words.buffer)
    this.mask.set(passing.subarray(0, (rows + 7) >>> 3))
    const words = this.#words
    if (rows & 31) words[words.length - 1] &= ~(-1 << rows)
    for (let i = 0, left = this.skipped; left > 0; ) {
      if (words[i] === 0) i++
      else {
        words[i] &= words[i] - 1
        left--
      }
    }
    for (let i = words.length - 1, left = passed - this.skipped - this.count; left > 0; ) {
      if (words[i] === 0) i--
      else {
        words[i] ^= 0x80000000 >>> Math.clz32(words[i])
        left--
      }
    }
  }

  /** The passing rows themselves. */
  exactRanges(): RowRanges {
    return rowsOfBits(this.#ranges, this.#words)
  }

  /** What to read for the passing rows: exact ranges if they are sparse or come in runs, else wider ones and a mask. */
  lateRead(): { ranges: RowRanges; mask?: Uint8Array } {
    const words = this.#words
    if (32 * words.length >= this.count * RANGE_COST) return { ranges: this.exactRanges() }
    const starts = words.map((word, i) => word & ~((word << 1) | (i > 0 ? words[i - 1] >>> 31 : 0)))
    const runs = countBits(new Uint8Array(starts.buffer), 32 * words.length)
    if (runs < FEW_RANGES || 32 * words.length >= runs * RANGE_COST) return { ranges: this.exactRanges() }
    const ranges: number[] = []
    let used = 0
    for (const [first, end] of stretchesOf(this.#words, LONG_GAP_WORDS)) {
      const rows = sliceRanges(this.#ranges, 32 * first, 32 * (end - first))
      for (let i = 0; i < rows.length; i += 2) appendRange(ranges, rows[i], rows[i + 1])
      starts.set(words.subarray(first, end), used)
      used += end - first
    }
    return { ranges, mask: new Uint8Array(starts.buffer, 0, 4 * used) }
  }

  /** Whether so many rows pass, all over the ranges, that reading them all costs less than picking them out. */
  isDense(readerTakesMask: boolean | undefined): boolean {
    return this.count * (readerTakesMask ? 3 : 48) >= 32 * this.#words.length && !this.#hasGap(32 * LONG_GAP_WORDS)
  }

  /** Whether some `rows` neighbouring rows have none that passes. */
  #hasGap(rows: number): boolean {
    const [stretch, another] = stretchesOf(this.#words, rows >>> 5)
    return another !== undefined || Math.max(stretch[0], this.#words.length - stretch[1]) >= rows >>> 5
  }
}

// The long loops are no methods, whose compiled code would be dropped by a collection that finds no instance.

function rowsOfBits(ranges: RowRanges, words: Int32Array): RowRanges {
  const rows: number[] = []
  let range = 0
  // Added to a position in the current range, this gives its row.
  let shift = ranges[0]
  for (let i = 0; i < words.length; i++) {
    for (let rest = words[i]; rest !== 0; rest &= rest - 1) {
      const position = 32 * i + 31 - Math.clz32(rest & -rest)
      for (; position + shift >= ranges[range + 1]; range += 2) shift += ranges[range + 2] - ranges[range + 1]
      appendRange(rows, position + shift, position + shift + 1)
    }
  }
  return rows
}

/** The runs of words with a bit set, as [first, end]. Runs that are less than `gap` words apart are joined. */
function stretchesOf(words: Int32Array, gap: number): [number, number][] {
  const stretches: [number, number][] = []
  let last: [number, number] | undefined
  for (let i = 0; i < words.length; i++) {
    if (words[i] === 0) continue
    if (last && i - last[1] < gap) last[1] = i + 1
    else {
      last = [i, i + 1]
      stretches.push(last)
    }
  }
  return stretches
}
