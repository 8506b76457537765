// Orders rows by leaf vectors. Each key is read as a sequence of 32-bit digits, most significant first. Rows are
// sorted by one digit at a time, and only those that tie go on to the next.
import { byteWidthOf } from '../common/data-type.ts'
import { getBit } from '../vectors/bitmap.ts'
import { viewAs } from '../vectors/typed-arrays.ts'
import { type AnyFixedVector, isBytesVector, type Vector } from '../vectors/vector.ts'

export interface SortColumn {
  /** A leaf, or a dictionary of leaves. */
  readonly vector: Vector
  readonly descending: boolean
  readonly nullsFirst: boolean
}

/** Up to this many rows, insertion beats counting. */
const FEW_ROWS = 40
const RADIX_BITS = 11
const SIGN = 1 << 31

export function rowIndices(length: number): Int32Array {
  const indices = new Int32Array(length)
  for (let i = 0; i < length; i++) indices[i] = i
  return indices
}

/**
 * The first `limit` of `length` rows in the order of the columns. Values order as in filters: bytes unsigned, -0 equal
 * to 0, and NaN above every number. Rows that tie keep their order.
 */
export function sortIndices(columns: readonly SortColumn[], length: number, limit = length): Int32Array {
  const rows = rowIndices(length)
  const wanted = Math.min(limit, length)
  if (length < 2 || wanted === 0 || columns.length === 0) return rows.subarray(0, wanted)
  const readers = columns.flatMap(digitReaders)
  const sorter = new DigitSorter(rows)
  const { digits } = sorter
  // Each entry is a range of rows that tie so far, a reader, and how many of its digits they have been through.
  const pending = [0, length, 0, 0]
  while (pending.length > 0) {
    const depth = pending.pop() as number
    const reader = pending.pop() as number
    let end = pending.pop() as number
    const start = pending.pop() as number
    if (reader === readers.length) continue
    const hasMore = readers[reader](rows, start, end, depth, digits)
    end = sorter.sort(start, end, wanted)
    if (!hasMore && reader + 1 === readers.length) continue
    for (let first = start, next = start + 1; first < Math.min(end, wanted); first = next++) {
      while (next < end && digits[next] === digits[first]) next++
      if (next - first > 1) pending.push(first, next, hasMore ? reader : reader + 1, hasMore ? depth + 1 : 0)
    }
  }
  return rows.subarray(0, wanted)
}

/** Writes digit number `depth` of `rows[start..end]` to the same places of `digits`, and says whether more follow. */
type DigitReader = (rows: Int32Array, start: number, end: number, depth: number, digits: Uint32Array) => boolean

function digitReaders({ vector, descending, nullsFirst }: SortColumn): DigitReader[] {
  const readers: DigitReader[] = []
  const { validity } = vector
  if (validity) readers.push(bitReader(validity, nullsFirst ? 0 : 1))
  // Null slots all hold the same value, so they tie.
  if (vector.nullCount < vector.length) readers.push(valueReader(vector, descending ? -1 : 0))
  return readers
}

function bitReader(bitmap: Uint8Array, flip: number): DigitReader {
  return (rows, start, end, _, digits) => {
    for (let i = start; i < end; i++) digits[i] = getBit(bitmap, rows[i]) ^ flip
    return false
  }
}

/** `flip` is -1 to turn every digit over, for descending order. */
function valueReader(vector: Vector, flip: number): DigitReader {
  if (vector.kind === 'dictionary') {
    const { indices } = vector
    const readEntries = valueReader(vector.dictionary, flip)
    const entries = new Int32Array(indices.length)
    return (rows, start, end, depth, digits) => {
      for (let i = start; i < end; i++) entries[i] = indices[rows[i]]
      return readEntries(entries, start, end, depth, digits)
    }
  }
  if (isBytesVector(vector)) return bytesReader(vector.data, vector.offsets, flip)
  const { kind, values, type } = vector as AnyFixedVector
  const width = byteWidthOf(type)
  if (kind === 'boolean') return bitReader(values as Uint8Array, flip & 1)
  if (kind === 'float64') return doubleReader(viewAs(Int32Array, values), flip)
  if (kind === 'float32') return floatReader(viewAs(Int32Array, values), SIGN, 0x7f800000, flip)
  if (kind === 'float16') return floatReader(values as Uint16Array, 0x8000, 0x7c00, flip)
  if (kind === 'uuid' || kind === 'fixedBinary' || kind === 'interval') {
    const offsets = rowIndices(vector.length + 1).map(row => row * width)
    return bytesReader(values as Uint8Array, offsets, flip)
  }
  const sign = kind.startsWith('uint') ? 0 : SIGN
  const stride = Math.ceil(width / 4)
  const parts = (width > 4 ? viewAs(Int32Array, values) : values) as Int32Array
  return (rows, start, end, depth, digits) => {
    const part = stride - 1 - depth
    const mask = depth === 0 ? flip ^ sign : flip
    for (let i = start; i < end; i++) digits[i] = parts[rows[i] * stride + part] ^ mask
    return part > 0
  }
}

function floatReader(bits: Int32Array | Uint16Array, sign: number, infinity: number, flip: number): DigitReader {
  return (rows, start, end, _, digits) => {
    for (let i = start; i < end; i++) {
      const value = bits[rows[i]]
      const magnitude = value & ~sign
      digits[i] = (magnitude > infinity ? infinity + 1 : value & sign ? -magnitude : magnitude) ^ SIGN ^ flip
    }
    return false
  }
}

function doubleReader(halves: Int32Array, flip: number): DigitReader {
  return (rows, start, end, depth, digits) => {
    for (let i = start; i < end; i++) {
      let low = halves[rows[i] * 2]
      let high = halves[rows[i] * 2 + 1]
      const magnitude = high & ~SIGN
      if (magnitude >= 0x7ff00000 && (magnitude > 0x7ff00000 || low !== 0)) low = high = ~SIGN
      else if ((magnitude | low) === 0) high = 0
      digits[i] = (depth === 0 ? high ^ ((high >> 31) | SIGN) : low ^ (high >> 31)) ^ flip
    }
    return depth === 0
  }
}

/** Four bytes a digit, filled up with zeros. Once no value has bytes left, a last digit holds the length. */
function bytesReader(data: Uint8Array, offsets: Int32Array, flip: number): DigitReader {
  const view = new DataView(data.buffer, data.byteOffset, data.length)
  return (rows, start, end, depth, digits) => {
    let hasBytes = false
    for (let i = start; i < end; i++) {
      const at = offsets[rows[i]] + depth * 4
      const left = offsets[rows[i] + 1] - at
      let digit = 0
      if (left >= 4) digit = view.getInt32(at)
      else for (let byte = 0; byte < left; byte++) digit |= data[at + byte] << (24 - 8 * byte)
      if (left > 0) hasBytes = true
      digits[i] = digit ^ flip
    }
    if (!hasBytes) for (let i = start; i < end; i++) digits[i] = (offsets[rows[i] + 1] - offsets[rows[i]]) ^ flip
    return hasBytes
  }
}

/** Sorts ranges of rows by their digits, keeping the order of those that tie. */
class DigitSorter {
  readonly digits: Uint32Array
  readonly #rows: Int32Array
  readonly #counts = new Int32Array(1 << RADIX_BITS)
  #spare = { rows: new Int32Array(0), digits: new Uint32Array(0) }

  constructor(rows: Int32Array) {
    this.#rows = rows
    this.digits = new Uint32Array(rows.length)
  }

  /** Returns the range's new end: rows that cannot come before position `wanted` may have been dropped. */
  sort(start: number, end: number, wanted: number): number {
    const { digits } = this
    while (end - start > FEW_ROWS) {
      let low = digits[start]
      let high = low
      let isSorted = true
      for (let i = start + 1; i < end; i++) {
        const digit = digits[i]
        if (digit >= high) high = digit
        else {
          isSorted = false
          if (digit < low) low = digit
        }
      }
      if (isSorted) return end
      const bits = 32 - Math.clz32(high - low)
      const kept = 2 * (wanted - start) < end - start ? this.#select(start, end, wanted, low, bits) : end
      if (2 * (kept - start) > end - start) {
        this.#sortByCounting(start, kept, low, bits)
        return kept
      }
      end = kept
    }
    this.#sortByInsertion(start, end)
    return end
  }

  /** Keeps the rows whose leading bits allow them a place before `wanted`, and returns where those end. */
  #select(start: number, end: number, wanted: number, low: number, bits: number): number {
    const { digits } = this
    const rows = this.#rows
    const shift = Math.max(0, bits - RADIX_BITS)
    const counts = this.#counts.fill(0)
    for (let i = start; i < end; i++) counts[(digits[i] - low) >>> shift]++
    let last = 0
    for (let reached = start + counts[0]; reached < wanted; ) reached += counts[++last]
    let kept = start
    for (let i = start; i < end; i++) {
      if ((digits[i] - low) >>> shift > last) continue
      digits[kept] = digits[i]
      rows[kept++] = rows[i]
    }
    return kept
  }

  #sortByCounting(start: number, end: number, low: number, bits: number): void {
    const length = end - start
    if (this.#spare.rows.length < length)
      this.#spare = { rows: new Int32Array(length), digits: new Uint32Array(length) }
    const passes = Math.ceil(bits / Math.min(RADIX_BITS, 32 - Math.clz32(length)))
    const step = Math.ceil(bits / passes)
    const mask = (1 << step) - 1
    const counts = this.#counts
    let from = { rows: this.#rows.subarray(start, end), digits: this.digits.subarray(start, end) }
    let to: typeof from = this.#spare
    for (let pass = 0; pass < passes; pass++) {
      const shift = pass * step
      const { rows, digits } = from
      const { rows: toRows, digits: toDigits } = to
      counts.fill(0, 0, mask + 1)
      for (let i = 0; i < length; i++) counts[((digits[i] - low) >>> shift) & mask]++
      for (let bucket = 0, total = 0; bucket <= mask; bucket++) {
        total += counts[bucket]
        counts[bucket] = total - counts[bucket]
      }
      for (let i = 0; i < length; i++) {
        const place = counts[((digits[i] - low) >>> shift) & mask]++
        toRows[place] = rows[i]
        toDigits[place] = digits[i]
      }
      ;[from, to] = [to, from]
    }
    if (passes % 2 === 0) return
    this.#rows.set(from.rows.subarray(0, length), start)
    this.digits.set(from.digits.subarray(0, length), start)
  }

  #sortByInsertion(start: number, end: number): void {
    const { digits } = this
    const rows = this.#rows
    for (let i = start + 1; i < end; i++) {
      const digit = digits[i]
      const row = rows[i]
      let place = i
      for (; place > start && digits[place - 1] > digit; place--) {
        digits[place] = digits[place - 1]
        rows[place] = rows[place - 1]
      }
      digits[place] = digit
      rows[place] = row
    }
  }
}
