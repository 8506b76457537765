// Numbers as decimal text. The common cases make no string and no BigInt.
import type { OutputBuffer } from './output-buffer.ts'

const ZERO = 0x30
const MINUS = 0x2d
const POINT = 0x2e

/** The four digits of each number below 10,000, as a little-endian word. */
const QUADS = Int32Array.from(
  { length: 10_000 },
  (_, n) => 0x3030_3030 | (n / 1000) | (((n / 100) % 10) << 8) | (((n / 10) % 10) << 16) | ((n % 10) << 24),
)

/** Writes the whole part of `value` as exactly `count` digits, at most 9. */
export function writeDigits(out: OutputBuffer, value: number, count: number): void {
  out.reserve(count)
  const { words, length } = out
  const whole = value | 0
  const end = length + count
  if (count <= 4) words.setInt32(length, QUADS[whole] >>> (32 - 8 * count), true)
  else {
    const high = (whole / 10_000) | 0
    if (count <= 8) words.setInt32(length, QUADS[high] >>> (64 - 8 * count), true)
    else {
      words.setUint8(length, ZERO + ((high / 10_000) | 0))
      words.setInt32(length + 1, QUADS[high % 10_000], true)
    }
    words.setInt32(end - 4, QUADS[whole - high * 10_000], true)
  }
  out.length = end
}

/** Writes the whole part of a number from 0 to below 1e9. */
function writeSmall(out: OutputBuffer, value: number): void {
  const whole = value | 0
  let count = 1
  for (let bound = 10; count < 9 && whole >= bound; bound = (bound * 10) | 0) count++
  writeDigits(out, whole, count)
}

/** Writes any safe integer. */
export function writeInteger(out: OutputBuffer, value: number): void {
  if (value < 0) out.byte(MINUS)
  const size = Math.abs(value)
  if (size < 1e9) {
    writeSmall(out, size)
    return
  }
  const high = Math.floor(size / 1e9)
  writeSmall(out, high)
  writeDigits(out, size - high * 1e9, 9)
}

/** Writes a double as `String(value)` does, except that negative zero keeps its sign. */
export function writeDouble(out: OutputBuffer, value: number): void {
  const size = Math.abs(value)
  const millionths = Math.round(size * 1e6)
  // No two decimals of up to 15 digits are the same double, so one that reads back right is the shortest.
  if (!(size < 1e9) || millionths / 1e6 !== size) {
    out.ascii(String(value))
    return
  }
  if (value < 0 || Object.is(value, -0)) out.byte(MINUS)
  const whole = Math.floor(size)
  writeSmall(out, whole)
  if (whole === size) return
  out.byte(POINT)
  writeDigits(out, millionths - whole * 1e6, 6)
  while (out.bytes[out.length - 1] === ZERO) out.length--
}
