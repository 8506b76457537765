// Bitmaps are LSB first. Readers ignore the bits past a bitmap's length, and writers leave them 0.
import type { Nulls } from './vector.ts'

export function getBit(bitmap: Uint8Array, index: number): number {
  return (bitmap[index >>> 3] >>> (index & 7)) & 1
}

export function setBit(bitmap: Uint8Array, index: number): void {
  bitmap[index >>> 3] |= 1 << (index & 7)
}

export function newBitmap(length: number): Uint8Array {
  return new Uint8Array((length + 7) >>> 3)
}

export function fullBitmap(length: number): Uint8Array {
  const bitmap = newBitmap(length).fill(0xff)
  if (length & 7) bitmap[length >>> 3] = (1 << (length & 7)) - 1
  return bitmap
}

function popcount(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555)
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24
}

/** The 32 bits from `index`, a multiple of 32, with those from `length` on cleared. */
function wordAt(bitmap: Uint8Array, index: number, length: number): number {
  const at = index >>> 3
  if (index + 32 <= length) return bitmap[at] | (bitmap[at + 1] << 8) | (bitmap[at + 2] << 16) | (bitmap[at + 3] << 24)
  let word = 0
  for (let shift = 0; index + shift < length; shift += 8) word |= bitmap[at + (shift >>> 3)] << shift
  return word & ~(-1 << (length - index))
}

const NO_WORDS = /* @__PURE__ */ new Int32Array(0)

/** The full words at the start of a bitmap, if it is aligned and long enough to be worth a view. */
function wholeWords(bitmap: Uint8Array, length: number): Int32Array {
  if (length < 1024 || bitmap.byteOffset & 3) return NO_WORDS
  return new Int32Array(bitmap.buffer, bitmap.byteOffset, Math.min(length >>> 5, bitmap.length >>> 2))
}

/** Counts the set bits among the first `length`. */
export function countBits(bitmap: Uint8Array, length: number): number {
  let count = 0
  const words = wholeWords(bitmap, length)
  for (let i = 0; i < words.length; i++) if (words[i] !== 0) count += popcount(words[i])
  for (let index = words.length * 32; index < length; index += 32) count += popcount(wordAt(bitmap, index, length))
  return count
}

/** Copies bits [start, end) of `source` to `target` from bit `at`, where the target must still be 0. */
export function copyBits(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): void {
  let from = start
  let to = at
  for (; from < end && to & 7; from++, to++) target[to >>> 3] |= getBit(source, from) << (to & 7)
  const shift = from & 7
  for (; from + 8 <= end; from += 8, to += 8) {
    const byte = from >>> 3
    target[to >>> 3] = shift === 0 ? source[byte] : (source[byte] >>> shift) | (source[byte + 1] << (8 - shift))
  }
  for (; from < end; from++, to++) target[to >>> 3] |= getBit(source, from) << (to & 7)
}

/** Moves bits [start, end) to bit 0. The bytes are shared when no bit has to be shifted or cleared. */
export function sliceBitmap(bitmap: Uint8Array, start: number, end: number): Uint8Array {
  const endsClean = (end & 7) === 0 || bitmap[end >>> 3] >>> (end & 7) === 0
  if ((start & 7) === 0 && endsClean) return bitmap.subarray(start >>> 3, (end + 7) >>> 3)
  const sliced = newBitmap(end - start)
  copyBits(bitmap, start, end, sliced, 0)
  return sliced
}

/** The positions of the set bits among the first `length`. */
export function setBitIndices(bitmap: Uint8Array, length: number): Int32Array {
  const indices = new Int32Array(countBits(bitmap, length))
  const words = wholeWords(bitmap, length)
  for (let i = 0, count = 0; count < indices.length; i++) {
    for (let word = i < words.length ? words[i] : wordAt(bitmap, i * 32, length); word !== 0; word &= word - 1) {
      indices[count++] = i * 32 + 31 - Math.clz32(word & -word)
    }
  }
  return indices
}

/** For each position, the number of set bits before it. No bitmap means all set. */
export function rankBits(bitmap: Uint8Array | undefined, length: number): Int32Array {
  const ranks = new Int32Array(length)
  for (let i = 0, rank = 0; i < length; i++) {
    ranks[i] = rank
    rank += bitmap ? getBit(bitmap, i) : 1
  }
  return ranks
}

/** Counts the nulls that a validity bitmap marks; undefined when there are none. */
export function nullsFrom(validity: Uint8Array | undefined, length: number): Nulls | undefined {
  const nullCount = validity ? length - countBits(validity, length) : 0
  return validity && nullCount > 0 ? { validity, nullCount } : undefined
}

export function nullsOf({ validity, nullCount }: { validity?: Uint8Array; nullCount: number }): Nulls | undefined {
  return validity && { validity, nullCount }
}
