// Kernels on the slots of a chunk: where the nulls are, and moving ids from one array to another.

/** Writes the positions of those of `count` bits from `firstBit` that are set, or clear, and returns how many there are. */
export function findBits(bitmap: usize, firstBit: u32, count: u32, areSet: bool, positions: usize): u32 {
  const flip: u64 = areSet ? 0 : -1
  let at = positions
  for (let first: u32 = 0; first < count; first += 56, bitmap += 7) {
    const inChunk = ((<u64>1) << min<u32>(count - first, 56)) - 1
    for (let bits = ((load<u64>(bitmap) ^ flip) >> firstBit) & inChunk; bits; bits &= bits - 1, at += 4) {
      store<u32>(at, first + <u32>ctz(bits))
    }
  }
  return <u32>(at - positions) >> 2
}

/** Writes the positions among `picks` of those whose bit is clear, and returns how many there are. */
export function findPickedNulls(bitmap: usize, firstBit: u32, picks: usize, count: u32, positions: usize): u32 {
  let at = positions
  for (let i: u32 = 0; i < count; i++) {
    const bit = firstBit + load<u32>(picks + i * 4)
    store<u32>(at, i)
    at += ((~(<u32>load<u8>(bitmap + (bit >> 3))) >> (bit & 7)) & 1) * 4
  }
  return <u32>(at - positions) >> 2
}

/** Copies the values at `indices`, of a `width` that is a multiple of 4. Ascending indices allow it in place. */
export function gather(source: usize, width: u32, indices: usize, count: u32, target: usize): void {
  const end = indices + count * 4
  if (width === 4) {
    for (; indices < end; indices += 4, target += 4) store<u32>(target, load<u32>(source + load<u32>(indices) * 4))
  } else if (width === 8) {
    for (; indices < end; indices += 4, target += 8) store<u64>(target, load<u64>(source + load<u32>(indices) * 8))
  } else if (width === 16) {
    for (; indices < end; indices += 4, target += 16) v128.store(target, v128.load(source + load<u32>(indices) * 16))
  } else {
    for (; indices < end; indices += 4) {
      const value = source + load<u32>(indices) * width
      for (let at: u32 = 0; at < width; at += 4, target += 4) store<u32>(target, load<u32>(value + at))
    }
  }
}

export function setIds(ids: usize, positions: usize, count: u32, id: u32): void {
  for (const end = positions + count * 4; positions < end; positions += 4) {
    store<u32>(ids + load<u32>(positions) * 4, id)
  }
}

export function setWords(words: usize, positions: usize, count: u32, word: u64): void {
  for (const end = positions + count * 4; positions < end; positions += 4) {
    store<u64>(words + load<u32>(positions) * 8, word)
  }
}

/** The first word at none of the ascending `positions`. */
export function firstOtherWord(words: usize, positions: usize, count: u32): u64 {
  let slot: u32 = 0
  while (slot < count && load<u32>(positions + slot * 4) === slot) slot++
  return load<u64>(words + slot * 8)
}

/** Writes 0, `step`, 2 * `step` and so on. */
export function sequence(target: usize, count: u32, step: u32): void {
  for (let i: u32 = 0; i < count; i++) store<u32>(target + i * 4, i * step)
}

/** Replaces each index by the id that `translation` holds for it. */
export function translate(indices: usize, count: u32, translation: usize): void {
  for (const end = indices + count * 4; indices < end; indices += 4) {
    store<u32>(indices, load<u32>(translation + load<u32>(indices) * 4))
  }
}

/**
 * Gives the items from `first` up to `last` the ids of their lists. It starts at `list`, which must not end before
 * `first`, and returns the list at which the next call starts.
 */
export function repeatIds(ids: usize, offsets: usize, list: u32, first: u32, last: u32, target: usize): u32 {
  let at = target
  const stop = target + (last - first) * 4
  while (true) {
    const end = target + (min(load<u32>(offsets + list * 4, 4), last) - first) * 4
    const id = v128.load32_splat(ids + list * 4)
    // Most lists need no loop, whose end would be mispredicted. The next lists overwrite what is written too far.
    v128.store(at, id)
    v128.store(at, id, 16)
    v128.store(at, id, 32)
    for (at += 48; at < end; at += 16) v128.store(at, id)
    if (end === stop) return list
    at = end
    list++
  }
}
