// A stable radix sort of row indices by one 32-bit digit, which does only the work that a window of the result needs.

/** Up to this many rows, insertion beats counting. */
const FEW_ROWS = 40
/** A range of more rows than this does not fit in the processor's cache, and is divided before it is sorted. */
export const CACHED_ROWS = 2 ** 15
const RADIX_BITS = 11
/** A range is divided by this many leading bits, into at most this many buckets of like size. */
const DIVIDING_BITS = 14
const BUCKETS = 128
/** Turns the order of unsigned digits into that of the signed integers that hold them. */
const SIGN = 1 << 31

/** Arrays that are moved together. */
interface Entries {
  readonly rows: Int32Array
  readonly digits: Int32Array
  readonly carried: Int32Array | undefined
}

export class DigitSorter {
  /** Never used. When a collection finds no instance, V8 drops the code that it optimized for the class. */
  static readonly idle = new DigitSorter(new Int32Array(0), 0, 0)
  /** The bits of each row's digit, which orders as an unsigned number. */
  readonly digits: Int32Array
  readonly #rows: Int32Array
  readonly #from: number
  readonly #to: number
  readonly #counts = new Int32Array(1 << RADIX_BITS)
  #carried: Int32Array | undefined
  #spare: Entries = { rows: new Int32Array(0), digits: new Int32Array(0), carried: undefined }

  /** Only the places from `from` up to `to` need their own rows. Those before them get the right rows in any order. */
  constructor(rows: Int32Array, from: number, to: number) {
    this.#rows = rows
    this.#from = from
    this.#to = to
    this.digits = new Int32Array(rows.length)
  }

  /**
   * Sorts a range, and returns its new end: rows that come after the window may have been dropped. The values of
   * `carried` move with their rows; it is for ranges that lie within the window.
   */
  sort(start: number, end: number, carried?: Int32Array): number {
    this.#carried = carried
    return this.#sort(start, end)
  }

  #sort(start: number, end: number): number {
    const length = end - start
    if (length <= FEW_ROWS) {
      this.#sortByInsertion(start, end)
      return end
    }
    const { digits } = this
    if (isAscending(digits, start, end)) return end
    const { low, bits } = spanOf(digits, start, end)
    if (!this.#carried && 4 * (this.#to - start) < length) {
      const kept = this.#select(start, end, low, bits)
      if (2 * (kept - start) <= length) return this.#sort(start, kept)
      end = kept
    }
    const isMostlyUnwanted = 2 * (this.#from - start) > length && length > CACHED_ROWS / 8
    if (bits > RADIX_BITS && (end - start > CACHED_ROWS || isMostlyUnwanted)) return this.#divide(start, end, low, bits)
    this.#sortByCounting(start, end, low, bits)
    return end
  }

  /** Keeps the rows whose leading bits allow them a place before the window's end, and returns where those end. */
  #select(start: number, end: number, low: number, bits: number): number {
    const { digits } = this
    const shift = Math.max(0, bits - RADIX_BITS)
    const counts = this.#counts.fill(0)
    countBins(digits.subarray(start, end), low, shift, -1, counts)
    let last = 0
    for (let reached = start + counts[0]; reached < this.#to; ) reached += counts[++last]
    return keepBins(digits, this.#rows, start, end, low, shift, last)
  }

  /** Moves the rows into buckets by their leading bits, and sorts the buckets that reach into the window. */
  #divide(start: number, end: number, low: number, bits: number): number {
    const shift = Math.max(0, bits - DIVIDING_BITS)
    const own = this.#entries(start, end)
    const bins = new Int32Array(1 << (bits - shift))
    countBins(own.digits, low, shift, -1, bins)
    // Neighbouring bins share a bucket, since writing to thousands of places at once would miss the cache too.
    const size = (end - start) / BUCKETS
    const starts = [0]
    for (let bin = 0, total = 0; bin < bins.length; bin++) {
      const count = bins[bin]
      const filled = total - starts[starts.length - 1]
      if (filled > 0 && count > 0 && filled + count > size) starts.push(total)
      bins[bin] = starts.length - 1
      total += count
    }
    const spare = this.#spareFor(end - start)
    scatterToBuckets(own, spare, low, shift, bins, Int32Array.from(starts))
    copy(spare, own)
    starts.push(end - start)
    let reached = start
    for (let bucket = 0; reached < Math.min(end, this.#to); bucket++) {
      reached = start + starts[bucket + 1]
      if (reached > this.#from) reached = this.#sort(start + starts[bucket], reached)
    }
    return reached
  }

  #sortByCounting(start: number, end: number, low: number, bits: number): void {
    const length = end - start
    const passes = Math.ceil(bits / Math.min(RADIX_BITS, 32 - Math.clz32(length)))
    const step = Math.ceil(bits / passes)
    const mask = (1 << step) - 1
    const counts = this.#counts
    const own = this.#entries(start, end)
    const spare = this.#spareFor(length)
    for (let pass = 0; pass < passes; pass++) {
      const from = pass % 2 === 0 ? own : spare
      counts.fill(0, 0, mask + 1)
      countBins(from.digits, low, pass * step, mask, counts)
      for (let bin = 0, total = 0; bin <= mask; bin++) {
        total += counts[bin]
        counts[bin] = total - counts[bin]
      }
      scatterToBins(from, from === own ? spare : own, low, pass * step, mask, counts)
    }
    if (passes % 2 === 1) copy(spare, own)
  }

  #sortByInsertion(start: number, end: number): void {
    const { digits } = this
    const rows = this.#rows
    const carried = this.#carried
    for (let i = start + 1; i < end; i++) {
      const digit = digits[i]
      const row = rows[i]
      const extra = carried ? carried[i] : 0
      let place = i
      for (; place > start && (digits[place - 1] ^ SIGN) > (digit ^ SIGN); place--) {
        digits[place] = digits[place - 1]
        rows[place] = rows[place - 1]
        if (carried) carried[place] = carried[place - 1]
      }
      digits[place] = digit
      rows[place] = row
      if (carried) carried[place] = extra
    }
  }

  #entries(start: number, end: number): Entries {
    return {
      rows: this.#rows.subarray(start, end),
      digits: this.digits.subarray(start, end),
      carried: this.#carried?.subarray(start, end),
    }
  }

  #spareFor(length: number): Entries {
    const longEnough = (array: Int32Array | undefined): Int32Array =>
      array && array.length >= length ? array : new Int32Array(length)
    const { rows, digits, carried } = this.#spare
    const spare = {
      rows: longEnough(rows),
      digits: longEnough(digits),
      carried: this.#carried ? longEnough(carried) : carried,
    }
    this.#spare = spare
    return {
      rows: spare.rows.subarray(0, length),
      digits: spare.digits.subarray(0, length),
      carried: this.#carried && spare.carried?.subarray(0, length),
    }
  }
}

// Each long loop has a function of its own, which the engine compiles whole and keeps compiled.

function isAscending(digits: Int32Array, start: number, end: number): boolean {
  for (let i = start + 1; i < end; i++) if ((digits[i] ^ SIGN) < (digits[i - 1] ^ SIGN)) return false
  return true
}

/** The least digit, and the bits that the others' distances from it take. */
function spanOf(digits: Int32Array, start: number, end: number): { low: number; bits: number } {
  let least = digits[start] ^ SIGN
  let most = least
  for (let i = start + 1; i < end; i++) {
    const digit = digits[i] ^ SIGN
    if (digit > most) most = digit
    if (digit < least) least = digit
  }
  return { low: least ^ SIGN, bits: 32 - Math.clz32((most - least) | 0) }
}

/** Moves the rows of the bins up to `last` to the start of the range, and returns where they end. */
function keepBins(
  digits: Int32Array,
  rows: Int32Array,
  start: number,
  end: number,
  low: number,
  shift: number,
  last: number,
): number {
  let kept = start
  for (let i = start; i < end; i++) {
    const digit = digits[i]
    if ((digit - low) >>> shift > last) continue
    digits[kept] = digit
    rows[kept++] = rows[i]
  }
  return kept
}

function countBins(digits: Int32Array, low: number, shift: number, mask: number, counts: Int32Array): void {
  for (let i = 0; i < digits.length; i++) counts[((digits[i] - low) >>> shift) & mask]++
}

function scatterToBins(from: Entries, to: Entries, low: number, shift: number, mask: number, next: Int32Array): void {
  const { rows, digits, carried } = from
  const { rows: toRows, digits: toDigits, carried: toCarried } = to
  for (let i = 0; i < digits.length; i++) {
    const digit = digits[i]
    const place = next[((digit - low) >>> shift) & mask]++
    toDigits[place] = digit
    toRows[place] = rows[i]
    if (carried && toCarried) toCarried[place] = carried[i]
  }
}

function scatterToBuckets(
  from: Entries,
  to: Entries,
  low: number,
  shift: number,
  bucketOfBin: Int32Array,
  next: Int32Array,
): void {
  const { rows, digits, carried } = from
  const { rows: toRows, digits: toDigits, carried: toCarried } = to
  for (let i = 0; i < digits.length; i++) {
    const digit = digits[i]
    const place = next[bucketOfBin[(digit - low) >>> shift]]++
    toDigits[place] = digit
    toRows[place] = rows[i]
    if (carried && toCarried) toCarried[place] = carried[i]
  }
}

function copy(from: Entries, to: Entries): void {
  to.rows.set(from.rows)
  to.digits.set(from.digits)
  if (from.carried) to.carried?.set(from.carried)
}
