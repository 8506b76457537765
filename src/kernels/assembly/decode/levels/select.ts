// Decoding under a mask: the levels of a piece are cut down to those of the wanted rows before anything is built.
import { lowBits } from '../bits'
import { PIECE } from '../layout'
import { PADDING } from '../memory'
import { above, defined, floorBelow } from './assemble'

export const SELECTED_REPETITIONS = memory.data(PIECE + PADDING, 16)
export const SELECTED_DEFINITIONS = memory.data(PIECE + PADDING, 16)
/** For each wanted value, its position among the values of the piece. Zeros follow, as they do after keys. */
export const PICKS = memory.data(PIECE * 4 + PADDING, 16)

/** The 64 bits from a bit position on. */
function bitsAt(bitmap: usize, position: u32): u64 {
  const at = bitmap + (position >> 3)
  const shift = <u64>(position & 7)
  return (load<u64>(at) >> shift) | ((load<u64>(at, 8) << 1) << (63 - shift))
}

/** Gives each entry the bit of its row. `starts` marks the entries that begin one; `before` is the bit of the row before. */
function spreadOverRows(rows: u64, starts: u64, before: u64): u64 {
  let changes = rows ^ ((rows << 1) | before)
  let bits = before
  for (; starts !== 0; starts &= starts - 1) {
    bits ^= starts & (0 - starts) & (0 - (changes & 1))
    changes >>= 1
  }
  bits ^= bits << 1
  bits ^= bits << 2
  bits ^= bits << 4
  bits ^= bits << 8
  bits ^= bits << 16
  return bits ^ (bits << 32)
}

/**
 * Keeps the entries whose rows are set in `mask`, and returns their number. `row` rows of the mask began before these
 * entries. Levels that are at address 0 are not copied.
 */
export function selectEntries(
  mask: usize,
  row: u32,
  repetitions: usize,
  definitions: usize,
  count: u32,
  highest: u32,
): u32 {
  const zero = i8x16.splat(0)
  const valueFloor = floorBelow(highest)
  let kept: u32 = 0
  let values: u32 = 0
  let pick = PICKS
  for (let i: u32 = 0; i < count; i += 64) {
    const live = inline.always(lowBits(count - i))
    let wanted = inline.always(bitsAt(mask, row))
    if (repetitions) {
      const starts = live & ~inline.always(above(repetitions + i, zero))
      wanted = inline.always(spreadOverRows(wanted, starts, row ? inline.always(bitsAt(mask, row - 1)) & 1 : 0))
      row += <u32>popcnt(starts)
    } else row += 64
    wanted &= live
    const present = live & inline.always(defined(definitions, i, valueFloor))
    if (present === live && popcnt(wanted) > 16) pick = inline.always(storePositions(wanted, values, pick))
    else {
      for (let rest = wanted & present; rest !== 0; rest &= rest - 1) {
        store<u32>(pick, values + <u32>popcnt(present & (rest - 1) & ~rest))
        pick += 4
      }
    }
    values += <u32>popcnt(present)
    if (repetitions) inline.always(copyWanted(repetitions + i, wanted, SELECTED_REPETITIONS + kept))
    if (definitions) inline.always(copyWanted(definitions + i, wanted, SELECTED_DEFINITIONS + kept))
    kept += <u32>popcnt(wanted)
  }
  v128.store(pick, zero)
  return kept
}

/** For each pattern of 8 bits, the positions of those that are set. */
const POSITIONS = memory.data(256 * 8 + 8, 16)

export function planSelection(): void {
  for (let pattern: u32 = 0; pattern < 256; pattern++) {
    let at = POSITIONS + (pattern << 3)
    for (let rest = pattern; rest !== 0; rest &= rest - 1) store<u8>(at++, ctz(rest))
  }
}

/** Writes the positions of the set bits, counted from `first`, eight at a time. Returns where they end. */
function storePositions(bits: u64, first: u32, target: usize): usize {
  for (let base = i32x4.splat(first); bits !== 0; bits >>= 8) {
    const pattern = <u32>bits & 255
    const positions = v128.load8x8_u(POSITIONS + (pattern << 3))
    v128.store(target, i32x4.add(base, i32x4.extend_low_i16x8_u(positions)))
    v128.store(target, i32x4.add(base, i32x4.extend_high_i16x8_u(positions)), 16)
    target += popcnt(pattern) << 2
    base = i32x4.add(base, i32x4.splat(8))
  }
  return target
}

function copyWanted(levels: usize, wanted: u64, target: usize): void {
  for (; wanted !== 0; wanted >>= 8) {
    const pattern = <u32>wanted & 255
    v128.store(target, i8x16.swizzle(v128.load(levels), v128.load(POSITIONS + (pattern << 3))))
    target += popcnt(pattern)
    levels += 8
  }
}
