// A hash table that numbers distinct byte strings from 1, and keeps them as Arrow's offsets and data.
import { allocateZeros, Block, clear, dispose, MULTIPLIER, newBlock, reserve, seed } from './memory'
import { CACHED_SLOTS, hash, hashSlotsFor, touch } from './word-table'

/** Sixteen bytes of ones, then of zeros. A load that starts n bytes before the middle masks n bytes. */
const MASKS = memory.data<i64>([-1, -1, 0, 0])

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
  if (table.slotCount >= CACHED_SLOTS) touch(table.slots.address, 8, ids, count, clz(table.slotCount - 1))
  for (let i = findBytes(table, data, offsets, indices, 0, count, ids); i < count; ) {
    if (table.count * 2 >= table.slotCount) grow(table)
    const offset = offsets + load<u32>(indices + i * 4) * 4
    const length = load<u32>(offset, 4) - load<u32>(offset)
    reserve(table.data, <f64>load<u32>(table.offsets.address + table.count * 4) + <f64>length + 1)
    i = findBytes(table, data, offsets, indices, i, count, ids)
  }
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
      for (let at: u32 = 0; at < length; at += 16) v128.store(keyData + used + at, v128.load(data + start + at))
      store<u32>(keyOffsets + id * 4, used + length, 4)
      store<u32>(slots + slot * 8, id)
      store<u32>(slots + slot * 8, code, 4)
      table.count = id + 1
    }
    store<u32>(ids + i * 4, id)
  }
  return i
}

function hashBytes(at: usize, length: u32, salt: u64): u32 {
  let state = salt + length
  for (; length > 16; length -= 16, at += 16) {
    state = inline.always(mix(inline.always(mix(state, load<u64>(at))), load<u64>(at, 8)))
  }
  const mask = MASKS + 16 - length
  state = inline.always(mix(state, load<u64>(at) & load<u64>(mask)))
  return inline.always(hash(state ^ (load<u64>(at, 8) & load<u64>(mask, 8))))
}

function mix(state: u64, word: u64): u64 {
  return rotl<u64>((state ^ word) * MULTIPLIER, 29)
}

function areEqual(a: usize, b: usize, length: u32): bool {
  let difference = i64x2.splat(0)
  for (; length > 16; length -= 16, a += 16, b += 16) {
    difference = v128.or(difference, v128.xor(v128.load(a), v128.load(b)))
  }
  const tail = v128.and(v128.xor(v128.load(a), v128.load(b)), v128.load(MASKS + 16 - length))
  return !v128.any_true(v128.or(difference, tail))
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
