// Orders rows by leaf vectors. Each key is read as a sequence of 32-bit digits, most significant first. Rows are
// sorted by one digit at a time, and only those that tie go on to the next.
import { byteWidthOf } from '../common/data-type.ts'
import { getBit } from '../vectors/bitmap.ts'
import { viewAs } from '../vectors/typed-arrays.ts'
import { type AnyFixedVector, isBytesVector, type Vector } from '../vectors/vector.ts'
import { CACHED_ROWS, DigitSorter } from './digit-sorter.ts'

export interface SortColumn {
  /** A leaf, or a dictionary of leaves. */
  readonly vector: Vector
  readonly descending: boolean
  readonly nullsFirst: boolean
}

const SIGN = 1 << 31
/** Whether a range's next digit has been read ahead, and if so whether its reader has more after it. */
const UNREAD = 0
const READ_LAST = 1
const READ_WITH_MORE = 2

export function rowIndices(length: number): Int32Array {
  const indices = new Int32Array(length)
  for (let i = 0; i < length; i++) indices[i] = i
  return indices
}

/**
 * The first `limit` of `length` rows in the order of the columns. Values order as in filters: bytes unsigned, -0 equal
 * to 0, and NaN above every number. Rows that tie keep their order. `withTies` adds those that tie with the last.
 * The places before `from` get the right rows, but unsorted.
 */
export function sortIndices(
  columns: readonly SortColumn[],
  length: number,
  limit = length,
  { withTies = false, from = 0 } = {},
): Int32Array {
  const rows = rowIndices(length)
  const wanted = Math.min(limit, length)
  if (length < 2 || wanted <= from || columns.length === 0) return rows.subarray(0, wanted)
  const readers = columns.flatMap(digitReaders)
  const sorter = new DigitSorter(rows, from, wanted)
  const { digits } = sorter
  let following: Int32Array | undefined
  let tiesEnd = wanted
  // Each entry is a range of rows that tie so far, a reader, how many of its digits they have been through, and whether
  // the next digit is in `following` already.
  const pending = [0, length, 0, 0, UNREAD]
  while (pending.length > 0) {
    const state = pending.pop() as number
    let depth = pending.pop() as number
    let reader = pending.pop() as number
    let end = pending.pop() as number
    const start = pending.pop() as number
    if (reader === readers.length) {
      if (withTies) tiesEnd = Math.max(tiesEnd, end)
      continue
    }
    let hasMore = state === READ_WITH_MORE
    if (state === UNREAD) hasMore = readers[reader](rows, start, end, depth, digits)
    else copyDigits(following as Int32Array, digits, start, end)
    depth = hasMore ? depth + 1 : 0
    if (!hasMore) reader++
    if (runEnd(digits, start, end) === end) {
      pending.push(start, end, reader, depth, UNREAD)
      continue
    }
    // Once a large range is sorted its rows are scattered, so their next digit is read now, while they ascend.
    const carries = end - start > CACHED_ROWS && reader < readers.length && start >= from && end <= wanted
    let nextState = UNREAD
    if (carries) {
      following ??= new Int32Array(length)
      nextState = readers[reader](rows, start, end, depth, following) ? READ_WITH_MORE : READ_LAST
    }
    end = sorter.sort(start, end, carries ? following : undefined)
    if (reader === readers.length && !withTies) continue
    let first = Math.max(start, from)
    while (first > start && digits[first - 1] === digits[first]) first--
    for (let next = first; first < Math.min(end, wanted); first = next) {
      next = runEnd(digits, first, end)
      if (next - first > 1) pending.push(first, next, reader, depth, nextState)
    }
  }
  return rows.subarray(0, tiesEnd)
}

/** Where the digits that equal the one at `start` end. */
function runEnd(digits: Int32Array, start: number, end: number): number {
  const digit = digits[start]
  let at = start + 1
  while (at < end && digits[at] === digit) at++
  return at
}

function copyDigits(from: Int32Array, to: Int32Array, start: number, end: number): void {
  for (let i = start; i < end; i++) to[i] = from[i]
}

/** Writes digit number `depth` of `rows[start..end]` to the same places of `digits`, and says whether more follow. */
type DigitReader = (rows: Int32Array, start: number, end: number, depth: number, digits: Int32Array) => boolean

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
      else if (high === SIGN && low === 0) high = 0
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
