// Snappy data is mostly elements of up to 16 bytes. A tight loop takes those, and leaves each other one to a careful step.
// The loops are exported only so that they stay functions of their own, whose values all fit in registers.
import { copyLoosely } from '../bits'
import { copyMatch } from './lz'

const LITERAL: u32 = 0
/** Input bytes that the tight loops take at a time. */
const BLOCK: u32 = 1024

// By tag: the element's length, and its distance as (the next two bytes & mask) + base. A short literal has its length
// as its distance, and what the tight loops cannot take has 0, so one comparison with the length admits an element.
const LENGTHS = memory.data(256 * 4, 16)
const MASKS = memory.data(256 * 4, 16)
const BASES = memory.data(256 * 4, 16)
/** For each byte of a block: how far on the next element begins, if this byte is a tag. */
const STEPS = memory.data(1024 + 16, 16)
/** V8 builds a vector constant anew in every turn of a loop, but keeps a loaded one in a register. */
const CONSTANTS = memory.data<u8>([1, 3, 63])

/** Where in the input a tight loop stopped. */
let stopped: usize = 0

export function planSnappy(): void {
  for (let tag: u32 = 0; tag < 256; tag++) {
    const kind = tag & 3
    const length = kind === 1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1
    store<u32>(tag << 2, length, LENGTHS)
    if (kind === 3 || length > 16) continue
    store<u32>(tag << 2, kind === LITERAL ? 0 : kind === 1 ? 0xff : 0xffff, MASKS)
    store<u32>(tag << 2, kind === LITERAL ? length : kind === 1 ? (tag >> 5) << 8 : 0, BASES)
  }
}

function distanceOf(tag: u32, source: usize): u32 {
  return (<u32>load<u16>(source, 1) & load<u32>(tag << 2, MASKS)) + load<u32>(tag << 2, BASES)
}

/** For values of a fixed width, most of which are a literal of up to 8 bytes and then a copy. */
export function takeRegularElements(source: usize, end: usize, out: usize, floor: usize): usize {
  do {
    const tag = <u32>load<u8>(source)
    if ((tag & 0xe3) === LITERAL) {
      // A shift finds the second tag sooner than a load could, whose address would depend on the first.
      const second = <u32>(load<u64>(source, 2) >> (tag << 1)) & 255
      const size = (tag >> 2) + 1
      const at = source + 1 + size
      const length = load<u32>(second << 2, LENGTHS)
      const distance = inline.always(distanceOf(second, at))
      if (at < end && distance >= length + size && distance <= <u32>(out - floor)) {
        // Loaded before the literal is stored, a copy of the value before comes whole from one pending store.
        const match = v128.load(out + size - distance)
        v128.store(out, v128.load(source, 1))
        v128.store(out + size, match)
        out += size + length
        source = at + 1 + (second & 3)
        continue
      }
    }
    const length = load<u32>(tag << 2, LENGTHS)
    const distance = inline.always(distanceOf(tag, source))
    if (distance < length) break
    if (distance > <u32>(out - floor)) break
    v128.store(out, v128.load(select<usize>(out - distance, source + 1, tag & 3)))
    out += length
    source += select<u32>(tag & 3, length, tag & 3) + 1
  } while (source < end)
  stopped = source
  return out
}

export function measureSteps(source: usize, end: usize): void {
  const one = v128.load8_splat(CONSTANTS)
  const kindMask = v128.load8_splat(CONSTANTS, 1)
  const lengthMask = v128.load8_splat(CONSTANTS, 2)
  for (let step = STEPS; source < end; step += 16) {
    const tags = v128.load(source)
    const kinds = v128.and(tags, kindMask)
    const literals = v128.and(i8x16.lt_s(kinds, one), i8x16.add(v128.and(i16x8.shr_u(tags, 2), lengthMask), one))
    v128.store(step, i8x16.add(i8x16.add(kinds, one), literals))
    source += 16
  }
}

/** For text, which has no such pattern. Nothing branches on the kind, and the next element is a single load away. */
export function takeIrregularElements(source: usize, end: usize, out: usize, floor: usize, step: usize): usize {
  do {
    const tag = <u32>load<u8>(source)
    const length = load<u32>(tag << 2, LENGTHS)
    const distance = inline.always(distanceOf(tag, source))
    if (distance < length) break
    if (distance > <u32>(out - floor)) break
    v128.store(out, v128.load(select<usize>(out - distance, source + 1, tag & 3)))
    out += length
    const size = <u32>load<u8>(step)
    step += size
    source += size
  } while (source < end)
  stopped = source
  return out
}

/**
 * Decodes a raw Snappy block. Returns whether it was whole and filled exactly the `size` bytes at `target`.
 * `isRegular` only chooses the loop that is likely to be faster.
 */
export function decompressSnappy(source: usize, end: usize, target: usize, size: u32, isRegular: bool): bool {
  let declared: u64 = 0
  for (let shift: u64 = 0; ; shift += 7) {
    if (source >= end || shift > 28) return false
    const byte = <u64>load<u8>(source++)
    declared |= (byte & 127) << shift
    if (byte < 128) break
  }
  if (declared !== <u64>size) return false

  // An element of up to 64 bytes may overrun either buffer, into its padding: that ends the loop and fails the last test.
  const limit = target + size
  let out = target
  let blockStart = source
  let blockEnd = source
  while (source < end) {
    if (out >= limit) return false
    if (source >= blockEnd) {
      blockStart = source
      blockEnd = source + min<usize>(end - source, BLOCK)
      if (!isRegular) measureSteps(source, blockEnd)
    }
    // No byte of a short element yields as many as 8, so the tight loops need not watch the output's end.
    const stop = source + min<usize>(blockEnd - source, ((limit - out) >> 3) + 1)
    out = isRegular
      ? takeRegularElements(source, stop, out, target)
      : takeIrregularElements(source, stop, out, target, STEPS + source - blockStart)
    source = stopped
    if (source >= stop) continue

    const tag = <u32>load<u8>(source++)
    const kind = tag & 3
    let length = load<u32>(tag << 2, LENGTHS)
    if (kind === LITERAL) {
      if (length > 60) {
        const extra = length - 60
        length = load<u32>(source) & (0xffffffff >> (32 - (extra << 3)))
        source += extra
        if (source > end || out > limit || length >= <u32>(end - source) || length >= <u32>(limit - out)) return false
        length++
      }
      inline.always(copyLoosely(out, source, length))
      source += length
    } else {
      const word = load<u32>(source)
      const distance = kind === 3 ? word : kind === 2 ? word & 0xffff : ((tag >> 5) << 8) | (word & 0xff)
      source += kind === 3 ? 4 : kind
      if (distance - 1 >= <u32>(out - target)) return false
      inline.always(copyMatch(out, distance, length))
    }
    out += length
  }
  return source === end && out === limit
}
