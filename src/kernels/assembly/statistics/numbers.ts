// Bounds of `count` numbers at VALUES, none of them null. Results are stored as T.
import { ASCENDING, DESCENDING, MAX, MIN, NAN_COUNT, ORDER, VALUES } from './layout'

const STEP: usize = 64

/** Repeats the last value up to the end of a step, and one further, so that no loop needs a tail. */
function pad<T>(count: i32): usize {
  const end: usize = VALUES + count * sizeof<T>()
  const padded = (end + STEP - 1) & ~(STEP - 1)
  const last = load<T>(end - sizeof<T>())
  for (let at = end; at <= padded; at += sizeof<T>()) store<T>(at, last)
  return padded
}

/** Lanes in which `a` may not come before `b` in ascending order. A NaN is never in order. */
function outOfOrder<T>(a: v128, b: v128): v128 {
  if (isFloat<T>()) return v128.not(v128.le<T>(a, b))
  if (sizeof<T>() < 8) return v128.gt<T>(a, b)
  if (isSigned<T>()) return i64x2.gt_s(a, b)
  const sign = i64x2.splat(i64.MIN_VALUE)
  return i64x2.gt_s(v128.xor(a, sign), v128.xor(b, sign))
}

/** Whether each value at `earlier` is at most its counterpart at `later`. */
function rises<T>(earlier: usize, later: usize, bytes: usize): bool {
  for (let at: usize = 0; at < bytes; at += STEP) {
    const a = earlier + at
    const b = later + at
    const low = v128.or(outOfOrder<T>(v128.load(a), v128.load(b)), outOfOrder<T>(v128.load(a, 16), v128.load(b, 16)))
    const high = v128.or(
      outOfOrder<T>(v128.load(a, 32), v128.load(b, 32)),
      outOfOrder<T>(v128.load(a, 48), v128.load(b, 48)),
    )
    if (v128.any_true(v128.or(low, high))) return false
  }
  return true
}

/** Stores the bounds and the order if the values are sorted: their bounds are at the ends, so no search is needed. */
function takeSorted<T>(end: usize): bool {
  const first = load<T>(VALUES)
  const last = load<T>(end)
  const next: usize = VALUES + sizeof<T>()
  const up = first <= last
  if (!rises<T>(up ? usize(VALUES) : next, up ? next : usize(VALUES), end - VALUES)) return false
  store<T>(MIN, up ? first : last)
  store<T>(MAX, up ? last : first)
  store<i32>(ORDER, first === last ? ASCENDING | DESCENDING : up ? ASCENDING : DESCENDING)
  return true
}

/** The lesser of each pair of lanes. For floats, a NaN in `b` loses. */
function lower<T>(a: v128, b: v128): v128 {
  if (isFloat<T>()) return v128.pmin<T>(a, b)
  return v128.min<T>(a, b)
}

function higher<T>(a: v128, b: v128): v128 {
  if (isFloat<T>()) return v128.pmax<T>(a, b)
  return v128.max<T>(a, b)
}

function storeBounds<T>(low: v128, high: v128): void {
  v128.store(VALUES, low)
  v128.store(VALUES, high, 16)
  let least = load<T>(VALUES)
  let most = load<T>(VALUES, 16)
  for (let at: usize = sizeof<T>(); at < 16; at += sizeof<T>()) {
    least = min<T>(least, load<T>(at, VALUES))
    most = max<T>(most, load<T>(at, VALUES + 16))
  }
  store<T>(MIN, least)
  store<T>(MAX, most)
}

/** Finds the bounds with SIMD. Returns false, with nothing stored, when there may be a NaN. */
function searchLanes<T>(end: usize): bool {
  let low = v128.load(VALUES)
  let high = low
  let sum = i32x4.splat(0)
  for (let at: usize = VALUES; at < end; at += STEP) {
    const a = v128.load(at)
    const b = v128.load(at, 16)
    const c = v128.load(at, 32)
    const d = v128.load(at, 48)
    low = lower<T>(low, lower<T>(lower<T>(a, b), lower<T>(c, d)))
    high = higher<T>(high, higher<T>(higher<T>(a, b), higher<T>(c, d)))
    // Any NaN survives into the sum.
    if (isFloat<T>()) sum = v128.add<T>(sum, v128.add<T>(v128.add<T>(a, b), v128.add<T>(c, d)))
  }
  if (isFloat<T>()) {
    if (v128.any_true(v128.ne<T>(sum, sum))) return false
  }
  storeBounds<T>(low, high)
  return true
}

/**
 * SIMD has no 64-bit integer minimum. Integers from 0 to 2^62 are ordered as the doubles with the same bits are, so
 * values are moved into that range and compared as doubles. False when one of them does not fit.
 */
function searchAsDoubles<T>(end: usize): bool {
  const shift: i64 = isSigned<T>() ? i64(1) << 61 : 0
  const bias = i64x2.splat(shift)
  let low = i64x2.add(v128.load(VALUES), bias)
  let high = low
  let bits = low
  for (let at: usize = VALUES; at < end; at += STEP) {
    const a = i64x2.add(v128.load(at), bias)
    const b = i64x2.add(v128.load(at, 16), bias)
    const c = i64x2.add(v128.load(at, 32), bias)
    const d = i64x2.add(v128.load(at, 48), bias)
    low = f64x2.pmin(low, f64x2.pmin(f64x2.pmin(a, b), f64x2.pmin(c, d)))
    high = f64x2.pmax(high, f64x2.pmax(f64x2.pmax(a, b), f64x2.pmax(c, d)))
    bits = v128.or(bits, v128.or(v128.or(a, b), v128.or(c, d)))
  }
  if (v128.any_true(i64x2.shr_u(bits, 62))) return false
  store<i64>(MIN, min(i64x2.extract_lane(low, 0), i64x2.extract_lane(low, 1)) - shift)
  store<i64>(MAX, max(i64x2.extract_lane(high, 0), i64x2.extract_lane(high, 1)) - shift)
  return true
}

/** Finds the bounds of any values without SIMD, and counts NaNs. Slot 0 must not be NaN. */
function searchOneByOne<T>(count: i32): void {
  let least = load<T>(VALUES)
  let most = least
  let nanCount = 0
  for (let i = 1; i < count; i++) {
    const value = load<T>(VALUES + i * sizeof<T>())
    if (value < least) least = value
    if (value > most) most = value
    if (isFloat<T>()) nanCount += i32(!(value >= least))
  }
  store<T>(MIN, least)
  store<T>(MAX, most)
  store<i32>(NAN_COUNT, nanCount)
}

export function boundNumbers<T>(count: i32, findOrder: bool): void {
  const end = pad<T>(count)
  if (findOrder && takeSorted<T>(end)) return
  if (isInteger<T>() && sizeof<T>() === 8) {
    if (searchAsDoubles<T>(end)) return
  } else if (searchLanes<T>(end)) return
  searchOneByOne<T>(count)
}

/** Turns half floats into floats where they lie, last one first. */
export function widenHalves(count: i32): void {
  for (let i = count - 1; i >= 0; i--) {
    const half = u32(load<u16>(VALUES + i * 2))
    const magnitude = (half & 0x7fff) << 13
    // The exponents' biases differ by 112; multiplying gets subnormals right too.
    const finite = reinterpret<u32>(reinterpret<f32>(magnitude) * reinterpret<f32>((127 + 112) << 23))
    const bits = (half & 0x7c00) === 0x7c00 ? magnitude | 0x7f800000 : finite
    store<u32>(VALUES + i * 4, bits | ((half & 0x8000) << 16))
  }
}

/** Turns a bitmap that starts at `firstBit` into a byte per bit where it lies, last one first. */
export function widenBits(firstBit: i32, count: i32): void {
  const spread = i8x16(0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1)
  const select = i8x16(1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32, 64, -128)
  for (let slot = (count - 1) & ~15; slot >= 0; slot -= 16) {
    const bits = i32x4.splat(load<u32>(VALUES + (slot >> 3)) >> firstBit)
    v128.store(VALUES + slot, i8x16.min_u(v128.and(i8x16.swizzle(bits, spread), select), i8x16.splat(1)))
  }
}
