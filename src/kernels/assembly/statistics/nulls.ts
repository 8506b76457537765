import { NULL_COUNT, VALIDITY, VALUES } from './layout'

/** The null slots among the 32 from `slot` on. `firstBit` is where slot 0 lies in the bitmap. */
function nullsAt(firstBit: i32, slot: i32, count: i32): u32 {
  const nulls = ~u32(load<u64>(VALIDITY + (slot >> 3)) >> u64(firstBit))
  return count - slot >= 32 ? nulls : nulls & ((1 << (count - slot)) - 1)
}

/** Overwrites null slots with the value of slot 0, which is valid, so that the loops over values need no mask. */
export function fillNulls<T>(firstBit: i32, count: i32): void {
  const filler = load<T>(VALUES)
  let nullCount = 0
  for (let slot = 0; slot < count; slot += 32) {
    let nulls = nullsAt(firstBit, slot, count)
    nullCount += popcnt(nulls)
    const base = VALUES + slot * sizeof<T>()
    // Four slots at a time, with slot 0 standing in for missing ones: the usual few nulls then cost no wrong guess.
    do {
      for (let i = 0; i < 4; i++) {
        store<T>(select<usize>(base + ctz(nulls) * sizeof<T>(), VALUES, nulls !== 0), filler)
        nulls &= nulls - 1
      }
    } while (nulls !== 0)
  }
  store<i32>(NULL_COUNT, nullCount)
}

export function countNulls(firstBit: i32, count: i32): void {
  let nullCount = 0
  for (let slot = 0; slot < count; slot += 32) nullCount += popcnt(nullsAt(firstBit, slot, count))
  store<i32>(NULL_COUNT, nullCount)
}

export function isValid(firstBit: i32, slot: i32): bool {
  const bit = firstBit + slot
  return ((load<u8>(VALIDITY + (bit >> 3)) >> u8(bit & 7)) & 1) !== 0
}
