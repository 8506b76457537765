// A key is an integer made of a value's first 7 bytes and then its length, capped at 8. Keys are ordered as values are,
// and equal keys hide a difference only when the cap was reached.
import { BYTES, OFFSETS, VALUES } from './layout'

/** Read from memory, since the engine would build a constant anew each time round the loop. */
const PATTERNS = memory.data<u8>([
  // Which byte of the value goes to each byte of its key; none goes to the lowest.
  127, 6, 5, 4, 3, 2, 1, 0, 127, 6, 5, 4, 3, 2, 1, 0,
  // The same, for two values side by side.
  255, 6, 5, 4, 3, 2, 1, 0, 255, 14, 13, 12, 11, 10, 9, 8,
  // The first two of four lengths, each in every byte of a key, and then the other two.
  0, 0, 0, 0, 0, 0, 0, 0, 4, 4, 4, 4, 4, 4, 4, 4, 8, 8, 8, 8, 8, 8, 8, 8, 12, 12, 12, 12, 12, 12, 12, 12,
  // The cap.
  8, 0, 0, 0, 8, 0, 0, 0, 8, 0, 0, 0, 8, 0, 0, 0,
])

export function isWholeValue(key: u64): bool {
  return (key & 8) === 0
}

/** Writes the keys of the values that OFFSETS cuts from BYTES to VALUES. */
export function makeKeys(count: i32): void {
  const data = BYTES - load<i32>(OFFSETS)
  v128.store(OFFSETS + count * 4, v128.load32_splat(OFFSETS + count * 4))
  const positions = v128.load(PATTERNS)
  const reverse = v128.load(PATTERNS, 16)
  const firstPair = v128.load(PATTERNS, 32)
  const secondPair = v128.load(PATTERNS, 48)
  const cap = v128.load(PATTERNS, 64)
  for (let at = 0; at < count * 4; at += 16) {
    const lengths = i32x4.min_u(i32x4.sub(v128.load(at, OFFSETS + 4), v128.load(at, OFFSETS)), cap)
    const a = v128.load64_lane(data + load<i32>(at, OFFSETS + 4), v128.load64_zero(data + load<i32>(at, OFFSETS)), 1)
    const b = v128.load64_lane(
      data + load<i32>(at, OFFSETS + 12),
      v128.load64_zero(data + load<i32>(at, OFFSETS + 8)),
      1,
    )
    const first = v128.and(i8x16.swizzle(a, reverse), i8x16.gt_s(i8x16.swizzle(lengths, firstPair), positions))
    const second = v128.and(i8x16.swizzle(b, reverse), i8x16.gt_s(i8x16.swizzle(lengths, secondPair), positions))
    v128.store(at * 2, v128.or(i64x2.shr_u(first, 4), i64x2.extend_low_i32x4_u(lengths)), VALUES)
    v128.store(at * 2, v128.or(i64x2.shr_u(second, 4), i64x2.extend_high_i32x4_u(lengths)), VALUES + 16)
  }
}
