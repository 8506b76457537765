// Turns a chunk of values into words, the 64-bit integers or doubles that tables and states work on.
import {
  BITS,
  DECIMAL_TOO_LARGE,
  ERAS_BEFORE_ZERO,
  FLOAT16,
  FLOAT32,
  INT8,
  INT16,
  INT32,
  UINT8,
  UINT16,
  UINT32,
} from './layout'
import { fail } from './memory'

const DAYS_PER_ERA: u64 = 146_097
/** From March 1 of the year 0 to January 1, 1970. */
const DAYS_TO_EPOCH: u64 = 719_468

/** `firstBit` is where the chunk starts in a bitmap of booleans. */
export function widen(form: i32, source: usize, firstBit: u32, count: u32, words: usize): void {
  const end = words + count * 8
  if (form === BITS) {
    for (let bit = firstBit; words < end; words += 8, bit++) {
      store<u64>(words, (load<u8>(source + (bit >> 3)) >> <u8>(bit & 7)) & 1)
    }
  } else if (form === INT8) widenIntegers<i8>(source, words, end)
  else if (form === UINT8) widenIntegers<u8>(source, words, end)
  else if (form === INT16) widenIntegers<i16>(source, words, end)
  else if (form === UINT16) widenIntegers<u16>(source, words, end)
  else if (form === INT32) {
    for (; words < end; words += 32, source += 16) {
      v128.store(words, v128.load32x2_s(source))
      v128.store(words, v128.load32x2_s(source, 8), 16)
    }
  } else if (form === UINT32) widenIntegers<u32>(source, words, end)
  else if (form === FLOAT16) {
    for (; words < end; words += 8, source += 2) store<f64>(words, halfToDouble(load<u16>(source)))
  } else if (form === FLOAT32) {
    for (; words < end; words += 16, source += 8) v128.store(words, f64x2.promote_low_f32x4(v128.load64_zero(source)))
  } else narrowDecimals(source, words, end)
}

function widenIntegers<T>(source: usize, words: usize, end: usize): void {
  for (; words < end; words += 16, source += 2 * sizeof<T>()) {
    store<i64>(words, <i64>load<T>(source))
    store<i64>(words, <i64>load<T>(source, sizeof<T>()), 8)
  }
}

function halfToDouble(bits: u32): f64 {
  const magnitude = <u64>(bits & 0x7fff)
  // Moved into a double's bits, a half is too small by a factor of 2^1008, also when it is subnormal.
  const finite = reinterpret<f64>(magnitude << 42) * reinterpret<f64>((<u64>(1023 + 1008)) << 52)
  const value = magnitude < 0x7c00 ? finite : magnitude === 0x7c00 ? Infinity : NaN
  return bits >> 15 ? -value : value
}

function narrowDecimals(source: usize, words: usize, end: usize): void {
  let excess = i64x2.splat(0)
  // An odd chunk's last pair is made whole with a zero.
  v128.store(source + (end - words) * 2, excess)
  for (; words < end; words += 16, source += 32) {
    const first = v128.load(source)
    const second = v128.load(source, 16)
    const low = v128.shuffle<i64>(first, second, 0, 2)
    excess = v128.or(excess, v128.xor(v128.shuffle<i64>(first, second, 1, 3), i64x2.lt_s(low, i64x2.splat(0))))
    v128.store(words, low)
  }
  if (v128.any_true(excess)) fail(DECIMAL_TOO_LARGE)
}

/** Integers become doubles, divided by `scale`. */
export function toDoubles(words: usize, count: u32, isUnsigned: bool, scale: f64): void {
  for (const end = words + count * 8; words < end; words += 8) {
    store<f64>(words, (isUnsigned ? <f64>load<u64>(words) : <f64>load<i64>(words)) / scale)
  }
}

function withOneNan(values: v128): v128 {
  return v128.bitselect(values, i64x2.splat(0x7ff8000000000000), f64x2.eq(values, values))
}

/** Gives equal doubles equal bits: there is one NaN, and -0 is 0. */
export function doubleKeys(words: usize, count: u32): void {
  for (const end = words + count * 8; words < end; words += 16) {
    const values = v128.load(words)
    v128.store(words, withOneNan(v128.andnot(values, f64x2.eq(values, f64x2.splat(0)))))
  }
}

/**
 * Doubles become the numbers of their bins, which can index a table directly. A bin whose number is no int32 goes by
 * the bits of its first value instead, and those never look like one.
 */
export function binDoubles(words: usize, count: u32, width: f64): void {
  const widths = f64x2.splat(width)
  // Added to a small whole double, this leaves the integer in the lower bits.
  const shifter = f64x2.splat(6755399441055744)
  for (const end = words + count * 8; words < end; words += 16) {
    const bins = f64x2.floor(f64x2.div(v128.load(words), widths))
    const isSmall = f64x2.le(f64x2.abs(bins), f64x2.splat(i32.MAX_VALUE))
    let keys = i64x2.sub(f64x2.add(bins, shifter), shifter)
    if (!i64x2.all_true(isSmall)) keys = v128.bitselect(keys, withOneNan(f64x2.mul(bins, widths)), isSmall)
    v128.store(words, keys)
  }
}

/** Makes doubles compare as signed integers do, with NaN last and -0 just before 0. */
export function orderDoubles(words: usize, count: u32): void {
  for (const end = words + count * 8; words < end; words += 16) {
    const values = withOneNan(v128.load(words))
    v128.store(words, v128.xor(values, i64x2.shr_u(i64x2.lt_s(values, i64x2.splat(0)), 1)))
  }
}

/** Divides by a positive `divisor`, rounding down. */
export function floorDivide(words: usize, count: u32, isUnsigned: bool, divisor: u64): void {
  let quotient: u64 = 0
  let multiple: u64 = 0
  for (const end = words + count * 8; words < end; words += 8) {
    const value = load<i64>(words)
    // The floor of a negative value's quotient is the complement of its complement's quotient.
    const sign = isUnsigned ? 0 : value >> 63
    const magnitude = <u64>(value ^ sign)
    // Times mostly come in order, so the last quotient is often right.
    if (magnitude - multiple >= divisor || magnitude < multiple) {
      quotient = magnitude / divisor
      multiple = quotient * divisor
    }
    store<u64>(words, quotient ^ sign)
  }
}

/** Days since 1970 become month numbers. Years are counted from March here, which puts the leap day last. */
export function toMonths(words: usize, count: u32): void {
  for (const end = words + count * 8; words < end; words += 8) {
    const quarterDays = 4 * (load<u64>(words) + DAYS_TO_EPOCH + DAYS_PER_ERA * ERAS_BEFORE_ZERO) + 3
    const century = quarterDays / DAYS_PER_ERA
    const inCentury = <u32>(quarterDays - century * DAYS_PER_ERA) | 3
    const year = inCentury / 1461
    const dayOfYear = (inCentury - year * 1461) >> 2
    store<u64>(words, century * 1200 + <u64>(year * 12 + (5 * dayOfYear + 2) / 153 + 2))
  }
}
