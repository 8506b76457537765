// Compares one column with another. Every comparison is `less` or `equal`, perhaps swapped and perhaps negated.
import { compareScalars, type Scalar, type StatisticsLookup, type Verdict } from '../../common/statistics.ts'
import { newBitmap, setBit } from '../../vectors/bitmap.ts'
import type { Vector } from '../../vectors/vector.ts'
import { andInto, invert } from '../bits.ts'
import { isBytes, isFloat } from '../domain.ts'
import type { ColumnLookup } from '../extension.ts'
import type { ColumnPair } from '../filter.ts'
import { hasOnlyNulls } from '../judge.ts'
import { bytesOf } from '../match/bytes.ts'
import { bigintsOf, doublesOf, type Scaling, scaled, scalingsOf } from './common-scale.ts'
import { compareDoubles } from './compare-doubles.ts'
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
  const a = doublesOf(left, ofLeft, 0)
  const b = a && doublesOf(right, ofRight, 1)
  if (a && b) return compareDoubles(a, b, equal)
  const [x, y] = [bigintsOf(left, ofLeft), bigintsOf(right, ofRight)]
  const slots = newBitmap(x.length)
  for (let i = 0; i < x.length; i++) slots[i >>> 3] |= +(equal ? x[i] === y[i] : x[i] < y[i]) << (i & 7)
  return slots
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

/** Decides by the bounds of the two columns, where they do not overlap or are one value. */
export function judgePair(pair: ColumnPair, statistics: StatisticsLookup): Verdict {
  if (pair.parts.some(({ type }) => type.kind === 'null')) return 'none'
  if (pair.parts.some(({ route }) => route.at(-1)?.kind === 'length')) return 'some'
  const known = pair.parts.map(({ leaf }) => statistics(leaf) ?? {})
  if (known.some(hasOnlyNulls)) return 'none'
  if (pair.parts.some(({ type }, i) => isFloat(type) && known[i].nanCount !== 0)) return 'some'
  const scalings = scalingsOf(pair.parts[0].type, pair.parts[1].type)
  const bounds = known.map(({ min, max }, i) => ({ min: bound(min, scalings[i]), max: bound(max, scalings[i]) }))
  const { equal, swapped, inverted } = relationOf(pair)
  const [a, b] = swapped ? bounds.reverse() : bounds
  const order = (x?: Scalar, y?: Scalar) => (x === undefined || y === undefined ? Number.NaN : compareScalars(x, y))
  const [high, low] = [order(a.max, b.min), order(a.min, b.max)]
  const always = equal ? high === 0 && low === 0 : high < 0
  const never = equal ? high < 0 || low > 0 : low >= 0
  if (inverted ? always : never) return 'none'
  const isComplete = pair.parts.every(
    ({ route }, i) => known[i].nullCount === 0 && route.every(step => step.kind === 'field'),
  )
  return isComplete && (inverted ? never : always) ? 'all' : 'some'
}

function bound(value: Scalar | undefined, scaling: Scaling): Scalar | undefined {
  return value === undefined || typeof value === 'object' ? value : scaled(value, scaling)
}
