// Turns the states of groups into the vectors of a result.
import { byteWidthOf, type DataType } from '../../common/data-type.ts'
import { newBitmap, nullsFrom, setBit } from '../../vectors/bitmap.ts'
import { fixedVector, type Nulls, nullVector } from '../../vectors/create.ts'
import { viewAs } from '../../vectors/typed-arrays.ts'
import { unscaledAt } from '../../vectors/values/scalars.ts'
import type { AnyFixedVector, Vector } from '../../vectors/vector.ts'
import type { Value } from './bind.ts'
import { overflow, rangeOf } from './buckets.ts'
import { isFloating, vectorOfWords } from './words.ts'

function halvesOf(states: Vector): Int32Array {
  return viewAs(Int32Array, (states as AnyFixedVector).values)
}

export function asInt64(counts: Vector): Vector {
  return fixedVector({ kind: 'int64' }, counts.length, halvesOf(counts))
}

/** Counts of 64 bits as numbers. */
export function numbersOf(counts: Vector): Float64Array {
  const halves = halvesOf(counts)
  const numbers = new Float64Array(counts.length)
  for (let i = 0; i < numbers.length; i++) numbers[i] = halves[i * 2 + 1] * 2 ** 32 + (halves[i * 2] >>> 0)
  return numbers
}

export function countVector(counts: ArrayLike<number>): Vector {
  const halves = new Int32Array(counts.length * 2)
  for (let i = 0; i < counts.length; i++) {
    halves[i * 2] = counts[i]
    halves[i * 2 + 1] = counts[i] / 2 ** 32
  }
  return fixedVector({ kind: 'int64' }, counts.length, halves)
}

/** A group without values has a null sum, average, minimum and maximum. */
function nullsFor(counts: Float64Array): Nulls | undefined {
  if (!counts.includes(0)) return undefined
  const validity = newBitmap(counts.length)
  for (let i = 0; i < counts.length; i++) if (counts[i] > 0) setBit(validity, i)
  return nullsFrom(validity, counts.length)
}

/** The result of `sum` or `avg`, for groups with these sums of `counts` values of `inputType`. */
export function sumVector(value: Value, inputType: DataType, sums: Vector, counts: Float64Array): Vector {
  const { op, type } = value
  const { length } = sums
  if (type.kind !== 'float64') return fixedVector(type, length, exactSums(value, sums), nullsFor(counts))
  const doubles = isFloating(inputType) ? floatSums(sums) : roundedSums(sums)
  if (op === 'avg') {
    const scale = inputType.kind === 'decimal' ? 10 ** inputType.scale : 1
    for (let i = 0; i < length; i++) if (counts[i] > 0) doubles[i] /= counts[i] * scale
  }
  return fixedVector(type, length, doubles, nullsFor(counts))
}

function floatSums(sums: Vector): Float64Array {
  const parts = viewAs(Float64Array, halvesOf(sums))
  const doubles = new Float64Array(sums.length)
  // Once a sum is infinite, what it lost is NaN.
  for (let i = 0; i < doubles.length; i++) doubles[i] = parts[i * 2] + (parts[i * 2 + 1] || 0)
  return doubles
}

/** Whether the integer in `count` halves from `at` is the same as its first 64 bits, taken as signed. */
function fits64(halves: Int32Array, at: number, count: number): boolean {
  const sign = halves[at + 1] >> 31
  for (let half = 2; half < count; half++) if (halves[at + half] !== sign) return false
  return true
}

function integerAt(halves: Int32Array, at: number, count: number): bigint {
  return unscaledAt(viewAs(BigUint64Array, halves), at / 2, count / 2)
}

function roundedSums(sums: Vector): Float64Array {
  const halves = halvesOf(sums)
  const stride = byteWidthOf(sums.type) / 4
  const doubles = new Float64Array(sums.length)
  for (let i = 0, at = 0; i < doubles.length; i++, at += stride) {
    doubles[i] = fits64(halves, at, stride)
      ? halves[at + 1] * 2 ** 32 + (halves[at] >>> 0)
      : Number(integerAt(halves, at, stride))
  }
  return doubles
}

function exactSums({ type, text }: Value, sums: Vector): Int32Array {
  const halves = halvesOf(sums)
  const stride = byteWidthOf(sums.type) / 4
  const kept = byteWidthOf(type) / 4
  const [low, high] = rangeOf(type)
  // A decimal's sum is often as wide as its state.
  const values = kept === stride ? halves : new Int32Array(sums.length * kept)
  for (let i = 0, at = 0; i < sums.length; i++, at += stride) {
    if (!fits64(halves, at, stride)) {
      const sum = integerAt(halves, at, stride)
      if (sum < low || sum > high) throw overflow(text, type)
    }
    if (kept < stride) for (let half = 0; half < kept; half++) values[i * kept + half] = halves[at + half]
  }
  return values
}

/** The result of `min` or `max`, for groups with these states of `counts` values. */
export function extremeVector(type: DataType, states: Vector, flip: bigint, counts: Float64Array): Vector {
  if (type.kind === 'null') return nullVector(states.length)
  const halves = halvesOf(states)
  const [lowFlip, highFlip] = viewAs(Int32Array, BigInt64Array.of(flip))
  const isFloat = isFloating(type)
  for (let i = 0; i < counts.length; i++) {
    if (counts[i] === 0) continue
    const high = halves[i * 2 + 1] ^ highFlip
    // The bits of a negative double, but for its sign, were turned over to put it in order.
    const turned = isFloat ? high >> 31 : 0
    halves[i * 2] ^= lowFlip ^ turned
    halves[i * 2 + 1] = high ^ (turned >>> 1)
  }
  return vectorOfWords(type, halves, nullsFor(counts))
}
