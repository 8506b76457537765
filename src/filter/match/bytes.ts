// Strings, binary and UUIDs, compared in place as unsigned bytes. Four bytes of each value are first tested as one
// number, which decides for most values without a branch.
import { byteWidthOf } from '../../common/data-type.ts'
import { newBitmap, setBit, setBitIndices } from '../../vectors/bitmap.ts'
import { type FixedVector, isBytesVector, type Vector } from '../../vectors/vector.ts'
import { andInto, invert } from '../bits.ts'
import type { ValueSet } from '../condition.ts'
import { matchRange } from './range.ts'

/** Used again by each call that it is long enough for, since a new array costs as much as filling it. */
const keptWords = /* @__PURE__ */ new Int32Array(2 ** 16)

export function matchBytes(set: ValueSet, vector: Vector): Uint8Array {
  const { offsets, data } = bytesOf(vector)
  const { length } = vector
  const view = viewOf(data)
  const isRange = set.kind === 'range'
  const members = (isRange ? [] : set.values) as Uint8Array[]
  // Keys tend to share their beginnings, so members are told apart by their ends.
  const skip = members.length > 0 ? Math.max(0, Math.min(...members.map(member => member.length - 4))) : 0
  const words = wordsAt(view, offsets, skip)
  /** Sets the slots whose value equals `other` or, for a range, is not below it. */
  const matchOne = (other: Uint8Array, slots?: Uint8Array): Uint8Array => {
    const literal = literalOf(other)
    const word = wordAt(viewOf(other), skip, other.length)
    slots ??= word === -1 ? newBitmap(length) : matchRange(words, 4, word + 1, -1)
    const ties = setBitIndices(matchRange(words, 4, word, word), length)
    for (let i = 0; i < ties.length; i++) {
      const order = compare(view, offsets[ties[i]], offsets[ties[i] + 1], literal)
      if (isRange ? order >= 0 : order === 0) setBit(slots, ties[i])
    }
    return slots
  }
  if (!isRange) return members.reduce((slots, member) => matchOne(member, slots), newBitmap(length))
  const slots = matchOne(set.low as Uint8Array)
  if (set.high) {
    const below = matchOne(set.high as Uint8Array)
    invert(below, length)
    andInto(slots, below)
  }
  return slots
}

/** The values of a vector of bytes, of any width or of one, in the layout of strings. */
export function bytesOf(vector: Vector): { offsets: Int32Array; data: Uint8Array } {
  if (isBytesVector(vector)) return vector
  const { type, length, values } = vector as FixedVector<'fixedBinary'>
  const width = byteWidthOf(type)
  const offsets = new Int32Array(length + 1)
  for (let slot = 1; slot <= length; slot++) offsets[slot] = slot * width
  return { offsets, data: values }
}

/** Bytes that can be read a word at a time. A DataView's own length is slow to get. */
export interface Bytes {
  readonly view: DataView
  readonly size: number
}

export function viewOf({ buffer, byteOffset, length }: Uint8Array): Bytes {
  return { view: new DataView(buffer, byteOffset, length), size: length }
}

/** For each value, its four bytes after the first `skip`. Valid until the next call. */
function wordsAt(view: Bytes, offsets: Int32Array, skip: number): Int32Array {
  const length = offsets.length - 1
  const words = length > keptWords.length ? new Int32Array(length) : keptWords.subarray(0, length)
  for (let slot = 0; slot < length; slot++) words[slot] = wordAt(view, offsets[slot] + skip, offsets[slot + 1])
  return words
}

/** The four bytes from `at`, first byte highest, with zeros for those from `end` on. */
export function wordAt({ view, size }: Bytes, at: number, end: number): number {
  let word = 0
  if (at + 4 <= size) word = view.getInt32(at)
  else for (let i = at; i < end; i++) word |= view.getUint8(i) << (24 - 8 * (i - at))
  const left = end - at
  // Lengths vary at random, so the mask is chosen without a branch.
  return word & (-left >> 31) & ~((-1 >>> (8 * left)) & ((left - 4) >> 31))
}

/** Bytes that many values are compared with. */
export interface BytesLiteral {
  readonly words: readonly number[]
  readonly size: number
}

export function literalOf(bytes: Uint8Array): BytesLiteral {
  const view = viewOf(bytes)
  const words: number[] = []
  for (let at = 0; at < view.size; at += 4) words.push(wordAt(view, at, view.size))
  return { words, size: view.size }
}

/** Negative, zero or positive as the bytes from `start` up to `end` are below, equal to or above the literal. */
export function compare(view: Bytes, start: number, end: number, { words, size }: BytesLiteral): number {
  for (let i = 0; i < words.length; i++) {
    const word = wordAt(view, start + 4 * i, end)
    if (word !== words[i]) return word >>> 0 < words[i] >>> 0 ? -1 : 1
  }
  return end - start - size
}
