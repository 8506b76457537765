// A table that numbers distinct words, or distinct pairs of ids, from 1 in the order in which they are first seen.
// Keys that lie close together index the slots directly; others are hashed, with linear probing.
import { allocateZeros, Block, clear, MULTIPLIER, newBlock, powerOfTwo, reserve, seed, spareBytes } from './memory'

/** About as many slots as stay in the processor's cache. */
export const CACHED_SLOTS: u32 = 1 << 17
/** Where a result goes that nobody needs, so that the compiler keeps the loads that it comes from. */
const UNREAD = memory.data(4)

@unmanaged
class WordTable {
  /** The key of each id. A pair has its first id in the upper half. */
  keys: Block
  /** Ids, with 0 for an empty slot. */
  slots: Block
  /** A power of two, or 0 before the first key. */
  slotCount: u32
  /** The next id. */
  count: u32
  isDirect: bool
  /** Nobody asks for the ids of a set of pairs, so its direct slots are single bits. */
  isSet: bool
  /** For direct words, the key of slot 0. */
  base: i64
  /** For direct pairs, the bits of a slot's number that hold the second id. */
  shift: u32
}

export function newWordTable(isSet: bool): WordTable {
  const table = changetype<WordTable>(allocateZeros(offsetof<WordTable>()))
  table.keys = newBlock(false)
  table.slots = newBlock(false)
  table.count = 1
  table.isDirect = true
  table.isSet = isSet
  reserve(table.keys, 64)
  return table
}

export function wordCount(table: WordTable): u32 {
  return table.count
}

export function wordKeys(table: WordTable): usize {
  return table.keys.address
}

/** Writes the id of each word. */
export function internWords(table: WordTable, words: usize, count: u32, ids: usize): void {
  let done: u32 = 0
  while (true) {
    done = table.isDirect ? directWords(table, words, done, count, ids) : hashed(table, words, done, count, ids)
    if (done === count) return
    if (!growKeys(table)) arrangeWords(table, words + done * 8, count - done)
  }
}

/** Writes the id of each pair, which may replace either of its parts. Those are below the two bounds. */
export function internPairs(
  table: WordTable,
  firsts: usize,
  firstBound: u32,
  seconds: usize,
  secondBound: u32,
  count: u32,
  words: usize,
  ids: usize,
): void {
  for (let i: u32 = 0; i < count; i += 4) {
    const first = v128.load(firsts + i * 4)
    const second = v128.load(seconds + i * 4)
    v128.store(words + i * 8, v128.shuffle<u32>(second, first, 0, 4, 1, 5))
    v128.store(words + i * 8, v128.shuffle<u32>(second, first, 2, 6, 3, 7), 16)
  }
  const isOutgrown = secondBound > (<u32>1) << table.shift || (<u64>firstBound) << table.shift > table.slotCount
  if (table.isDirect && isOutgrown) arrangePairs(table, firstBound, secondBound, count)
  let done: u32 = 0
  while (true) {
    if (!table.isDirect) done = hashed(table, words, done, count, ids)
    else if (table.isSet) done = directSet(table, words, done, count)
    else done = directPairs(table, words, done, count, ids)
    if (done === count) return
    if (!growKeys(table)) arrangePairs(table, firstBound, secondBound, count)
  }
}

// The loops below start at word `i`, and return the first word for which the table has no room.

function directWords(table: WordTable, words: usize, i: u32, count: u32, ids: usize): u32 {
  const slots = table.slots.address
  const slotCount = <u64>table.slotCount
  const base = table.base
  for (; i < count; i++) {
    const key = load<i64>(words + i * 8)
    if (<u64>(key - base) >= slotCount) break
    const slot = slots + <usize>(key - base) * 4
    let id = load<u32>(slot)
    if (!id) {
      id = inline.always(insert(table, slot, key))
      if (!id) break
    }
    store<u32>(ids + i * 4, id)
  }
  return i
}

function directPairs(table: WordTable, words: usize, i: u32, count: u32, ids: usize): u32 {
  const slots = table.slots.address
  const shift = table.shift
  for (; i < count; i++) {
    const word = words + i * 8
    const slot = slots + ((load<u32>(word, 4) << shift) + load<u32>(word)) * 4
    let id = load<u32>(slot)
    if (!id) {
      id = inline.always(insert(table, slot, load<i64>(word)))
      if (!id) break
    }
    store<u32>(ids + i * 4, id)
  }
  return i
}

function directSet(table: WordTable, words: usize, i: u32, count: u32): u32 {
  const slots = table.slots.address
  const shift = table.shift
  const keys = table.keys.address
  const full = keys + table.keys.capacity
  let next = keys + table.count * 8
  // Every pair is appended, and only a new one is kept. A branch on that would often be mispredicted.
  for (; i < count && next < full; i++) {
    const word = words + i * 8
    store<u64>(next, load<u64>(word))
    next += inline.always(mark(slots, (load<u32>(word, 4) << shift) + load<u32>(word))) * 8
  }
  table.count = <u32>(next - keys) >> 3
  return i
}

/** Sets a bit, and returns 1 if it was clear. */
function mark(bitmap: usize, bit: u32): u32 {
  const at = bitmap + (bit >> 5) * 4
  const before = load<u32>(at)
  store<u32>(at, before | (1 << bit))
  return (~before >> bit) & 1
}

function hashed(table: WordTable, words: usize, i: u32, count: u32, ids: usize): u32 {
  const slots = table.slots.address
  const keys = table.keys.address
  const mask = table.slotCount - 1
  const salt = seed
  if (mask >= CACHED_SLOTS) {
    for (let j = i; j < count; j++) store<u32>(ids + j * 4, inline.always(hash(load<i64>(words + j * 8) ^ salt)) & mask)
    touch(slots, 4, ids + i * 4, count - i, 0)
  }
  for (; i < count; i++) {
    const key = load<i64>(words + i * 8)
    let slot = inline.always(hash(key ^ salt)) & mask
    let id = load<u32>(slots + slot * 4)
    while (id && load<i64>(keys + id * 8) !== key) {
      slot = (slot + 1) & mask
      id = load<u32>(slots + slot * 4)
    }
    if (!id) {
      if (table.count * 2 > mask) break
      id = inline.always(insert(table, slots + slot * 4, key))
      if (!id) break
    }
    store<u32>(ids + i * 4, id)
  }
  return i
}

/** Loads the slots that `codes >> shift` name. In so short a loop, many cache misses are under way at once. */
export function touch(slots: usize, width: u32, codes: usize, count: u32, shift: u32): void {
  let seen: u32 = 0
  for (const end = codes + count * 4; codes < end; codes += 4)
    seen |= load<u32>(slots + (load<u32>(codes) >> shift) * width)
  store<u32>(UNREAD, seen)
}

function hash(word: u64): u32 {
  const mixed = (word ^ (word >> 32)) * MULTIPLIER
  return <u32>(((mixed ^ (mixed >> 32)) * MULTIPLIER) >> 32)
}

/** The key's new id, or 0 if the keys are full. */
function insert(table: WordTable, slot: usize, key: i64): u32 {
  const id = table.count
  const keys = table.keys
  if (id * 8 === keys.capacity) return 0
  store<i64>(keys.address + id * 8, key)
  store<u32>(slot, id)
  table.count = id + 1
  return id
}

function growKeys(table: WordTable): bool {
  if (table.count * 8 < table.keys.capacity) return false
  reserve(table.keys, <f64>table.count * 16)
  return true
}

/** How many direct slots are worth their memory: a few for each key, and more while they are cheap. */
function mostDirectSlots(table: WordTable, pending: u32): u64 {
  const cheap = min(min(256 * <u64>(table.count + pending), 1 << 20), spareBytes() >> 3)
  return max(cheap, 8 * <u64>table.count)
}

/** Chooses the slots anew, for the keys so far and the `count` words that are to come. */
function arrangeWords(table: WordTable, words: usize, count: u32): void {
  const keys = table.keys.address
  let low = i64.MAX_VALUE
  let high = i64.MIN_VALUE
  for (let i: u32 = 1; i < table.count + count; i++) {
    const key = load<i64>(i < table.count ? keys + i * 8 : words + (i - table.count) * 8)
    low = min(low, key)
    high = max(high, key)
  }
  const span = min<u64>(high - low, 1 << 40)
  // With room on both sides, keys that creep up or down do not bring this about often.
  const slotCount = powerOfTwo(span + (span >> 2) + 1)
  if (slotCount > mostDirectSlots(table, count)) {
    rehash(table)
    return
  }
  const slots = resetSlots(table, slotCount, true)
  const base = low - <i64>((slotCount - span) >> 1)
  table.base = base
  for (let id: u32 = 1; id < table.count; id++) store<u32>(slots + <usize>(load<i64>(keys + id * 8) - base) * 4, id)
}

function arrangePairs(table: WordTable, firstBound: u32, secondBound: u32, count: u32): void {
  const shift = 32 - clz(secondBound - 1)
  const slotCount = powerOfTwo((<u64>firstBound) << shift)
  if (slotCount > min<u64>(mostDirectSlots(table, count) * (table.isSet ? 32 : 1), 1 << 31)) {
    rehash(table)
    return
  }
  const slots = resetSlots(table, slotCount, true)
  table.shift = shift
  for (let id: u32 = 1; id < table.count; id++) {
    const key = table.keys.address + id * 8
    const slot = (load<u32>(key, 4) << shift) + load<u32>(key)
    if (table.isSet) mark(slots, slot)
    else store<u32>(slots + slot * 4, id)
  }
}

function rehash(table: WordTable): void {
  const slots = resetSlots(table, hashSlotsFor(table.count), false)
  const keys = table.keys.address
  const mask = table.slotCount - 1
  for (let id: u32 = 1; id < table.count; id++) {
    let slot = inline.always(hash(load<i64>(keys + id * 8) ^ seed)) & mask
    while (load<u32>(slots + slot * 4)) slot = (slot + 1) & mask
    store<u32>(slots + slot * 4, id)
  }
}

/** A hash table grows when it is half full. A small one is kept much emptier, since a collision is a mispredicted branch. */
export function hashSlotsFor(count: u32): u64 {
  return powerOfTwo(max(4 * <u64>count, min(min(16 * <u64>count + 2048, 1 << 16), spareBytes() >> 5)))
}

function resetSlots(table: WordTable, slotCount: u64, isDirect: bool): usize {
  table.slotCount = <u32>slotCount
  table.isDirect = isDirect
  return clear(table.slots, isDirect && table.isSet ? slotCount >> 3 : slotCount * 4)
}
