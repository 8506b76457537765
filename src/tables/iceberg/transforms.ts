// Partition transforms, run backwards: what a file's partition value says of the values in its source column.
import type { DataType } from '../../common/data-type.ts'
import type { LeafStatistics, Scalar } from '../../common/statistics.ts'
import { constantStatistics } from '../../dataset/constant-values.ts'
import { isFloat } from '../../filter/domain.ts'
import { afterPrefix, ticksPerDay } from '../rows/constants.ts'
import { decodePartitionValue } from './values.ts'

const TRANSFORM = /^(?:(identity|year|month|day|hour)|(bucket|truncate)\[(\d{1,10})\])$/
const MS_PER_HOUR = 3_600_000

/** The milliseconds since 1970 at which each unit starts. */
const UNIT_STARTS: Readonly<Record<string, (unit: number) => number>> = {
  year: unit => Date.UTC(1970, 12 * unit),
  month: unit => Date.UTC(1970, unit),
  day: unit => unit * 24 * MS_PER_HOUR,
  hour: unit => unit * MS_PER_HOUR,
}

/** The statistics of a column whose transform is `value` in every row. `void` and unknown transforms say nothing. */
export function sourceStatistics(transform: string, value: unknown, type: DataType): LeafStatistics | undefined {
  const [, plain, sized, width] = TRANSFORM.exec(transform) ?? []
  if (value === undefined || !(plain || sized)) return undefined
  if (value === null) return constantStatistics(null)
  if (sized === 'bucket') return { nullCount: 0 }
  if (plain && plain !== 'identity') return { nullCount: 0, ...timeBounds(plain, value, type) }
  const scalar = decodePartitionValue(value, type)
  if (scalar === undefined) return undefined
  return plain ? constantStatistics(scalar) : { nullCount: 0, ...truncatedBounds(scalar, Number(width), type) }
}

/** Whether a transform is known to give null just for null. */
export function keepsNulls(transform: string): boolean {
  return TRANSFORM.test(transform)
}

/** The type of a transform's values. */
export function resultTypeOf(transform: string, sourceType: DataType): DataType {
  return /^(identity|truncate)/.test(transform) ? sourceType : { kind: 'int32' }
}

/** The bounds of a column whose transform lies between `low` and `high` in every row. */
export function sourceBounds(transform: string, low: Scalar, high: Scalar, type: DataType): LeafStatistics {
  if (transform === 'identity') return { min: low, max: high }
  const [, plain, sized, width] = TRANSFORM.exec(transform) ?? []
  if (plain) return { min: timeBounds(plain, low, type).min, max: timeBounds(plain, high, type).max }
  if (sized !== 'truncate') return {}
  // The lowest integers wrap round to within one width of the highest, where a range would hide them.
  const wrapsNear = (limit: bigint): boolean =>
    typeof high !== 'object' && !isFloat(type) && high < limit && BigInt(high) + BigInt(width) >= limit
  const min = wrapsNear(2n ** 31n) || wrapsNear(2n ** 63n) ? undefined : truncatedBounds(low, Number(width), type).min
  return { min, max: truncatedBounds(high, Number(width), type).max }
}

function timeBounds(unit: string, value: unknown, type: DataType): LeafStatistics {
  if (!Number.isInteger(value) || (type.kind !== 'date' && type.kind !== 'timestamp')) return {}
  const number = value as number
  // Early Java writers rounded times before 1970 towards zero, which put them one unit too high.
  const mayBeHigh = number <= 0 && !(unit === 'day' && type.kind === 'date')
  const [start, end] = [mayBeHigh ? number - 1 : number, number + 1].map(UNIT_STARTS[unit])
  if (!Number.isSafeInteger(start) || !Number.isSafeInteger(end)) return {}
  const msPerDay = 24 * MS_PER_HOUR
  if (type.kind === 'date') return { min: Math.floor(start / msPerDay), max: Math.ceil(end / msPerDay) - 1 }
  const ticksPerMs = ticksPerDay(type) / BigInt(msPerDay)
  return { min: BigInt(start) * ticksPerMs, max: BigInt(end) * ticksPerMs - 1n }
}

function truncatedBounds(min: Scalar, width: number, type: DataType): LeafStatistics {
  if (typeof min !== 'object') {
    // A value that is no multiple of the width has wrapped around from the lowest integers.
    if (isFloat(type) || width === 0 || BigInt(min) % BigInt(width) !== 0n) return {}
    return { min, max: typeof min === 'bigint' ? min + BigInt(width - 1) : min + width - 1 }
  }
  const length = type.kind === 'string' ? min.filter(byte => (byte & 0xc0) !== 0x80).length : min.length
  if (length < width) return { min, max: min }
  if (type.kind === 'string') return { min, max: afterPrefix(min) }
  const last = min.findLastIndex(byte => byte < 0xff)
  return {
    min,
    max: last < 0 ? undefined : Uint8Array.from(min.subarray(0, last + 1), (byte, i) => byte + Number(i === last)),
  }
}

/** For a `bucket` transform, a test of whether a value belongs in one of the buckets from `first` to `last`. */
export function bucketTest(
  transform: string,
  first: unknown,
  last: unknown,
  type: DataType,
): ((scalar: Scalar) => boolean) | undefined {
  const [, , sized, count] = TRANSFORM.exec(transform) ?? []
  if (sized !== 'bucket' || Number(count) === 0 || isFloat(type)) return undefined
  if (typeof first !== 'number' || typeof last !== 'number') return undefined
  return scalar => {
    const bucket = (murmur3(hashedBytes(scalar, type)) & 0x7fffffff) % Number(count)
    return bucket >= first && bucket <= last
  }
}

function hashedBytes(scalar: Scalar, type: DataType): Uint8Array {
  if (typeof scalar === 'object') return scalar
  let value = BigInt(scalar)
  if (type.kind === 'decimal') {
    let length = 1
    while (BigInt.asIntN(8 * length, value) !== value) length++
    return Uint8Array.from({ length }, (_, i) => Number((value >> BigInt(8 * (length - 1 - i))) & 0xffn))
  }
  // Nanoseconds are hashed as the microsecond that they lie in.
  if (type.kind === 'timestamp' && type.unit === 'ns') value = (value - (((value % 1000n) + 1000n) % 1000n)) / 1000n
  return new Uint8Array(BigInt64Array.of(value).buffer)
}

/** MurmurHash3, x86 32-bit, with seed 0. */
function murmur3(bytes: Uint8Array): number {
  const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits))
  let hash = 0
  for (let at = 0; at < bytes.length; at += 4) {
    // Past the end a byte is undefined, which these operators take as 0.
    const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)
    hash ^= Math.imul(rotate(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593)
    if (at + 4 <= bytes.length) hash = (Math.imul(rotate(hash, 13), 5) + 0xe6546b64) | 0
  }
  hash ^= bytes.length
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return hash ^ (hash >>> 16)
}
