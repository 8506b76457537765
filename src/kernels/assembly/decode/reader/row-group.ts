// The calls that set up a row group's reader, supply what its columns lack, and end it.
import {
  CHUNK_CODEC,
  CHUNK_FLAGS,
  CHUNK_SIZE,
  CHUNK_START,
  CHUNK_STORED_BYTES,
  CHUNK_VALUE_BYTES,
  CHUNK_VALUES,
  GROUP_CHUNK_SLACK,
  GROUP_FILE_BYTES,
  LEAF_CONVERSION,
  LEAF_DEFINITION,
  LEAF_FIRST_NODE,
  LEAF_FIRST_RESULT,
  LEAF_NANOS_PER_UNIT,
  LEAF_NODE_COUNT,
  LEAF_PHYSICAL_TYPE,
  LEAF_REPETITION,
  LEAF_SIZE,
  LEAF_STORED_WIDTH,
  LEAF_WIDTH,
  NODE_CHILD_DEFINITION,
  NODE_CHILD_REPETITION,
  NODE_HAS_OFFSETS,
  NODE_SIZE,
  NODE_SLOT_DEFINITION,
  NODE_SLOT_REPETITION,
  NODE_VALID_DEFINITION,
  RESULT_SIZE,
} from '../layout'
import { NODE_BYTES } from '../levels/assemble'
import { allocate, allocateZeroed, free } from '../memory'
import { COLUMN_BYTES, Column, ROW_GROUP_BYTES, RowGroup } from './column'
import { releaseDictionary } from './dictionary'

/** Takes over the blocks `plan` and `chunks`. The caller then fills in the record at `settingsOf`. */
export function openRowGroup(plan: usize, chunks: usize, columnCount: u32, nodeCount: u32): RowGroup {
  const group = changetype<RowGroup>(allocateZeroed(ROW_GROUP_BYTES + (columnCount << 2)))
  group.plan = plan
  group.chunks = chunks
  group.columns = changetype<usize>(group) + ROW_GROUP_BYTES
  group.columnCount = columnCount
  group.results = allocate(<u64>nodeCount * RESULT_SIZE * 8)
  return group
}

export function settingsOf(group: RowGroup): usize {
  return group.settings
}

export function resultsOf(group: RowGroup): usize {
  return group.results
}

/**
 * Starts a batch. Returns where the caller is to write its bounds and then, if fewer rows are kept, its mask.
 * `tookLast` says that the caller took the results of the batch before, and so has the dictionaries among them.
 */
export function requestBatch(group: RowGroup, boundCount: u32, rows: u32, keptRows: u32, tookLast: bool): usize {
  group.tookLast = <u32>tookLast
  group.bounds = group.request.reserve((boundCount << 3) + (keptRows < rows ? (rows + 7) >> 3 : 0))
  group.mask = keptRows < rows ? group.bounds + (boundCount << 3) : 0
  group.boundCount = boundCount
  group.rows = rows
  group.keptRows = keptRows
  group.batch++
  return group.bounds
}

function planned(record: usize, index: i32): u32 {
  return load<u32>(record + (index << 2))
}

function described(record: usize, index: i32): i64 {
  return <i64>load<f64>(record + (index << 3))
}

/** The column at a position in the plan. It is made on first use. */
export function columnAt(group: RowGroup, index: u32): Column {
  const known = load<usize>(group.columns + (index << 2))
  if (known) return changetype<Column>(known)
  const leaf = group.plan + index * LEAF_SIZE * 4
  const nodeCount = planned(leaf, LEAF_NODE_COUNT)
  const column = changetype<Column>(allocateZeroed(COLUMN_BYTES + <usize>nodeCount * NODE_BYTES))
  store<usize>(group.columns + (index << 2), changetype<usize>(column))
  column.group = group
  column.physicalType = planned(leaf, LEAF_PHYSICAL_TYPE)
  column.storedWidth = planned(leaf, LEAF_STORED_WIDTH)
  column.width = planned(leaf, LEAF_WIDTH)
  column.conversion = planned(leaf, LEAF_CONVERSION)
  column.nanosPerUnit = planned(leaf, LEAF_NANOS_PER_UNIT)
  column.levels.repetition.highest = planned(leaf, LEAF_REPETITION)
  column.levels.definition.highest = planned(leaf, LEAF_DEFINITION)
  column.nodeCount = nodeCount
  column.results = group.results + planned(leaf, LEAF_FIRST_RESULT) * RESULT_SIZE * 8
  for (let i: u32 = 0; i < nodeCount; i++) {
    const rules = group.plan + (planned(leaf, LEAF_FIRST_NODE) + i * NODE_SIZE) * 4
    const node = column.node(i)
    node.slotRepetition = planned(rules, NODE_SLOT_REPETITION)
    node.slotDefinition = planned(rules, NODE_SLOT_DEFINITION)
    node.validDefinition = planned(rules, NODE_VALID_DEFINITION)
    node.childRepetition = planned(rules, NODE_CHILD_REPETITION)
    node.childDefinition = planned(rules, NODE_CHILD_DEFINITION)
    node.hasOffsets = planned(rules, NODE_HAS_OFFSETS)
  }
  const chunk = group.chunks + index * CHUNK_SIZE * 8
  const start = described(chunk, CHUNK_START)
  const statedEnd = start + described(chunk, CHUNK_STORED_BYTES)
  column.start = start
  column.end = min(statedEnd + group.setting(GROUP_CHUNK_SLACK), group.setting(GROUP_FILE_BYTES))
  column.numValues = described(chunk, CHUNK_VALUES)
  column.valueBytes = described(chunk, CHUNK_VALUE_BYTES)
  column.codec = <i32>described(chunk, CHUNK_CODEC)
  column.flags = <i32>described(chunk, CHUNK_FLAGS)
  column.mark.offset = start
  column.pageOffset = start
  column.interrupted = true
  return column
}

/** Has a column use its offset index. Returns where the caller is to write it, as `Column.index` describes. */
export function useIndex(group: RowGroup, index: u32, pages: u32): usize {
  const column = columnAt(group, index)
  const address = column.index.reserve((<u64>pages + 1) << 4)
  column.indexedPages = pages
  return address
}

/** Appends to the window that lacks bytes. Returns where the caller is to write them. */
export function extendWindow(group: RowGroup, index: u32, length: u32): usize {
  const window = columnAt(group, index).lacking
  const held = window.length
  const address = window.buffer.reserve(max<i64>(<i64>held + length, window.neededEnd - window.start), held)
  window.length = held + length
  return address + held
}

/** The same for the whole body of a page that the caller has decrypted. */
export function setBody(group: RowGroup, index: u32, length: u32): usize {
  const window = columnAt(group, index).lacking
  window.length = 0
  window.neededEnd = -1
  return extendWindow(group, index, length)
}

/** Gives a column the header that it could not parse itself. `crc` is -1 where there is none. */
export function setHeader(
  group: RowGroup,
  index: u32,
  type: i32,
  headerSize: u32,
  compressedSize: u32,
  uncompressedSize: u32,
  crc: f64,
  numValues: u32,
  encoding: i32,
  definitionEncoding: i32,
  repetitionEncoding: i32,
  definitionsSize: u32,
  repetitionsSize: u32,
  isCompressed: bool,
): void {
  const window = columnAt(group, index).lacking
  const header = window.header
  window.headerTag = window.start + 1
  header.type = type
  header.headerSize = headerSize
  header.compressedSize = compressedSize
  header.uncompressedSize = uncompressedSize
  header.hasCrc = crc >= 0
  header.crc = <u32>(<i64>crc)
  header.numValues = numValues
  header.encoding = encoding
  header.definitionEncoding = definitionEncoding
  header.repetitionEncoding = repetitionEncoding
  header.definitionsSize = definitionsSize
  header.repetitionsSize = repetitionsSize
  header.isCompressed = isCompressed
}

export function releaseBatch(column: Column): void {
  for (let i: u32 = 0; i < column.nodeCount; i++) {
    column.node(i).validity.release()
    column.node(i).offsets.release()
  }
  column.values.release()
  column.data.release()
}

/** Gives back the memory of a column's pages. A later batch starts again from the mark. */
export function releasePages(column: Column): void {
  column.window.release()
  column.dictionaryWindow.release()
  column.levels.release()
  column.page.release()
  column.memo.release()
  column.memoLength = 0
  releaseDictionary(column)
  column.interrupted = true
}

export function closeRowGroup(group: RowGroup): void {
  for (let i: u32 = 0; i < group.columnCount; i++) {
    const address = load<usize>(group.columns + (i << 2))
    if (!address) continue
    const column = changetype<Column>(address)
    releaseBatch(column)
    releasePages(column)
    column.index.release()
    free(address)
  }
  group.request.release()
  free(group.results)
  free(group.plan)
  free(group.chunks)
  free(changetype<usize>(group))
}
