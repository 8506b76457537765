// A direct-mapped cache in front of a table of byte strings. It holds values of under 16 bytes whole, with their ids,
// so that looking one up takes a single comparison. Most keys are such values, and few enough to stay in it.
import { BytesTable, internBytes } from './bytes-table'
import { CHUNK } from './layout'
import { allocate, allocateZeros, MULTIPLIER } from './memory'
import { gather } from './slots'

const ENTRY_BITS: u32 = 11
/** A key, then its id. */
const ENTRY_SIZE: u32 = 32
/** After a chunk that mostly missed, so many go straight to the table. */
const CHUNKS_TO_BYPASS: u32 = 15

/** For each length up to 16, a mask of its bytes and a last byte that tells the length. No key is all zeros. */
const FORMS = memory.data(17 * 32, 16)
for (let length: u32 = 0; length <= 16; length++) {
  memory.fill(FORMS + length * 32, 0xff, length & 15)
  store<u8>(FORMS + length * 32, length + 1, 31)
}

@unmanaged
class ShortBytes {
  table: BytesTable
  entries: usize
  /** Three arrays for a chunk's misses: their positions, indices and ids. */
  misses: usize
  bypassed: u32
}

export function newShortBytes(table: BytesTable): ShortBytes {
  const cache = changetype<ShortBytes>(allocateZeros(offsetof<ShortBytes>()))
  cache.table = table
  cache.entries = allocateZeros(ENTRY_SIZE << ENTRY_BITS)
  cache.misses = allocate(3 * CHUNK * 4)
  return cache
}

/** Does what `internBytes` does. */
export function internShortBytes(
  cache: ShortBytes,
  data: usize,
  offsets: usize,
  indices: usize,
  count: u32,
  ids: usize,
): void {
  if (cache.bypassed > 0) {
    cache.bypassed--
    internBytes(cache.table, data, offsets, indices, count, ids)
    return
  }
  const entries = cache.entries
  const positions = cache.misses
  let next = positions
  for (let i: u32 = 0; i < count; i++) {
    const key = inline.always(keyAt(data, offsets + load<u32>(indices + i * 4) * 4))
    const entry = inline.always(entryOf(entries, key))
    store<u32>(ids + i * 4, load<u32>(entry, 16))
    store<u32>(next, i)
    next += u32(v128.any_true(v128.xor(key, v128.load(entry)))) * 4
  }
  const misses = <u32>(next - positions) >> 2
  const missedIndices = positions + CHUNK * 4
  const missedIds = missedIndices + CHUNK * 4
  // A table that is still empty misses everything, whatever its keys are like.
  if (misses * 2 > count && cache.table.count > 1) cache.bypassed = CHUNKS_TO_BYPASS
  gather(indices, 4, positions, misses, missedIndices)
  internBytes(cache.table, data, offsets, missedIndices, misses, missedIds)
  for (let at: u32 = 0; at < misses * 4; at += 4) {
    const offset = offsets + load<u32>(missedIndices + at) * 4
    const id = load<u32>(missedIds + at)
    store<u32>(ids + load<u32>(positions + at) * 4, id)
    if (load<u32>(offset, 4) - load<u32>(offset) >= 16) continue
    const key = inline.always(keyAt(data, offset))
    const entry = inline.always(entryOf(entries, key))
    v128.store(entry, key)
    store<u32>(entry, id, 16)
  }
}

/** All longer values get one key, which is never entered. */
function keyAt(data: usize, offset: usize): v128 {
  const start = load<u32>(offset)
  const form = FORMS + min<u32>(load<u32>(offset, 4) - start, 16) * 32
  return v128.or(v128.and(v128.load(data + start), v128.load(form)), v128.load(form, 16))
}

function entryOf(entries: usize, key: v128): usize {
  const folded = <u64>i64x2.extract_lane(key, 0) + rotl<u64>(i64x2.extract_lane(key, 1), 21)
  return entries + <usize>((folded * MULTIPLIER) >> (64 - ENTRY_BITS)) * ENTRY_SIZE
}
