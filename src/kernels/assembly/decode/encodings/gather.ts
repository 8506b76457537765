// Dictionary lookups. The keys have been checked, and the three after the last are in range too.
import { copyLoosely } from '../bits'
import { copyMatch } from '../codecs/lz'

function gatherLanes<T>(dictionary: usize, keys: usize, count: u32, target: usize): void {
  for (const end = keys + (count << 2); keys < end; keys += 16) {
    store<T>(target, load<T>(dictionary + load<u32>(keys) * sizeof<T>()))
    store<T>(target, load<T>(dictionary + load<u32>(keys, 4) * sizeof<T>()), sizeof<T>())
    store<T>(target, load<T>(dictionary + load<u32>(keys, 8) * sizeof<T>()), 2 * sizeof<T>())
    store<T>(target, load<T>(dictionary + load<u32>(keys, 12) * sizeof<T>()), 3 * sizeof<T>())
    target += 4 * sizeof<T>()
  }
}

function gatherPair(dictionary: usize, keys: usize): v128 {
  return v128.load64_lane(
    dictionary + (load<u32>(keys, 4) << 3),
    v128.load64_zero(dictionary + (load<u32>(keys) << 3)),
    1,
  )
}

function gatherWide(dictionary: usize, keys: usize, count: u32, target: usize): void {
  for (const end = keys + (count << 2); keys < end; keys += 16) {
    v128.store(target, inline.always(gatherPair(dictionary, keys)))
    v128.store(target, inline.always(gatherPair(dictionary, keys + 8)), 16)
    target += 32
  }
}

export function gather(dictionary: usize, width: u32, keys: usize, count: u32, target: usize): void {
  if (width === 16) gatherLanes<v128>(dictionary, keys, count, target)
  else if (width === 8) gatherWide(dictionary, keys, count, target)
  else if (width === 4) gatherLanes<u32>(dictionary, keys, count, target)
  else if (width === 2) gatherLanes<u16>(dictionary, keys, count, target)
  else if (width === 1) gatherLanes<u8>(dictionary, keys, count, target)
  else {
    for (let i: u32 = 0; i < count; i++) {
      inline.always(copyLoosely(target + i * width, dictionary + load<u32>(keys + (i << 2)) * width, width))
    }
  }
}

/** Writes `count` copies of one entry, which is all that a constant or sorted stretch of a column needs. */
export function repeatEntry(entry: usize, width: u32, count: u32, target: usize): void {
  memory.copy(target, entry, width)
  copyMatch(target + width, width, (count - 1) * width)
}

/** Writes the length of each key's entry and returns their sum. `table` has an address and a length for each entry. */
export function measureEntries(table: usize, keys: usize, count: u32, lengths: usize): u64 {
  let total: u64 = 0
  for (let i: u32 = 0; i < count << 2; i += 4) {
    const length = load<u32>(table + (load<u32>(keys + i) << 3), 4)
    store<u32>(lengths + i, length)
    total += length
  }
  return total
}

export function copyEntries(table: usize, keys: usize, count: u32, target: usize): void {
  for (const end = keys + (count << 2); keys < end; keys += 4) {
    const entry = table + (load<u32>(keys) << 3)
    const length = load<u32>(entry, 4)
    inline.always(copyLoosely(target, load<u32>(entry), length))
    target += length
  }
}

/** The longest entry that `copyShortEntries` takes. */
export const SHORT_ENTRY: u32 = 32

function copyShort(entry: usize, length: usize, out: usize, isWide: bool): usize {
  const source = load<u32>(entry)
  const size = load<u32>(entry, 4)
  v128.store(out, v128.load(source))
  if (isWide) v128.store(out, v128.load(source, 16), 16)
  store<u32>(length, size)
  return out + size
}

/**
 * Measures and copies in one pass, and returns the sum of the lengths. It is exported only so that it stays a function
 * of its own, whose values all fit in registers.
 */
export function copyShortEntries(
  table: usize,
  keys: usize,
  count: u32,
  lengths: usize,
  target: usize,
  longest: u32,
): u32 {
  const end = keys + (count << 2)
  let out = target
  for (; longest <= 16 && keys + 16 <= end; keys += 16) {
    out = inline.always(copyShort(table + (load<u32>(keys) << 3), lengths, out, false))
    out = inline.always(copyShort(table + (load<u32>(keys, 4) << 3), lengths + 4, out, false))
    out = inline.always(copyShort(table + (load<u32>(keys, 8) << 3), lengths + 8, out, false))
    out = inline.always(copyShort(table + (load<u32>(keys, 12) << 3), lengths + 12, out, false))
    lengths += 16
  }
  for (; keys < end; keys += 4) {
    out = inline.always(copyShort(table + (load<u32>(keys) << 3), lengths, out, true))
    lengths += 4
  }
  return <u32>(out - target)
}
