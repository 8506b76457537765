// The state of a row group's reader, and of each of its columns. Parts of a fixed size lie right after their owner.
import { PageHeader } from '../format/page-header'
import { GROUP_SIZE } from '../layout'
import { NODE_BYTES, Node } from '../levels/assemble'
import { LEVEL_READER_BYTES, LevelReader } from '../levels/level-reader'
import { BUFFER_BYTES, Buffer, bufferAt } from '../memory'

@unmanaged
export class RowGroup {
  /** The read plan, a record for each chunk, and the address of each column that has been started. */
  plan: usize
  chunks: usize
  columns: usize
  /** A result record for each node. */
  results: usize
  columnCount: u32
  /** Counts the batches asked for, so that a column can tell a new one from one that it is resuming. */
  batch: u32
  /** The batch's row ranges as doubles, [start, end, ...], and how many rows they hold. */
  bounds: usize
  boundCount: u32
  rows: u32
  /** A bit for each of those rows, or 0 to keep them all; and how many are kept. */
  mask: usize
  keptRows: u32
  /** 1 if the caller took the results of the batch before. */
  tookLast: u32

  /** Holds the bounds and the mask. */
  get request(): Buffer {
    return bufferAt(changetype<usize>(this) + offsetof<RowGroup>())
  }

  get settings(): usize {
    return changetype<usize>(this) + offsetof<RowGroup>() + BUFFER_BYTES
  }

  setting(index: i32): i64 {
    return i64(min<f64>(load<f64>(this.settings + (index << 3)), 9e18))
  }

  bound(index: u32): i64 {
    return <i64>load<f64>(this.bounds + (index << 3))
  }
}

export const ROW_GROUP_BYTES = offsetof<RowGroup>() + BUFFER_BYTES + GROUP_SIZE * 8

/** A place in a chunk where a page begins. */
@unmanaged
export class PagePosition {
  offset: i64
  /** Level entries before the page; negative where a jump has left that unknown. */
  entries: i64
  /** Rows that begin before the page. */
  row: i64
  /** Data pages before the page. */
  ordinal: i64

  copyFrom(other: PagePosition): void {
    this.offset = other.offset
    this.entries = other.entries
    this.row = other.row
    this.ordinal = other.ordinal
  }
}

/** A stretch of the file, and the header of the page in it that is being opened. */
@unmanaged
export class Window {
  start: i64
  /** Where the bytes end that were last asked for. */
  neededEnd: i64
  /** One more than the position of the page whose header is held, so that 0 is none. */
  headerTag: i64
  length: u32
  /** How far the opening of the page has come: see `loadPage`. */
  stage: u32

  get buffer(): Buffer {
    return bufferAt(changetype<usize>(this) + offsetof<Window>())
  }

  get header(): PageHeader {
    return changetype<PageHeader>(changetype<usize>(this) + offsetof<Window>() + BUFFER_BYTES)
  }

  release(): void {
    this.buffer.release()
    this.length = 0
    this.headerTag = 0
  }
}

const WINDOW_BYTES = offsetof<Window>() + BUFFER_BYTES + offsetof<PageHeader>()
/** Enough for the state of any one value decoder. */
export const STATE_BYTES = 64

const POSITIONS = (offsetof<Column>() + 7) & ~7
const WINDOWS = POSITIONS + 3 * offsetof<PagePosition>()
const LEVELS = WINDOWS + 2 * WINDOW_BYTES
const STATES = LEVELS + LEVEL_READER_BYTES
const BUFFERS = STATES + 2 * STATE_BYTES
export const COLUMN_BYTES = BUFFERS + 7 * BUFFER_BYTES

/** The reader of one column chunk. */
@unmanaged
export class Column {
  // The chunk.
  start: i64
  end: i64
  numValues: i64
  valueBytes: i64
  /** Rows that have been started. */
  row: i64
  /** Where the open page is, for errors. */
  pageOffset: i64
  group: RowGroup
  codec: i32
  flags: i32
  /** Pages in the offset index, once that is in use. */
  indexedPages: u32

  // The leaf, as in the read plan.
  physicalType: i32
  storedWidth: u32
  width: u32
  conversion: i32
  nanosPerUnit: i32
  nodeCount: u32
  results: usize

  // The open page's values.
  encoding: i32
  cursor: usize
  valuesStart: usize
  valuesEnd: usize
  /** Values taken from the page, for encodings that are read by position. */
  valuesTaken: u32
  /** Length of the value in `memo`, or one more than the number of the ALP vector there. */
  memoLength: u32

  // The dictionary.
  entries: u32
  /** The entries' values or, for byte arrays, an address and a length for each. */
  lookup: usize
  longestEntry: u32

  // The batch in hand.
  batch: u32
  finishedBatch: u32
  /** The position of the next of the batch's bounds to be reached. */
  bound: u32
  rowsStarted: u32
  entriesTaken: u32
  expectedSlots: u32
  dataLength: u32
  /** The window to which the caller's next bytes or header go. */
  lacking: Window

  /** Whether the value decoder has been started. That waits for the first value, since a page of nulls may lack a header. */
  isDecoding: bool
  hasDictionary: bool
  /** Whether the chunk's first page has been looked at for a dictionary. */
  soughtDictionary: bool
  /** Whether the caller has been given the dictionary, with a batch that was not dropped afterwards. */
  exportedDictionary: bool
  /** Whether a page without keys has ended the keeping of the dictionary. */
  fellBack: bool
  /** Whether the batch's values are dictionary keys. */
  hasKeys: bool
  /** Whether the position is the start of `row`. After a move, part of the row before may be in the way. */
  atRowStart: bool
  /** Whether the last batch was left unfinished, or the pages let go. The next one then starts from the mark. */
  interrupted: bool

  /** The next page to be opened. */
  get next(): PagePosition {
    return changetype<PagePosition>(changetype<usize>(this) + POSITIONS)
  }

  /** The open page, or the next one if none is open. */
  get current(): PagePosition {
    return changetype<PagePosition>(changetype<usize>(this) + POSITIONS + offsetof<PagePosition>())
  }

  /** At or before the first row of the last batch, so that the batch can be read again. */
  get mark(): PagePosition {
    return changetype<PagePosition>(changetype<usize>(this) + POSITIONS + 2 * offsetof<PagePosition>())
  }

  get window(): Window {
    return changetype<Window>(changetype<usize>(this) + WINDOWS)
  }

  /** For a dictionary page that a jump has passed over. */
  get dictionaryWindow(): Window {
    return changetype<Window>(changetype<usize>(this) + WINDOWS + WINDOW_BYTES)
  }

  get levels(): LevelReader {
    return changetype<LevelReader>(changetype<usize>(this) + LEVELS)
  }

  /** Room for the states of two value decoders. */
  get state(): usize {
    return changetype<usize>(this) + STATES
  }

  /** The open data page, if it had to be decompressed. */
  get page(): Buffer {
    return bufferAt(changetype<usize>(this) + BUFFERS)
  }

  get dictionaryPage(): Buffer {
    return bufferAt(changetype<usize>(this) + BUFFERS + BUFFER_BYTES)
  }

  /** Holds `lookup` where the dictionary page itself will not do. */
  get dictionary(): Buffer {
    return bufferAt(changetype<usize>(this) + BUFFERS + 2 * BUFFER_BYTES)
  }

  /** The value before the next one of DELTA_BYTE_ARRAY, or a decoded ALP vector. */
  get memo(): Buffer {
    return bufferAt(changetype<usize>(this) + BUFFERS + 3 * BUFFER_BYTES)
  }

  /** The batch's fixed-width values, offsets or keys. */
  get values(): Buffer {
    return bufferAt(changetype<usize>(this) + BUFFERS + 4 * BUFFER_BYTES)
  }

  /** The batch's byte arrays, back to back. */
  get data(): Buffer {
    return bufferAt(changetype<usize>(this) + BUFFERS + 5 * BUFFER_BYTES)
  }

  /** The offset index: a position and a first row for each page, then for the end of the last, as doubles. */
  get index(): Buffer {
    return bufferAt(changetype<usize>(this) + BUFFERS + 6 * BUFFER_BYTES)
  }

  node(index: u32): Node {
    return changetype<Node>(changetype<usize>(this) + COLUMN_BYTES + <usize>index * NODE_BYTES)
  }

  get leaf(): Node {
    return this.node(this.nodeCount - 1)
  }

  get isNested(): bool {
    return this.levels.repetition.highest > 0
  }
}
