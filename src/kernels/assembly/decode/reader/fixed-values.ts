// Booleans and all types of a fixed width. A boolean takes a whole byte until its batch is finished.
import { IS_FULL_BUILD } from '../build'
import { decodeAlp } from '../encodings/alp'
import { expectLengths } from '../encodings/byte-arrays'
import { convertInt96, narrow, reverseDecimals, widenDecimals } from '../encodings/convert'
import { decodeDelta, startDelta } from '../encodings/delta'
import { gather, repeatEntry } from '../encodings/gather'
import { decodeLevels, skipHybrid, startBitmap, startHybrid, takeRepeatedKey } from '../encodings/hybrid'
import { joinStreams } from '../encodings/stream-split'
import { afford, fail, failWith, spend } from '../host'
import {
  ALP,
  ALP_MODE,
  ALP_VECTOR_SIZE,
  AS_BITMAP,
  AS_DECIMAL,
  AS_NARROWED,
  AS_STORED,
  BOOLEAN,
  BYTE_ARRAY,
  BYTE_STREAM_SPLIT,
  DECIMAL_TOO_LONG,
  DELTA_BINARY_PACKED,
  DELTA_BYTE_ARRAY,
  DOUBLE,
  FIXED_LEN_BYTE_ARRAY,
  FLOAT,
  INT32,
  INT64,
  PLAIN,
  RLE,
  SPLIT_LENGTH,
  VALUES_END_EARLY,
} from '../layout'
import { PICKS } from '../levels/select'
import { copyMeasured, measureBytes, skipBytes } from './byte-decoders'
import { Column } from './column'
import {
  denseTarget,
  isDictionaryEncoding,
  KEYS,
  keyRuns,
  LENGTHS,
  NewSlots,
  place,
  readKeys,
  refuseEncoding,
  startsDecoding,
  takeBytes,
  unconverted,
  unpicked,
} from './values'

/** Far more than the 32 bytes of the widest decimal, and little enough for a piece of them to be held at once. */
const LONGEST_DECIMAL: u32 = 1024
const ALP_HEADER_BYTES: u32 = 7

function booleanRuns(column: Column): usize {
  if (!startsDecoding(column)) return column.state
  if (column.encoding === PLAIN) startBitmap(column.state, column.cursor, column.valuesEnd)
  else if (column.encoding === RLE) {
    const start = takeBytes(column, load<u32>(takeBytes(column, 4)))
    startHybrid(column.state, start, column.cursor, 1)
  } else refuseEncoding(column)
  return column.state
}

/** Counts off values of a page that holds `total`, and returns the position of the first. */
function takeValues(column: Column, count: u32, total: i64): u32 {
  const first = column.valuesTaken
  if (<i64>first + count > total) fail(VALUES_END_EARLY)
  column.valuesTaken = first + count
  return first
}

function readSplit(column: Column, count: u32, target: usize): void {
  const width = column.storedWidth
  const bytes = <u32>(column.valuesEnd - column.valuesStart)
  if (width === 0 || bytes % width !== 0) failWith(SPLIT_LENGTH, bytes, width)
  const first = takeValues(column, count, bytes / width)
  if (target) joinStreams(column.valuesStart + first, bytes / width, width, target, count)
}

/** An ALP page is vectors that decode on their own. The one in use is kept, decoded, in the memo. */
function readAlp(column: Column, count: u32, target: usize): void {
  const start = column.valuesStart
  const table = start + ALP_HEADER_BYTES
  const width = column.storedWidth
  const logSize = <u32>load<u8>(start, 2)
  const total = <i64>load<i32>(start, 3)
  if (startsDecoding(column)) {
    takeBytes(column, ALP_HEADER_BYTES)
    if (load<u16>(start) !== 0) failWith(ALP_MODE, load<u8>(start), load<u8>(start, 1))
    if (logSize < 3 || logSize > 15) failWith(ALP_VECTOR_SIZE, logSize, 0)
    takeBytes(column, ((max<i64>(total, 0) + (1 << logSize) - 1) >> logSize) << 2)
    column.memoLength = 0
  }
  const size = (<u32>1) << logSize
  for (let at = takeValues(column, count, total); target && at < column.valuesTaken; ) {
    const vector = at >> logSize
    const values = column.memo.reserve(size * width)
    if (column.memoLength !== vector + 1) {
      const offset = load<u32>(table + (vector << 2))
      if (offset > <u32>(column.valuesEnd - table)) fail(VALUES_END_EARLY)
      decodeAlp(table + offset, column.valuesEnd, width, min(size, <u32>total - (vector << logSize)), values)
      column.memoLength = vector + 1
    }
    const step = min(column.valuesTaken - at, size - (at & (size - 1)))
    memory.copy(target, values + (at & (size - 1)) * width, step * width)
    target += step * width
    at += step
  }
}

/** Decodes values as they are stored, and returns where they lie: at `target`, or in the page. A target of 0 skips them. */
function readStored(column: Column, count: u32, target: usize): usize {
  const encoding = column.encoding
  const type = column.physicalType
  const width = column.storedWidth
  if (type === BOOLEAN) {
    if (target) decodeLevels(booleanRuns(column), target, count, 1)
    else skipHybrid(booleanRuns(column), count)
  } else if (encoding === PLAIN) return takeBytes(column, <u64>count * width)
  else if (!IS_FULL_BUILD) refuseEncoding(column)
  else if (encoding === BYTE_STREAM_SPLIT) readSplit(column, count, target)
  else if (encoding === DELTA_BINARY_PACKED && (type === INT32 || type === INT64)) {
    if (startsDecoding(column)) startDelta(column.state, column.cursor, column.valuesEnd)
    decodeDelta(column.state, width, target ? target : unconverted.reserve(count * width), count)
  } else if (encoding === ALP && (type === FLOAT || type === DOUBLE)) readAlp(column, count, target)
  else if (encoding !== DELTA_BYTE_ARRAY || type !== FIXED_LEN_BYTE_ARRAY) refuseEncoding(column)
  else if (target) {
    measureBytes(column, count, LENGTHS)
    expectLengths(LENGTHS, count, width)
    copyMeasured(column, count, LENGTHS, count * width, target)
  } else skipBytes(column, count)
  return target
}

/** As `readStored`, in the Arrow form of the leaf's logical type. */
export function readConverted(column: Column, count: u32, target: usize): usize {
  const conversion = column.conversion
  const size = column.storedWidth
  if (conversion === AS_STORED || conversion === AS_BITMAP) return readStored(column, count, target)
  if (column.physicalType === BYTE_ARRAY) {
    const total = measureBytes(column, count, LENGTHS)
    if (total > count * LONGEST_DECIMAL) failWith(DECIMAL_TOO_LONG, LONGEST_DECIMAL, 0)
    copyMeasured(column, count, LENGTHS, <u32>total, unconverted.reserve(total))
    reverseDecimals(unconverted.address, 0, LENGTHS, count, column.width, target)
    return target
  }
  if (size > LONGEST_DECIMAL) failWith(DECIMAL_TOO_LONG, LONGEST_DECIMAL, 0)
  const stored = readStored(column, count, unconverted.reserve(count * size))
  if (conversion === AS_NARROWED) narrow(stored, count, column.width, target)
  else if (conversion !== AS_DECIMAL) convertInt96(stored, count, column.nanosPerUnit, target)
  else if (column.physicalType === FIXED_LEN_BYTE_ARRAY) reverseDecimals(stored, size, 0, count, column.width, target)
  else widenDecimals(stored, size, count, column.width, target)
  return target
}

/** Passes over values that are not dictionary keys. */
export function skipFixed(column: Column, count: u32): void {
  if (column.physicalType === BYTE_ARRAY) skipBytes(column, count)
  else readStored(column, count, 0)
}

/** Decodes the values of the slots that are not null, and returns where they lie. */
function readPresent(column: Column, slots: NewSlots, target: usize): usize {
  const width = column.width
  if (isDictionaryEncoding(column.encoding)) {
    const key = IS_FULL_BUILD ? takeRepeatedKey(keyRuns(column), slots.stored, column.entries) : -1
    if (key >= 0) repeatEntry(column.lookup + <u32>key * width, width, slots.present, target)
    else {
      readKeys(column, slots, KEYS)
      gather(column.lookup, width, KEYS, slots.present, target)
    }
  } else if (slots.stored > slots.present) {
    if (column.physicalType === FIXED_LEN_BYTE_ARRAY && width > LONGEST_DECIMAL) afford(<f64>slots.stored * width)
    const all = readConverted(column, slots.stored, unpicked.reserve(<u64>slots.stored * width))
    gather(all, width, PICKS, slots.present, target)
  } else return readConverted(column, slots.present, target)
  return target
}

export function appendFixed(column: Column, slots: NewSlots): void {
  const width = column.width
  const used = slots.first * width
  spend(<f64>slots.count * (column.conversion === AS_BITMAP ? 0.125 : <f64>width))
  const target =
    column.values.reserve(<u64>used + <u64>slots.count * width, used, <u64>column.expectedSlots * width) + used
  place(slots, slots.present ? readPresent(column, slots, denseTarget(slots, width, target)) : 0, width, target)
}
