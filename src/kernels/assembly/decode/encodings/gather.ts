// Dictionary lookups. The keys have been checked, and the three after the last are in range too.
import { copyLoosely } from '../bits'

function gatherLanes<T>(dictionary: usize, keys: usize, count: u32, target: usize): void {
  for (const end = keys + (count << 2); keys < end; keys += 16) {
    store<T>(target, load<T>(dictionary + load<u32>(keys) * sizeof<T>()))
    store<T>(target, load<T>(dictionary + load<u32>(keys, 4) * sizeof<T>()), sizeof<T>())
    store<T>(target, load<T>(dictionary + load<u32>(keys, 8) * sizeof<T>()), 2 * sizeof<T>())
    store<T>(target, load<T>(dictionary + load<u32>(keys, 12) * sizeof<T>()), 3 * sizeof<T>())
    target += 4 * sizeof<T>()
  }
}

export function gather(dictionary: usize, width: u32, keys: usize, count: u32, target: usize): void {
  if (width === 16) gatherLanes<v128>(dictionary, keys, count, target)
  else if (width === 8) gatherLanes<u64>(dictionary, keys, count, target)
  else if (width === 4) gatherLanes<u32>(dictionary, keys, count, target)
  else if (width === 2) gatherLanes<u16>(dictionary, keys, count, target)
  else if (width === 1) gatherLanes<u8>(dictionary, keys, count, target)
  else {
    for (let i: u32 = 0; i < count; i++) {
      inline.always(copyLoosely(target + i * width, dictionary + load<u32>(keys + (i << 2)) * width, width))
    }
  }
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

/** Measures and copies in one pass without a branch. Returns the sum of the lengths. */
export function copyShortEntries(
  table: usize,
  keys: usize,
  count: u32,
  lengths: usize,
  target: usize,
  longest: u32,
): u32 {
  const isWide = longest > 16
  let out = target
  for (let i: u32 = 0; i < count << 2; i += 4) {
    const entry = table + (load<u32>(keys + i) << 3)
    const source = load<u32>(entry)
    const length = load<u32>(entry, 4)
    v128.store(out, v128.load(source))
    if (isWide) v128.store(out, v128.load(source, 16), 16)
    store<u32>(lengths + i, length)
    out += length
  }
  return <u32>(out - target)
}
