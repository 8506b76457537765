// Tests the values of one leaf vector against a condition.

import { byteWidthOf } from '../../common/data-type.ts'
import { fullBitmap, getBit, newBitmap, setBitIndices } from '../../vectors/bitmap.ts'
import type { AnyBytesVector, AnyFixedVector, DictionaryVector, Vector } from '../../vectors/vector.ts'
import { andInto, clearTail, invert, orInto } from '../bits.ts'
import type { Condition, MemberSet, ValueSet } from '../condition.ts'
import { isBytes } from '../domain.ts'
import { extension, isHashed } from '../extension.ts'
import { contains } from '../value-set.ts'
import { matchBytes } from './bytes.ts'
import { memoizePairs } from './memoize.ts'
import { matchRange } from './range.ts'

interface DictionaryResult {
  readonly bits: Uint8Array
  /** How many entries pass and, if any do, the first and the last of them. */
  readonly count: number
  readonly first: number
  readonly last: number
}

/** Returns a new bitmap of the slots that are not null and pass. */
export function match(condition: Condition, vector: Vector): Uint8Array {
  if (vector.nullCount === vector.length) return newBitmap(vector.length)
  let slots: Uint8Array
  if (vector.kind === 'dictionary') slots = matchIndices(matchDictionary(condition, vector.dictionary), vector)
  else {
    if (condition.kind === 'box') slots = extension.matchBox(condition, vector as AnyBytesVector)
    else slots = condition.kind === 'pattern' ? extension.matchPattern(condition, vector) : matchSet(condition, vector)
    if (condition.negated) invert(slots, vector.length)
  }
  if (vector.validity) andInto(slots, vector.validity)
  return slots
}

/** Tests a dictionary's entries, once for all the batches that share it. The result must not be changed. */
export const matchDictionary = /* @__PURE__ */ memoizePairs(matchEntries)

function matchEntries(condition: Condition, dictionary: Vector): DictionaryResult {
  const bits = match(condition, dictionary)
  const entries = setBitIndices(bits, dictionary.length)
  return { bits, count: entries.length, first: entries[0], last: entries[entries.length - 1] }
}

function matchIndices({ bits, count, first, last }: DictionaryResult, vector: DictionaryVector): Uint8Array {
  const { indices, length } = vector
  if (count === 0) return newBitmap(length)
  if (count === vector.dictionary.length) return fullBitmap(length)
  if (count === last - first + 1) return matchRange(indices, 4, first, last)
  const slots = newBitmap(length)
  for (let slot = 0; slot < length; slot += 8) {
    let byte = 0
    for (let bit = Math.min(8, length - slot) - 1; bit >= 0; bit--)
      byte = (byte << 1) | getBit(bits, indices[slot + bit])
    slots[slot >>> 3] = byte
  }
  return slots
}

/** Returns the slots whose value is in the set. The bits of null slots mean nothing. */
function matchSet(set: ValueSet, vector: Vector): Uint8Array {
  if (isBytes(vector.type))
    return isHashed(set) ? extension.matchByteMembers(set as MemberSet, vector) : matchBytes(set, vector)
  const { kind, length, values: stored } = vector as AnyFixedVector
  if (kind === 'boolean') return matchBooleans(set, stored as Uint8Array, length)
  const values = kind === 'float16' ? extension.widenHalves(stored as Uint16Array) : stored
  const width = kind === 'float16' ? 4 : byteWidthOf(vector.type)
  if (set.kind === 'range') return matchRange(values, width, set.low, set.high, set.nan)
  if (isHashed(set)) return extension.matchMembers(set, values, width)

  let slots = set.nan ? matchRange(values, width, Infinity, -Infinity, true) : undefined
  for (const member of set.values) {
    const equal = matchRange(values, width, member, member)
    if (slots) orInto(slots, equal)
    else slots = equal
  }
  return slots ?? newBitmap(length)
}

function matchBooleans(set: ValueSet, values: Uint8Array, length: number): Uint8Array {
  const ifFalse = contains(set, 0) ? 0xff : 0
  const ifTrue = contains(set, 1) ? 0xff : 0
  const slots = newBitmap(length)
  for (let i = 0; i < slots.length; i++) slots[i] = (values[i] & ifTrue) | (~values[i] & ifFalse)
  clearTail(slots, length)
  return slots
}
