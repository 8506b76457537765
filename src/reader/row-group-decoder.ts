import type { Codec } from '../codecs/codec.ts'
import type { RowRanges } from '../common/row-ranges.ts'
import type { PageLocation } from '../format/page-index.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
import type { Heap, Lend } from '../kernels/heap.ts'
import type { Address } from '../kernels/kernels.ts'
import { chunkSlack, type FileContext } from './chunk-source.ts'
import type { ReadPlan } from './read-plan.ts'

/** One batch, while it is being read. */
export interface BatchRequest {
  /** With none, the batch is the entries of the dictionary. */
  readonly ranges: RowRanges
  readonly rows: number
  /** With fewer `keptRows` than `rows`: a bit for each row of the ranges, set for those that are kept. */
  readonly mask: Uint8Array | undefined
  readonly keptRows: number
  /** Whether the vectors of the batch before were made, dictionaries included. */
  readonly tookLast: boolean
  /** The byte budget, and what is left of it. */
  readonly maxBytes: number
  bytesLeft: number
  /** The results so far, and how many blocks have been numbered. */
  readonly blocks: ArrayBuffer[]
  blockCount: number
  readonly lend: Lend | undefined
}

/** Supplies what a column lacks, as `heap.reply` describes it, and returns true; or returns false to pass over the column. */
export type Supplier = (decoder: RowGroupDecoder, column: number, status: number) => boolean

/** The decoders of compression codecs, by number, as far as they have been loaded. */
export const loadedCodecs: Map<number, Codec> = new Map()

const NO_BLOCKS: ArrayBuffer[] = []

const DICTIONARY_MODES = {
  expand: layout.EXPAND_DICTIONARY,
  keep: layout.KEEP_DICTIONARY,
  any: layout.KEEP_SMALL_DICTIONARY,
}

const asBytes = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength)

/**
 * The kernels' reader of one row group. It never waits and reads no file: each column is decoded until its batch is ready
 * or it lacks bytes, and `heap.reply` then says which. A column is a leaf's position in the plan.
 */
export class RowGroupDecoder {
  readonly heap: Heap
  /** The kernels' state. */
  readonly group: Address
  readonly #file: FileContext
  readonly #chunks: Float64Array
  #request: BatchRequest | undefined

  constructor(
    heap: Heap,
    file: FileContext,
    plan: ReadPlan,
    chunks: Float64Array,
    numRows: number,
    dictionaries: keyof typeof DICTIONARY_MODES,
  ) {
    const { kernels } = heap
    const { source, quirks, limits } = file
    this.heap = heap
    this.#file = file
    this.#chunks = chunks
    this.group = kernels.openRowGroup(
      heap.load(asBytes(plan.records)),
      heap.load(asBytes(chunks)),
      plan.leaves.length,
      plan.nodeCount,
    )
    const settings = new Float64Array(heap.buffer, kernels.settingsOf(this.group) >>> 0, layout.GROUP_SIZE)
    settings[layout.GROUP_ROWS] = numRows
    settings[layout.GROUP_FILE_BYTES] = source.byteLength
    settings[layout.GROUP_CHUNK_SLACK] = chunkSlack(quirks)
    settings[layout.GROUP_V2_ALWAYS_COMPRESSED] = Number(quirks.v2AlwaysCompressed)
    settings[layout.GROUP_CHECKS_PAGES] = file.verifyChecksum ? 1 : 0
    settings[layout.GROUP_DICTIONARIES] = DICTIONARY_MODES[dictionaries]
    settings[layout.GROUP_MAX_PAGE_BYTES] = limits.pageBytes
    settings[layout.GROUP_MAX_INFLATED_BYTES] = limits.inflatedBytes
    settings[layout.GROUP_MAX_ROW_VALUES] = limits.rowValues
  }

  /** Goes on with the request in the columns [first, end). After a failure, `heap.reply` says where it was. */
  decode(request: BatchRequest, first: number, end: number, supply: Supplier): void {
    const { heap } = this
    const { kernels } = heap
    const { inflated, counters, verifyChecksum } = this.#file
    heap.reply.fill(0)
    heap.reply[layout.REPLY_COLUMN] = first
    heap.reply[layout.REPLY_BUDGET] = heap.reply[layout.REPLY_BUDGET_BEFORE] = request.bytesLeft
    heap.reply[layout.REPLY_INFLATED_BYTES] = inflated.bytes
    heap.reply[layout.REPLY_BLOCKS] = request.blockCount
    if (request !== this.#request) this.#start(request)
    heap.blocks = request.blocks
    heap.lend = request.lend
    try {
      for (let column = first; column < end; ) {
        const status = kernels.readColumns(this.group, column, end)
        if (status === layout.COLUMNS_READ) break
        column = heap.reply[layout.REPLY_COLUMN]
        if (status === layout.NEEDS_INFLATING) this.#inflate(column)
        else if (status === layout.NEEDS_CHECKSUM)
          verifyChecksum?.({ crc: heap.reply[layout.REPLY_CRC] }, this.#replySource())
        else if (!supply(this, column, status)) column++
      }
      kernels.flushResults(true)
    } finally {
      kernels.flushResults(false)
      heap.blocks = NO_BLOCKS
      heap.lend = undefined
      request.bytesLeft = heap.reply[layout.REPLY_BUDGET]
      request.blockCount = heap.reply[layout.REPLY_BLOCKS]
      inflated.bytes = heap.reply[layout.REPLY_INFLATED_BYTES]
      counters.pagesRead += heap.reply[layout.REPLY_PAGES_READ]
    }
  }

  /** The result records of the nodes [first, end). They are valid until the next call. */
  results(first: number, end: number): Float64Array {
    const address = (this.heap.kernels.resultsOf(this.group) >>> 0) + first * layout.RESULT_SIZE * 8
    return new Float64Array(this.heap.buffer, address, (end - first) * layout.RESULT_SIZE)
  }

  /** Room for the bytes [start, end) of the file, from which all columns take what they lack until `decode` returns. */
  join(start: number, end: number): Uint8Array {
    const { buffer, reply, kernels } = this.heap
    reply[layout.REPLY_JOINED_START] = start
    reply[layout.REPLY_JOINED_END] = end
    return new Uint8Array(buffer, kernels.joinedAddress(), end - start)
  }

  /** The bytes that the reply is about. They are valid until the next call. */
  #replySource(): Uint8Array {
    const { buffer, reply } = this.heap
    return new Uint8Array(buffer, reply[layout.REPLY_SOURCE], reply[layout.REPLY_SOURCE_BYTES])
  }

  /** Room for the next `length` of the bytes that a column lacks, which the caller must fill at once. */
  extend(column: number, length: number): Uint8Array {
    const address = this.heap.kernels.extendWindow(this.group, column, length) >>> 0
    return new Uint8Array(this.heap.buffer, address, length)
  }

  /** Lets a column go straight to the pages that hold its rows. */
  useIndex(column: number, pages: readonly PageLocation[], numRows: number): void {
    const address = this.heap.kernels.useIndex(this.group, column, pages.length) >>> 0
    const index = new Float64Array(this.heap.buffer, address, 2 * pages.length + 2)
    for (let i = 0; i < pages.length; i++) {
      index[2 * i] = pages[i].offset
      index[2 * i + 1] = pages[i].firstRow
    }
    const last = pages[pages.length - 1]
    index.set([last.offset + last.compressedSize, numRows], 2 * pages.length)
  }

  close(): void {
    this.heap.kernels.closeRowGroup(this.group)
  }

  #start(request: BatchRequest): void {
    const { heap } = this
    const { ranges, rows, mask, keptRows, tookLast } = request
    const address = heap.kernels.requestBatch(this.group, ranges.length, rows, keptRows, tookLast) >>> 0
    new Float64Array(heap.buffer, address, ranges.length).set(ranges)
    if (mask && keptRows < rows) heap.bytes.set(mask.subarray(0, (rows + 7) >>> 3), address + ranges.length * 8)
    this.#request = request
  }

  #inflate(column: number): void {
    const codec = loadedCodecs.get(this.#chunks[column * layout.CHUNK_SIZE + layout.CHUNK_CODEC]) as Codec
    const { heap } = this
    const { reply } = heap
    const target = reply[layout.REPLY_TARGET]
    const size = reply[layout.REPLY_TARGET_BYTES]
    if (!codec.decompressInHeap) codec.decompress(this.#replySource(), new Uint8Array(heap.buffer, target, size))
    else codec.decompressInHeap(heap, reply[layout.REPLY_SOURCE], reply[layout.REPLY_SOURCE_BYTES], target, size)
  }
}
