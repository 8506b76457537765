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

/** The little-endian two's complement integer in `count` words, or NaN if a double may not hold it exactly. */
export function smallInteger(words: Int32Array, at: number, count: number): number {
  const high = words[at + 1]
  const sign = high >> 31
  if (high >> 20 !== sign) return Number.NaN
  for (let i = 2; i < count; i++) if (words[at + i] !== sign) return Number.NaN
  return high * 2 ** 32 + (words[at] >>> 0)
}

/** Those that a double holds exactly. */
const POWERS_OF_TEN = /* @__PURE__ */ Array.from({ length: 23 }, (_, power) => Number(`1e${power}`))
const codesOfLength: number[][] = []

export function decimalValue(unscaled: bigint | number, scale: number, form: ValueForm): bigint | number | string {
  if (form.decimals === 'bigint') return BigInt(unscaled)
  if (typeof unscaled === 'number' && scale >= 0 && scale < POWERS_OF_TEN.length) {
    return form.decimals === 'number' ? unscaled / POWERS_OF_TEN[scale] : decimalText(unscaled, scale)
  }
  // Parsing rounds once, to the nearest double; dividing by an inexact power of ten could round twice.
  if (form.decimals === 'number') return Number(`${unscaled}e${-scale}`)
  if (scale <= 0) return String(scale === 0 ? unscaled : BigInt(unscaled) * 10n ** BigInt(-scale))
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

/** Makes the text in one piece, with no string in between. */
function decimalText(unscaled: number, scale: number): string {
  let rest = Math.abs(unscaled)
  let digits = scale + 1
  while (rest >= POWERS_OF_TEN[digits]) digits++
  let at = digits + (scale > 0 ? 1 : 0) + (unscaled < 0 ? 1 : 0)
  codesOfLength[at] ??= new Array(at).fill(0)
  const codes = codesOfLength[at]
  codes[0] = 0x2d
  for (let digit = 0; digit < digits; digit++) {
    if (digit === scale && scale > 0) codes[--at] = 0x2e
    const tens = Math.floor(rest / 10)
    codes[--at] = (0x30 + rest - tens * 10) | 0
    rest = tens
  }
  return String.fromCharCode(...codes)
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
/** A loop copies this many bytes sooner than a view of them is made. */
const SHORT_BINARY = 64

/** Copies the bytes, so that a write to them changes no vector and no other value. With `json`, gives base64. */
export function binaryValue(bytes: Uint8Array, start: number, end: number, form: ValueForm): Uint8Array | string {
  if (!form.json) {
    if (end - start > SHORT_BINARY) return new Uint8Array(bytes.subarray(start, end))
    const copy = new Uint8Array(end - start)
    for (let i = 0; i < copy.length; i++) copy[i] = bytes[start + i]
    return copy
  }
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
