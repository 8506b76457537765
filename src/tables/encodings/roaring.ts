// Roaring bitmaps in their portable form, read as ranges of rows.
import { corrupt } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import { appendRange, type RowRanges } from '../../common/row-ranges.ts'

const COOKIE_WITHOUT_RUNS = 12346
const COOKIE_WITH_RUNS = 12347
/** A bitmap with runs leaves out its offsets when it has fewer containers than this. */
const OFFSETS_FROM_CONTAINERS = 4
const MAX_ARRAY_VALUES = 4096
const CONTAINER_VALUES = 65_536
const BYTES_PER_BOUND = 8

/** Reads a 64-bit bitmap: a count of buckets, then for each its high 32 bits and a 32-bit bitmap. */
export function readRoaring64(bytes: Uint8Array, limits: Limits): RowRanges {
  const reader = new BitmapReader(bytes, limits)
  const buckets = reader.uint32() + reader.uint32() * 2 ** 32
  for (let i = 0; i < buckets; i++) reader.bitmap(reader.uint32() * 2 ** 32)
  return reader.ranges
}

class BitmapReader {
  readonly ranges: number[] = []
  readonly #view: DataView
  readonly #limits: Limits
  #at = 0
  /** The row after the last one added. */
  #end = 0

  constructor(bytes: Uint8Array, limits: Limits) {
    this.#limits = limits
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  }

  uint32(): number {
    return this.#view.getUint32(this.#advance(4), true)
  }

  /** Reads one 32-bit bitmap, whose values count from `base`. */
  bitmap(base: number): void {
    const view = this.#view
    const cookie = this.uint32()
    const hasRuns = (cookie & 0xffff) === COOKIE_WITH_RUNS
    if (!hasRuns && cookie !== COOKIE_WITHOUT_RUNS) throw corrupt('The deletion vector holds no Roaring bitmap')
    const count = hasRuns ? (cookie >>> 16) + 1 : this.uint32()
    const runFlags = this.#advance(hasRuns ? (count + 7) >>> 3 : 0)
    const headers = this.#advance(4 * count)
    if (!hasRuns || count >= OFFSETS_FROM_CONTAINERS) this.#advance(4 * count)
    for (let i = 0; i < count; i++) {
      const first = base + view.getUint16(headers + 4 * i, true) * CONTAINER_VALUES
      const values = view.getUint16(headers + 4 * i + 2, true) + 1
      if (hasRuns && (view.getUint8(runFlags + (i >>> 3)) >>> (i & 7)) & 1) this.#runs(first)
      else if (values <= MAX_ARRAY_VALUES) this.#array(first, values)
      else this.#bitset(first)
      // As ranges, a bitset may take 64 times its bytes.
      checkLimit(
        this.#limits,
        'footerBytes',
        BYTES_PER_BOUND * this.ranges.length,
        "The deletion vector's decoded size",
      )
    }
  }

  #runs(first: number): void {
    const count = this.#view.getUint16(this.#advance(2), true)
    for (let at = this.#advance(4 * count); at < this.#at; at += 4) {
      this.#add(first + this.#view.getUint16(at, true), this.#view.getUint16(at + 2, true) + 1)
    }
  }

  #array(first: number, count: number): void {
    for (let at = this.#advance(2 * count); at < this.#at; at += 2) this.#add(first + this.#view.getUint16(at, true), 1)
  }

  #bitset(first: number): void {
    const start = this.#advance(CONTAINER_VALUES / 8)
    for (let bit = 0; bit < CONTAINER_VALUES; bit += 32) {
      for (let word = this.#view.getInt32(start + bit / 8, true); word !== 0; word &= word - 1) {
        this.#add(first + bit + 31 - Math.clz32(word & -word), 1)
      }
    }
  }

  #add(start: number, length: number): void {
    if (start < this.#end || start + length > Number.MAX_SAFE_INTEGER) {
      throw corrupt('The rows of the deletion vector are out of order or out of range')
    }
    this.#end = start + length
    appendRange(this.ranges, start, this.#end)
  }

  /** Passes over `length` bytes and returns where they start. */
  #advance(length: number): number {
    if (length > this.#view.byteLength - this.#at) throw corrupt('The deletion vector ends early')
    this.#at += length
    return this.#at - length
  }
}
