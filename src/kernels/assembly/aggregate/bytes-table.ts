// A hash table that numbers distinct byte strings from 1, and keeps them as Arrow's offsets and data.
import { CHUNK } from './layout'
import { allocateZeros, Block, clear, dispose, MULTIPLIER, newBlock, reserve, seed } from './memory'
import { gather } from './slots'
import { CACHED_SLOTS, hashSlotsFor, touch } from './word-table'

/** Values are taken this many bytes at a time. Most keys then need no loop, whose end would be mispredicted. */
const STEP: u32 = 32
/** STEP bytes of ones, then of zeros. A load that starts n bytes before the middle masks n bytes. */
const MASKS = memory.data<i64>([-1, -1, -1, -1, 0, 0, 0, 0])

/** A chunk's ids, for `touchKeys`. */
const FOUND = memory.data((CHUNK + 1) * 4)

@unmanaged
export class BytesTable {
  offsets: Block
  data: Block
  /** Pairs of an id, or 0 for an empty slot, and its hash, whose leading bits choose the slot. */
  slots: Block
  slotCount: u32
  /** The next id. */
  count: u32
}

export function newBytesTable(): BytesTable {
  const table = changetype<BytesTable>(allocateZeros(offsetof<BytesTable>()))
  table.offsets = newBlock(false)
  table.data = newBlock(false)
  table.slots = newBlock(false)
  table.count = 1
  grow(table)
  return table
}

export function bytesCount(table: BytesTable): u32 {
  return table.count
}

export function bytesOffsets(table: BytesTable): usize {
  return table.offsets.address
}

export function bytesData(table: BytesTable): usize {
  return table.data.address
}

/** Writes the id of each value that `indices` name. The offsets count from `data`. */
export function internBytes(
  table: BytesTable,
  data: usize,
  offsets: usize,
  indices: usize,
  count: u32,
  ids: usize,
): void {
  const salt = seed
  for (let i: u32 = 0; i < count; i++) {
    const offset = offsets + load<u32>(indices + i * 4) * 4
    const start = load<u32>(offset)
    store<u32>(ids + i * 4, inline.always(hashBytes(data + start, load<u32>(offset, 4) - start, salt)))
  }
  if (table.slotCount >= CACHED_SLOTS / 2) touchKeys(table, ids, count)
  for (let i = findBytes(table, data, offsets, indices, 0, count, ids); i < count; ) {
    if (table.count * 2 >= table.slotCount) grow(table)
    const offset = offsets + load<u32>(indices + i * 4) * 4
    const length = load<u32>(offset, 4) - load<u32>(offset)
    reserve(table.data, <f64>load<u32>(table.offsets.address + table.count * 4) + <f64>length + 1)
    i = findBytes(table, data, offsets, indices, i, count, ids)
  }
}

/** Brings the slots of these hashes into the processor's cache, and then the keys that they most likely stand for. */
function touchKeys(table: BytesTable, codes: usize, count: u32): void {
  const slots = table.slots.address
  const shift = clz(table.slotCount - 1)
  touch(slots, 8, codes, count, shift)
  let next = FOUND
  for (const end = codes + count * 4; codes < end; codes += 4) {
    const slot = slots + (load<u32>(codes) >> shift) * 8
    store<u32>(next, load<u32>(slot))
    next += u32(load<u32>(slot, 4) === load<u32>(codes)) * 4
  }
  const found = <u32>(next - FOUND) >> 2
  gather(table.offsets.address, 4, FOUND, found, FOUND)
  touch(table.data.address, 1, FOUND, found, 0)
}

/** Replaces hashes by ids from value `i` on, and returns the first value for which the table has no room. */
function findBytes(
  table: BytesTable,
  data: usize,
  offsets: usize,
  indices: usize,
  i: u32,
  count: u32,
  ids: usize,
): u32 {
  const slots = table.slots.address
  const mask = table.slotCount - 1
  const shift = clz(mask)
  const keyOffsets = table.offsets.address
  const keyData = table.data.address
  for (; i < count; i++) {
    const offset = offsets + load<u32>(indices + i * 4) * 4
    const start = load<u32>(offset)
    const length = load<u32>(offset, 4) - start
    const code = load<u32>(ids + i * 4)
    let slot = code >> shift
    let id = load<u32>(slots + slot * 8)
    while (id) {
      if (load<u32>(slots + slot * 8, 4) === code) {
        const keyStart = load<u32>(keyOffsets + id * 4)
        const isAsLong = load<u32>(keyOffsets + id * 4, 4) - keyStart === length
        if (isAsLong && inline.always(areEqual(data + start, keyData + keyStart, length))) break
      }
      slot = (slot + 1) & mask
      id = load<u32>(slots + slot * 8)
    }
    if (!id) {
      id = table.count
      const used = load<u32>(keyOffsets + id * 4)
      if (id * 2 > mask || length >= table.data.capacity - used) break
      inline.always(copyBytes(data + start, keyData + used, length))
      store<u32>(keyOffsets + id * 4, used + length, 4)
      store<u32>(slots + slot * 8, id)
      store<u32>(slots + slot * 8, code, 4)
      table.count = id + 1
    }
    store<u32>(ids + i * 4, id)
  }
  return i
}

function copyBytes(from: usize, to: usize, length: u32): void {
  let at: u32 = 0
  do {
    v128.store(to + at, v128.load(from + at))
    v128.store(to + at, v128.load(from + at, 16), 16)
    at += STEP
  } while (at < length)
}

function hashBytes(at: usize, length: u32, salt: u64): u32 {
  let state = salt + length
  while (true) {
    const mask = MASKS + STEP - min(length, STEP)
    state = inline.always(mix(state, load<u64>(at) & load<u64>(mask)))
    state = inline.always(mix(state, load<u64>(at, 8) & load<u64>(mask, 8)))
    state = inline.always(mix(state, load<u64>(at, 16) & load<u64>(mask, 16)))
    state = inline.always(mix(state, load<u64>(at, 24) & load<u64>(mask, 24)))
    if (length <= STEP) return <u32>((state * MULTIPLIER) >> 32)
    length -= STEP
    at += STEP
  }
}

function mix(state: u64, word: u64): u64 {
  return rotl<u64>((state ^ word) * MULTIPLIER, 29)
}

function areEqual(a: usize, b: usize, length: u32): bool {
  while (true) {
    const mask = MASKS + STEP - min(length, STEP)
    const first = v128.and(v128.xor(v128.load(a), v128.load(b)), v128.load(mask))
    const second = v128.and(v128.xor(v128.load(a, 16), v128.load(b, 16)), v128.load(mask, 16))
    if (v128.any_true(v128.or(first, second))) return false
    if (length <= STEP) return true
    length -= STEP
    a += STEP
    b += STEP
  }
}

/** An entry's new slot lies in the same order as its old one, so both arrays are passed through once. */
function grow(table: BytesTable): void {
  const old = table.slots
  const slotCount = hashSlotsFor(table.count)
  table.slots = newBlock(false)
  const slots = clear(table.slots, slotCount * 8)
  const mask = <u32>slotCount - 1
  const shift = clz(mask)
  for (let at = old.address; at < old.address + table.slotCount * 8; at += 8) {
    const entry = load<u64>(at)
    let slot = load<u32>(at, 4) >> shift
    // An empty entry is added to slot 0, which changes nothing and saves a branch that would be mispredicted.
    while (load<u32>(slots + slot * 8) & -u32(entry !== 0)) slot = (slot + 1) & mask
    store<u64>(slots + slot * 8, load<u64>(slots + slot * 8) | entry)
  }
  dispose(old)
  table.slotCount = <u32>slotCount
  // The last offset falls into the block's padding, which a move would lose, so it is carried over here.
  const used = table.offsets.address ? load<u32>(table.offsets.address + table.count * 4) : 0
  store<u32>(reserve(table.offsets, <f64>slotCount * 2) + table.count * 4, used)
}
