// The range tests of ../filter for integers of 8 and 16 bits, and for decimals.

export function range8(count: i32, output: usize, low: i32, span: i32): void {
  const shift = i8x16.splat(<i8>(0x80 - low))
  const limit = i8x16.splat(<i8>(0x80 + span))
  for (let at: usize = 0; at < <usize>count; at += 16, output += 2) {
    store<u16>(output, ~i8x16.bitmask(i8x16.gt_s(i8x16.add(v128.load(at), shift), limit)))
  }
}

export function range16(count: i32, output: usize, low: i32, span: i32): void {
  const shift = i16x8.splat(<i16>(0x8000 - low))
  const limit = i16x8.splat(<i16>(0x8000 + span))
  for (let at: usize = 0; at < <usize>count * 2; at += 32, output += 2) {
    const a = i16x8.gt_s(i16x8.add(v128.load(at), shift), limit)
    const b = i16x8.gt_s(i16x8.add(v128.load(at, 16), shift), limit)
    store<u16>(output, ~i8x16.bitmask(i8x16.narrow_i16x8_s(a, b)))
  }
}

/** For little-endian integers of `width` bytes, a multiple of 8. `bounds` holds the low bound, then the span. */
export function rangeWide(count: i32, output: usize, width: usize, bounds: usize): void {
  let at: usize = 0
  for (let group = 0; group < count; group += 8, output++) {
    let bits = 0
    for (let bit = 0; bit < 8; bit++) {
      let borrow: u64 = 0
      let beyond = 0
      for (let limb: usize = 0; limb < width; limb += 8, at += 8) {
        const value = load<u64>(at)
        const low = load<u64>(bounds + limb)
        const span = load<u64>(bounds + width + limb)
        const distance = value - low - borrow
        borrow = u64(value < low) | (u64(value === low) & borrow)
        beyond = i32(distance > span) | (i32(distance === span) & beyond)
      }
      bits |= beyond << bit
    }
    store<u8>(output, ~bits)
  }
}

/** As `rangeWide`, for the 16 bytes that nearly all decimals have. */
export function range128(count: i32, output: usize, bounds: usize): void {
  const lowLimbs = v128.load64_splat(bounds)
  const highLimbs = v128.load64_splat(bounds, 8)
  const lowSpans = v128.load64_splat(bounds, 16)
  const highSpans = v128.load64_splat(bounds, 24)
  for (let at: usize = 0; at < <usize>count * 16; output++) {
    let bits = 0
    for (let bit = 0; bit < 8; bit += 2, at += 32) {
      const first = v128.load(at)
      const second = v128.load(at, 16)
      const lows = v128.shuffle<u64>(first, second, 0, 2)
      const lowDistances = i64x2.sub(lows, lowLimbs)
      const highs = i64x2.sub(v128.shuffle<u64>(first, second, 1, 3), highLimbs)
      const highDistances = i64x2.add(highs, inline.always(isAbove(lowLimbs, lows)))
      const ties = v128.and(i64x2.eq(highDistances, highSpans), inline.always(isAbove(lowDistances, lowSpans)))
      bits |= i64x2.bitmask(v128.or(inline.always(isAbove(highDistances, highSpans)), ties)) << bit
    }
    store<u8>(output, ~bits)
  }
}

/** Compares as unsigned. */
function isAbove(a: v128, b: v128): v128 {
  const sign = i64x2.splat(i64.MIN_VALUE)
  return i64x2.gt_s(v128.xor(a, sign), v128.xor(b, sign))
}
