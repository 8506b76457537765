// The values that a type can hold, and where a literal falls among them. Nothing is rounded on the way.
import { byteWidthOf, type DataType } from '../common/data-type.ts'
import type { Scalar } from '../common/statistics.ts'
import { isNonFinite, type StoredLiteral } from './literal.ts'
import { type ExactNumber, readNumber, readTime, readTimestamp } from './literal-text.ts'

/** The range of a type that is stored as whole numbers: a boolean, integer, decimal, date, time or timestamp. */
export interface IntegerDomain {
  readonly min: bigint
  readonly max: bigint
  /** Whether the type's scalars are bigints rather than numbers. */
  readonly wide: boolean
}

/** The whole numbers next to a literal; both are the literal if it is whole. */
export interface Neighbours {
  readonly floor: bigint
  readonly ceiling: bigint
}

const UNIT_DIGITS = { ms: 3, us: 6, ns: 9 }
const UUID = /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i
const encoder = /* @__PURE__ */ new TextEncoder()

export function isFloat({ kind }: DataType): boolean {
  return kind === 'float64' || kind === 'float32' || kind === 'float16'
}

export function isBytes({ kind }: DataType): boolean {
  return kind === 'string' || kind === 'binary' || kind === 'fixedBinary' || kind === 'uuid'
}

export function integerDomain(type: DataType): IntegerDomain | undefined {
  if (type.kind === 'boolean') return { min: 0n, max: 1n, wide: false }
  if (!/^(u?int\d|decimal|date|time)/.test(type.kind)) return undefined
  const width = byteWidthOf(type)
  const count = 1n << BigInt(width * 8)
  const min = type.kind.startsWith('uint') ? 0n : -count / 2n
  return { min, max: min + count - 1n, wide: width > 4 }
}

/** Places a literal among a type's whole numbers. Like `toFloat` and `toBytes`, undefined if they do not compare. */
export function toNeighbours(literal: StoredLiteral, type: DataType): Neighbours | undefined {
  if ((type.kind === 'boolean') !== (typeof literal === 'boolean')) return undefined
  const scale = type.kind === 'decimal' ? type.scale : 0
  if (
    typeof literal === 'boolean' ||
    (typeof literal === 'number' && Number.isInteger(literal) && Math.abs(literal) < 1e21)
  ) {
    return rescale({ digits: BigInt(literal), exponent: 0 }, scale)
  }
  // A fraction means the digits that it prints as: 19.99 is 19.99, not the double beside it.
  const tagged = typeof literal === 'number' ? { number: String(literal) } : literal
  if (typeof tagged === 'object' && tagged.number !== undefined) {
    // NaN is above every number.
    const digits = isNonFinite(tagged.number) ? tagged.number.replace(/\w+/, '1e400') : tagged.number
    return rescale(readNumber(digits), scale)
  }
  const text =
    typeof tagged === 'string' ? tagged : type.kind === 'time' ? tagged.time : (tagged.timestamp ?? tagged.date)
  if (text === undefined) return undefined
  if (type.kind === 'date') return rescale(readTimestamp(text), 0, 86_400n)
  if ('unit' in type) return rescale((type.kind === 'time' ? readTime : readTimestamp)(text), UNIT_DIGITS[type.unit])
  // Rows give decimals as strings, and 64-bit integers too on request, so those strings are taken back.
  return byteWidthOf(type) >= 8 ? rescale(readNumber(text), scale) : undefined
}

/** Multiplies by 10^`places` and divides by `divisor`. */
function rescale(value: ExactNumber | undefined, places: number, divisor = 1n): Neighbours | undefined {
  if (!value) return undefined
  const exponent = value.exponent + places
  const numerator = value.digits * 10n ** BigInt(Math.max(exponent, 0))
  const denominator = divisor * 10n ** BigInt(Math.max(-exponent, 0))
  const quotient = numerator / denominator
  const remainder = numerator % denominator
  return { floor: remainder < 0n ? quotient - 1n : quotient, ceiling: remainder > 0n ? quotient + 1n : quotient }
}

export function toInteger(value: bigint, domain: IntegerDomain): Scalar {
  return domain.wide ? value : Number(value)
}

export function toFloat(literal: StoredLiteral): number | undefined {
  if (typeof literal === 'number') return literal
  if (typeof literal === 'string') return isNonFinite(literal) ? Number(literal) : undefined
  return typeof literal === 'object' && literal.number !== undefined ? Number(literal.number) : undefined
}

export function toBytes(literal: StoredLiteral, type: DataType): Uint8Array | undefined {
  if (typeof literal === 'object') return literal.bytes === undefined ? undefined : fromHex(literal.bytes)
  if (typeof literal !== 'string') return undefined
  if (type.kind === 'uuid') return UUID.test(literal) ? fromHex(literal.replaceAll('-', '')) : undefined
  return encodeText(literal)
}

export function fromHex(hex: string): Uint8Array {
  const bytes = new Uint8Array(hex.length / 2)
  for (let i = 0; i < bytes.length; i++) bytes[i] = Number.parseInt(hex.slice(2 * i, 2 * i + 2), 16)
  return bytes
}

/** Encodes as UTF-8. ASCII is copied by hand, since on a short key a call to TextEncoder costs several times more. */
export function encodeText(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length)
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i)
    if (code > 127) return encoder.encode(text)
    bytes[i] = code
  }
  return bytes
}

/** The next double above `value`, or below it when `direction` is -1. */
export function adjacentFloat(value: number, direction: 1 | -1): number {
  if (value === 0) return direction * Number.MIN_VALUE
  const float = Float64Array.of(value)
  new BigInt64Array(float.buffer)[0] += BigInt(value > 0 ? direction : -direction)
  return float[0]
}
