// Kernels on the slots of a chunk: where the nulls are, and moving ids from one array to another.

/** Writes the positions of the bitmap's `count` bits from `firstBit` that are clear, and returns how many those are. */
export function findNulls(bitmap: usize, firstBit: u32, count: u32, positions: usize): u32 {
  let at = positions
  for (let first: u32 = 0; first < count; first += 56, bitmap += 7) {
    const inChunk = ((<u64>1) << min<u32>(count - first, 56)) - 1
    for (let nulls = ~(load<u64>(bitmap) >> firstBit) & inChunk; nulls; nulls &= nulls - 1, at += 4) {
      store<u32>(at, first + <u32>ctz(nulls))
    }
  }
  return <u32>(at - positions) >> 2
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
