// Walks the pages of a chunk. A function here that lacks something says so in the reply and returns the status; called
// again once the caller has supplied it, the function goes on from where it was.
import { decompressSnappy } from '../codecs/snappy'
import { PageHeader, parsePageHeader } from '../format/page-header'
import { fail, failWith, replied, reply } from '../host'
import {
  BYTE_ARRAY,
  DATA_PAGE,
  DATA_PAGE_V2,
  DICTIONARY_NOT_FIRST,
  DICTIONARY_PAGE,
  GROUP_CHECKS_PAGES,
  GROUP_MAX_INFLATED_BYTES,
  GROUP_MAX_PAGE_BYTES,
  GROUP_V2_ALWAYS_COMPRESSED,
  INFLATED_TOO_LARGE,
  IS_CHAINED,
  IS_ENCRYPTED,
  NEEDS_BYTES,
  NEEDS_CHECKSUM,
  NEEDS_HEADER,
  NEEDS_INFLATING,
  PAGE_PAST_CHUNK,
  PAGE_TOO_LARGE,
  REPLY_CRC,
  REPLY_FROM,
  REPLY_INFLATED_BYTES,
  REPLY_LIKELY_END,
  REPLY_NEEDED_END,
  REPLY_PAGE_OFFSET,
  REPLY_PAGE_ORDINAL,
  REPLY_PAGES_READ,
  REPLY_SOURCE,
  REPLY_SOURCE_BYTES,
  REPLY_TARGET,
  REPLY_TARGET_BYTES,
  SNAPPY,
  SNAPPY_DAMAGED,
  STARTS_INSIDE_ROW,
  TOO_MANY_VALUES,
  UNCOMPRESSED,
} from '../layout'
import { Buffer } from '../memory'
import { Column, Window } from './column'
import { loadDictionary, releaseDictionary } from './dictionary'
import { checkAgainstIndex, likelyEnd } from './page-index'
import { isDictionaryEncoding, openValues } from './values'

// Statuses that stay within the kernels.
export const SUCCESS = -1
export const CHUNK_ENDED = -2

// The stages of opening a page. Each is passed once, however often the opening is resumed.
const UNCOUNTED: u32 = 0
const COUNTED: u32 = 1
const CHECKED: u32 = 2
const INFLATED: u32 = 3

/** A dictionary this large is let go once the writer has fallen back from it, since the pages need the room. */
const OVERSIZED_DICTIONARY: u32 = 1 << 28

/** A header that cannot be parsed from fewer bytes than this may only be cut short. */
const LONGEST_USUAL_HEADER = 16384

/** The page that `loadPage` has just made ready. */
let pageStart: usize = 0
let pageEnd: usize = 0

function enterPage(column: Column, offset: i64, ordinal: i64): void {
  column.pageOffset = offset
  reply(REPLY_PAGE_OFFSET, <f64>offset)
  reply(REPLY_PAGE_ORDINAL, <f64>ordinal)
}

/** How many bytes from `offset` on the window holds. */
function heldFrom(window: Window, offset: i64): u32 {
  const skipped = offset - window.start
  return skipped < 0 || skipped > <i64>window.length ? 0 : window.length - <u32>skipped
}

function addressOf(window: Window, offset: i64): usize {
  return window.buffer.address + <usize>(offset - window.start)
}

/** Drops the window's bytes before `offset`, and describes those that are lacking. */
function askForBytes(column: Column, window: Window, offset: i64, length: u32): void {
  const held = heldFrom(window, offset)
  if (held && offset > window.start) memory.copy(window.buffer.address, addressOf(window, offset), held)
  window.start = offset
  window.length = held
  window.neededEnd = offset + length
  column.lacking = window
  reply(REPLY_FROM, <f64>(offset + held))
  reply(REPLY_NEEDED_END, <f64>window.neededEnd)
  reply(REPLY_LIKELY_END, <f64>likelyEnd(column, column.pageOffset))
}

function readHeader(column: Column, window: Window): i32 {
  const offset = column.pageOffset
  const header = window.header
  if (window.headerTag !== offset + 1) {
    const isClear = !(column.flags & IS_ENCRYPTED)
    const held = isClear ? heldFrom(window, offset) : 0
    window.headerTag = 0
    window.stage = UNCOUNTED
    if (!held || !parsePageHeader(header, addressOf(window, offset), addressOf(window, offset) + held)) {
      if (!isClear) window.length = 0
      const most = <u32>min<i64>(column.end - offset, LONGEST_USUAL_HEADER)
      askForBytes(column, window, offset, min(most, held * 2 + 1))
      return isClear && held < most ? NEEDS_BYTES : NEEDS_HEADER
    }
    window.headerTag = offset + 1
  }
  if (offset + header.headerSize + header.compressedSize > column.end) fail(PAGE_PAST_CHUNK)
  return SUCCESS
}

function countPage(column: Column, header: PageHeader): void {
  const size = <f64>max(header.compressedSize, header.uncompressedSize)
  const largest = <f64>column.group.setting(GROUP_MAX_PAGE_BYTES)
  if (size > largest) failWith(PAGE_TOO_LARGE, size, largest)
  const inflated = replied(REPLY_INFLATED_BYTES) + size
  const most = <f64>column.group.setting(GROUP_MAX_INFLATED_BYTES)
  reply(REPLY_INFLATED_BYTES, inflated)
  if (inflated > most) failWith(INFLATED_TOO_LARGE, inflated, most)
}

/**
 * Makes the page whose header has been read ready at `pageStart`. It is decompressed into `target`, or left in the
 * window if it is stored as it is. The levels of a V2 page are never compressed, and its values need not be.
 */
function loadPage(column: Column, window: Window, target: Buffer): i32 {
  const header = window.header
  const isEncrypted = column.flags & IS_ENCRYPTED
  if (window.stage === UNCOUNTED) countPage(column, header)
  window.stage = max(window.stage, COUNTED)
  const offset = column.pageOffset + header.headerSize
  // A decrypted body comes whole, and is shorter than the stored one.
  const isHere = isEncrypted
    ? window.start === offset && window.neededEnd < 0
    : heldFrom(window, offset) >= header.compressedSize
  if (!isHere) {
    askForBytes(column, window, offset, header.compressedSize)
    return NEEDS_BYTES
  }
  const size = isEncrypted ? window.length : header.compressedSize
  const body = size ? addressOf(window, offset) : window.buffer.reserve(0)
  if (window.stage === COUNTED) {
    window.stage = CHECKED
    if (header.hasCrc && !isEncrypted && column.group.setting(GROUP_CHECKS_PAGES)) {
      reply(REPLY_SOURCE, body)
      reply(REPLY_SOURCE_BYTES, size)
      reply(REPLY_CRC, header.crc)
      return NEEDS_CHECKSUM
    }
  }
  const levelsSize = header.repetitionsSize + header.definitionsSize
  const isCompressed = header.isCompressed || column.group.setting(GROUP_V2_ALWAYS_COMPRESSED) !== 0
  const isStored = column.codec === UNCOMPRESSED || !isCompressed || size === levelsSize
  if (!isStored && window.stage === CHECKED) {
    window.stage = INFLATED
    const start = target.reserve(header.uncompressedSize)
    const inflatedSize = header.uncompressedSize - levelsSize
    if (levelsSize) memory.copy(start, body, levelsSize)
    if (column.codec !== SNAPPY) {
      reply(REPLY_SOURCE, body + levelsSize)
      reply(REPLY_SOURCE_BYTES, size - levelsSize)
      reply(REPLY_TARGET, start + levelsSize)
      reply(REPLY_TARGET_BYTES, inflatedSize)
      return NEEDS_INFLATING
    }
    const isRegular = column.physicalType !== BYTE_ARRAY
    if (!decompressSnappy(body + levelsSize, body + size, start + levelsSize, inflatedSize, isRegular)) {
      failWith(SNAPPY_DAMAGED, inflatedSize, 0)
    }
  }
  pageStart = isStored ? body : target.address
  pageEnd = pageStart + (isStored ? size : header.uncompressedSize)
  window.headerTag = 0
  reply(REPLY_PAGES_READ, replied(REPLY_PAGES_READ) + 1)
  return SUCCESS
}

function openDictionary(column: Column, window: Window): i32 {
  const status = loadPage(column, window, column.dictionaryPage)
  if (status === SUCCESS) loadDictionary(column, window.header, pageStart, pageEnd)
  return status
}

/** Loads the chunk's dictionary out of turn. A chunk of nulls may have none; if it is needed after all, keys are out of range. */
export function seekDictionary(column: Column): i32 {
  if (column.hasDictionary || column.soughtDictionary || column.start >= column.end) return SUCCESS
  const window = column.dictionaryWindow
  enterPage(column, column.start, 0)
  let status = readHeader(column, window)
  if (status === SUCCESS && window.header.type === DICTIONARY_PAGE) status = openDictionary(column, window)
  if (status !== SUCCESS) return status
  column.soughtDictionary = true
  window.release()
  return SUCCESS
}

function passPage(column: Column, header: PageHeader): void {
  const next = column.next
  next.offset += <i64>header.headerSize + header.compressedSize
  if (header.type !== DATA_PAGE && header.type !== DATA_PAGE_V2) return
  next.ordinal++
  if (next.entries >= 0) next.entries += header.numValues
  if (next.entries > column.numValues) failWith(TOO_MANY_VALUES, <f64>column.numValues, 0)
}

function openDataPage(column: Column, header: PageHeader): i32 {
  const next = column.next
  if (isDictionaryEncoding(header.encoding)) {
    const status = seekDictionary(column)
    if (status !== SUCCESS) return status
    enterPage(column, next.offset, next.ordinal)
  } else if (column.dictionaryPage.capacity > OVERSIZED_DICTIONARY && !column.hasKeys) releaseDictionary(column)
  const status = loadPage(column, column.window, column.page)
  if (status !== SUCCESS) return status
  next.row = column.row
  column.current.copyFrom(next)
  passPage(column, header)
  const levels = column.levels
  openValues(column, header.encoding, levels.open(header, pageStart, pageEnd), pageEnd)
  levels.available()
  const continuesRow = column.isNested && load<u8>(levels.repetitions) !== 0
  if (continuesRow && column.row === 0) fail(STARTS_INSIDE_ROW)
  checkAgainstIndex(column, continuesRow)
  return SUCCESS
}

/**
 * Opens the next page that has entries. Pages that are known to end at or before the row `firstWanted` are counted and
 * not fetched; if that reaches the row, none is opened.
 */
export function nextPage(column: Column, firstWanted: i64): i32 {
  const next = column.next
  const header = column.window.header
  const countsRows = !column.isNested && !(column.flags & IS_CHAINED)
  while (next.offset < column.end && next.entries < column.numValues) {
    enterPage(column, next.offset, next.ordinal)
    let status = readHeader(column, column.window)
    if (status !== SUCCESS) return status
    if (header.type === DICTIONARY_PAGE) {
      if (next.offset !== column.start) fail(DICTIONARY_NOT_FIRST)
      if (!column.hasDictionary) status = openDictionary(column, column.window)
      if (status !== SUCCESS) return status
    } else if ((header.type === DATA_PAGE || header.type === DATA_PAGE_V2) && header.numValues > 0) {
      if (!countsRows || column.row + header.numValues > firstWanted) return openDataPage(column, header)
      column.row += header.numValues
      passPage(column, header)
      next.row = column.row
      column.current.copyFrom(next)
      if (column.row === firstWanted) return SUCCESS
      continue
    }
    passPage(column, header)
  }
  return CHUNK_ENDED
}
