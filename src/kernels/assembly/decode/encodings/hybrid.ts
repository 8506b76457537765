// The RLE/bit-packed hybrid, which holds levels, dictionary keys and booleans.
import { bytePlan, SIMD_WIDTH, unpack4, unpackOne, wordPlan } from '../bits'
import { fail } from '../host'
import { KEY_OUT_OF_RANGE, LEVEL_TOO_HIGH, PIECE, RUNS_END_EARLY } from '../layout'
import { PADDING } from '../memory'

@unmanaged
class Hybrid {
  /** In a packed run, the current group of 8; otherwise the next run's header. */
  position: usize
  end: usize
  width: u32
  /** Values left in the current run. */
  left: u32
  packed: bool
  /** Values already taken from the current group. */
  lane: u32
  repeated: u32
}

export const HYBRID_BYTES = 32

export function startHybrid(state: usize, start: usize, end: usize, width: u32): void {
  const runs = changetype<Hybrid>(state)
  runs.position = start
  runs.end = end
  runs.width = width
  runs.left = 0
  runs.lane = 0
}

/** PLAIN booleans are one packed run without a header. */
export function startBitmap(state: usize, start: usize, end: usize): void {
  startHybrid(state, start, start, 1)
  const runs = changetype<Hybrid>(state)
  runs.packed = true
  runs.left = <u32>min<u64>((<u64>(end - start)) << 3, 0x80000000)
}

function openRun(runs: Hybrid): void {
  let position = runs.position
  let header: u64 = 0
  for (let shift: u64 = 0; ; shift += 7) {
    if (position >= runs.end || shift > 28) fail(RUNS_END_EARLY)
    const byte = <u64>load<u8>(position++)
    header |= (byte & 127) << shift
    if (byte < 128) break
  }
  const width = runs.width
  const available = <u64>(runs.end - position)
  let length = header >> 1
  runs.packed = (header & 1) !== 0 && width !== 0
  if (header & 1) {
    runs.repeated = 0
    if (length * width > available) {
      // Some writers leave out the last group's padding. The values that are whole count, and no run follows.
      length = (available << 3) / width
      runs.end = position
    } else length <<= 3
  } else {
    const size = (width + 7) >> 3
    if (size > available) fail(RUNS_END_EARLY)
    runs.repeated = <u32>(load<u64>(position) & (((<u64>1) << (size << 3)) - 1))
    position += size
  }
  runs.left = <u32>min<u64>(length, 0x80000000)
  runs.position = position
}

function advance(runs: Hybrid, count: u32): void {
  runs.left -= count
  if (!runs.packed) return
  const lane = runs.lane + count
  runs.position += (lane >> 3) * runs.width
  runs.lane = lane & 7
}

export function skipHybrid(state: usize, count: u32): void {
  const runs = changetype<Hybrid>(state)
  while (count > 0) {
    if (runs.left === 0) openRun(runs)
    const step = min(count, runs.left)
    advance(runs, step)
    count -= step
  }
}

/** Passes over the next `count` values if a single run shows them all to be `value`, and says whether it did. */
export function skipRepeated(state: usize, count: u32, value: u32): bool {
  const runs = changetype<Hybrid>(state)
  if (runs.left === 0) openRun(runs)
  if (runs.packed || runs.left < count || runs.repeated !== value) return false
  runs.left -= count
  return true
}

/** Passes over the next `count` keys if a single run repeats one that is below `entries`, and returns it; or else -1. */
export function takeRepeatedKey(state: usize, count: u32, entries: u32): i64 {
  const runs = changetype<Hybrid>(state)
  while (runs.left === 0) openRun(runs)
  return runs.repeated < entries && skipRepeated(state, count, runs.repeated) ? <i64>runs.repeated : -1
}

/** Decodes values of 1 to 7 bits, one to a byte, and fails if one is above `highest`. */
export function decodeLevels(state: usize, target: usize, count: u32, highest: u32): void {
  decodeBytes(state, target, count)
  if (hasAbove(target, count, highest)) fail(LEVEL_TOO_HIGH)
}

function decodeBytes(state: usize, target: usize, count: u32): void {
  const runs = changetype<Hybrid>(state)
  const end = target + count
  let out = target
  while (out < end) {
    if (runs.left === 0) {
      out = decodeShortRuns(runs, out, end)
      if (out === end) break
      openRun(runs)
    }
    let step = min(<u32>(end - out), runs.left)
    if (!runs.packed) memory.fill(out, <u8>runs.repeated, step)
    else if (runs.lane === 0) unpackBytes(runs.position, runs.width, out, step)
    else {
      step = min(step, 8 - runs.lane)
      for (let i: u32 = 0; i < step; i++) {
        store<u8>(out + i, <u8>unpackOne(runs.position, (runs.lane + i) * runs.width, runs.width))
      }
    }
    advance(runs, step)
    out += step
  }
}

/**
 * Scattered nulls make a long series of short runs, whose cost is in mispredicted loop ends. This takes whole runs with
 * one-byte headers while they fit, and writes a fixed amount for each before it looks at the length.
 */
function decodeShortRuns(runs: Hybrid, out: usize, end: usize): usize {
  const width = runs.width
  const inputEnd = runs.end
  const plan = bytePlan(width)
  const lowOrder = v128.load(plan)
  const highOrder = v128.load(plan, 16)
  const scale = v128.load(plan, 32)
  const mask = i8x16.splat(<i8>(((<u32>1) << width) - 1))
  let position = runs.position
  while (position + 1 < inputEnd) {
    const header = <u32>load<u8>(position)
    if (header >= 128) break
    if (header & 1) {
      const length = (header >> 1) << 3
      const next = position + 1 + (header >> 1) * width
      if (next > inputEnd || out + length > end) break
      let source = position + 1
      let done: u32 = 0
      do {
        v128.store(out + done, inline.always(unpack16(source, lowOrder, highOrder, scale, mask)))
        v128.store(out + done, inline.always(unpack16(source + width * 2, lowOrder, highOrder, scale, mask)), 16)
        source += width << 2
        done += 32
      } while (done < length)
      position = next
      out += length
    } else {
      if (out + (header >> 1) > end) break
      const value = v128.load8_splat(position, 1)
      v128.store(out, value)
      v128.store(out, value, 16)
      v128.store(out, value, 32)
      v128.store(out, value, 48)
      position += 2
      out += header >> 1
    }
  }
  runs.position = position
  return out
}

/** Eight values fill whole bytes, so both halves have the same shifts and share `scale`. */
function unpack16(source: usize, lowOrder: v128, highOrder: v128, scale: v128, mask: v128): v128 {
  const bytes = v128.load(source)
  const low = i16x8.shr_u(i16x8.mul(i8x16.swizzle(bytes, lowOrder), scale), 8)
  const high = i16x8.shr_u(i16x8.mul(i8x16.swizzle(bytes, highOrder), scale), 8)
  return v128.and(i8x16.narrow_i16x8_u(low, high), mask)
}

function unpackBytes(source: usize, width: u32, target: usize, count: u32): void {
  const plan = bytePlan(width)
  const lowOrder = v128.load(plan)
  const highOrder = v128.load(plan, 16)
  const scale = v128.load(plan, 32)
  const mask = i8x16.splat(<i8>(((<u32>1) << width) - 1))
  for (let i: u32 = 0; i < count; i += 16) {
    v128.store(target + i, inline.always(unpack16(source, lowOrder, highOrder, scale, mask)))
    source += width << 1
  }
}

function hasAbove(levels: usize, count: u32, highest: u32): bool {
  let seen = i8x16.splat(0)
  v128.store(levels + count, seen)
  v128.store(levels + count, seen, 16)
  for (let i: u32 = 0; i < count; i += 32) {
    seen = i8x16.max_u(seen, i8x16.max_u(v128.load(levels + i), v128.load(levels + i, 16)))
  }
  return v128.any_true(i8x16.gt_u(seen, i8x16.splat(<i8>highest)))
}

/** The deprecated BIT_PACKED levels: no runs, and the highest bit first. The caller has checked the length. */
export function decodeBitPacked(source: usize, first: u32, width: u32, target: usize, count: u32, highest: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const bit = <u64>(first + i) * width
    const pair = <u32>bswap<u16>(load<u16>(source + <usize>(bit >> 3)))
    store<u8>(target + i, (pair >> (16 - width - <u32>(bit & 7))) & ((1 << width) - 1))
  }
  if (hasAbove(target, count, highest)) fail(LEVEL_TOO_HIGH)
}

const NARROW_KEYS = memory.data(PIECE + PADDING, 16)

/** The keys of a small dictionary tend to come in short runs, which are quicker to decode as bytes and then widen. */
function decodeNarrowKeys(state: usize, target: usize, count: u32, entries: u32): void {
  decodeBytes(state, NARROW_KEYS, count)
  if (entries === 0 || hasAbove(NARROW_KEYS, count, min<u32>(entries - 1, 255))) fail(KEY_OUT_OF_RANGE)
  for (let i: u32 = 0; i < count + 4; i += 8) {
    const halves = v128.load_ext<u8>(NARROW_KEYS + i)
    v128.store(target + (i << 2), i32x4.extend_low_i16x8_u(halves))
    v128.store(target + (i << 2), i32x4.extend_high_i16x8_u(halves), 16)
  }
}

/** Decodes from one dictionary key to a piece of them, 32 bits each, and fails unless all are below `entries`. */
export function decodeKeys(state: usize, target: usize, count: u32, entries: u32): void {
  const runs = changetype<Hybrid>(state)
  const width = runs.width
  if (width >= 1 && width <= 7) {
    decodeNarrowKeys(state, target, count, entries)
    return
  }
  const end = target + (count << 2)
  for (let out = target; out < end; ) {
    if (runs.left === 0) openRun(runs)
    let step = min(<u32>(end - out) >> 2, runs.left)
    if (!runs.packed) {
      const value = i32x4.splat(runs.repeated)
      for (let i: u32 = 0; i < step << 2; i += 64) {
        v128.store(out + i, value)
        v128.store(out + i, value, 16)
        v128.store(out + i, value, 32)
        v128.store(out + i, value, 48)
      }
    } else if (runs.lane === 0 && width <= SIMD_WIDTH) unpackWords(runs.position, width, out, step)
    else {
      step = min(step, 8 - runs.lane)
      for (let i: u32 = 0; i < step; i++) {
        store<u32>(out + (i << 2), <u32>unpackOne(runs.position, (runs.lane + i) * width, width))
      }
    }
    advance(runs, step)
    out += step << 2
  }
  let seen = i32x4.splat(0)
  v128.store(end, seen)
  v128.store(end, seen, 16)
  for (let at = target; at < end; at += 32) seen = i32x4.max_u(seen, i32x4.max_u(v128.load(at), v128.load(at, 16)))
  if (v128.any_true(i32x4.ge_u(seen, i32x4.splat(entries)))) fail(KEY_OUT_OF_RANGE)
}

function unpackWords(source: usize, width: u32, target: usize, count: u32): void {
  const plan = wordPlan(width)
  const lowOrder = v128.load(plan)
  const highOrder = v128.load(plan, 16)
  const lowScale = v128.load(plan, 32)
  const highScale = v128.load(plan, 48)
  const mask = i32x4.splat((1 << width) - 1)
  for (const end = target + (count << 2); target < end; target += 32) {
    v128.store(target, inline.always(unpack4(source, lowOrder, lowScale, mask)))
    v128.store(target, inline.always(unpack4(source + (width >> 1), highOrder, highScale, mask)), 16)
    source += width
  }
}
