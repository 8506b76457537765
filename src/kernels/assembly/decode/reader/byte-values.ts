// Strings and binary. Their lengths are spread over the slots like any 32-bit values, and the running sum is the offsets.
import { accumulate, takeShortPlain } from '../encodings/byte-arrays'
import { copyEntries, copyShortEntries, measureEntries, SHORT_ENTRY } from '../encodings/gather'
import { afford, spend } from '../host'
import { DELTA_BYTE_ARRAY, GROUP_DICTIONARIES, KEEP_DICTIONARY, KEEP_SMALL_DICTIONARY, PLAIN } from '../layout'
import { PICKS } from '../levels/select'
import { copyMeasured, locateMeasured, measureBytes } from './byte-decoders'
import { Column } from './column'
import { denseTarget, isDictionaryEncoding, KEYS, LENGTHS, NewSlots, place, readKeys, unpicked } from './values'

/** Makes room for `bytes` more in the batch's data, and returns where they go. */
function dataRoom(column: Column, bytes: u64): usize {
  const used = column.dataLength
  const expected = <f64>column.valueBytes * min<f64>(1, <f64>column.expectedSlots / <f64>max<i64>(1, column.numValues))
  return column.data.reserve(bytes + used, used, <u64>expected) + used
}

/** Pays for `bytes` more of data, and returns where they go. */
function extendData(column: Column, bytes: u64): usize {
  spend(<f64>bytes)
  const target = dataRoom(column, bytes)
  column.dataLength += <u32>bytes
  return target
}

/** Appends the entries of `table` that `keys` name. */
function appendEntries(column: Column, table: usize, keys: usize, count: u32, lengths: usize): void {
  copyEntries(table, keys, count, extendData(column, measureEntries(table, keys, count, lengths)))
}

/** Short values are measured and copied in one pass, into whatever room there is. Each other one takes the two steps. */
function appendPlain(column: Column, count: u32, lengths: usize): void {
  for (const end = lengths + (count << 2); lengths < end; lengths += 4) {
    const source = column.cursor
    const room = column.data.capacity - column.dataLength
    const limit = source + min<u32>(<u32>(column.valuesEnd - source), room)
    const taken = takeShortPlain(
      source,
      limit,
      <u32>(end - lengths) >> 2,
      lengths,
      column.data.address + column.dataLength,
    )
    const bytes = <u32>taken
    const prefixBytes = (<u32>(taken >> 32)) << 2
    spend(bytes)
    column.dataLength += bytes
    column.cursor += bytes + prefixBytes
    lengths += prefixBytes
    if (lengths === end) return
    const length = measureBytes(column, 1, lengths)
    copyMeasured(column, 1, lengths, <u32>length, extendData(column, length))
  }
}

/** Appends the `count` picked values among `stored` PLAIN ones run by run, which is quicker where few are left out. */
function appendPlainRuns(column: Column, stored: u32, count: u32, lengths: usize): void {
  let skipped: u32 = 0
  for (let first: u32 = 0; first < count; ) {
    // Within a run, each pick is the same number of values past its own index.
    const shift = load<u32>(PICKS + (first << 2)) - first
    let end = first + 1
    for (let high = count; end < high; ) {
      const middle = (end + high) >> 1
      if (load<u32>(PICKS + (middle << 2)) - middle === shift) end = middle + 1
      else high = middle
    }
    measureBytes(column, shift - skipped, LENGTHS)
    appendPlain(column, end - first, lengths + (first << 2))
    skipped = shift
    first = end
  }
  measureBytes(column, stored - count - skipped, LENGTHS)
}

/** Appends the values of the slots that are not null, and writes their lengths. */
function appendPresent(column: Column, slots: NewSlots, lengths: usize): void {
  const count = slots.present
  if (isDictionaryEncoding(column.encoding)) {
    readKeys(column, slots, KEYS)
    if (column.longestEntry > SHORT_ENTRY) appendEntries(column, column.lookup, KEYS, count, lengths)
    else {
      const target = dataRoom(column, count * column.longestEntry)
      const bytes = copyShortEntries(column.lookup, KEYS, count, lengths, target, column.longestEntry)
      spend(bytes)
      column.dataLength += bytes
    }
  } else if (slots.stored > count && column.encoding === PLAIN && (slots.stored - count) << 4 < count) {
    appendPlainRuns(column, slots.stored, count, lengths)
  } else if (slots.stored > count) {
    const total = measureBytes(column, slots.stored, LENGTHS)
    if (column.encoding === DELTA_BYTE_ARRAY) afford(<f64>total)
    locateMeasured(column, slots.stored, LENGTHS, total, unpicked.reserve(slots.stored << 3))
    appendEntries(column, unpicked.address, PICKS, count, lengths)
  } else if (column.encoding === PLAIN) appendPlain(column, count, lengths)
  else {
    const total = measureBytes(column, count, lengths)
    copyMeasured(column, count, lengths, <u32>total, extendData(column, total))
  }
}

/** Makes room for the offsets of `count` slots from `first` on, and returns the address of the first one's end. */
function offsetRoom(column: Column, first: u32, count: u32): usize {
  const kept = first ? (first + 1) << 2 : 0
  const offsets = column.values.reserve((<u64>first + count + 1) << 2, kept, (<u64>column.expectedSlots + 1) << 2)
  store<u32>(offsets, 0)
  return offsets + ((first + 1) << 2)
}

/** Whether a batch that begins in the open page is given as keys. A dictionary that is hardly reused saves nothing. */
function keepsKeys(column: Column): bool {
  if (!isDictionaryEncoding(column.encoding) || !column.entries || column.fellBack) return false
  const mode = column.group.setting(GROUP_DICTIONARIES)
  if (mode !== KEEP_SMALL_DICTIONARY) return mode === KEEP_DICTIONARY
  const entries = <i64>column.entries
  return column.exportedDictionary || (entries * 2 <= column.numValues && entries <= <i64>column.expectedSlots * 4)
}

/** Turns the `count` keys that the batch has so far into values, because it has met a page without keys. */
function expandKeys(column: Column, count: u32, validity: usize): void {
  column.hasKeys = false
  column.fellBack = true
  const ends = column.values.reserve((<u64>count + 1) << 2, count << 2) + 4
  memory.copy(ends, ends - 4, count << 2)
  store<u32>(ends - 4, 0)
  for (let slot: u32 = 0; slot < count; slot++) {
    const at = ends + (slot << 2)
    if ((<u32>load<u8>(validity + (slot >> 3)) >> (slot & 7)) & 1) appendEntries(column, column.lookup, at, 1, LENGTHS)
    store<u32>(at, column.dataLength)
  }
}

export function appendBytes(column: Column, slots: NewSlots): void {
  if (slots.first === 0) column.hasKeys = keepsKeys(column)
  else if (column.hasKeys && !isDictionaryEncoding(column.encoding)) expandKeys(column, slots.first, slots.validity)
  spend(slots.count << 2)
  if (column.hasKeys) {
    const used = slots.first << 2
    const keys = column.values.reserve(<u64>used + (slots.count << 2), used, (<u64>column.expectedSlots) << 2) + used
    const dense = denseTarget(slots, 4, keys)
    if (slots.present) readKeys(column, slots, dense)
    place(slots, dense, 4, keys)
    return
  }
  const ends = offsetRoom(column, slots.first, slots.count)
  const start = column.dataLength
  const lengths = denseTarget(slots, 4, ends)
  if (slots.present) appendPresent(column, slots, lengths)
  place(slots, lengths, 4, ends)
  accumulate(ends, slots.count, start, ends)
}
