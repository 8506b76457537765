// DELTA_BINARY_PACKED. All arithmetic wraps, so 32-bit values whose deltas were taken in 64 bits come out right.
import { lastLane, runningSum, SIMD_WIDTH, unpack4, unpackOne, wordPlan } from '../bits'
import { fail } from '../host'
import { DELTA_HEADER, DELTA_WIDTH, VALUES_END_EARLY } from '../layout'

@unmanaged
class Delta {
  last: u64
  minimum: u64
  /** The first byte after the current miniblock. */
  position: usize
  end: usize
  miniblockSize: u32
  miniblocks: u32
  /** Deltas in the miniblocks not yet opened. */
  unopened: u32
  firstIsPending: bool
  /** The width bytes that the current block has left. */
  nextWidth: usize
  widthsEnd: usize
  /** In the current miniblock: its width, its current group of 8, the values taken from that group, the values left. */
  width: u32
  group: usize
  lane: u32
  left: u32
}

function readVarint(delta: Delta): u64 {
  let value: u64 = 0
  for (let shift: u64 = 0; ; shift += 7) {
    if (delta.position >= delta.end || shift > 63) fail(VALUES_END_EARLY)
    const byte = <u64>load<u8>(delta.position++)
    value |= (byte & 127) << shift
    if (byte < 128) break
  }
  return value
}

function readZigzag(delta: Delta): u64 {
  const value = readVarint(delta)
  return (value >> 1) ^ (0 - (value & 1))
}

export function startDelta(state: usize, start: usize, end: usize): void {
  const delta = changetype<Delta>(state)
  delta.position = start
  delta.end = end
  const blockSize = readVarint(delta)
  const miniblocks = readVarint(delta)
  const count = readVarint(delta)
  if (blockSize === 0 || miniblocks === 0 || miniblocks > blockSize || (blockSize | count) > 0x7fffffff) {
    fail(DELTA_HEADER)
  }
  if (blockSize % (miniblocks << 3) !== 0) fail(DELTA_HEADER)
  delta.last = readZigzag(delta)
  delta.miniblocks = <u32>miniblocks
  delta.miniblockSize = <u32>(blockSize / miniblocks)
  delta.firstIsPending = count > 0
  delta.unopened = count > 0 ? <u32>count - 1 : 0
  delta.nextWidth = 0
  delta.widthsEnd = 0
  delta.left = 0
}

function openMiniblock(delta: Delta): void {
  if (delta.unopened === 0) fail(VALUES_END_EARLY)
  if (delta.nextWidth === delta.widthsEnd) {
    delta.minimum = readZigzag(delta)
    if (delta.miniblocks > <u32>(delta.end - delta.position)) fail(VALUES_END_EARLY)
    delta.nextWidth = delta.position
    delta.position += delta.miniblocks
    delta.widthsEnd = delta.position
  }
  const width = <u32>load<u8>(delta.nextWidth++)
  if (width > 64) fail(DELTA_WIDTH)
  const count = min(delta.miniblockSize, delta.unopened)
  const available = <u64>(delta.end - delta.position)
  // Only the values in use must be there: some writers leave out the last miniblock's padding.
  if (<u64>count * width > available << 3) fail(VALUES_END_EARLY)
  delta.width = width
  delta.group = delta.position
  delta.lane = 0
  delta.left = count
  delta.unopened -= count
  delta.position += <usize>min(<u64>(delta.miniblockSize >> 3) * width, available)
}

/** Where the stream that begins at `start` ends. `state` is used up. */
export function findDeltaEnd(state: usize, start: usize, end: usize): usize {
  startDelta(state, start, end)
  const delta = changetype<Delta>(state)
  while (delta.unopened > 0) openMiniblock(delta)
  return delta.position
}

/** Decodes whole groups of 8 and returns the last value. The sum of 8 narrow deltas fits 32 bits. */
function decodeGroups<T>(delta: Delta, last: u64, target: usize, groups: u32): u64 {
  const width = delta.width
  const plan = wordPlan(width)
  const mask = i32x4.splat((1 << width) - 1)
  const minimum = delta.minimum
  const firstTwo = i64x2.replace_lane(i64x2.splat(minimum), 1, minimum << 1)
  const twice = i64x2.splat(minimum << 1)
  let source = delta.group
  for (const end = target + groups * 8 * sizeof<T>(); target < end; target += 8 * sizeof<T>()) {
    let low = inline.always(unpack4(source, v128.load(plan), v128.load(plan, 32), mask))
    let high = inline.always(unpack4(source + (width >> 1), v128.load(plan, 16), v128.load(plan, 48), mask))
    if (sizeof<T>() === 4) {
      low = i32x4.add(low, i32x4.splat(<i32>minimum))
      high = i32x4.add(high, i32x4.splat(<i32>minimum))
    }
    low = inline.always(runningSum(low))
    high = i32x4.add(inline.always(runningSum(high)), inline.always(lastLane(low)))
    if (sizeof<T>() === 4) {
      v128.store(target, i32x4.add(low, i32x4.splat(<i32>last)))
      v128.store(target, i32x4.add(high, i32x4.splat(<i32>last)), 16)
    } else {
      let base = i64x2.add(i64x2.splat(last), firstTwo)
      v128.store(target, i64x2.add(base, i64x2.extend_low_i32x4_u(low)))
      base = i64x2.add(base, twice)
      v128.store(target, i64x2.add(base, i64x2.extend_high_i32x4_u(low)), 16)
      base = i64x2.add(base, twice)
      v128.store(target, i64x2.add(base, i64x2.extend_low_i32x4_u(high)), 32)
      base = i64x2.add(base, twice)
      v128.store(target, i64x2.add(base, i64x2.extend_high_i32x4_u(high)), 48)
      last += minimum << 3
    }
    last += <u32>i32x4.extract_lane(high, 3)
    source += width
  }
  return last
}

function decode<T>(delta: Delta, target: usize, count: u32): void {
  let last = delta.last
  if (delta.firstIsPending && count > 0) {
    delta.firstIsPending = false
    store<T>(target, <T>last)
    target += sizeof<T>()
    count--
  }
  while (count > 0) {
    if (delta.left === 0) openMiniblock(delta)
    const width = delta.width
    const lane = delta.lane
    let step = min(count, delta.left)
    if (width <= SIMD_WIDTH && lane === 0 && step >= 8) {
      step &= ~7
      last = decodeGroups<T>(delta, last, target, step >> 3)
    } else {
      if (width <= SIMD_WIDTH) step = min(step, 8 - lane)
      const group = delta.group
      const minimum = delta.minimum
      for (let i: u32 = 0; i < step; i++) {
        last += minimum + inline.always(unpackOne(group, (lane + i) * width, width))
        store<T>(target + i * sizeof<T>(), <T>last)
      }
    }
    delta.group += ((lane + step) >> 3) * width
    delta.lane = (lane + step) & 7
    delta.left -= step
    target += step * sizeof<T>()
    count -= step
  }
  delta.last = last
}

export function decodeDelta(state: usize, width: u32, target: usize, count: u32): void {
  if (width === 4) decode<u32>(changetype<Delta>(state), target, count)
  else decode<u64>(changetype<Delta>(state), target, count)
}
