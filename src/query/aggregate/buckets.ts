// Keys that floor their values: units of time and bins. A table holds the number of each bucket.
import { byteWidthOf, type DataType, describeType } from '../../common/data-type.ts'
import { badQuery, ParquetError } from '../../common/errors.ts'
import type { Scalar } from '../../common/statistics.ts'
import { ERAS_BEFORE_ZERO } from '../../kernels/assembly/aggregate/layout.ts'
import { getBit, nullsOf } from '../../vectors/bitmap.ts'
import { fixedVector } from '../../vectors/create.ts'
import { viewAs } from '../../vectors/typed-arrays.ts'
import { unscaledAt } from '../../vectors/values/scalars.ts'
import { UNITS_PER_MS } from '../../vectors/values/temporal.ts'
import type { AnyFixedVector, Vector } from '../../vectors/vector.ts'
import type { Address, Kernels } from './kernel.ts'
import type { ParsedTerm } from './terms.ts'
import { fitsWord, isFloating, vectorOfWords } from './words.ts'

export type Bucket =
  /** Stored integers are floored to a multiple of `units`. With `months`, that gives days, which are floored again. */
  | { readonly units: bigint; readonly months?: 1 | 12 }
  /** Values are floored to a multiple of `width`, as doubles. */
  | { readonly width: number }

type Decimal = Extract<DataType, { kind: 'decimal' }>

const MS_PER_DAY = 86_400_000
const MS = { minute: 60_000, hour: 3_600_000, day: MS_PER_DAY, month: MS_PER_DAY, year: MS_PER_DAY }
const MONTHS_PER_ERA = 4800
const DAYS_PER_ERA = 146_097

export function widestDecimal({ precision, scale }: Decimal): Decimal {
  return { kind: 'decimal', precision: precision <= 38 ? 38 : Math.max(precision, 76), scale }
}

/** The buckets of a term over a column of `type`, and the type of their first values. */
export function bucketOf({ op, width, text }: ParsedTerm, type: DataType): { bucket?: Bucket; type: DataType } {
  const { kind } = type
  if (kind === 'null') return { type }
  if (width === undefined) {
    const ms = MS[op as keyof typeof MS]
    if (!(kind === 'date' || kind === 'timestamp' || (kind === 'time' && ms < MS_PER_DAY))) {
      throw badQuery(`${text} needs a date or a timestamp, but its column holds ${describeType(type)}`)
    }
    const units = 'unit' in type ? BigInt(ms * UNITS_PER_MS[type.unit]) : 1n
    return { bucket: { units, months: op === 'year' ? 12 : op === 'month' ? 1 : undefined }, type }
  }
  if (!/int\d|float|decimal/.test(kind)) {
    const advice = 'unit' in type || kind === 'date' ? '. Did you mean year, month, day, hour or minute?' : ''
    throw badQuery(`${text} needs numbers, but its column holds ${describeType(type)}${advice}`)
  }
  // Doubles hold every smaller integer, but would round these.
  const units =
    kind === 'decimal' || kind.endsWith('int64') ? scaled(width, 'scale' in type ? type.scale : 0) : undefined
  if (!units || (fitsWord(type) && units >= 2n ** 63n)) return { bucket: { width }, type: { kind: 'float64' } }
  return { bucket: { units }, type: type.kind === 'decimal' ? widestDecimal(type) : type }
}

/** The number as it is written, times 10 to the `scale`, if that is whole. */
function scaled(width: number, scale: number): bigint | undefined {
  const [mantissa, exponent] = width.toExponential().split('e')
  const digits = mantissa.replace('.', '')
  const zeros = Number(exponent) - (digits.length - 1) + scale
  return zeros < 0 ? undefined : BigInt(digits) * 10n ** BigInt(zeros)
}

/** Turns the words of values of `type` into keys, which are equal for the values of one group. */
export function toKeys(kernels: Kernels, words: Address, count: number, type: DataType, bucket?: Bucket): void {
  const isUnsigned = type.kind === 'uint64'
  if (!bucket) {
    if (isFloating(type)) kernels.doubleKeys(words, count)
  } else if ('width' in bucket) {
    if (!isFloating(type)) kernels.toDoubles(words, count, isUnsigned, 'scale' in type ? 10 ** type.scale : 1)
    kernels.binDoubles(words, count, bucket.width)
  } else {
    if (bucket.units > 1n) kernels.floorDivide(words, count, isUnsigned, bucket.units)
    if (bucket.months) kernels.toMonths(words, count)
    if (bucket.months === 12) kernels.floorDivide(words, count, false, 12n)
  }
}

/** Whether all values between two bounds are sure to fall in one bucket. */
export function inOneBucket(bucket: Bucket, low: Scalar, high: Scalar): boolean {
  const numberOf = (bound: Scalar): number | bigint => {
    if ('width' in bucket) return typeof bound === 'number' ? Math.floor(bound / bucket.width) : Number.NaN
    const value = BigInt(bound as number | bigint)
    const quotient = value < 0 ? ~(~value / bucket.units) : value / bucket.units
    if (!bucket.months) return quotient
    const day = new Date(Number(quotient) * MS_PER_DAY)
    return Math.floor((day.getUTCFullYear() * 12 + day.getUTCMonth()) / bucket.months)
  }
  return numberOf(low) === numberOf(high)
}

/** The first values of the buckets that `toKeys` has numbered. They may take the place of `keys`. */
export function fromKeys(keys: Vector, type: DataType, bucket: Bucket | undefined, text: string): Vector {
  const { values } = keys as AnyFixedVector
  if (!bucket || 'width' in bucket) {
    if (bucket) {
      const [halves, doubles] = [viewAs(Int32Array, values), viewAs(Float64Array, values)]
      for (let i = 0; i < doubles.length; i++) {
        const isBinNumber = halves[i * 2 + 1] === halves[i * 2] >> 31
        if (isBinNumber) doubles[i] = halves[i * 2] * bucket.width
      }
    }
    return vectorOfWords(type, values, nullsOf(keys))
  }
  const { units, months } = bucket
  const numbers = values as BigInt64Array
  return integerVector(keys, type, text, slot => {
    const number = type.kind === 'uint64' ? BigInt.asUintN(64, numbers[slot]) : numbers[slot]
    return (months ? BigInt(firstDayOf(Number(number) * months)) : number) * units
  })
}

/** The calendar repeats every 400 years, so `Date` is asked about a year that it can hold. */
function firstDayOf(month: number): number {
  const era = Math.floor(month / MONTHS_PER_ERA) - ERAS_BEFORE_ZERO
  return Date.UTC(2000, month % MONTHS_PER_ERA) / MS_PER_DAY + (era - 2000 / 400) * DAYS_PER_ERA
}

/** Prepares decimals that fit no word for `bucket`: exact bins are floored here, and for others they become doubles. */
export function binWideDecimals(vector: Vector, type: DataType, bucket: Bucket, text: string): Vector {
  const { values, length } = vector as AnyFixedVector
  const limbs = byteWidthOf(vector.type) / 8
  const unscaled = (slot: number): bigint => unscaledAt(values as BigUint64Array, slot * limbs, limbs)
  if ('width' in bucket) {
    const { scale } = vector.type as Decimal
    const doubles = Float64Array.from({ length }, (_, slot) => Number(`${unscaled(slot)}e${-scale}`))
    return fixedVector(type, length, doubles, nullsOf(vector))
  }
  const { units } = bucket
  return integerVector(vector, type, text, slot => {
    const value = unscaled(slot)
    return value - (((value % units) + units) % units)
  })
}

/** A vector that is null where `like` is, and elsewhere holds the stored integers that `integerAt` gives. */
export function integerVector(
  like: Pick<Vector, 'length' | 'validity' | 'nullCount'>,
  type: DataType,
  text: string,
  integerAt: (slot: number) => bigint,
): Vector {
  const { length, validity } = like
  const width = byteWidthOf(type)
  const limbs = Math.ceil(width / 8)
  const [low, high] = rangeOf(type)
  const values = new BigUint64Array(length * limbs)
  for (let slot = 0; slot < length; slot++) {
    if (validity && !getBit(validity, slot)) continue
    let value = integerAt(slot)
    if (value < low || value > high) throw overflow(text, type)
    for (let limb = 0; limb < limbs; limb++, value >>= 64n) values[slot * limbs + limb] = value
  }
  return width < 8 ? vectorOfWords(type, values, nullsOf(like)) : fixedVector(type, length, values, nullsOf(like))
}

/** The least and the greatest stored integer of a type. */
export function rangeOf(type: DataType): [low: bigint, high: bigint] {
  if (type.kind === 'decimal') return [1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n]
  const values = 1n << BigInt(8 * byteWidthOf(type))
  return type.kind.startsWith('uint') ? [0n, values - 1n] : [-values / 2n, values / 2n - 1n]
}

export function overflow(text: string, type: DataType): ParquetError {
  return new ParquetError('LIMIT', `${text} overflows: a result does not fit ${describeType(type)}`)
}
