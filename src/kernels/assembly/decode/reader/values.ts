// What the decoders of all types share. They see only the values that are present, at most a piece at a time.
import { IS_FULL_BUILD } from '../build'
import { gather } from '../encodings/gather'
import { decodeKeys, startHybrid } from '../encodings/hybrid'
import { scatter, spread } from '../encodings/spread'
import { fail, failWith } from '../host'
import {
  IS_CHAINED,
  KEY_WIDTH,
  PIECE,
  PLAIN_DICTIONARY,
  RLE_DICTIONARY,
  VALUE_ENCODING,
  VALUES_END_EARLY,
} from '../layout'
import { PICKS } from '../levels/select'
import { BUFFER_BYTES, bufferAt, PADDING } from '../memory'
import { Column } from './column'

// Memory for one step of decoding. Each has one role, so that steps can nest.
export const KEYS = memory.data(PIECE * 4 + PADDING, 16)
export const LENGTHS = memory.data(PIECE * 4 + PADDING, 16)
/** Values before they are converted, picked, and spread over their slots. */
export const unconverted = bufferAt(memory.data(BUFFER_BYTES, 4))
export const unpicked = bufferAt(memory.data(BUFFER_BYTES, 4))
const unspread = bufferAt(memory.data(BUFFER_BYTES, 4))

/** The slots that a piece of levels has added to a leaf. */
@unmanaged
export class NewSlots {
  first: u32
  count: u32
  /** How many are not null. */
  present: u32
  /** How many values the piece has in the page. Under a mask there are more than `present`, and PICKS says which are kept. */
  stored: u32
  /** The leaf's bitmap, from slot 0 on. */
  validity: usize
}

export function isDictionaryEncoding(encoding: i32): bool {
  return encoding === RLE_DICTIONARY || encoding === PLAIN_DICTIONARY
}

export function openValues(column: Column, encoding: i32, start: usize, end: usize): void {
  column.encoding = encoding
  column.valuesStart = start
  column.cursor = start
  column.valuesEnd = end
  column.valuesTaken = 0
  column.isDecoding = false
  if (!(column.flags & IS_CHAINED)) column.memoLength = 0
}

/** True on the first call for a page, when the decoder has to be started. */
export function startsDecoding(column: Column): bool {
  const starts = !column.isDecoding
  column.isDecoding = true
  return starts
}

export function refuseEncoding(column: Column): void {
  failWith(VALUE_ENCODING, column.encoding, column.physicalType)
}

/** Moves the cursor over `bytes` of the page, and returns where they begin. */
export function takeBytes(column: Column, bytes: u64): usize {
  const start = column.cursor
  if (bytes > <u64>(column.valuesEnd - start)) fail(VALUES_END_EARLY)
  column.cursor = start + <usize>bytes
  return start
}

/** The state of the runs that hold the page's dictionary keys. */
export function keyRuns(column: Column): usize {
  if (startsDecoding(column)) {
    const width = <u32>load<u8>(takeBytes(column, 1))
    if (width > 32) failWith(KEY_WIDTH, width, 0)
    startHybrid(column.state, column.cursor, column.valuesEnd, width)
  }
  return column.state
}

/** Decodes the keys of the slots that are not null, each checked against the dictionary. */
export function readKeys(column: Column, slots: NewSlots, target: usize): void {
  const isMasked = slots.stored > slots.present
  decodeKeys(keyRuns(column), isMasked ? KEYS : target, slots.stored, column.entries)
  if (isMasked) gather(KEYS, 4, PICKS, slots.present, target)
}

/** Where to decode the values of `slots` so that `place` has the least to do. */
export function denseTarget(slots: NewSlots, width: u32, target: usize): usize {
  return slots.present < slots.count ? unspread.reserve(<u64>slots.present * width) : target
}

/** Fills the slots at `target` from the values at `dense`, and with zeros where they are null. */
export function place(slots: NewSlots, dense: usize, width: u32, target: usize): void {
  const isSparse = IS_FULL_BUILD && slots.present << 3 < slots.count && (width === 4 || width === 8)
  if (slots.present === 0) memory.fill(target, 0, slots.count * width)
  else if (isSparse) scatter(dense, width, slots.validity, slots.first, target, slots.count)
  else if (slots.present < slots.count) spread(dense, width, slots.validity, slots.first, target, slots.count)
  else if (dense !== target) memory.copy(target, dense, slots.count * width)
}
