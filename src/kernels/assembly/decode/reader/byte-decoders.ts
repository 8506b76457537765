// The encodings of byte arrays, read in two steps: `measureBytes` checks and sums the lengths, then the bytes are taken.
import { IS_FULL_BUILD } from '../build'
import {
  copyPlain,
  copyPrefixed,
  measurePlain,
  measurePrefixed,
  skipPrefixed,
  sumLengths,
} from '../encodings/byte-arrays'
import { decodeDelta, findDeltaEnd, startDelta } from '../encodings/delta'
import { DELTA_BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY, PLAIN } from '../layout'
import { Column, STATE_BYTES } from './column'
import { KEYS, LENGTHS, refuseEncoding, startsDecoding, takeBytes, unconverted } from './values'

/** Where the values last measured begin in the page: for DELTA_BYTE_ARRAY, their suffixes. */
let measured: usize = 0

/** Starts on the delta-encoded numbers at the cursor, and moves the cursor past them. */
function startNumbers(column: Column, state: usize): void {
  const start = column.cursor
  column.cursor = findDeltaEnd(state, start, column.valuesEnd)
  startDelta(state, start, column.valuesEnd)
}

/** Writes the next `count` lengths and returns their sum. */
export function measureBytes(column: Column, count: u32, lengths: usize): u64 {
  if (column.encoding === PLAIN) {
    const total = measurePlain(column.cursor, column.valuesEnd, count, lengths)
    measured = takeBytes(column, total + (count << 2))
    return total
  }
  const hasPrefixes = column.encoding === DELTA_BYTE_ARRAY
  if (!IS_FULL_BUILD || (!hasPrefixes && column.encoding !== DELTA_LENGTH_BYTE_ARRAY)) {
    refuseEncoding(column)
    return 0
  }
  if (startsDecoding(column)) {
    if (hasPrefixes) startNumbers(column, column.state + STATE_BYTES)
    startNumbers(column, column.state)
  }
  if (hasPrefixes) decodeDelta(column.state + STATE_BYTES, 4, KEYS, count)
  decodeDelta(column.state, 4, lengths, count)
  const total = sumLengths(lengths, count)
  measured = takeBytes(column, total)
  return hasPrefixes ? measurePrefixed(KEYS, lengths, count, column.memoLength) : total
}

/** Writes the values just measured back to back. */
export function copyMeasured(column: Column, count: u32, lengths: usize, total: u32, target: usize): void {
  if (!IS_FULL_BUILD || column.encoding === PLAIN) copyPlain(measured, lengths, count, target)
  else if (column.encoding === DELTA_LENGTH_BYTE_ARRAY) memory.copy(target, measured, total)
  else {
    copyPrefixed(KEYS, lengths, count, measured, column.memo.address, target)
    const last = load<u32>(lengths + ((count - 1) << 2))
    memory.copy(column.memo.reserve(last), target + total - last, last)
    column.memoLength = last
  }
}

/** Writes an address and a length for each value just measured. Only those with prefixes have to be copied for that. */
export function locateMeasured(column: Column, count: u32, lengths: usize, total: u64, table: usize): void {
  const gap: u32 = column.encoding === PLAIN ? 4 : 0
  let at = measured
  if (IS_FULL_BUILD && column.encoding === DELTA_BYTE_ARRAY) {
    at = unconverted.reserve(total)
    copyMeasured(column, count, lengths, <u32>total, at)
  }
  for (let i: u32 = 0; i < count; i++) {
    const length = load<u32>(lengths + (i << 2))
    store<u32>(table + (i << 3), at + gap)
    store<u32>(table + (i << 3), length, 4)
    at += gap + length
  }
}

export function skipBytes(column: Column, count: u32): void {
  measureBytes(column, count, LENGTHS)
  if (!IS_FULL_BUILD || column.encoding !== DELTA_BYTE_ARRAY) return
  const previous = column.memo.reserve(<u64>column.memoLength + (column.cursor - measured), column.memoLength)
  skipPrefixed(KEYS, LENGTHS, count, measured, previous)
  column.memoLength = load<u32>(LENGTHS + ((count - 1) << 2))
}
