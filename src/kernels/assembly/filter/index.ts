// Tests of values against bounds. Each reads `count` values from address 0 and writes one bit per value to `output`.
// They work 16 values at a time, so the bits past `count` in the last group mean nothing.
//
// An integer is within [low, low + span] when (value - low) wraps to at most `span`, whether the type is signed or not.
// Adding the lowest signed value to both sides makes that one signed comparison.

export function range32(count: i32, output: usize, low: i32, span: i32): void {
  const shift = i32x4.splat(i32.MIN_VALUE - low)
  const limit = i32x4.splat(i32.MIN_VALUE + span)
  for (let at: usize = 0; at < <usize>count * 4; at += 64, output += 2) {
    const a = i32x4.gt_s(i32x4.add(v128.load(at), shift), limit)
    const b = i32x4.gt_s(i32x4.add(v128.load(at, 16), shift), limit)
    const c = i32x4.gt_s(i32x4.add(v128.load(at, 32), shift), limit)
    const d = i32x4.gt_s(i32x4.add(v128.load(at, 48), shift), limit)
    store<u16>(output, ~i8x16.bitmask(i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(a, b), i16x8.narrow_i32x4_s(c, d))))
  }
}

export function range64(count: i32, output: usize, low: i64, span: i64): void {
  const shift = i64x2.splat(i64.MIN_VALUE - low)
  const limit = i64x2.splat(i64.MIN_VALUE + span)
  for (let at: usize = 0; at < <usize>count * 8; at += 64, output++) {
    const a = i64x2.bitmask(i64x2.gt_s(i64x2.add(v128.load(at), shift), limit))
    const b = i64x2.bitmask(i64x2.gt_s(i64x2.add(v128.load(at, 16), shift), limit))
    const c = i64x2.bitmask(i64x2.gt_s(i64x2.add(v128.load(at, 32), shift), limit))
    const d = i64x2.bitmask(i64x2.gt_s(i64x2.add(v128.load(at, 48), shift), limit))
    store<u8>(output, ~(a | (b << 2) | (c << 4) | (d << 6)))
  }
}

// A comparison with NaN is false, so `outside` is false for it and `value != value` alone decides: `dropNan` is -1 or 0.

export function rangeFloat32(count: i32, output: usize, low: f32, high: f32, dropNan: i32): void {
  const lows = f32x4.splat(low)
  const highs = f32x4.splat(high)
  const nans = i32x4.splat(dropNan)
  for (let at: usize = 0; at < <usize>count * 4; output++) {
    let bits = 0
    for (let bit = 0; bit < 8; bit += 4, at += 16) {
      const values = v128.load(at)
      const outside = v128.or(f32x4.lt(values, lows), f32x4.gt(values, highs))
      bits |= i32x4.bitmask(v128.or(outside, v128.and(f32x4.ne(values, values), nans))) << bit
    }
    store<u8>(output, ~bits)
  }
}

export function rangeFloat64(count: i32, output: usize, low: f64, high: f64, dropNan: i32): void {
  const lows = f64x2.splat(low)
  const highs = f64x2.splat(high)
  const nans = i32x4.splat(dropNan)
  for (let at: usize = 0; at < <usize>count * 8; output++) {
    let bits = 0
    for (let bit = 0; bit < 8; bit += 2, at += 16) {
      const values = v128.load(at)
      const outside = v128.or(f64x2.lt(values, lows), f64x2.gt(values, highs))
      bits |= i64x2.bitmask(v128.or(outside, v128.and(f64x2.ne(values, values), nans))) << bit
    }
    store<u8>(output, ~bits)
  }
}

/**
 * Compares byte strings with the `size` bytes at `literal`. Address 0 holds their offsets, which count from `shift`.
 * Values are cut to `longest` bytes. The bits of `orders` say whether one passes if it is below, equal or above. No bits
 * are set past `count`.
 */
export function orderBytes(
  count: u32,
  output: usize,
  shift: usize,
  literal: usize,
  size: u32,
  longest: u32,
  orders: u32,
): void {
  let bits: u32 = 0
  for (let slot: u32 = 0; slot < count; slot++) {
    const start = load<u32>(slot * 4)
    const length = min(load<u32>(slot * 4, 4) - start, longest)
    const value = shift + start
    const shared = min(length, size)
    let same: u32 = 0
    let run: u32
    do {
      run = ctz(~i8x16.bitmask(i8x16.eq(v128.load(value + same), v128.load(literal + same))))
      same += run
    } while (u32(run === 16) & u32(same < shared))
    same = min(same, shared)
    // Where one is the start of the other, the lengths decide.
    const ofBytes = <i32>load<u8>(value + same) - <i32>load<u8>(literal + same)
    const order = ((ofBytes ^ (length - size)) & -i32(same < shared)) ^ (length - size)
    bits =
      select<u32>(bits, 0, slot & 7) | (((orders >> (u32(<i32>order >= 0) + u32(<i32>order > 0))) & 1) << (slot & 7))
    store<u8>(output + (slot >> 3), bits)
  }
}
