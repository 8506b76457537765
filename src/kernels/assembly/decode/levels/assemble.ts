// Levels to validity and offsets. Levels are bytes; 64 at a time become masks, and positions are then population counts.
import { appendBits, lowBits } from '../bits'
import { fail } from '../host'
import { LEVELS_INCONSISTENT } from '../layout'
import { BUFFER_BYTES, Buffer, bufferAt } from '../memory'

/** One node of a leaf's path, and what the batch in hand has of it. */
@unmanaged
export class Node {
  /** An entry is a slot of the node when rep <= slotRepetition and def >= slotDefinition. */
  slotRepetition: u32
  slotDefinition: u32
  /** The slot is not null when def >= validDefinition. */
  validDefinition: u32
  /** The same two bounds for the slots of its children. */
  childRepetition: u32
  childDefinition: u32
  /** 1 for a list, a map or a compact struct. */
  hasOffsets: u32
  /** Slots, and how many of them are not null. */
  length: u32
  present: u32
  childLength: u32
  /** 1 when the entry before this piece lay inside an item of the list. */
  wasInside: u32

  get validity(): Buffer {
    return bufferAt(changetype<usize>(this) + offsetof<Node>())
  }

  get offsets(): Buffer {
    return bufferAt(changetype<usize>(this) + offsetof<Node>() + BUFFER_BYTES)
  }

  clear(): void {
    this.length = 0
    this.present = 0
    this.childLength = 0
    this.wasInside = 0
  }
}

export const NODE_BYTES = offsetof<Node>() + 2 * BUFFER_BYTES

/** One bit for each of 64 levels: whether it is above `floor`. */
export function above(levels: usize, floor: v128): u64 {
  const a = <u32>i8x16.bitmask(i8x16.gt_s(v128.load(levels), floor))
  const b = <u32>i8x16.bitmask(i8x16.gt_s(v128.load(levels, 16), floor))
  const c = <u32>i8x16.bitmask(i8x16.gt_s(v128.load(levels, 32), floor))
  const d = <u32>i8x16.bitmask(i8x16.gt_s(v128.load(levels, 48), floor))
  return <u64>(a | (b << 16)) | ((<u64>(c | (d << 16))) << 32)
}

/** The same for definition levels, which are at address 0 when they are all at their maximum. */
export function defined(definitions: usize, first: u32, floor: v128): u64 {
  return definitions ? inline.always(above(definitions + first, floor)) : ~(<u64>0)
}

export function floorBelow(level: u32): v128 {
  return i8x16.splat(<i8>(level - 1))
}

/** The bits of `valid` at the places of `slots`, moved together. The work is in proportion to the rarer kind of bit. */
function compress(valid: u64, slots: u64): u64 {
  if ((slots & (slots + 1)) === 0) return valid
  const count = <u32>popcnt(slots)
  const mostlyValid = (<u32>popcnt(valid)) << 1 > count
  let bits = select<u64>(inline.always(lowBits(count)), 0, mostlyValid)
  for (let rare = select<u64>(slots ^ valid, valid, mostlyValid); rare !== 0; rare &= rare - 1) {
    bits ^= (<u64>1) << popcnt(slots & (rare - 1) & ~rare)
  }
  return bits
}

/**
 * Appends a piece of levels to a node without offsets: a leaf or an aligned struct. `repetitions` is 0 when no entry
 * can be ruled out by it. Returns how many of the new slots are not null.
 */
export function assembleValidity(node: Node, repetitions: usize, definitions: usize, count: u32): u32 {
  const repeatFloor = i8x16.splat(<i8>node.slotRepetition)
  const slotFloor = floorBelow(node.slotDefinition)
  const validFloor = floorBelow(node.validDefinition)
  const nested = node.slotDefinition > 0
  const validity = node.validity.address
  let length = node.length
  let present: u32 = 0
  for (let i: u32 = 0; i < count; i += 64) {
    let slots = inline.always(lowBits(count - i))
    if (nested) slots &= inline.always(defined(definitions, i, slotFloor))
    if (repetitions) slots &= ~inline.always(above(repetitions + i, repeatFloor))
    const valid = slots & inline.always(defined(definitions, i, validFloor))
    inline.always(appendBits(validity, length, inline.always(compress(valid, slots))))
    length += <u32>popcnt(slots)
    present += <u32>popcnt(valid)
  }
  node.length = length
  return present
}

/** The same for a list, a map or a compact struct: each slot also gets the number of child slots before it. */
export function assembleOffsets(node: Node, repetitions: usize, definitions: usize, count: u32): u32 {
  const repeatFloor = i8x16.splat(<i8>node.slotRepetition)
  const childRepeatFloor = i8x16.splat(<i8>node.childRepetition)
  const slotFloor = floorBelow(node.slotDefinition)
  const validFloor = floorBelow(node.validDefinition)
  const childFloor = floorBelow(node.childDefinition)
  const nested = node.slotDefinition > 0
  const validity = node.validity.address
  const offsets = node.offsets.address
  let length = node.length
  let childLength = node.childLength
  let wasInside = <u64>node.wasInside
  let stray: u64 = 0
  let present: u32 = 0
  for (let i: u32 = 0; i < count; i += 64) {
    const live = inline.always(lowBits(count - i))
    const inside = live & inline.always(defined(definitions, i, childFloor))
    let slots = live
    let children = inside
    if (repetitions) {
      // An entry that goes on with a list must lie in one of its items, and so must the entry before it.
      const continued = live & inline.always(above(repetitions + i, repeatFloor))
      stray |= continued & ~(inside & ((inside << 1) | wasInside))
      wasInside = inside >> (popcnt(live) - 1)
      slots ^= continued
      children &= ~inline.always(above(repetitions + i, childRepeatFloor))
    }
    if (nested) slots &= inline.always(defined(definitions, i, slotFloor))
    const valid = slots & inline.always(defined(definitions, i, validFloor))
    inline.always(appendBits(validity, length, inline.always(compress(valid, slots))))

    // Four at a time, whether or not that many are left: the surplus is overwritten.
    let out = offsets + (length << 2)
    for (let rest = slots; rest !== 0; out += 16) {
      const second = rest & (rest - 1)
      const third = second & (second - 1)
      const fourth = third & (third - 1)
      store<u32>(out, childLength + <u32>popcnt(children & (rest - 1) & ~rest))
      store<u32>(out, childLength + <u32>popcnt(children & (second - 1) & ~second), 4)
      store<u32>(out, childLength + <u32>popcnt(children & (third - 1) & ~third), 8)
      store<u32>(out, childLength + <u32>popcnt(children & (fourth - 1) & ~fourth), 12)
      rest = fourth & (fourth - 1)
    }
    length += <u32>popcnt(slots)
    childLength += <u32>popcnt(children)
    present += <u32>popcnt(valid)
  }
  if (stray !== 0) fail(LEVELS_INCONSISTENT)
  store<u32>(offsets + (length << 2), childLength)
  node.length = length
  node.childLength = childLength
  node.wasInside = <u32>wasInside
  return present
}

export function countAtLeast(levels: usize, count: u32, level: u32): u32 {
  const floor = floorBelow(level)
  let found: u32 = 0
  for (let i: u32 = 0; i < count; i += 64) {
    found += <u32>popcnt(inline.always(above(levels + i, floor)) & inline.always(lowBits(count - i)))
  }
  return found
}

/**
 * Goes through fewer than 2^16 entries and stops before the one that would start row number `rows` + 1.
 * Returns the entries passed in the low half, and the rows started in the high half.
 */
export function measureRows(repetitions: usize, count: u32, rows: u32): u32 {
  const zero = i8x16.splat(0)
  let started: u32 = 0
  for (let i: u32 = 0; i < count; i += 64) {
    let starts = ~inline.always(above(repetitions + i, zero)) & inline.always(lowBits(count - i))
    const here = <u32>popcnt(starts)
    if (started + here > rows) {
      for (; started < rows; started++) starts &= starts - 1
      return (i + <u32>ctz(starts)) | (rows << 16)
    }
    started += here
  }
  return count | (started << 16)
}
