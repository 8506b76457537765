// Compares two arrays of doubles, and writes one bit per pair to `output`. NaN equals NaN and is above every number.
// Eight pairs are taken at a time, so the bits past `count` in the last byte mean nothing.

export function less(left: usize, right: usize, count: i32, output: usize): void {
  for (const end = left + <usize>count * 8; left < end; output++) {
    let bits = 0
    for (let bit = 0; bit < 8; bit += 2, left += 16, right += 16) {
      const a = v128.load(left)
      bits |= i64x2.bitmask(v128.andnot(f64x2.eq(a, a), f64x2.ge(a, v128.load(right)))) << bit
    }
    store<u8>(output, bits)
  }
}

export function equal(left: usize, right: usize, count: i32, output: usize): void {
  for (const end = left + <usize>count * 8; left < end; output++) {
    let bits = 0
    for (let bit = 0; bit < 8; bit += 2, left += 16, right += 16) {
      const a = v128.load(left)
      const b = v128.load(right)
      bits |= i64x2.bitmask(v128.or(f64x2.eq(a, b), v128.and(f64x2.ne(a, a), f64x2.ne(b, b)))) << bit
    }
    store<u8>(output, bits)
  }
}
