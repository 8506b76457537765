// The loop over a row group's columns. It returns to the caller only for what a column lacks.
import { replied, reply } from '../host'
import {
  COLUMNS_READ,
  IS_ENCRYPTED,
  JOINED_BYTES,
  NEEDS_BYTES,
  REPLY_BUDGET,
  REPLY_BUDGET_BEFORE,
  REPLY_COLUMN,
  REPLY_FROM,
  REPLY_JOINED_END,
  REPLY_JOINED_START,
} from '../layout'
import { Column, RowGroup } from './column'
import { SUCCESS, seekDictionary } from './pages'
import { readRows } from './read-batch'
import { emitDictionary } from './results'
import { columnAt, extendWindow } from './row-group'

export const JOINED = memory.data(JOINED_BYTES, 64)

/** Gives a column what the joined area has of its chunk, if that is what it lacks. */
function takeJoined(column: Column, index: u32): bool {
  const start = <i64>replied(REPLY_JOINED_START)
  const from = <i64>replied(REPLY_FROM)
  const end = min(<i64>replied(REPLY_JOINED_END), column.end)
  if (from < start || from >= end || column.flags & IS_ENCRYPTED) return false
  const length = <u32>(end - from)
  memory.copy(extendWindow(column.group, index, length), JOINED + <usize>(from - start), length)
  return true
}

/** A batch without bounds is the column's dictionary. */
function readColumn(column: Column): i32 {
  if (column.group.boundCount) return readRows(column)
  const status = seekDictionary(column)
  if (status === SUCCESS) emitDictionary(column)
  return status
}

/** Reads the requested batch from the columns [first, end), passing over those that have finished it. */
export function readColumns(group: RowGroup, first: u32, end: u32): i32 {
  for (let index = first; index < end; index++) {
    if (<f64>index !== replied(REPLY_COLUMN)) reply(REPLY_BUDGET_BEFORE, replied(REPLY_BUDGET))
    reply(REPLY_COLUMN, index)
    const column = columnAt(group, index)
    if (column.finishedBatch === group.batch) continue
    let status = readColumn(column)
    while (status === NEEDS_BYTES && takeJoined(column, index)) status = readColumn(column)
    if (status !== SUCCESS) return status
  }
  return COLUMNS_READ
}
