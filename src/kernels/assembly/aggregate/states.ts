// Updates one state for each group from a chunk of values. `groups` holds each slot's group, and is the address 0
// where all slots are in group 0. Every state starts as zeros.
import { BYTES_STATE } from './layout'
import { allocate, powerOfTwo, spend } from './memory'

const FEW_GROUPS: u32 = 64
/** Four sums of doubles for each of a few groups. */
const COPIES = memory.data(FEW_GROUPS * 64, 16)

function groupAt(groups: usize, slot: u32): u32 {
  return groups ? load<u32>(groups + slot * 4) : 0
}

function increase(state: usize, amount: u64): void {
  store<u64>(state, load<u64>(state) + amount)
}

/** Counts the slots at `positions`, or all slots if that is the address 0. */
export function countSlots(states: usize, groups: usize, positions: usize, count: u32): void {
  if (!groups) increase(states, count)
  else if (positions) {
    for (let i: u32 = 0; i < count; i++) increase(states + load<u32>(groups + load<u32>(positions + i * 4) * 4) * 8, 1)
  } else {
    for (const end = groups + count * 4; groups < end; groups += 4) increase(states + load<u32>(groups) * 8, 1)
  }
}

/** Counts the pairs of a group and a value, from id 1 up to `bound`, whose value is not null. */
export function countPairs(states: usize, pairs: usize, bound: u32): void {
  for (let id: u32 = 1; id < bound; id++) {
    increase(states + load<u32>(pairs + id * 8, 4) * 8, u64(load<u32>(pairs + id * 8) !== 0))
  }
}

function add128(state: usize, low: u64, high: u64): void {
  const sum = load<u64>(state) + low
  store<u64>(state, sum)
  const carry = high + u64(sum < low)
  if (carry) store<u64>(state, load<u64>(state, 8) + carry, 8)
}

/** Adds words to sums of 128 bits, which cannot overflow. */
export function sumIntegers(states: usize, groups: usize, words: usize, count: u32, isUnsigned: bool): void {
  const extension: i64 = isUnsigned ? 0 : -1
  if (groups) {
    for (const end = groups + count * 4; groups < end; groups += 4, words += 8) {
      const value = load<i64>(words)
      inline.always(add128(states + load<u32>(groups) * 16, value, (value >> 63) & extension))
    }
    return
  }
  // A chunk's lower and upper halves are summed apart, so that no lane carries.
  let lows = i64x2.splat(0)
  let highs = lows
  let negatives = lows
  store<u64>(words + count * 8, 0)
  for (const end = words + count * 8; words < end; words += 16) {
    const values = v128.load(words)
    lows = i64x2.add(lows, v128.and(values, i64x2.splat(0xffffffff)))
    highs = i64x2.add(highs, i64x2.shr_u(values, 32))
    negatives = i64x2.add(negatives, i64x2.shr_u(values, 63))
  }
  add128(states, sumLanes(lows), -sumLanes(negatives) & extension)
  add128(states, sumLanes(highs) << 32, sumLanes(highs) >> 32)
}

function sumLanes(lanes: v128): u64 {
  return i64x2.extract_lane(lanes, 0) + i64x2.extract_lane(lanes, 1)
}

/** Adds signed integers of `width` bytes to sums of `stateWidth` bytes. Both are multiples of 8. */
export function sumWide(states: usize, stateWidth: u32, groups: usize, values: usize, width: u32, count: u32): void {
  for (let slot: u32 = 0; slot < count; slot++, values += width) {
    const state = states + groupAt(groups, slot) * stateWidth
    const extension = load<i64>(values + width - 8) >> 63
    let carry: u64 = 0
    for (let at: u32 = 0; at < stateWidth; at += 8) {
      const limb = at < width ? load<u64>(values + at) : <u64>extension
      const sum = load<u64>(state + at) + limb
      store<u64>(state + at, sum + carry)
      carry = u64(sum < limb) | u64(sum + carry < sum)
    }
  }
}

/** Adds to a sum of doubles, and keeps what rounding lost beside it (Knuth's two-sum). */
function addDouble(state: usize, value: f64): void {
  const before = load<f64>(state)
  const sum = before + value
  const added = sum - before
  store<f64>(state, sum)
  store<f64>(state, load<f64>(state, 8) + (before - (sum - added) + (value - added)), 8)
}

/** The groups' ids are below `bound`. */
export function sumDoubles(states: usize, groups: usize, bound: u32, words: usize, count: u32): void {
  if (groups) {
    const done = bound <= min(FEW_GROUPS, count >> 5) ? sumFewGroups(states, groups, bound, words, count) : 0
    words += done * 8
    groups += done * 4
    count -= done
    for (const end = groups + count * 4; groups < end; groups += 4, words += 8) {
      inline.always(addDouble(states + load<u32>(groups) * 16, load<f64>(words)))
    }
    return
  }
  let sums = f64x2.splat(0)
  let otherSums = sums
  let losses = sums
  memory.fill(words + count * 8, 0, 24)
  for (const end = words + count * 8; words < end; words += 32) {
    const values = v128.load(words)
    const others = v128.load(words, 16)
    const lost = f64x2.add(inline.always(lossesOf(sums, values)), inline.always(lossesOf(otherSums, others)))
    losses = f64x2.add(losses, lost)
    sums = f64x2.add(sums, values)
    otherSums = f64x2.add(otherSums, others)
  }
  addDouble(states, f64x2.extract_lane(otherSums, 0))
  addDouble(states, f64x2.extract_lane(otherSums, 1))
  mergeDouble(states, f64x2.extract_lane(sums, 0), f64x2.extract_lane(losses, 0))
  mergeDouble(states, f64x2.extract_lane(sums, 1), f64x2.extract_lane(losses, 1))
}

function lossesOf(sums: v128, values: v128): v128 {
  const next = f64x2.add(sums, values)
  const added = f64x2.sub(next, sums)
  return f64x2.add(f64x2.sub(sums, f64x2.sub(next, added)), f64x2.sub(values, added))
}

/**
 * Sums four slots at a time, each into a copy of its own of the states, and returns how many slots that made. Otherwise
 * a slot would often have to wait for the one before it, which is in the same group.
 */
function sumFewGroups(states: usize, groups: usize, bound: u32, words: usize, count: u32): u32 {
  memory.fill(COPIES, 0, bound * 64)
  for (const end = groups + (count & ~3) * 4; groups < end; groups += 16, words += 32) {
    inline.always(addTwo(COPIES + load<u32>(groups) * 64, COPIES + 16 + load<u32>(groups, 4) * 64, v128.load(words)))
    inline.always(
      addTwo(COPIES + 32 + load<u32>(groups, 8) * 64, COPIES + 48 + load<u32>(groups, 12) * 64, v128.load(words, 16)),
    )
  }
  for (let at: u32 = 0; at < bound * 64; at += 16) {
    mergeDouble(states + (at >> 6) * 16, load<f64>(COPIES + at), load<f64>(COPIES + at, 8))
  }
  return count & ~3
}

function addTwo(first: usize, second: usize, values: v128): void {
  const a = v128.load(first)
  const b = v128.load(second)
  const sums = v128.shuffle<f64>(a, b, 0, 2)
  const losses = inline.always(lossesOf(sums, values))
  v128.store(first, f64x2.add(a, v128.shuffle<f64>(values, losses, 0, 2)))
  v128.store(second, f64x2.add(b, v128.shuffle<f64>(values, losses, 1, 3)))
}

function mergeDouble(state: usize, sum: f64, loss: f64): void {
  addDouble(state, sum)
  store<f64>(state, load<f64>(state, 8) + loss, 8)
}

/** Adds the states that `sumDoubles` left elsewhere. */
export function mergeDoubles(states: usize, groups: usize, others: usize, count: u32): void {
  for (let slot: u32 = 0; slot < count; slot++, others += 16) {
    mergeDouble(states + groupAt(groups, slot) * 16, load<f64>(others), load<f64>(others, 8))
  }
}

/** Keeps the greatest of `word ^ flip` as an unsigned integer. The right `flip` gives either extreme, signed or not. */
export function keepGreatest(states: usize, groups: usize, words: usize, count: u32, flip: u64): void {
  if (groups) {
    for (const end = groups + count * 4; groups < end; groups += 4, words += 8) {
      const state = states + load<u32>(groups) * 8
      store<u64>(state, max(load<u64>(state), load<u64>(words) ^ flip))
    }
    return
  }
  let even = load<u64>(states)
  let odd = even
  store<u64>(words + count * 8, flip)
  for (const end = words + count * 8; words < end; words += 16) {
    even = max(even, load<u64>(words) ^ flip)
    odd = max(odd, load<u64>(words, 8) ^ flip)
  }
  store<u64>(states, max(even, odd))
}

/**
 * Keeps a copy of the greatest value, or with a `sign` of -1 the least. `indices` say which value each slot has, or
 * are -1 for null. Decimals compare as little-endian signed integers, and others as unsigned bytes.
 */
export function keepExtremeBytes(
  states: usize,
  groups: usize,
  data: usize,
  offsets: usize,
  indices: usize,
  count: u32,
  sign: i32,
  areDecimals: bool,
): void {
  for (let slot: u32 = 0; slot < count; slot++) {
    const index = load<i32>(indices + slot * 4)
    if (index < 0) continue
    const value = data + load<u32>(offsets + index * 4)
    const length = load<u32>(offsets + index * 4, 4) - load<u32>(offsets + index * 4)
    const state = states + groupAt(groups, slot) * BYTES_STATE
    let kept = load<usize>(state)
    if (kept) {
      const order = areDecimals
        ? compareDecimals(value, kept, length)
        : inline.always(compareBytes(value, length, kept, load<u32>(state, 4)))
      if (order * sign <= 0) continue
    }
    if (!kept || length > load<u32>(state, 8)) {
      const capacity = powerOfTwo(length)
      spend(capacity + 64)
      kept = allocate(<u32>capacity)
      store<usize>(state, kept)
      store<u32>(state, <u32>capacity, 8)
    }
    memory.copy(kept, value, length)
    store<u32>(state, length, 4)
  }
}

function compareBytes(a: usize, aLength: u32, b: usize, bLength: u32): i32 {
  const shared = min(aLength, bLength)
  for (let at: u32 = 0; at < shared; at += 16) {
    const different = i8x16.bitmask(i8x16.ne(v128.load(a + at), v128.load(b + at)))
    if (!different) continue
    const first = at + ctz(different)
    if (first < shared) return <i32>load<u8>(a + first) - <i32>load<u8>(b + first)
  }
  return i32(aLength > bLength) - i32(aLength < bLength)
}

function compareDecimals(a: usize, b: usize, width: u32): i32 {
  let signBit: u64 = (<u64>1) << 63
  for (let at = <i32>width - 8; at >= 0; at -= 8, signBit = 0) {
    const first = load<u64>(a + at) ^ signBit
    const second = load<u64>(b + at) ^ signBit
    if (first !== second) return first > second ? 1 : -1
  }
  return 0
}
