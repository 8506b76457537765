// Copies the values of a column that `indices` name. The loops are short and take no branch that depends on a value, so
// many of their cache misses are under way at once. They may read and write 32 bytes past the end of any array.

/** Where a result goes that nobody needs, so that the compiler keeps the loads that it comes from. */
const UNREAD: usize = 0
/** The values of bytes that are brought into the processor's cache together. */
const TOUCHED_ROWS: u32 = 256

export function gatherFixed(source: usize, width: u32, indices: usize, count: u32, target: usize): void {
  if (width <= 16) {
    // Each value overwrites what the one before wrote too far.
    for (const end = indices + count * 4; indices < end; indices += 4, target += width) {
      const value = source + load<u32>(indices) * width
      if (width <= 8) store<u64>(target, load<u64>(value))
      else v128.store(target, v128.load(value))
    }
    return
  }
  for (const end = indices + count * 4; indices < end; indices += 4, target += width) {
    inline.always(copy(source + load<u32>(indices) * width, target, width))
  }
}

export function shiftOffsets(offsets: usize, count: u32, shift: u32): void {
  for (const end = offsets + count * 4; offsets < end; offsets += 4) store<u32>(offsets, load<u32>(offsets) + shift)
}

/** Writes where each value starts, and the `count` + 1 offsets of the copies. Returns their size, which may not fit those. */
export function gatherOffsets(offsets: usize, indices: usize, count: u32, starts: usize, target: usize): f64 {
  let total: u64 = 0
  store<u32>(target, 0)
  for (let at: u32 = 0; at < count * 4; at += 4) {
    const offset = offsets + load<u32>(indices + at) * 4
    const start = load<u32>(offset)
    total += load<u32>(offset, 4) - start
    store<u32>(starts + at, start)
    store<u32>(target + at, <u32>total, 4)
  }
  return <f64>total
}

/** Copies the values for which `gatherOffsets` has written `starts` and `offsets`. */
export function gatherBytes(starts: usize, offsets: usize, count: u32, target: usize): void {
  for (let first: u32 = 0; first < count * 4; first += TOUCHED_ROWS * 4) {
    const end = min(count * 4, first + TOUCHED_ROWS * 4)
    let seen: u32 = 0
    for (let at = first; at < end; at += 4)
      seen |= load<u8>(load<u32>(starts + at)) | load<u8>(load<u32>(starts + at), 31)
    store<u32>(UNREAD, seen)
    for (let at = first; at < end; at += 4) {
      const offset = load<u32>(offsets + at)
      inline.always(copy(load<u32>(starts + at), target + offset, load<u32>(offsets + at, 4) - offset))
    }
  }
}

function copy(from: usize, to: usize, length: u32): void {
  let at: u32 = 0
  do {
    v128.store(to + at, v128.load(from + at))
    v128.store(to + at, v128.load(from + at, 16), 16)
    at += 32
  } while (at < length)
}
