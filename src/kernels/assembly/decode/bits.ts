// Bit unpacking and bitmaps. Like every kernel, these may read and write up to PADDING bytes (see memory.ts) past their
// data; what they read there never reaches a result.

/** The widest values that `unpack4` handles: with a shift of up to 7 they must fit a 32-bit lane. */
export const SIMD_WIDTH: u32 = 25

// Per width, for the two halves of a group: which bytes go to each lane, then the multiplier that stands in for a
// per-lane shift, which WebAssembly lacks.
const BYTE_PLANS = memory.data(8 * 64, 16)
const WORD_PLANS = memory.data(26 * 64, 16)

export function planUnpacking(): void {
  for (let width: u32 = 1; width < 8; width++) {
    const plan = bytePlan(width)
    for (let lane: u32 = 0; lane < 16; lane++) {
      const bit = lane * width
      store<u16>(plan + lane * 2, (bit >> 3) * 0x101 + 0x100)
      store<u16>(plan + lane * 2, <u32>256 >> (bit & 7), 32)
    }
  }
  for (let width: u32 = 1; width <= SIMD_WIDTH; width++) {
    const plan = wordPlan(width)
    for (let lane: u32 = 0; lane < 8; lane++) {
      const bit = lane * width - (lane < 4 ? 0 : (width >> 1) << 3)
      store<u32>(plan + lane * 4, (bit >> 3) * 0x1010101 + 0x3020100)
      store<u32>(plan + lane * 4, 128 >> (bit & 7), 32)
    }
  }
}

/** For 16 values of up to 7 bits, in two vectors of 16-bit lanes. */
export function bytePlan(width: u32): usize {
  return BYTE_PLANS + (width << 6)
}

/** For 8 values in two vectors of 32-bit lanes. The second is loaded `width >> 1` bytes after the first. */
export function wordPlan(width: u32): usize {
  return WORD_PLANS + (width << 6)
}

export function unpack4(source: usize, order: v128, scale: v128, mask: v128): v128 {
  return v128.and(i32x4.shr_u(i32x4.mul(i8x16.swizzle(v128.load(source), order), scale), 7), mask)
}

/** The lowest `count` bits, for 0 to 64. */
export function lowBits(count: u32): u64 {
  return select<u64>(~(<u64>0), ((<u64>1) << (<u64>count)) - 1, count >= 64)
}

/** The value of `width` bits, 0 to 64, that starts `bit` bits after `source`. */
export function unpackOne(source: usize, bit: u32, width: u32): u64 {
  const at = source + (bit >> 3)
  const shift = <u64>(bit & 7)
  return ((load<u64>(at) >> shift) | ((load<u64>(at, 8) << 1) << (63 - shift))) & inline.always(lowBits(width))
}

/** Writes 64 bits at a bit position, keeping those before it. */
export function appendBits(bitmap: usize, position: u32, bits: u64): void {
  const at = bitmap + (position >> 3)
  const shift = <u64>(position & 7)
  store<u64>(at, (<u64>load<u8>(at) & (((<u64>1) << shift) - 1)) | (bits << shift))
  store<u8>(at, <u8>((bits >> 1) >> (63 - shift)), 8)
}

/** Turns bytes of 0 or 1 into a bitmap. `target` may be `source`. */
export function packBooleans(source: usize, count: u32, target: usize): void {
  v128.store(source + count, i8x16.splat(0))
  for (let i: u32 = 0; i < count; i += 16) {
    store<u16>(target + (i >> 3), i8x16.bitmask(i8x16.shl(v128.load(source + i), 7)))
  }
}

/** Each lane becomes the sum of the lanes up to it. */
export function runningSum(lanes: v128): v128 {
  const zero = i32x4.splat(0)
  const pairs = i32x4.add(lanes, v128.shuffle<i32>(zero, lanes, 3, 4, 5, 6))
  return i32x4.add(pairs, v128.shuffle<i32>(zero, pairs, 2, 3, 4, 5))
}

export function lastLane(lanes: v128): v128 {
  return v128.shuffle<i32>(lanes, lanes, 3, 3, 3, 3)
}

/** A copy for areas that do not overlap, quick for short lengths. It may write up to 31 bytes too many. */
export function copyLoosely(target: usize, source: usize, length: u32): void {
  v128.store(target, v128.load(source))
  if (length <= 16) return
  if (length > 512) {
    memory.copy(target, source, length)
    return
  }
  for (let i: u32 = 16; i < length; i += 32) {
    v128.store(target + i, v128.load(source + i))
    v128.store(target + i, v128.load(source + i, 16), 16)
  }
}
