// Long IN lists: one hash lookup per value, on its bytes or, for a number, on its bits as 32-bit words.
import { newBitmap, setBit } from '../../vectors/bitmap.ts'
import type { Vector } from '../../vectors/vector.ts'
import { orInto } from '../bits.ts'
import type { MemberSet } from '../condition.ts'
import { bytesOf } from '../match/bytes.ts'
import { matchRange } from '../match/range.ts'

/** A short list gets a table this large, since each false hit is a mispredicted branch. */
const MIN_BUCKETS = 4096

/** Builds an open-addressing table. A bucket holds a member's position plus one, or 0; at most a quarter are used. */
function buildBuckets(count: number, hashOf: (member: number) => number): Int32Array {
  const buckets = new Int32Array(Math.max(MIN_BUCKETS, 2 ** (34 - Math.clz32(count))))
  const mask = buckets.length - 1
  for (let member = 0; member < count; member++) {
    let bucket = hashOf(member) & mask
    while (buckets[bucket] !== 0) bucket = (bucket + 1) & mask
    buckets[bucket] = member + 1
  }
  return buckets
}

/** Folds one more word or byte into a hash, so that every bit of it reaches the low bits. */
function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word ^ (word >>> 16), 0x9e3779b1)
  return product ^ (product >>> 15)
}

const tables = new WeakMap<MemberSet, { keys: Int32Array; buckets: Int32Array }>()

export function matchMembers(set: MemberSet & { nan?: boolean }, values: ArrayBufferView, width: number): Uint8Array {
  const length = values.byteLength / width
  const words = width < 4 ? new Int32Array(values as Int16Array) : wordsOf(values)
  const stride = Math.max(1, width / 4)
  let table = tables.get(set)
  if (!table) {
    const keys = keysOf(set, values, stride)
    table = { keys, buckets: buildBuckets(keys.length / stride, member => hashWords(keys, member * stride, stride)) }
    tables.set(set, table)
  }

  const slots = findWords(words, length, stride, table.keys, table.buckets)
  if (set.nan) orInto(slots, matchRange(values, width, Infinity, -Infinity, true))
  return slots
}

function findWords(
  words: Int32Array,
  length: number,
  stride: number,
  keys: Int32Array,
  buckets: Int32Array,
): Uint8Array {
  const mask = buckets.length - 1
  const slots = newBitmap(length)
  for (let slot = 0, at = 0; slot < length; slot++, at += stride) {
    for (let bucket = hashWords(words, at, stride) & mask; buckets[bucket] !== 0; bucket = (bucket + 1) & mask) {
      const key = (buckets[bucket] - 1) * stride
      let same = 0
      while (same < stride && keys[key + same] === words[at + same]) same++
      if (same < stride) continue
      setBit(slots, slot)
      break
    }
  }
  return slots
}

/** The members in the layout of `values`, `stride` words each. */
function keysOf(set: MemberSet, values: ArrayBufferView, stride: number): Int32Array {
  if (typeof set.values[0] === 'bigint') {
    const limbs = new BigUint64Array((set.values.length * stride) / 2)
    let at = 0
    for (const member of set.values as bigint[]) {
      for (let shift = 0; shift < stride * 32; shift += 64) limbs[at++] = member >> BigInt(shift)
    }
    return wordsOf(limbs)
  }
  const numbers = set.values as number[]
  if (!(values instanceof Float32Array || values instanceof Float64Array)) return new Int32Array(numbers)
  const floats = numbers.includes(0) ? [...numbers, -0] : numbers
  return wordsOf(stride === 1 ? new Float32Array(floats) : new Float64Array(floats))
}

function wordsOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Int32Array {
  return new Int32Array(buffer, byteOffset, byteLength / 4)
}

function hashWords(words: Int32Array, at: number, count: number): number {
  let hash = mix(0, words[at])
  if (count === 2) return mix(hash, words[at + 1])
  for (let i = 1; i < count; i++) hash = mix(hash, words[at + i])
  return hash
}

const byteTables = new WeakMap<MemberSet, Int32Array>()

export function matchByteMembers(set: MemberSet, vector: Vector): Uint8Array {
  const { offsets, data } = bytesOf(vector)
  const { length } = vector
  const slots = newBitmap(length)
  const members = set.values as readonly Uint8Array[]
  const buckets =
    byteTables.get(set) ?? buildBuckets(members.length, at => hashBytes(members[at], 0, members[at].length))
  byteTables.set(set, buckets)
  const mask = buckets.length - 1
  for (let slot = 0; slot < length; slot++) {
    const start = offsets[slot]
    const end = offsets[slot + 1]
    let bucket = hashBytes(data, start, end) & mask
    while (buckets[bucket] !== 0 && !equals(data, start, end, members[buckets[bucket] - 1]))
      bucket = (bucket + 1) & mask
    if (buckets[bucket] !== 0) setBit(slots, slot)
  }
  return slots
}

function hashBytes(data: Uint8Array, start: number, end: number): number {
  let hash = end - start
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ data[at], 0x01000193)
  return mix(0, hash)
}

/** Compares from the last byte back, because keys tend to share their beginnings. */
function equals(data: Uint8Array, start: number, end: number, other: Uint8Array): boolean {
  if (end - start !== other.length) return false
  for (let i = other.length - 1; i >= 0; i--) if (data[start + i] !== other[i]) return false
  return true
}
