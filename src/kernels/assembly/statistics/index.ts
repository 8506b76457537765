// Bounds, counts and order of a run of slots, whose first is neither null nor NaN.
// In every entry point `firstBit` is where that slot lies in the bitmap at VALIDITY, or -1 when there is no bitmap.
import { NAN_COUNT, NULL_COUNT, ORDER, PAGES } from './layout'
import { countNulls, fillNulls } from './nulls'
import { boundNumbers } from './numbers'
import { boundWide } from './wide'

export { widenBits, widenHalves } from './numbers'

memory.grow(PAGES - memory.size())

function reset(): void {
  store<i32>(NULL_COUNT, 0)
  store<i32>(NAN_COUNT, 0)
  store<i32>(ORDER, 0)
}

function numbers<T>(firstBit: i32, count: i32, findOrder: bool): void {
  reset()
  if (firstBit >= 0) fillNulls<T>(firstBit, count)
  boundNumbers<T>(count, findOrder && load<i32>(NULL_COUNT) === 0)
}

export function wide(layout: i32, width: i32, firstBit: i32, count: i32, findOrder: bool): void {
  reset()
  if (firstBit >= 0) countNulls(firstBit, count)
  boundWide(layout, width, firstBit, count, findOrder && load<i32>(NULL_COUNT) === 0)
}

export function int8(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<i8>(firstBit, count, findOrder)
}

export function int16(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<i16>(firstBit, count, findOrder)
}

export function int32(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<i32>(firstBit, count, findOrder)
}

export function int64(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<i64>(firstBit, count, findOrder)
}

export function uint8(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<u8>(firstBit, count, findOrder)
}

export function uint16(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<u16>(firstBit, count, findOrder)
}

export function uint32(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<u32>(firstBit, count, findOrder)
}

export function uint64(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<u64>(firstBit, count, findOrder)
}

export function float32(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<f32>(firstBit, count, findOrder)
}

export function float64(firstBit: i32, count: i32, findOrder: bool): void {
  numbers<f64>(firstBit, count, findOrder)
}
