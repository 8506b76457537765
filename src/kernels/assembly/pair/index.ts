// Compares two arrays of one type, and writes one bit per pair to `output`: whether they are equal, or else whether the
// left is less. Sixteen pairs are taken at a time, so the bits past `count` in the last group mean nothing.

export function compare32(left: usize, right: usize, count: i32, output: usize, equal: bool): void {
  if (equal) inline.always(compare<i32>(left, right, count, output, true))
  else inline.always(compare<i32>(left, right, count, output, false))
}

export function compare64(left: usize, right: usize, count: i32, output: usize, equal: bool): void {
  if (equal) inline.always(compare<i64>(left, right, count, output, true))
  else inline.always(compare<i64>(left, right, count, output, false))
}

export function compareDoubles(left: usize, right: usize, count: i32, output: usize, equal: bool): void {
  if (equal) inline.always(compare<f64>(left, right, count, output, true))
  else inline.always(compare<f64>(left, right, count, output, false))
}

function compare<T>(left: usize, right: usize, count: i32, output: usize, equal: bool): void {
  const size = 4 * sizeof<T>()
  for (const end = left + <usize>count * sizeof<T>(); left < end; left += 4 * size, right += 4 * size, output += 2) {
    const a = inline.always(four<T>(left, right, equal))
    const b = inline.always(four<T>(left + size, right + size, equal))
    const c = inline.always(four<T>(left + 2 * size, right + 2 * size, equal))
    const d = inline.always(four<T>(left + 3 * size, right + 3 * size, equal))
    store<u16>(output, i8x16.bitmask(i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(a, b), i16x8.narrow_i32x4_s(c, d))))
  }
}

/** The answers for four pairs, as lanes of 32 bits. */
function four<T>(left: usize, right: usize, equal: bool): v128 {
  const first = inline.always(lanes<T>(v128.load(left), v128.load(right), equal))
  if (sizeof<T>() === 4) return first
  return v128.shuffle<i32>(first, inline.always(lanes<T>(v128.load(left, 16), v128.load(right, 16), equal)), 0, 2, 4, 6)
}

/** NaN equals NaN, and is above every number. */
function lanes<T>(a: v128, b: v128, equal: bool): v128 {
  if (!isFloat<T>()) return equal ? v128.eq<T>(a, b) : v128.lt<T>(a, b)
  if (equal) return v128.or(f64x2.eq(a, b), v128.and(f64x2.ne(a, a), f64x2.ne(b, b)))
  return v128.andnot(f64x2.eq(a, a), f64x2.ge(a, b))
}
