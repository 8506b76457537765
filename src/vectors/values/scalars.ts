// Converts single values to the forms that value options choose.
import { cannotHold, type ValueForm } from './form.ts'

export function int64Value(value: bigint, form: ValueForm): bigint | number | string {
  if (form.int64 === 'bigint') return value
  if (form.int64 === 'string') return value.toString()
  const number = Number(value)
  if (!Number.isSafeInteger(number)) throw cannotHold(form, 'int64', `${value} exactly`, "'bigint' or 'string'")
  return number
}

/** With `json`, writes NaN, infinities and -0 as strings, since JSON.stringify would lose them. */
export function floatValue(value: number, form: ValueForm): number | string {
  if (!form.json) return value
  return Object.is(value, -0) ? '-0' : Number.isFinite(value) ? value : String(value)
}

export function float16FromBits(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1
  const exponent = (bits >>> 10) & 0x1f
  const fraction = bits & 0x3ff
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY
  return exponent === 0 ? sign * fraction * 2 ** -24 : sign * (0x400 + fraction) * 2 ** (exponent - 25)
}

/** The two's complement integer in `count` little-endian limbs from `at`. */
export function unscaledAt(limbs: BigUint64Array, at: number, count: number): bigint {
  let value = BigInt.asIntN(64, limbs[at + count - 1])
  for (let i = count - 2; i >= 0; i--) value = (value << 64n) | limbs[at + i]
  return value
}

export function decimalValue(unscaled: bigint | number, scale: number, form: ValueForm): bigint | number | string {
  if (form.decimals === 'bigint') return BigInt(unscaled)
  // Parsing rounds once, to the nearest double; dividing by a power of ten could round twice.
  if (form.decimals === 'number') return Number(`${unscaled}e${-scale}`)
  if (scale <= 0) return String(scale === 0 ? unscaled : BigInt(unscaled) * 10n ** BigInt(-scale))
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

let hexPairs: string[] | undefined

export function uuidText(bytes: Uint8Array, at: number): string {
  hexPairs ??= Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'))
  // Joining gives one flat string, where repeated + would leave a tree of twenty pieces.
  const pieces: string[] = []
  for (let i = 0; i < 16; i++) {
    if (i === 4 || i === 6 || i === 8 || i === 10) pieces.push('-')
    pieces.push(hexPairs[bytes[at + i]])
  }
  return pieces.join('')
}

const CALL_ARGUMENTS = 8192

/** Copies the bytes, so that a write to them changes no vector and no other value. With `json`, gives base64. */
export function binaryValue(bytes: Uint8Array, start: number, end: number, form: ValueForm): Uint8Array | string {
  if (!form.json) return new Uint8Array(bytes.subarray(start, end))
  let text = ''
  for (let at = start; at < end; at += CALL_ARGUMENTS) {
    text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, Math.min(end, at + CALL_ARGUMENTS)))
  }
  return btoa(text)
}

/** The double with the fewest digits that rounds to this 32-bit float: 0.1 for 0.10000000149011612. */
export function shortestFloat32(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value
  // Up to six digits survive a normal float, so rounding to six finds any shorter form too.
  for (let digits = Math.abs(value) < 2 ** -126 ? 1 : 6; ; digits++) {
    const rounded = Number(value.toPrecision(digits))
    if (Math.fround(rounded) === value) return rounded
  }
}
