// Reads the rows of a batch from one column chunk: levels become validity and offsets, and values fill their slots.
import { skipHybrid } from '../encodings/hybrid'
import { failWith, reply, spend } from '../host'
import {
  AS_BYTES,
  AS_NULLS,
  GROUP_MAX_ROW_VALUES,
  GROUP_ROWS,
  IS_CHAINED,
  OVER_BUDGET,
  REPLY_PAGE_OFFSET,
  REPLY_ROWS_STARTED,
  ROW_TOO_LONG,
  TOO_FEW_ROWS,
  TOO_FEW_VALUES,
  TOO_MANY_ROWS,
} from '../layout'
import { assembleOffsets, assembleValidity, countAtLeast, measureRows, Node } from '../levels/assemble'
import { SELECTED_DEFINITIONS, SELECTED_REPETITIONS, selectEntries } from '../levels/select'
import { skipBytes } from './byte-decoders'
import { appendBytes } from './byte-values'
import { Column, PagePosition } from './column'
import { appendFixed, skipFixed } from './fixed-values'
import { jumpToward, moveTo, pageEndsRow } from './page-index'
import { CHUNK_ENDED, nextPage, SUCCESS } from './pages'
import { emitBatch } from './results'
import { releaseBatch, releasePages } from './row-group'
import { isDictionaryEncoding, keyRuns, NewSlots } from './values'

const newSlots = changetype<NewSlots>(memory.data(offsetof<NewSlots>(), 4))

function skipValues(column: Column, count: u32): void {
  if (count === 0 || column.conversion === AS_NULLS) return
  if (isDictionaryEncoding(column.encoding)) skipHybrid(keyRuns(column), count)
  else if (column.conversion === AS_BYTES) skipBytes(column, count)
  else skipFixed(column, count)
}

/** Adds entries to a node's validity and offsets, and returns how many of its new slots are not null. */
function appendToNode(column: Column, node: Node, repetitions: usize, definitions: usize, count: u32): u32 {
  const before = node.length
  const expected = <u64>(node.slotRepetition ? column.expectedSlots : column.group.keptRows) + count
  const usesRepetitions = column.levels.repetition.highest > node.slotRepetition
  node.validity.reserve(((<u64>before + count) >> 3) + 1, (before + 7) >> 3, expected >> 3)
  if (node.hasOffsets) node.offsets.reserve((<u64>before + count) << 2, before << 2, expected << 2)
  const present = node.hasOffsets
    ? assembleOffsets(node, usesRepetitions ? repetitions : 0, definitions, count)
    : assembleValidity(node, usesRepetitions ? repetitions : 0, definitions, count)
  node.present += present
  spend(<f64>(node.length - before) * (node.hasOffsets ? 4.125 : 0.125))
  return present
}

/** Adds the next `entries` level entries to the batch. `rows` rows begin among them. */
function append(column: Column, entries: u32, rows: u32): void {
  const group = column.group
  const highest = column.levels.definition.highest
  let repetitions = column.levels.repetitions
  let definitions = column.levels.definitions
  let stored: u32 = 0
  if (group.mask) {
    stored = definitions ? countAtLeast(definitions, entries, highest) : entries
    entries = selectEntries(group.mask, column.rowsStarted, repetitions, definitions, entries, highest)
    if (repetitions) repetitions = SELECTED_REPETITIONS
    if (definitions) definitions = SELECTED_DEFINITIONS
  }
  column.rowsStarted += rows
  reply(REPLY_ROWS_STARTED, column.rowsStarted)
  const taken = <i64>column.entriesTaken + entries
  const most = min<i64>(group.setting(GROUP_MAX_ROW_VALUES), 0x7fffffff)
  if (taken > most) failWith(group.rows > 1 ? OVER_BUDGET : ROW_TOO_LONG, <f64>taken, <f64>most)
  column.entriesTaken = <u32>taken

  const leaf = column.leaf
  newSlots.first = leaf.length
  newSlots.present = 0
  for (let i: u32 = 0; i < column.nodeCount && entries > 0; i++) {
    newSlots.present = appendToNode(column, column.node(i), repetitions, definitions, entries)
  }
  newSlots.count = leaf.length - newSlots.first
  newSlots.stored = max(stored, newSlots.present)
  newSlots.validity = leaf.validity.address
  if (newSlots.present === 0) skipValues(column, stored)
  if (newSlots.count === 0 || column.conversion === AS_NULLS) return
  if (column.conversion === AS_BYTES) appendBytes(column, newSlots)
  else appendFixed(column, newSlots)
}

function consume(column: Column, entries: u32, rows: u32, keep: bool): void {
  const levels = column.levels
  if (keep) append(column, entries, rows)
  else if (levels.definitions) skipValues(column, countAtLeast(levels.definitions, entries, levels.definition.highest))
  else skipValues(column, entries)
  levels.taken += entries
  column.row += rows
}

/** Keeps or skips rows of a leaf without repetition, where every entry is a row. False means that the page ended first. */
function readBatch(column: Column, endRow: i64, keep: bool): bool {
  while (column.row < endRow) {
    const count = <u32>min<i64>(endRow - column.row, column.levels.available())
    if (count === 0) return false
    consume(column, count, count, keep)
  }
  return true
}

/** The same with repetition. A row may go on in the next piece or page, so only the start of another shows that it is whole. */
function readBatchNested(column: Column, endRow: i64, keep: bool): bool {
  const levels = column.levels
  for (let available = levels.available(); available > 0; available = levels.available()) {
    const measured = measureRows(levels.repetitions, available, <u32>min<i64>(endRow - column.row, available))
    const entries = measured & 0xffff
    if (entries > 0) consume(column, entries, measured >> 16, keep)
    if (entries < available) return true
  }
  return column.row === endRow && pageEndsRow(column)
}

function startBatch(column: Column): void {
  const group = column.group
  if (column.interrupted || group.bound(0) < column.row) {
    const mark = column.mark
    // A batch that is read again may begin before the mark: under a mask, it takes in rows before the first wanted one.
    if (column.flags & IS_CHAINED || group.bound(0) < mark.row) {
      releasePages(column)
      memory.fill(changetype<usize>(mark), 0, offsetof<PagePosition>())
      mark.offset = column.start
    }
    moveTo(column, mark)
    column.window.headerTag = 0
    column.dictionaryWindow.headerTag = 0
    column.atRowStart = mark.offset === column.start
  }
  if (column.hasKeys && group.tookLast && column.finishedBatch === group.batch - 1) column.exportedDictionary = true
  column.interrupted = true
  column.batch = group.batch
  column.bound = 0
  column.rowsStarted = 0
  column.entriesTaken = 0
  column.dataLength = 0
  column.hasKeys = false
  const share = <f64>group.keptRows / <f64>group.setting(GROUP_ROWS)
  column.expectedSlots = <u32>(
    min<f64>(<f64>column.numValues * (column.isNested ? min(1, 1.1 * share) : share) + 1, 16e6)
  )
  for (let i: u32 = 0; i < column.nodeCount; i++) column.node(i).clear()
}

function checkChunkEnd(column: Column): void {
  const rows = <f64>column.row
  if (column.levels.available() > 0) failWith(TOO_MANY_ROWS, rows, 0)
  const left = column.numValues - column.next.entries
  if (column.next.entries >= 0 && left > 0) failWith(TOO_FEW_VALUES, <f64>left, rows)
}

function finishBatch(column: Column): void {
  const isLast = column.row === column.group.setting(GROUP_ROWS)
  if (isLast) checkChunkEnd(column)
  emitBatch(column)
  releaseBatch(column)
  column.finishedBatch = column.batch
  column.interrupted = false
  if (isLast) releasePages(column)
}

/** Reads the requested batch from a column, until it is ready or something is lacking. */
export function readRows(column: Column): i32 {
  const group = column.group
  if (column.batch !== group.batch) startBatch(column)
  reply(REPLY_PAGE_OFFSET, <f64>column.pageOffset)
  reply(REPLY_ROWS_STARTED, column.rowsStarted)
  // The bounds take turns: rows are skipped up to each start, and kept up to each end.
  for (; column.bound < group.boundCount; column.bound++) {
    const target = group.bound(column.bound)
    const keep = (column.bound & 1) === 1
    if (!keep) jumpToward(column, target)
    if (target === column.row && column.atRowStart) continue
    column.atRowStart = false
    while (true) {
      if (keep && column.rowsStarted === 0) column.mark.copyFrom(column.current)
      if (column.isNested ? readBatchNested(column, target, keep) : readBatch(column, target, keep)) break
      const status = nextPage(column, keep ? 0 : target)
      if (status === SUCCESS) continue
      if (status !== CHUNK_ENDED) return status
      if (column.row < target) failWith(TOO_FEW_ROWS, <f64>column.row, <f64>group.setting(GROUP_ROWS))
      break
    }
    column.atRowStart = true
  }
  finishBatch(column)
  return SUCCESS
}
