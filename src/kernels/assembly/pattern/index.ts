// LIKE patterns on strings that lie end to end. Row i is at the addresses from offsets[i] + shift to offsets[i + 1] +
// shift. Loads and stores are 16 bytes wide, and may reach that far past the last row.

/** The UTF-8 of a code point's lower case, first byte lowest; or 1 if it is its own. */
declare function lowerCaseBytes(code: u32): u32

/** No code point from here on has a case. Those below have their `lowerCaseBytes` at address 4 × code, once asked for. */
const CASED_END: u32 = 0x20000

function entryAt(table: usize, index: i32): usize {
  return load<u32>(table + 4 * index)
}

/** The bytes of a UTF-8 sequence that starts with `lead`: 0 for ASCII, and 1 for a byte that continues one. */
function sequenceSize(lead: u32): u32 {
  return clz(~(lead << 24))
}

/** The code point of a sequence of 2 to 4 bytes, or 0 if it is malformed. */
function decode(at: usize, size: u32): u32 {
  let code: u32 = load<u8>(at) & (0x7f >> size)
  for (let i: u32 = 1; i < size; i++) {
    const next: u32 = load<u8>(at + i)
    if ((next & 0xc0) !== 0x80) return 0
    code = (code << 6) | (next & 0x3f)
  }
  return code
}

/**
 * Puts the rows in lower case, and returns their new shift. ASCII is changed in place. Other characters may change their
 * size, so rows with any are all written to `target`, and the offsets rewritten. Invalid UTF-8 stays as it is.
 */
export function lowerRows(offsets: usize, count: i32, shift: usize, target: usize): usize {
  let at = entryAt(offsets, 0) + shift
  const end = entryAt(offsets, count) + shift
  let seen = i8x16.splat(0)
  v128.store(end, seen)
  for (let block = at; block < end; block += 16) {
    const bytes = v128.load(block)
    const isUpper = i8x16.lt_s(i8x16.add(bytes, i8x16.splat(<i8>(0x80 - 0x41))), i8x16.splat(<i8>(0x80 + 26)))
    v128.store(block, v128.or(bytes, v128.and(isUpper, i8x16.splat(0x20))))
    seen = v128.or(seen, bytes)
  }
  if (i8x16.bitmask(seen) === 0) return shift

  for (let row = 0; row < count; row++) {
    store<u32>(offsets + 4 * row, target)
    const rowEnd = entryAt(offsets, row + 1) + shift
    while (at < rowEnd) {
      const bytes = v128.load(at)
      v128.store(target, bytes)
      let size: u32 = min<u32>(ctz(i8x16.bitmask(bytes) | 0x10000), <u32>(rowEnd - at))
      let written = size
      if (size === 0) {
        size = sequenceSize(load<u8>(at))
        const code = size >= 2 && size <= 4 && at + size <= rowEnd ? decode(at, size) : 0
        if (code < 0x80) size = 1
        written = size
        if (code >= 0x80 && code < CASED_END) {
          if (load<u32>(4 * code) === 0) store<u32>(4 * code, lowerCaseBytes(code))
          const lower = load<u32>(4 * code)
          if (lower !== 1) {
            store<u32>(target, lower)
            written = max<u32>(1, sequenceSize(lower & 0xff))
          }
        }
      }
      at += size
      target += written
    }
  }
  store<u32>(offsets + 4 * count, target)
  return 0
}

function isSame(a: usize, b: usize, size: usize): bool {
  for (let at: usize = 0; at < size; at += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(a + at), v128.load(b + at)))
    if (differing !== 0) return at + ctz(differing) >= size
  }
  return true
}

/** The first address from `at` where the needle lies before `end`, or 0. Tries 16 places at once by its two end bytes. */
function find(at: usize, end: usize, needle: usize, size: usize): usize {
  const first = v128.load8_splat(needle)
  const last = v128.load8_splat(needle + size - 1)
  for (; at + size <= end; at += 16) {
    let places = i8x16.bitmask(v128.and(i8x16.eq(v128.load(at), first), i8x16.eq(v128.load(at + size - 1), last)))
    for (; places !== 0; places &= places - 1) {
      const place = at + ctz(places)
      if (place + size > end) return 0
      if (isSame(place, needle, size)) return place
    }
  }
  return 0
}

function sizeOf(pieces: usize, piece: i32): usize {
  return entryAt(pieces, piece + 1) - entryAt(pieces, piece)
}

function matches(at: usize, end: usize, pieces: usize, last: i32): bool {
  const head = sizeOf(pieces, 0)
  if (last === 0) return end - at === head && isSame(at, entryAt(pieces, 0), head)
  const tail = sizeOf(pieces, last)
  if (end - at < head + tail) return false
  if (!isSame(at, entryAt(pieces, 0), head) || !isSame(end - tail, entryAt(pieces, last), tail)) return false
  at += head
  for (let piece = 1; piece < last; piece++) {
    const size = sizeOf(pieces, piece)
    at = find(at, end - tail, entryAt(pieces, piece), size)
    if (at === 0) return false
    at += size
  }
  return true
}

/**
 * Writes the numbers of the matching rows to `output`, and returns how many there are. `pieces` holds the addresses of
 * the pieces 0 to `last` and of their end. Unless `anchor` is 0, that piece is looked for in all rows at once, and only
 * the rows that hold it are looked at.
 */
export function matchRows(
  offsets: usize,
  count: i32,
  shift: usize,
  pieces: usize,
  last: i32,
  anchor: i32,
  output: usize,
): i32 {
  const end = entryAt(offsets, count) + shift
  const needle = entryAt(pieces, anchor)
  const size = sizeOf(pieces, anchor)
  const isAnchorAlone = last === 2 && sizeOf(pieces, 0) + sizeOf(pieces, 2) === 0
  let found = 0
  for (let row = 0; row < count; row++) {
    if (anchor !== 0) {
      const place = find(entryAt(offsets, row) + shift, end, needle, size)
      if (place === 0) break
      while (entryAt(offsets, row + 1) + shift <= place) row++
      if (place + size > entryAt(offsets, row + 1) + shift) continue
    }
    if (isAnchorAlone || matches(entryAt(offsets, row) + shift, entryAt(offsets, row + 1) + shift, pieces, last)) {
      store<i32>(output + 4 * found++, row)
    }
  }
  return found
}
