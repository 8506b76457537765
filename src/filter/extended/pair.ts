// Compares one column with another. Every comparison is `less` or `equal`, perhaps swapped and perhaps negated.
import {
  compareScalars,
  type LeafStatistics,
  type Scalar,
  type StatisticsLookup,
  type Verdict,
} from '../../common/statistics.ts'
import { newBitmap, setBit } from '../../vectors/bitmap.ts'
import type { AnyFixedVector, Vector } from '../../vectors/vector.ts'
import { andInto, invert } from '../bits.ts'
import { isBytes, isFloat } from '../domain.ts'
import type { ColumnLookup } from '../extension.ts'
import type { ColumnPair, Test } from '../filter.ts'
import { hasOnlyNulls } from '../judge.ts'
import { bytesOf } from '../match/bytes.ts'
import { bigintsOf, doublesOf, type Scaling, scaled, scalingsOf } from './common-scale.ts'
import { type Comparable, compareArrays } from './compare-arrays.ts'
import { follow } from './follow.ts'

function relationOf({ op, negated }: ColumnPair): { equal: boolean; swapped: boolean; inverted: boolean } {
  return {
    equal: op === 'eq' || op === 'ne',
    swapped: op === 'gt' || op === 'lte',
    inverted: negated !== (op === 'ne' || op === 'gte' || op === 'lte'),
  }
}

export function matchPair(pair: ColumnPair, column: ColumnLookup): Uint8Array {
  const [left, right] = pair.parts.map(test => test.route.reduce(follow, column(test.column)))
  return compareVectors(pair, left, right)
}

/** Returns the slots where neither value is null and the comparison holds. */
export function compareVectors(pair: ColumnPair, left: Vector, right: Vector): Uint8Array {
  const { length } = left
  if (left.nullCount === length || right.nullCount === length) return newBitmap(length)
  const { equal, swapped, inverted } = relationOf(pair)
  const [a, b] = swapped ? [right, left] : [left, right]
  const slots = isBytes(a.type) ? compareBytes(a, b, equal) : compareNumbers(a, b, equal)
  if (inverted) invert(slots, length)
  for (const { validity } of [a, b]) if (validity) andInto(slots, validity)
  return slots
}

function compareNumbers(left: Vector, right: Vector, equal: boolean): Uint8Array {
  const [ofLeft, ofRight] = scalingsOf(left.type, right.type)
  const [stored, otherStored] = [signedIntegersOf(left, ofLeft), signedIntegersOf(right, ofRight)]
  if (stored && stored.BYTES_PER_ELEMENT === otherStored?.BYTES_PER_ELEMENT)
    return compareArrays(stored, otherStored, equal)
  const a = doublesOf(left, ofLeft, 0)
  const b = a && doublesOf(right, ofRight, 1)
  if (a && b) return compareArrays(a, b, equal)
  const [x, y] = [bigintsOf(left, ofLeft), bigintsOf(right, ofRight)]
  const slots = newBitmap(x.length)
  for (let i = 0; i < x.length; i++) slots[i >>> 3] |= +(equal ? x[i] === y[i] : x[i] < y[i]) << (i & 7)
  return slots
}

/** A vector's own values, if they are integers that a kernel can compare as they are. */
function signedIntegersOf(vector: Vector, { factor, places }: Scaling): Comparable | undefined {
  const { values } = vector as AnyFixedVector
  const isSigned = values instanceof Int32Array || values instanceof BigInt64Array
  return isSigned && factor === 1n && places === undefined ? values : undefined
}

function compareBytes(left: Vector, right: Vector, equal: boolean): Uint8Array {
  const [a, b] = [left, right].map(vector => {
    const { offsets, data } = bytesOf(vector.kind === 'dictionary' ? vector.dictionary : vector)
    return { offsets, data, indices: vector.kind === 'dictionary' ? vector.indices : undefined }
  })
  const slots = newBitmap(left.length)
  for (let slot = 0; slot < left.length; slot++) {
    const i = a.indices ? a.indices[slot] : slot
    const j = b.indices ? b.indices[slot] : slot
    let from = a.offsets[i]
    let other = b.offsets[j]
    const longer = a.offsets[i + 1] - from - (b.offsets[j + 1] - other)
    if (equal && longer !== 0) continue
    const end = a.offsets[i + 1] - Math.max(longer, 0)
    for (; from < end && a.data[from] === b.data[other]; from++) other++
    const order = from < end ? a.data[from] - b.data[other] : longer
    if (equal ? order === 0 : order < 0) setBit(slots, slot)
  }
  return slots
}

/** For each pair that has been judged, since every page or zone is. */
const knownScalings = new WeakMap<ColumnPair, Scaling[]>()

/** Decides by the bounds of the two columns, where they do not overlap or are one value. */
export function judgePair(pair: ColumnPair, statistics: StatisticsLookup): Verdict {
  const { equal, swapped, inverted } = relationOf(pair)
  const left = pair.parts[swapped ? 1 : 0]
  const right = pair.parts[swapped ? 0 : 1]
  if (left.type.kind === 'null' || right.type.kind === 'null') return 'none'
  if (left.route.at(-1)?.kind === 'length' || right.route.at(-1)?.kind === 'length') return 'some'
  const a = statistics(left.leaf) ?? {}
  const b = statistics(right.leaf) ?? {}
  if (hasOnlyNulls(a) || hasOnlyNulls(b)) return 'none'
  if ((isFloat(left.type) && a.nanCount !== 0) || (isFloat(right.type) && b.nanCount !== 0)) return 'some'
  const scalings = knownScalings.get(pair) ?? scalingsOf(left.type, right.type)
  knownScalings.set(pair, scalings)
  const high = order(a.max, b.min, scalings)
  const low = order(a.min, b.max, scalings)
  const always = equal ? high === 0 && low === 0 : high < 0
  const never = equal ? high < 0 || low > 0 : low >= 0
  if (inverted ? always : never) return 'none'
  return (inverted ? never : always) && isComplete(left, a) && isComplete(right, b) ? 'all' : 'some'
}

/** Whether every row has a value. */
function isComplete({ route }: Test, { nullCount }: LeafStatistics): boolean {
  return nullCount === 0 && route.every(step => step.kind === 'field')
}

/** Compares a bound of the left column with one of the right. NaN if either is unknown. */
function order(a: Scalar | undefined, b: Scalar | undefined, scalings: readonly Scaling[]): number {
  if (a === undefined || b === undefined) return Number.NaN
  if (typeof a === 'object' || typeof b === 'object') return compareScalars(a, b)
  return compareScalars(scaled(a, scalings[0]), scaled(b, scalings[1]))
}
