// Bounds of values too wide for a lane. Results are the slots, as i32, that hold the least and the greatest value.

import { isWholeValue, makeKeys } from './keys'
import { ASCENDING, BYTES, DECIMALS, DESCENDING, MAX, MIN, OFFSETS, ORDER, VALUES, VARIABLE_BYTES } from './layout'
import { fillNulls, isValid } from './nulls'
import { boundNumbers } from './numbers'

function compareBytes(a: usize, aLength: i32, b: usize, bLength: i32): i32 {
  const shared = min(aLength, bLength)
  for (let i = 0; i < shared; i += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(a + i), v128.load(b + i)))
    if (differing === 0) continue
    const at = i + ctz(differing)
    if (at >= shared) break
    return i32(load<u8>(a + at)) - i32(load<u8>(b + at))
  }
  return aLength - bLength
}

function compareDecimals(a: usize, b: usize, width: i32): i32 {
  let sign = u64(1) << 63
  for (let at = width - 8; at >= 0; at -= 8) {
    const left = load<u64>(a + at) ^ sign
    const right = load<u64>(b + at) ^ sign
    if (left !== right) return left < right ? -1 : 1
    sign = 0
  }
  return 0
}

function compareStrings(a: i32, b: i32): i32 {
  const data = BYTES - load<i32>(OFFSETS)
  const aStart = load<i32>(OFFSETS + a * 4)
  const bStart = load<i32>(OFFSETS + b * 4)
  const aLength = load<i32>(OFFSETS + a * 4, 4) - aStart
  return compareBytes(data + aStart, aLength, data + bStart, load<i32>(OFFSETS + b * 4, 4) - bStart)
}

function compareSlots(layout: i32, width: i32, a: i32, b: i32): i32 {
  if (layout === VARIABLE_BYTES) return compareStrings(a, b)
  if (layout === DECIMALS) return compareDecimals(BYTES + a * width, BYTES + b * width, width)
  return compareBytes(BYTES + a * width, width, BYTES + b * width, width)
}

function takeSorted(layout: i32, width: i32, count: i32): bool {
  let order = ASCENDING | DESCENDING
  for (let slot = 1; slot < count; slot++) {
    const step = compareSlots(layout, width, slot - 1, slot)
    if (step !== 0) order &= step < 0 ? ASCENDING : DESCENDING
    if (order === 0) return false
  }
  store<i32>(MIN, order & ASCENDING ? 0 : count - 1)
  store<i32>(MAX, order & ASCENDING ? count - 1 : 0)
  store<i32>(ORDER, order)
  return true
}

/** The first slot from `slot` on whose key is `key`, or a slot from `count` on. */
function findKey(key: u64, slot: i32, count: i32): i32 {
  const wanted = i64x2.splat(key)
  for (; slot < count; slot += 4) {
    const low = i64x2.bitmask(i64x2.eq(v128.load(slot * 8, VALUES), wanted))
    const found = low | (i64x2.bitmask(i64x2.eq(v128.load(slot * 8, VALUES + 16), wanted)) << 2)
    if (found !== 0) return slot + ctz(found)
  }
  return count
}

/** Among the values that have `key`, the least if `sign` is -1 and the greatest if it is 1. */
function extremeWithKey(key: u64, sign: i32, firstBit: i32, count: i32): i32 {
  let best = findKey(key, 0, count)
  if (isWholeValue(key)) return best
  for (let slot = findKey(key, best + 1, count); slot < count; slot = findKey(key, slot + 1, count)) {
    if ((firstBit < 0 || isValid(firstBit, slot)) && compareStrings(slot, best) * sign > 0) best = slot
  }
  return best
}

/** Finds the bounds of strings by their keys. Null slots borrow the key of slot 0, so none is the first with a key. */
function searchStrings(firstBit: i32, count: i32): void {
  makeKeys(count)
  if (firstBit >= 0) fillNulls<u64>(firstBit, count)
  boundNumbers<u64>(count, false)
  store<i32>(MIN, extremeWithKey(load<u64>(MIN), -1, firstBit, count))
  store<i32>(MAX, extremeWithKey(load<u64>(MAX), 1, firstBit, count))
}

/** Stores the slots of the least and greatest value. Slot 0 must be valid; `firstBit` is negative when all are. */
export function boundWide(layout: i32, width: i32, firstBit: i32, count: i32, findOrder: bool): void {
  if (findOrder && takeSorted(layout, width, count)) return
  if (layout === VARIABLE_BYTES) {
    searchStrings(firstBit, count)
    return
  }
  let least = 0
  let most = 0
  for (let slot = 1; slot < count; slot++) {
    if (firstBit >= 0 && !isValid(firstBit, slot)) continue
    if (compareSlots(layout, width, slot, least) < 0) least = slot
    else if (compareSlots(layout, width, slot, most) > 0) most = slot
  }
  store<i32>(MIN, least)
  store<i32>(MAX, most)
}
