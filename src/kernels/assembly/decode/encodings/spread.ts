// Values are decoded densely; these move them to their slots and zero the null ones.
import { copyLoosely, unpackOne } from '../bits'

// For each pattern of validity bits, the shuffle that spreads one vector's worth of values.
const SHUFFLES_1 = memory.data(256 * 16, 16)
const SHUFFLES_2 = memory.data(256 * 16, 16)
const SHUFFLES_4 = memory.data(16 * 16, 16)
const SHUFFLES_8 = memory.data(4 * 16, 16)

export function planSpreading(): void {
  planShuffles(SHUFFLES_1, 1, 8)
  planShuffles(SHUFFLES_2, 2, 8)
  planShuffles(SHUFFLES_4, 4, 4)
  planShuffles(SHUFFLES_8, 8, 2)
}

function planShuffles(table: usize, width: u32, lanes: u32): void {
  for (let pattern: u32 = 0; pattern < 1 << lanes; pattern++) {
    let taken: u32 = 0
    for (let byte: u32 = 0; byte < 16; byte++) {
      store<u8>(table + (pattern << 4) + byte, (pattern >> (byte / width)) & 1 ? taken++ : 0x80)
    }
  }
}

function place(target: usize, source: usize, table: usize, pattern: u32): void {
  v128.store(target, i8x16.swizzle(v128.load(source), v128.load(table + (pattern << 4))))
}

function spreadLanes<T>(source: usize, validity: usize, firstBit: u32, target: usize, slots: u32): void {
  const shift = firstBit & 7
  let bits = validity + (firstBit >> 3)
  for (const end = target + slots * sizeof<T>(); target < end; target += 8 * sizeof<T>()) {
    const pattern = (<u32>load<u16>(bits++) >> shift) & 255
    if (sizeof<T>() === 1) inline.always(place(target, source, SHUFFLES_1, pattern))
    else if (sizeof<T>() === 2) inline.always(place(target, source, SHUFFLES_2, pattern))
    else if (sizeof<T>() === 4) {
      inline.always(place(target, source, SHUFFLES_4, pattern & 15))
      inline.always(place(target + 16, source + (popcnt(pattern & 15) << 2), SHUFFLES_4, pattern >> 4))
    } else {
      inline.always(place(target, source, SHUFFLES_8, pattern & 3))
      inline.always(place(target + 16, source + (popcnt(pattern & 3) << 3), SHUFFLES_8, (pattern >> 2) & 3))
      inline.always(place(target + 32, source + (popcnt(pattern & 15) << 3), SHUFFLES_8, (pattern >> 4) & 3))
      inline.always(place(target + 48, source + (popcnt(pattern & 63) << 3), SHUFFLES_8, pattern >> 6))
    }
    source += popcnt(pattern) * sizeof<T>()
  }
}

/** Does what `spread` does for values of 4 or 8 bytes, and sooner where nearly all slots are null. */
export function scatter(source: usize, width: u32, validity: usize, firstBit: u32, target: usize, slots: u32): void {
  memory.fill(target, 0, slots * width)
  for (let first: u32 = 0; first < slots; first += 64) {
    const valid = inline.always(unpackOne(validity, firstBit + first, min<u32>(64, slots - first)))
    for (let rest = valid; rest !== 0; rest &= rest - 1) {
      const slot = target + (first + <u32>ctz(rest)) * width
      if (width === 8) store<u64>(slot, load<u64>(source))
      else store<u32>(slot, load<u32>(source))
      source += width
    }
  }
}

export function spread(source: usize, width: u32, validity: usize, firstBit: u32, target: usize, slots: u32): void {
  if (width === 8) spreadLanes<u64>(source, validity, firstBit, target, slots)
  else if (width === 4) spreadLanes<u32>(source, validity, firstBit, target, slots)
  else if (width === 2) spreadLanes<u16>(source, validity, firstBit, target, slots)
  else if (width === 1) spreadLanes<u8>(source, validity, firstBit, target, slots)
  else {
    for (let bit = firstBit; bit < firstBit + slots; bit++) {
      if ((<u32>load<u8>(validity + (bit >> 3)) >> (bit & 7)) & 1) {
        inline.always(copyLoosely(target, source, width))
        source += width
      } else for (let i: u32 = 0; i < width; i += 16) v128.store(target + i, i8x16.splat(0))
      target += width
    }
  }
}
