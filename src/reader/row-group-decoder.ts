import type { Codec } from '../codecs/codec.ts'
import { ENCODINGS, memberNumber, PAGE_TYPES } from '../common/parquet-enums.ts'
import type { RowRanges } from '../common/row-ranges.ts'
import type { PageHeader } from '../format/page-header.ts'
import type { PageLocation } from '../format/page-index.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
import type { Heap } from '../kernels/heap.ts'
import type { Address } from '../kernels/kernels.ts'
import { chunkSlack, type FileContext } from './chunk-source.ts'
import type { ReadPlan } from './read-plan.ts'

/** The rows of one batch. */
export interface BatchRequest {
  readonly ranges: RowRanges
  readonly rows: number
  /** With fewer `keptRows` than `rows`: a bit for each row of the ranges, set for those that are kept. */
  readonly mask: Uint8Array | undefined
  readonly keptRows: number
}

const DICTIONARY_MODES = {
  expand: layout.EXPAND_DICTIONARY,
  keep: layout.KEEP_DICTIONARY,
  any: layout.KEEP_SMALL_DICTIONARY,
}

const asBytes = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength)

/**
 * The kernels' reader of one row group. It never waits and reads no file: a column is decoded until its batch is ready
 * or it lacks bytes, and `heap.reply` then says which. A column is a leaf's position in the plan.
 */
export class RowGroupDecoder {
  readonly heap: Heap
  readonly #group: Address
  readonly #file: FileContext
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
    this.#group = kernels.openRowGroup(heap.load(asBytes(plan.records)), heap.load(asBytes(chunks)), plan.leaves.length)
    const settings = new Float64Array(heap.buffer, kernels.settingsOf(this.#group) >>> 0, layout.GROUP_SIZE)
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

  /**
   * Goes on with a column's part of `request`, or with only its dictionary if there is no request. Returns BATCH_READY,
   * NEEDS_BYTES or NEEDS_HEADER. Output is paid for from `budget`, and what is left of that is in the reply.
   */
  decode(column: number, request: BatchRequest | undefined, budget: number, codec: Codec): number {
    const { heap } = this
    const { kernels } = heap
    const { inflated, counters, verifyChecksum } = this.#file
    if (request && request !== this.#request) this.#start(request)
    heap.reply[layout.REPLY_BUDGET] = budget
    heap.reply[layout.REPLY_INFLATED_BYTES] = inflated.bytes
    heap.reply[layout.REPLY_PAGES_READ] = 0
    try {
      for (;;) {
        const status = request ? kernels.readRows(this.#group, column) : kernels.readDictionary(this.#group, column)
        if (status === layout.NEEDS_INFLATING) this.#inflate(codec)
        else if (status === layout.NEEDS_CHECKSUM)
          verifyChecksum?.({ crc: heap.reply[layout.REPLY_CRC] }, this.replySource())
        else return status
      }
    } finally {
      inflated.bytes = heap.reply[layout.REPLY_INFLATED_BYTES]
      counters.pagesRead += heap.reply[layout.REPLY_PAGES_READ]
    }
  }

  /** The bytes that the reply is about. They are valid until the next call. */
  replySource(): Uint8Array {
    const { buffer, reply } = this.heap
    return new Uint8Array(buffer, reply[layout.REPLY_SOURCE], reply[layout.REPLY_SOURCE_BYTES])
  }

  /** Room for the next `length` of the bytes that a column lacks, which the caller must fill at once. */
  extend(column: number, length: number): Uint8Array {
    const address = this.heap.kernels.extendWindow(this.#group, column, length) >>> 0
    return new Uint8Array(this.heap.buffer, address, length)
  }

  /** Answers NEEDS_BYTES for an encrypted column, with the whole body of the page. */
  setBody(column: number, body: Uint8Array): void {
    const address = this.heap.kernels.setBody(this.#group, column, body.length) >>> 0
    this.heap.bytes.set(body, address)
  }

  /** Answers NEEDS_HEADER. */
  setHeader(column: number, header: PageHeader): void {
    this.heap.kernels.setHeader(
      this.#group,
      column,
      memberNumber(PAGE_TYPES, header.type),
      header.headerSize,
      header.compressedSize,
      header.uncompressedSize,
      header.crc ?? -1,
      header.numValues,
      memberNumber(ENCODINGS, header.encoding),
      memberNumber(ENCODINGS, header.definitionLevelEncoding),
      memberNumber(ENCODINGS, header.repetitionLevelEncoding),
      header.numRows ?? -1,
      header.definitionLevelsSize,
      header.repetitionLevelsSize,
      Number(header.isCompressed),
    )
  }

  /** Lets a column go straight to the pages that hold its rows. */
  useIndex(column: number, pages: readonly PageLocation[], numRows: number): void {
    const address = this.heap.kernels.useIndex(this.#group, column, pages.length) >>> 0
    const index = new Float64Array(this.heap.buffer, address, 2 * pages.length + 2)
    for (let i = 0; i < pages.length; i++) {
      index[2 * i] = pages[i].offset
      index[2 * i + 1] = pages[i].firstRow
    }
    const last = pages[pages.length - 1]
    index.set([last.offset + last.compressedSize, numRows], 2 * pages.length)
  }

  close(): void {
    this.heap.kernels.closeRowGroup(this.#group)
  }

  #start(request: BatchRequest): void {
    const { heap } = this
    const { ranges, rows, mask, keptRows } = request
    const address = heap.kernels.requestBatch(this.#group, ranges.length, rows, keptRows) >>> 0
    new Float64Array(heap.buffer, address, ranges.length).set(ranges)
    if (mask && keptRows < rows) heap.bytes.set(mask.subarray(0, (rows + 7) >>> 3), address + ranges.length * 8)
    this.#request = request
  }

  #inflate(codec: Codec): void {
    const { heap } = this
    const { reply } = heap
    const target = reply[layout.REPLY_TARGET]
    const size = reply[layout.REPLY_TARGET_BYTES]
    if (!codec.decompressInHeap) codec.decompress(this.replySource(), new Uint8Array(heap.buffer, target, size))
    else codec.decompressInHeap(heap, reply[layout.REPLY_SOURCE], reply[layout.REPLY_SOURCE_BYTES], target, size)
  }
}
