// BYTE_STREAM_SPLIT: byte j of value i lies at j * stride + i. Joining is a transposition, done by interleaving.

function lowBytes(a: v128, b: v128): v128 {
  return v128.shuffle<u8>(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
}

function lowPairs(a: v128, b: v128): v128 {
  return v128.shuffle<u16>(a, b, 0, 8, 1, 9, 2, 10, 3, 11)
}

function highPairs(a: v128, b: v128): v128 {
  return v128.shuffle<u16>(a, b, 4, 12, 5, 13, 6, 14, 7, 15)
}

/** Eight 16-bit lanes from two neighbouring streams. */
function pairs(source: usize, stride: u32): v128 {
  return inline.always(lowBytes(v128.load64_zero(source), v128.load64_zero(source + stride)))
}

function storeWords(target: usize, low: v128, high: v128): void {
  v128.store(target, v128.shuffle<u32>(low, high, 0, 4, 1, 5))
  v128.store(target, v128.shuffle<u32>(low, high, 2, 6, 3, 7), 16)
}

export function joinStreams(source: usize, stride: u32, width: u32, target: usize, count: u32): void {
  if (width === 2) {
    for (let i: u32 = 0; i < count; i += 8) v128.store(target + (i << 1), inline.always(pairs(source + i, stride)))
  } else if (width === 4) {
    for (let i: u32 = 0; i < count; i += 8) {
      const a = inline.always(pairs(source + i, stride))
      const b = inline.always(pairs(source + i + stride * 2, stride))
      v128.store(target + (i << 2), inline.always(lowPairs(a, b)))
      v128.store(target + (i << 2), inline.always(highPairs(a, b)), 16)
    }
  } else if (width === 8) {
    for (let i: u32 = 0; i < count; i += 8) {
      const a = inline.always(pairs(source + i, stride))
      const b = inline.always(pairs(source + i + stride * 2, stride))
      const c = inline.always(pairs(source + i + stride * 4, stride))
      const d = inline.always(pairs(source + i + stride * 6, stride))
      inline.always(storeWords(target + (i << 3), lowPairs(a, b), lowPairs(c, d)))
      inline.always(storeWords(target + (i << 3) + 32, highPairs(a, b), highPairs(c, d)))
    }
  } else {
    for (let byte: u32 = 0; byte < width; byte++) {
      for (let i: u32 = 0; i < count; i++) store<u8>(target + i * width + byte, load<u8>(source + byte * stride + i))
    }
  }
}
