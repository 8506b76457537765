// Stored values to the Arrow form of their logical type.
import { IS_FULL_BUILD } from '../build'
import { fail } from '../host'
import { DECIMAL_TOO_WIDE, INT96_OVERFLOW } from '../layout'

/** Keeps the low 1 or 2 bytes of 32-bit integers. Writers differ on how they fill the rest for unsigned types. */
export function narrow(source: usize, count: u32, width: u32, target: usize): void {
  const mask = i32x4.splat(width === 1 ? 0xff : 0xffff)
  for (let i: u32 = 0; i < count; i += 8) {
    const at = source + (i << 2)
    const halves = i16x8.narrow_i32x4_u(v128.and(v128.load(at), mask), v128.and(v128.load(at, 16), mask))
    v128.store(target + i * width, width === 1 ? i8x16.narrow_i16x8_u(halves, halves) : halves)
  }
}

function storeDecimal(target: usize, width: u32, value: i64): void {
  store<i64>(target, value)
  for (let i: u32 = 8; i < width; i += 8) store<i64>(target + i, value >> 63)
}

export function widenDecimals(source: usize, size: u32, count: u32, width: u32, target: usize): void {
  if (size === 8 && width === 16) {
    for (const end = source + (count << 3); source < end; source += 16) {
      const values = v128.load(source)
      const signs = i64x2.lt_s(values, i64x2.splat(0))
      v128.store(target, v128.shuffle<u64>(values, signs, 0, 2))
      v128.store(target, v128.shuffle<u64>(values, signs, 1, 3), 16)
      target += 32
    }
    return
  }
  for (let i: u32 = 0; i < count; i++) {
    const value = size === 4 ? <i64>load<i32>(source + (i << 2)) : load<i64>(source + (i << 3))
    inline.always(storeDecimal(target + i * width, width, value))
  }
}

/** Decimals of 1 to 16 bytes to 16. A shuffle reverses each and repeats its top byte, which then becomes the sign. */
function reverseShortDecimals(source: usize, size: u32, count: u32, target: usize): void {
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
  const order = i8x16.sub_sat_u(i8x16.splat(<i8>(size - 1)), lanes)
  const isStored = i8x16.lt_s(lanes, i8x16.splat(<i8>size))
  for (const end = target + (count << 4); target < end; target += 16) {
    const bytes = i8x16.swizzle(v128.load(source), order)
    v128.store(target, v128.bitselect(bytes, i8x16.lt_s(bytes, i8x16.splat(0)), isStored))
    source += size
  }
}

/** Big-endian decimals that lie back to back: each of `size` bytes or, when `lengths` is not 0, of its own length. */
export function reverseDecimals(source: usize, size: u32, lengths: usize, count: u32, width: u32, target: usize): void {
  if (IS_FULL_BUILD && !lengths && width === 16 && size >= 1 && size <= 16) {
    reverseShortDecimals(source, size, count, target)
    return
  }
  for (let i: u32 = 0; i < count; i++) {
    let length = lengths ? load<u32>(lengths + (i << 2)) : size
    if (length === 0) {
      // The shortest two's complement form of 0, as some writers see it.
      inline.always(storeDecimal(target, width, 0))
      target += width
      continue
    }
    for (; length > width; length--) {
      if (load<i8>(source) !== load<i8>(source, 1) >> 7) fail(DECIMAL_TOO_WIDE)
      source++
    }
    const wholeWords = (length - 1) & ~7
    for (let done: u32 = 0; done < wholeWords; done += 8) {
      store<u64>(target + done, bswap<u64>(load<u64>(source + length - done - 8)))
    }
    const top = bswap<i64>(load<i64>(source)) >> <i64>((8 - (length - wholeWords)) << 3)
    inline.always(storeDecimal(target + wholeWords, width - wholeWords, top))
    source += length
    target += width
  }
}

const UNIX_EPOCH_JULIAN_DAY: i64 = 2440588
const NANOSECONDS_PER_DAY: i64 = 86_400_000_000_000

/**
 * Rounds down to units of `nanosPerUnit`. Microseconds wrap at 64 bits, which undoes an overflow in Spark's writer;
 * nanoseconds cover only the years 1677 to 2262, and fail outside them.
 */
export function convertInt96(source: usize, count: u32, nanosPerUnit: i32, target: usize): void {
  const divisor = <i64>nanosPerUnit
  const unitsPerDay = NANOSECONDS_PER_DAY / divisor
  for (let i: u32 = 0; i < count; i++) {
    const nanos = load<i64>(source + i * 12)
    const days = <i64>load<i32>(source + i * 12, 8) - UNIX_EPOCH_JULIAN_DAY
    const quotient = nanos / divisor
    const value = days * unitsPerDay + quotient - <i64>(quotient * divisor > nanos)
    if (divisor === 1 && abs(<f64>days * <f64>unitsPerDay + <f64>nanos - <f64>value) > 1e18) fail(INT96_OVERFLOW)
    store<i64>(target + (i << 3), value)
  }
}
