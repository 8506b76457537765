// What Snappy and LZ4 share.

/** Repeats the bytes that lie `distance` back, which may overlap the target. It may write up to 31 bytes too many. */
export function copyMatch(target: usize, distance: u32, length: u32): void {
  const source = target - distance
  if (distance >= 16 || distance >= length) {
    for (let i: u32 = 0; i < length; i += 16) v128.store(target + i, v128.load(source + i))
    return
  }
  // Fill a vector with the pattern, then step by the whole patterns in it.
  const pattern = i8x16.swizzle(v128.load(source), v128.load(PATTERNS + (distance << 4)))
  const step = <u32>load<u8>(PATTERNS + distance)
  for (let i: u32 = 0; i < length; i += step) v128.store(target + i, pattern)
}

// Row d is the shuffle for a distance of d. Row 0, a distance that cannot occur, holds the steps.
const PATTERNS = memory.data(16 * 16, 16)

export function planPatterns(): void {
  for (let distance: u32 = 1; distance < 16; distance++) {
    store<u8>(PATTERNS + distance, 16 - (16 % distance))
    for (let i: u32 = 0; i < 16; i++) store<u8>(PATTERNS + (distance << 4) + i, i % distance)
  }
}
