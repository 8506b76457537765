// Byte arrays are decoded in two steps: their lengths are checked and summed, then the bytes are copied unchecked.
import { copyLoosely, lastLane, runningSum } from '../bits'
import { fail } from '../host'
import { PREFIX_TOO_LONG, VALUES_END_EARLY, WRONG_LENGTH } from '../layout'

/** Writes the lengths of PLAIN byte arrays and returns their sum. */
export function measurePlain(source: usize, end: usize, count: u32, lengths: usize): u64 {
  let position = <u64>source
  for (let i: u32 = 0; i < count; i++) {
    const length = load<u32>(<usize>position)
    position += <u64>length + 4
    if (position > <u64>end) fail(VALUES_END_EARLY)
    store<u32>(lengths + (i << 2), length)
  }
  return position - <u64>source - ((<u64>count) << 2)
}

/** Writes an address and a length for each PLAIN byte array, and returns the greatest length. */
export function locatePlain(source: usize, end: usize, count: u32, table: usize): u32 {
  let position = <u64>source
  let longest: u32 = 0
  for (const tableEnd = table + (count << 3); table < tableEnd; table += 8) {
    const length = load<u32>(<usize>position)
    store<u32>(table, <u32>position + 4)
    store<u32>(table, length, 4)
    longest = max(longest, length)
    position += <u64>length + 4
    if (position > <u64>end) fail(VALUES_END_EARLY)
  }
  return longest
}

/** Past this length, a call of the runtime's copy is quicker than a loop. */
const LONGEST_SHORT: u32 = 1024

/**
 * Copies PLAIN byte arrays and writes their lengths, up to the first that is long or passes `end`. Returns the number
 * of values in the high half, and of their bytes in the low half.
 */
export function takeShortPlain(source: usize, end: usize, count: u32, lengths: usize, target: usize): u64 {
  let out = target
  let taken: u32 = 0
  for (; taken < count; taken++) {
    const length = load<u32>(source)
    if (length > LONGEST_SHORT || source + 4 + length > end) break
    store<u32>(lengths + (taken << 2), length)
    let i: u32 = 0
    do {
      v128.store(out + i, v128.load(source + i, 4))
      v128.store(out + i, v128.load(source + i, 20), 16)
      i += 32
    } while (i < length)
    source += length + 4
    out += length
  }
  return ((<u64>taken) << 32) | <u64>(out - target)
}

export function copyPlain(source: usize, lengths: usize, count: u32, target: usize): void {
  for (const end = lengths + (count << 2); lengths < end; lengths += 4) {
    const length = load<u32>(lengths)
    inline.always(copyLoosely(target, source + 4, length))
    source += length + 4
    target += length
  }
}

/** A negative length counts as a huge one, which no page can hold. */
export function sumLengths(lengths: usize, count: u32): u64 {
  let total: u64 = 0
  for (let i: u32 = 0; i < count; i++) total += load<u32>(lengths + (i << 2))
  return total
}

export function expectLengths(lengths: usize, count: u32, expected: u32): void {
  for (let i: u32 = 0; i < count; i++) if (load<u32>(lengths + (i << 2)) !== expected) fail(WRONG_LENGTH)
}

/** Turns lengths into end offsets that go on from `start`. `target` may be `lengths`. */
export function accumulate(lengths: usize, count: u32, start: u32, target: usize): void {
  let carry = i32x4.splat(start)
  for (let i: u32 = 0; i < count << 2; i += 16) {
    const sums = inline.always(runningSum(v128.load(lengths + i)))
    v128.store(target + i, i32x4.add(sums, carry))
    carry = i32x4.add(carry, inline.always(lastLane(sums)))
  }
}

/** Adds each prefix length to its suffix length, in place, and returns the sum of the whole lengths. */
export function measurePrefixed(prefixes: usize, lengths: usize, count: u32, previousLength: u32): u64 {
  let total: u64 = 0
  for (let i: u32 = 0; i < count << 2; i += 4) {
    const prefix = load<u32>(prefixes + i)
    if (prefix > previousLength) fail(PREFIX_TOO_LONG)
    previousLength = prefix + load<u32>(lengths + i)
    store<u32>(lengths + i, previousLength)
    total += previousLength
  }
  return total
}

export function copyPrefixed(
  prefixes: usize,
  lengths: usize,
  count: u32,
  suffixes: usize,
  previous: usize,
  target: usize,
): void {
  for (let i: u32 = 0; i < count << 2; i += 4) {
    const prefix = load<u32>(prefixes + i)
    const length = load<u32>(lengths + i)
    // The prefix ends where the target begins, so only bytes past it can have been overwritten when they are read.
    inline.always(copyLoosely(target, previous, prefix))
    inline.always(copyLoosely(target + prefix, suffixes, length - prefix))
    suffixes += length - prefix
    previous = target
    target += length
  }
}

/** Leaves only the last value, built in place on top of the previous one. */
export function skipPrefixed(prefixes: usize, lengths: usize, count: u32, suffixes: usize, previous: usize): void {
  for (let i: u32 = 0; i < count << 2; i += 4) {
    const prefix = load<u32>(prefixes + i)
    const suffix = load<u32>(lengths + i) - prefix
    inline.always(copyLoosely(previous + prefix, suffixes, suffix))
    suffixes += suffix
  }
}
