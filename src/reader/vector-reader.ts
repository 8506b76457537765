import type { Codec } from '../codecs/codec.ts'
import { loadCodec } from '../codecs/codecs.ts'
import { shrunkRowCount } from '../common/byte-budget.ts'
import { locate } from '../common/errors.ts'
import { overLimit } from '../common/limits.ts'
import { CODECS, memberName } from '../common/parquet-enums.ts'
import { countRows, intersectRanges, type RowRanges } from '../common/row-ranges.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
import { OverBudget } from '../kernels/faults.ts'
import { currentHeap, Heap } from '../kernels/heap.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { countBits } from '../vectors/bitmap.ts'
import type { Vector } from '../vectors/vector.ts'
import { BatchBuilder, copyDictionary } from './build-vector.ts'
import type { RowGroupSource } from './chunk-source.ts'
import { PageSupply } from './page-supply.ts'
import { type ReadPlan, readPlanOf } from './read-plan.ts'
import { type BatchRequest, RowGroupDecoder } from './row-group-decoder.ts'

/** Offsets are 32-bit and signed. */
const MAX_BATCH_BYTES = 2 ** 31 - 1
/** A chunk this large may have pages that need most of the 4 GiB that a heap can address, so it gets one of its own. */
const OVERSIZED_CHUNK = 2 ** 29

/** By number, those that have been loaded. */
const codecs = new Map<number, Codec>()

export interface VectorReaderOptions {
  readonly dictionaries: 'expand' | 'keep' | 'any'
  readonly compactStructs: boolean
  readonly useIndexes: boolean
}

/** One call of `read` or `readDictionary`, while it lasts. */
interface Progress {
  /** Undefined when only dictionaries are read. */
  readonly request: BatchRequest | undefined
  readonly builder: BatchBuilder
  /** The byte budget, and what is left of it. */
  readonly maxBytes: number
  bytesLeft: number
  finishedColumns: number
  /** Undefined before the first pass, when all are. */
  unfinished: number[] | undefined
}

/** The vectorized engine: reads top-level nodes of one row group. */
export class VectorReader {
  readonly #group: RowGroupSource
  readonly #plan: ReadPlan
  readonly #options: VectorReaderOptions
  readonly #chunks: Float64Array
  readonly #supply: PageSupply
  /** Made on first use, so that a reader that only fetches ahead holds no WebAssembly memory. */
  #decoder: RowGroupDecoder | undefined
  #oversized: Map<number, RowGroupDecoder> | undefined
  readonly #dictionaries: (Vector | undefined)[] = []
  #expected: RowRanges = []
  #nextRow = 0
  /** Codecs and indexes that the next read must wait for. */
  #preparations: Promise<unknown>[] = []
  /** Columns whose offset index has arrived, and which the decoder is yet to be given. */
  readonly #newlyIndexed: number[] = []
  #isClosed = false

  constructor(group: RowGroupSource, nodes: readonly ParquetType[], options: VectorReaderOptions) {
    this.#group = group
    this.#plan = readPlanOf(nodes, options.compactStructs)
    this.#options = options
    this.#chunks = group.chunks.records(this.#plan)
    const { leaves } = this.#plan
    this.#supply = new PageSupply(group, leaves, this.#chunks)
    for (let column = 0, lastCodec = Number.NaN; column < leaves.length; column++) {
      const isUnusual = this.#chunk(column, layout.CHUNK_PHYSICAL_TYPE) < 0 || leaves[column].leaf?.unsupported
      if (isUnusual) group.sourceOf(leaves[column]).checkReadable()
      const codec = this.#chunk(column, layout.CHUNK_CODEC)
      if (codec !== lastCodec && !codecs.has(codec)) {
        this.#prepare(
          column,
          loadCodec(memberName(CODECS, codec)).then(loaded => codecs.set(codec, loaded)),
        )
      }
      lastCodec = codec
    }
  }

  /** Plans the fetching of these rows. An offset index is read only if there is something to pass over. */
  expect(ranges: RowRanges): void {
    if (ranges.length === 0) return
    const { leaves } = this.#plan
    const hasGaps = ranges.length > 2 || ranges[0] > this.#nextRow
    const isEverything = this.#expected.length === 0 && countRows(ranges) === this.#group.chunks.numRows
    this.#expected = ranges
    if (isEverything) this.#supply.expectAll()
    for (let column = 0; column < leaves.length; column++) {
      const flags = this.#chunk(column, layout.CHUNK_FLAGS) & (layout.HAS_OFFSET_INDEX | layout.IS_CHAINED)
      const mayUseIndex = this.#options.useIndexes && flags === layout.HAS_OFFSET_INDEX && !isEverything
      if (mayUseIndex && (hasGaps || this.#group.existingSourceOf(leaves[column])?.pages)) {
        this.#prepare(column, this.#expectByIndex(column, ranges))
      } else this.#supply.expect(column, ranges, undefined)
    }
  }

  /**
   * One vector per node or, if several rows are asked for and take over `maxBytes`, about how many of them would fit.
   * `mask` has a bit for each row of `ranges`, and leaves out those whose bit is clear.
   */
  async read(ranges: RowRanges, maxBytes: number, mask?: Uint8Array): Promise<Vector[] | number> {
    const rows = countRows(ranges)
    if (countRows(intersectRanges(ranges, this.#expected)) < rows) this.expect(ranges)
    const keptRows = mask ? countBits(mask, rows) : rows
    const rowBytes = Math.min(this.#group.file.limits.rowBytes, MAX_BATCH_BYTES)
    const progress = this.#begin({ ranges, rows, mask, keptRows }, rows > 1 ? Math.min(maxBytes, rowBytes) : rowBytes)
    const fitting = await this.#complete(progress)
    if (fitting !== undefined) return fitting
    this.#nextRow = ranges[ranges.length - 1]
    return progress.builder.finish()
  }

  /** The entries of the first leaf's dictionary. A chunk without one gives none. */
  async readDictionary(): Promise<Vector> {
    await this.#complete(this.#begin(undefined, Number.POSITIVE_INFINITY))
    return this.#dictionaries[0] as Vector
  }

  close(): void {
    if (this.#isClosed) return
    this.#isClosed = true
    this.#decoder?.close()
    this.#decoder = this.#oversized = undefined
  }

  #begin(request: BatchRequest | undefined, maxBytes: number): Progress {
    const builder = new BatchBuilder(this.#plan)
    return { request, builder, maxBytes, bytesLeft: maxBytes, finishedColumns: 0, unfinished: undefined }
  }

  /** The one loop that waits. All columns go as far as they can first, so that what they lack comes in one round trip. */
  async #complete(progress: Progress): Promise<number | undefined> {
    for (let waiting = this.#preparations.splice(0); ; ) {
      if (waiting.length > 0) await Promise.all(waiting)
      if (this.#isClosed) throw new Error('The reader was closed during a read')
      waiting = []
      try {
        const fitting = this.#decodeColumns(progress, waiting)
        if (fitting !== undefined || waiting.length === 0) return fitting
      } finally {
        progress.builder.buffers.flush()
        this.#supply.endPass()
      }
    }
  }

  /** Adds to `waiting` a promise for each column that lacks bytes. Returns a number of rows if the batch is too large. */
  #decodeColumns(progress: Progress, waiting: Promise<unknown>[]): number | undefined {
    const { leaves } = this.#plan
    const { numRows } = this.#group.chunks
    for (const column of this.#newlyIndexed.splice(0)) {
      this.#decoderOf(column).useIndex(column, this.#group.sourceOf(leaves[column]).pages ?? [], numRows)
    }
    const columns = progress.unfinished
    progress.unfinished = []
    for (let i = 0; i < (columns ?? leaves).length; i++) {
      const column = columns ? columns[i] : i
      const decoder = this.#decoderOf(column)
      const leftBefore = progress.bytesLeft
      try {
        const lacking = this.#decodeColumn(decoder, column, progress)
        if (!lacking) continue
        progress.unfinished.push(column)
        waiting.push(this.#located(column, lacking, decoder.heap.reply[layout.REPLY_PAGE_OFFSET]))
      } catch (error) {
        if (error instanceof OverBudget) return this.#rowsThatFit(progress, column, leftBefore, decoder.heap.reply)
        throw this.#locate(error, column, decoder.heap.reply[layout.REPLY_PAGE_OFFSET])
      }
    }
    return undefined
  }

  #decodeColumn(decoder: RowGroupDecoder, column: number, progress: Progress): Promise<unknown> | undefined {
    const { heap } = decoder
    const { request } = progress
    const codec = codecs.get(this.#chunk(column, layout.CHUNK_CODEC)) as Codec
    for (;;) {
      const status = decoder.decode(column, request, progress.bytesLeft, codec)
      progress.bytesLeft = heap.reply[layout.REPLY_BUDGET]
      if (status === layout.BATCH_READY) break
      const lacking = this.#supply.supply(decoder, column, status)
      if (lacking) return lacking
    }
    if (!request || heap.batch[layout.BATCH_ENTRY_OFFSETS]) {
      const isBytes = this.#plan.records[column * layout.LEAF_SIZE + layout.LEAF_CONVERSION] === layout.AS_BYTES
      this.#dictionaries[column] = copyDictionary(heap, this.#plan.leaves[column].type, isBytes)
    }
    if (request)
      progress.builder.add(heap, column, heap.batch[layout.BATCH_HAS_KEYS] ? this.#dictionaries[column] : undefined)
    progress.finishedColumns++
    return undefined
  }

  /** The rest of the column that ran out of bytes, and the columns after it, are taken to be like what has been seen. */
  #rowsThatFit(
    { request, maxBytes, finishedColumns }: Progress,
    column: number,
    leftBefore: number,
    reply: Float64Array,
  ): number {
    const { rows } = request as BatchRequest
    const left = reply[layout.REPLY_BUDGET]
    if (rows === 1)
      throw this.#locate(overLimit('rowBytes', maxBytes, Math.ceil(maxBytes - left), "A row's size"), column)
    const share = Math.max(1, reply[layout.REPLY_ROWS_STARTED]) / rows
    const projected =
      ((maxBytes - leftBefore + (leftBefore - left) / share) * this.#plan.leaves.length) / (finishedColumns + 1)
    return shrunkRowCount(
      rows * Math.min(share + 0.25, 1),
      Math.max(1, projected * Math.min(share + 0.25, 1), maxBytes),
      maxBytes,
    )
  }

  async #expectByIndex(column: number, ranges: RowRanges): Promise<void> {
    const pages = await this.#group.sourceOf(this.#plan.leaves[column]).offsetIndex()
    if (pages) this.#newlyIndexed.push(column)
    if (!this.#isClosed) this.#supply.expect(column, ranges, pages)
  }

  #decoderOf(column: number): RowGroupDecoder {
    if (this.#chunk(column, layout.CHUNK_INFLATED_BYTES) <= OVERSIZED_CHUNK) {
      this.#decoder ??= this.#newDecoder(currentHeap())
      return this.#decoder
    }
    this.#oversized ??= new Map()
    if (!this.#oversized.has(column)) this.#oversized.set(column, this.#newDecoder(new Heap()))
    return this.#oversized.get(column) as RowGroupDecoder
  }

  #newDecoder(heap: Heap): RowGroupDecoder {
    const { file, chunks } = this.#group
    return new RowGroupDecoder(heap, file, this.#plan, this.#chunks, chunks.numRows, this.#options.dictionaries)
  }

  #chunk(column: number, member: number): number {
    return this.#chunks[column * layout.CHUNK_SIZE + member]
  }

  #prepare(column: number, work: Promise<unknown>): void {
    this.#preparations.push(this.#located(column, work))
  }

  /** `work`, with the column's place in its failure. That is raised by whoever waits for it, if anyone does. */
  #located(column: number, work: Promise<unknown>, offset?: number): Promise<unknown> {
    const located = work.catch(error => {
      throw this.#locate(error, column, offset)
    })
    located.catch(() => {})
    return located
  }

  #locate(error: unknown, column: number, offset?: number): Error {
    const { location } = this.#group.chunks
    const { path } = this.#plan.leaves[column]
    return locate(error, offset === undefined ? { ...location, path } : { ...location, path, offset })
  }
}
