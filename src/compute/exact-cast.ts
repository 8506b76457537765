// Conversions that hold some values of a type and not others, so each value is checked.
import { byteWidthOf, type DataType } from '../common/data-type.ts'
import { getBit, nullsOf } from '../vectors/bitmap.ts'
import { fixedVector } from '../vectors/create.ts'
import { arrayClassOf, viewAs } from '../vectors/typed-arrays.ts'
import { float16FromBits, shortestFloat32, unscaledAt } from '../vectors/values/scalars.ts'
import type { AnyFixedVector, Vector } from '../vectors/vector.ts'
import { isNumeric } from './compatibility.ts'

/** A value as statistics hold it: a bigint for 64-bit integers, times and unscaled decimals, and otherwise a number. */
export type StoredNumber = number | bigint

/** Gives the same value in another type, or undefined if that type does not have it. */
export type ExactConverter = (value: StoredNumber) => StoredNumber | undefined

/** A number as `digits` times ten to the power of `exponent`. */
type Scientific = readonly [digits: bigint, exponent: number]

/** The digits after the point that a count of each unit has, as a number of seconds. */
const UNIT_SCALES = { s: 0, ms: 3, us: 6, ns: 9 }
export type DurationUnit = keyof typeof UNIT_SCALES

export function isFiner(unit: DurationUnit, than: DurationUnit): boolean {
  return UNIT_SCALES[unit] > UNIT_SCALES[than]
}

export function numberFamilyOf(type: DataType): 'integer' | 'float' | 'decimal' | undefined {
  if (type.kind === 'decimal') return 'decimal'
  if (!isNumeric(type)) return undefined
  return type.kind.startsWith('float') ? 'float' : 'integer'
}

/** Converts counts of one unit of time to counts of another, which are stored as `to`. */
export function unitConverter(unit: DurationUnit, toUnit: DurationUnit, to: DataType): ExactConverter {
  const toInteger = integerConverter(to)
  return value => toInteger([BigInt(value), UNIT_SCALES[toUnit] - UNIT_SCALES[unit]])
}

/**
 * Converts between integers, floats and decimals. A float with a fraction stands for its shortest decimal form, so the
 * double 0.1 and the decimal 0.10 are the same value.
 */
export function numberConverter(from: DataType, to: DataType): ExactConverter {
  const scale = from.kind === 'decimal' ? from.scale : 0
  if (numberFamilyOf(to) !== 'float') {
    const toInteger = integerConverter(to)
    if (numberFamilyOf(from) !== 'float') return value => toInteger([BigInt(value), -scale])
    return value => (Number.isFinite(value) ? toInteger(scientificOf(value as number, from)) : undefined)
  }
  return value => {
    const nearest = scale === 0 ? Number(value) : Number(`${value}e-${scale}`)
    const float = to.kind === 'float32' ? Math.fround(nearest) : nearest
    if (!Number.isFinite(float)) return undefined
    if (scale === 0 && float === nearest && Number.isSafeInteger(float)) return float
    const [digits, exponent] = scientificOf(float, to)
    return shifted(digits, exponent + scale) === BigInt(value) ? float : undefined
  }
}

function scientificOf(float: number, type: DataType): Scientific {
  if (Number.isInteger(float)) return [BigInt(float), 0]
  const [mantissa, exponent] = (type.kind === 'float32' ? shortestFloat32(float) : float).toExponential().split('e')
  const [whole, fraction = ''] = mantissa.split('.')
  return [BigInt(whole + fraction), Number(exponent) - fraction.length]
}

/** `digits` times ten to the power of `exponent`, if that is an integer. */
function shifted(digits: bigint, exponent: number): bigint | undefined {
  if (exponent === 0) return digits
  const factor = 10n ** BigInt(Math.abs(exponent))
  if (exponent > 0) return digits * factor
  return digits % factor === 0n ? digits / factor : undefined
}

/** Converts to a type that is stored as integers: an integer, a decimal or a time. */
function integerConverter(type: DataType): (value: Scientific) => StoredNumber | undefined {
  const bits = byteWidthOf(type) * 8
  const isUnsigned = type.kind.startsWith('uint')
  const isDecimal = type.kind === 'decimal'
  const largest = (isDecimal ? 10n ** BigInt(type.precision) : 1n << BigInt(isUnsigned ? bits : bits - 1)) - 1n
  const smallest = isUnsigned ? 0n : isDecimal ? -largest : -largest - 1n
  return ([digits, exponent]) => {
    const integer = shifted(digits, exponent + (isDecimal ? type.scale : 0))
    if (integer === undefined || integer < smallest || integer > largest) return undefined
    return bits < 64 ? Number(integer) : integer
  }
}

/** Converts each value that is not null. `refuse` makes the error for the first one that `convert` cannot take. */
export function castExactly(
  vector: AnyFixedVector,
  type: DataType,
  convert: ExactConverter,
  refuse: (value: StoredNumber) => Error,
): Vector {
  const { length, validity } = vector
  const valueAt = valueReader(vector)
  const target = viewAs(arrayClassOf(type), new Uint8Array(length * byteWidthOf(type)))
  const slots = target as { [slot: number]: StoredNumber }
  const limbs = type.kind === 'decimal' ? byteWidthOf(type) / 8 : 0
  for (let row = 0; row < length; row++) {
    if (validity && !getBit(validity, row)) continue
    const value = convert(valueAt(row))
    if (value === undefined) throw refuse(valueAt(row))
    if (limbs === 0) slots[row] = value
    for (let limb = 0; limb < limbs; limb++) slots[row * limbs + limb] = (value as bigint) >> BigInt(64 * limb)
  }
  return fixedVector(type, length, target, nullsOf(vector))
}

function valueReader({ type, values }: AnyFixedVector): (row: number) => StoredNumber {
  if (type.kind === 'float16') return row => float16FromBits(values[row] as number)
  if (type.kind !== 'decimal') return row => values[row]
  const limbs = byteWidthOf(type) / 8
  return row => unscaledAt(values as BigUint64Array, row * limbs, limbs)
}
