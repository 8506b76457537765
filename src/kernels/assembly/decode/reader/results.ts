// Hands a column's finished batch to the caller. Small buffers are put together, 8-aligned, and leave as one block.
import { copyLoosely, packBooleans } from '../bits'
import { copyOut, replied, reply } from '../host'
import {
  AS_BITMAP,
  AS_BYTES,
  REPLY_BLOCKS,
  RESULT_DICTIONARY,
  RESULT_HAS_KEYS,
  RESULT_LENGTH,
  RESULT_NULL_COUNT,
  RESULT_OFFSETS,
  RESULT_SIZE,
  RESULT_VALIDITY,
  RESULT_VALUE_BYTES,
  RESULT_VALUES,
  STAGING_BYTES,
} from '../layout'
import { PADDING } from '../memory'
import { Column } from './column'
import { unconverted, unpicked } from './values'

/** Making an ArrayBuffer takes as long as copying about this much, so smaller results share one. */
const LARGEST_SHARED: u32 = 16384
const STAGING = memory.data(STAGING_BYTES + PADDING, 64)

/** The block that the staging area will become, or -1 while that is unused; and the bytes in it. */
let stagedBlock: i32 = -1
let stagedBytes: u32 = 0

function nextBlock(): u32 {
  const block = replied(REPLY_BLOCKS)
  reply(REPLY_BLOCKS, block + 1)
  return <u32>block
}

/** Empties the staging area, which all readers share. With `keeps` false its content is dropped. */
export function flushResults(keeps: bool): void {
  const block = stagedBlock
  stagedBlock = -1
  if (keeps && block >= 0) copyOut(block, STAGING, stagedBytes, false)
}

/** Copies a buffer into a block of its own, and returns its place. */
function emitAlone(address: usize, bytes: u32, isDictionary: bool): f64 {
  const block = nextBlock()
  copyOut(block, address, bytes, isDictionary)
  return <f64>block * STAGING_BYTES
}

function emit(address: usize, bytes: u32): f64 {
  if (bytes > LARGEST_SHARED) return emitAlone(address, bytes, false)
  if (stagedBlock < 0 || stagedBytes + bytes + 8 >= <u32>STAGING_BYTES) {
    flushResults(true)
    stagedBlock = nextBlock()
    stagedBytes = 0
  }
  // The padding is zeroed, since the block may be sent or saved whole.
  store<u64>(STAGING + stagedBytes, 0)
  const offset = (stagedBytes + 7) & ~7
  inline.always(copyLoosely(STAGING + offset, address, bytes))
  stagedBytes = offset + bytes
  return <f64>stagedBlock * STAGING_BYTES + offset
}

function put(result: usize, index: i32, value: f64): void {
  store<f64>(result + (index << 3), value)
}

/** Emits a dictionary of byte arrays in Arrow's layout. It outlives its batch, so it shares no block. */
function emitEntries(column: Column): f64 {
  const offsets = unpicked.reserve((<u64>column.entries + 1) << 2)
  const data = unconverted.reserve(column.dictionaryPage.capacity)
  let used: u32 = 0
  store<u32>(offsets, 0)
  for (let i: u32 = 0; i < column.entries; i++) {
    const entry = column.lookup + (i << 3)
    inline.always(copyLoosely(data + used, load<u32>(entry), load<u32>(entry, 4)))
    used += load<u32>(entry, 4)
    store<u32>(offsets + (i << 2), used, 4)
  }
  const place = emitAlone(offsets, (column.entries + 1) << 2, true)
  emitAlone(data, used, true)
  return place
}

function emitFixed(column: Column, result: usize, values: usize, length: u32): void {
  const isBitmap = column.conversion === AS_BITMAP
  const bytes = isBitmap ? (length + 7) >> 3 : length * (column.hasKeys ? 4 : column.width)
  if (isBitmap && length) packBooleans(values, length, values)
  put(result, RESULT_VALUES, emit(values, bytes))
  put(result, RESULT_VALUE_BYTES, bytes)
}

/** Fills the result record of each of the column's nodes. */
export function emitBatch(column: Column): void {
  let result = column.results - RESULT_SIZE * 8
  for (let i: u32 = 0; i < column.nodeCount; i++) {
    const node = column.node(i)
    const nullCount = node.length - node.present
    result += RESULT_SIZE * 8
    put(result, RESULT_LENGTH, node.length)
    put(result, RESULT_NULL_COUNT, nullCount)
    put(result, RESULT_VALIDITY, nullCount ? emit(node.validity.address, (node.length + 7) >> 3) : -1)
    put(result, RESULT_OFFSETS, node.hasOffsets ? emit(node.offsets.address, (node.length + 1) << 2) : -1)
  }
  const length = column.leaf.length
  const values = column.values.reserve(0)
  put(result, RESULT_HAS_KEYS, <u32>column.hasKeys)
  put(result, RESULT_DICTIONARY, column.hasKeys && !column.exportedDictionary ? emitEntries(column) : -1)
  if (column.conversion !== AS_BYTES || column.hasKeys) emitFixed(column, result, values, length)
  else {
    store<u32>(values, 0)
    put(result, RESULT_OFFSETS, emit(values, (length + 1) << 2))
    put(result, RESULT_VALUES, emit(column.data.address, column.dataLength))
    put(result, RESULT_VALUE_BYTES, column.dataLength)
  }
}

/** Fills the result record of a column that has one node with the entries of its dictionary. */
export function emitDictionary(column: Column): void {
  const result = column.results
  put(result, RESULT_LENGTH, column.entries)
  put(result, RESULT_NULL_COUNT, 0)
  put(result, RESULT_HAS_KEYS, 0)
  put(result, RESULT_OFFSETS, -1)
  if (column.conversion === AS_BYTES) put(result, RESULT_DICTIONARY, emitEntries(column))
  else {
    put(result, RESULT_DICTIONARY, -1)
    emitFixed(column, result, column.lookup, column.entries)
  }
}
