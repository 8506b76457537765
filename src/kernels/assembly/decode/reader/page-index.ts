// Moving through a chunk by its offset index.
import { fail } from '../host'
import { GROUP_ROWS, INDEX_DISAGREES } from '../layout'
import { measureRows } from '../levels/assemble'
import { Column, PagePosition } from './column'

const OFFSET: u32 = 0
const FIRST_ROW: u32 = 8

function indexed(column: Column, page: u32, member: u32): i64 {
  return <i64>load<f64>(column.index.address + (page << 4) + member)
}

/** The last page whose `member` is at most `value`, or the first page. */
function findPage(column: Column, member: u32, value: i64): u32 {
  let low: u32 = 0
  for (let high = column.indexedPages - 1; low < high; ) {
    const middle = (low + high + 1) >> 1
    if (indexed(column, middle, member) <= value) low = middle
    else high = middle - 1
  }
  return low
}

/** Closes the open page, and makes the one at `position` the next. */
export function moveTo(column: Column, position: PagePosition): void {
  column.levels.close()
  column.next.copyFrom(position)
  column.current.copyFrom(position)
  column.row = position.row
}

/** Goes straight to the page that holds `row`, if the index shows that to be a later one. */
export function jumpToward(column: Column, row: i64): void {
  if (!column.indexedPages) return
  const page = findPage(column, FIRST_ROW, row)
  const offset = indexed(column, page, OFFSET)
  const firstRow = indexed(column, page, FIRST_ROW)
  const next = column.next
  if (offset < next.offset || (offset === next.offset && firstRow === column.row)) return
  if (firstRow < column.row) fail(INDEX_DISAGREES)
  next.offset = offset
  next.ordinal = page
  next.row = firstRow
  next.entries = column.isNested ? -1 : firstRow
  moveTo(column, next)
}

/** Whether the index shows that no later page goes on with the last row started. */
export function pageEndsRow(column: Column): bool {
  if (!column.indexedPages) return false
  const page = findPage(column, OFFSET, column.next.offset)
  if (indexed(column, page, OFFSET) !== column.next.offset) return page === column.indexedPages - 1
  return indexed(column, page, FIRST_ROW) === column.row
}

/** Fails if the page just opened, whose first piece has been decoded, is not what the index says of it. */
export function checkAgainstIndex(column: Column, continuesRow: bool): void {
  if (!column.indexedPages) return
  const page = findPage(column, OFFSET, column.pageOffset)
  const firstRow = indexed(column, page, FIRST_ROW)
  const rows = indexed(column, page + 1, FIRST_ROW) - firstRow
  // The levels are asked, and not a V2 header, in which some writers count values for rows.
  const levels = column.levels
  const seen = column.isNested ? measureRows(levels.repetitions, levels.decoded, levels.decoded) >> 16 : levels.decoded
  const most = <i64>seen + levels.undecoded
  const hasRows = column.isNested ? <i64>seen <= rows && rows <= most : rows === most
  const hasPlace =
    indexed(column, page, OFFSET) === column.pageOffset && indexed(column, page + 1, OFFSET) === column.next.offset
  if (continuesRow || firstRow !== column.row || !hasRows || !hasPlace) fail(INDEX_DISAGREES)
}

/** Where the bytes probably end that the batch needs without a gap from `offset` on. */
export function likelyEnd(column: Column, offset: i64): i64 {
  const group = column.group
  if (column.bound >= group.boundCount) return offset
  if (column.indexedPages) {
    const firstPage = indexed(column, 0, OFFSET)
    if (offset < firstPage) return firstPage
    return indexed(column, findPage(column, FIRST_ROW, group.bound(column.bound | 1) - 1) + 1, OFFSET)
  }
  const share = <f64>group.bound(group.boundCount - 1) / <f64>group.setting(GROUP_ROWS)
  return column.start + <i64>ceil(<f64>(column.end - column.start) * share)
}
