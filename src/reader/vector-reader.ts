import { loadCodec } from '../codecs/codecs.ts'
import { shrunkRowCount } from '../common/byte-budget.ts'
import { locate } from '../common/errors.ts'
import { overLimit } from '../common/limits.ts'
import { pace } from '../common/next-task.ts'
import { onDemand } from '../common/on-demand.ts'
import { CODECS, memberName } from '../common/parquet-enums.ts'
import { clipRanges, countRows, intersectRanges, type RowRanges } from '../common/row-ranges.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
import { KernelFault } from '../kernels/fault.ts'
import { currentHeap, Heap, type Lend, loadAllEncodings } from '../kernels/heap.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { countBits } from '../vectors/bitmap.ts'
import type { Vector } from '../vectors/vector.ts'
import { buildVectors } from './build-vector.ts'
import type { RowGroupSource } from './chunk-source.ts'
import { keepIdleVectors } from './idle-vectors.ts'
import { PageSupply } from './page-supply.ts'
import { type ReadPlan, readPlanOf } from './read-plan.ts'
import { type BatchRequest, loadedCodecs, RowGroupDecoder, type Supplier } from './row-group-decoder.ts'

const loadFaultErrors = /* @__PURE__ */ onDemand('damaged pages', () => import('../kernels/fault-errors.ts'))

/** Offsets are 32-bit and signed. */
const MAX_BATCH_BYTES = 2 ** 31 - 1
/** A chunk this large may have pages that need most of the 4 GiB that a heap can address, so it gets one of its own. */
const OVERSIZED_CHUNK = 2 ** 29
/** Past this many decoders the remaining columns share one, since a footer can claim that size for every chunk. */
const MAX_DECODERS = 16

export interface VectorReaderOptions {
  readonly dictionaries: 'expand' | 'keep' | 'any'
  readonly compactStructs: boolean
  readonly useIndexes: boolean
  readonly lend?: Lend
}

/** Neighbouring columns that one decoder reads. */
interface ColumnRun {
  readonly decoder: RowGroupDecoder
  readonly first: number
  readonly end: number
}

/** The vectorized engine: reads top-level nodes of one row group. */
export class VectorReader {
  readonly #group: RowGroupSource
  readonly #plan: ReadPlan
  readonly #options: VectorReaderOptions
  readonly #chunks: Float64Array
  readonly #supply: PageSupply
  /** Made on first use, so that a reader that only fetches ahead holds no WebAssembly memory. */
  #runs: ColumnRun[] | undefined
  readonly #dictionaries = new Map<number, Vector>()
  #tookLast = false
  #expected: RowRanges = []
  #nextRow = 0
  /** Codecs and indexes that the next read must wait for. */
  #preparations: Promise<unknown>[] = []
  /** Columns whose offset index has arrived, and which the decoder is yet to be given. */
  readonly #newlyIndexed: number[] = []
  #hasOversized = false
  #isClosed = false

  constructor(group: RowGroupSource, nodes: readonly ParquetType[], options: VectorReaderOptions) {
    keepIdleVectors()
    this.#group = group
    this.#plan = readPlanOf(nodes, options.compactStructs)
    this.#options = options
    this.#chunks = group.chunks.records(this.#plan)
    const chunks = this.#chunks
    const { leaves, hasUnsupported } = this.#plan
    this.#supply = new PageSupply(group, leaves, chunks)
    for (let column = 0, at = 0; at < chunks.length; column++, at += layout.CHUNK_SIZE) {
      if (hasUnsupported || chunks[at + layout.CHUNK_PHYSICAL_TYPE] < 0) group.sourceOf(leaves[column]).checkReadable()
      this.#hasOversized ||= chunks[at + layout.CHUNK_INFLATED_BYTES] > OVERSIZED_CHUNK
      const codec = chunks[at + layout.CHUNK_CODEC]
      if ((at > 0 && codec === chunks[at - layout.CHUNK_SIZE + layout.CHUNK_CODEC]) || loadedCodecs.has(codec)) continue
      this.#prepare(
        column,
        loadCodec(memberName(CODECS, codec)).then(loaded => loadedCodecs.set(codec, loaded)),
      )
    }
  }

  /** Plans the fetching of these rows. An offset index is read only if there is something to pass over. */
  expect(ranges: RowRanges): void {
    if (ranges.length === 0) return
    const { leaves } = this.#plan
    const hasGaps = ranges.length > 2 || ranges[0] > this.#nextRow
    const isEverything = this.#expected.length === 0 && countRows(ranges) === this.#group.chunks.numRows
    this.#expected = ranges
    if (isEverything) this.#supply.expectAll(ranges)
    for (let column = 0; column < leaves.length && !isEverything; column++) {
      const flags = this.#chunks[column * layout.CHUNK_SIZE + layout.CHUNK_FLAGS]
      const mayUseIndex = this.#options.useIndexes && flags & layout.HAS_OFFSET_INDEX && !(flags & layout.IS_CHAINED)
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
    if (countRows(intersectRanges(ranges, this.#expected)) < rows) {
      const later = clipRanges(this.#expected, ranges[ranges.length - 1] + 1, Number.POSITIVE_INFINITY)
      this.expect([...ranges, ...later])
    }
    const rowBytes = Math.min(this.#group.file.limits.rowBytes, MAX_BATCH_BYTES)
    const budget = rows > 1 ? Math.min(maxBytes, rowBytes) : rowBytes
    const request: BatchRequest = {
      ranges,
      rows,
      mask,
      keptRows: mask ? countBits(mask, rows) : rows,
      tookLast: this.#tookLast,
      maxBytes: budget,
      bytesLeft: budget,
      blocks: [],
      blockCount: 0,
      // A remote source's batches may be read ahead, and kept while others are consumed.
      lend: this.#group.file.source.remote ? undefined : this.#options.lend,
    }
    this.#tookLast = false
    // The one loop that waits. All columns go as far as they can first, so that what they lack comes in one round trip.
    let waiting = this.#preparations.splice(0)
    do {
      if (waiting.length > 0) await Promise.all(waiting)
      const turn = pace()
      if (turn) await turn
      if (this.#isClosed) throw new Error('The reader was closed during a read')
      waiting = []
      try {
        const outcome = this.#decode(request, waiting)
        if (outcome === 'restart') return this.read(ranges, maxBytes, mask)
        if (outcome !== undefined) return outcome
      } finally {
        this.#supply.endPass()
      }
    } while (waiting.length > 0)
    const results = { records: this.#results(), blocks: request.blocks, dictionaries: this.#dictionaries, next: 0 }
    const vectors = buildVectors(this.#plan.nodes, results)
    this.#nextRow = ranges.at(-1) ?? 0
    this.#tookLast = true
    return vectors
  }

  /** The entries of the dictionary, for a reader of one leaf. A chunk without a dictionary gives none. */
  async readDictionary(): Promise<Vector> {
    return ((await this.read([], 0)) as Vector[])[0]
  }

  close(): void {
    for (const { decoder } of this.#runs ?? []) decoder.close()
    this.#runs = []
    this.#isClosed = true
  }

  /**
   * Adds to `waiting` a promise for each column that lacks bytes or has failed. Returns a number of rows if the batch is
   * too large, and 'restart' if it must be read again without an index that has proved false, or by other kernels.
   */
  #decode(request: BatchRequest, waiting: Promise<unknown>[]): number | 'restart' | undefined {
    const supply: Supplier = (decoder, column, status) => {
      const lacking = this.#supply.supply(decoder, column, status)
      if (lacking) waiting.push(this.#located(column, lacking, decoder.heap.reply[layout.REPLY_PAGE_OFFSET]))
      return !lacking
    }
    const indexed = this.#newlyIndexed.splice(0)
    this.#runs ??= this.#startDecoders()
    for (const { decoder, first, end } of this.#runs) {
      for (const column of indexed) {
        const { pages, numRows } = this.#group.sourceOf(this.#plan.leaves[column])
        if (pages && column >= first && column < end) decoder.useIndex(column, pages, numRows)
      }
      try {
        decoder.decode(request, first, end, supply)
      } catch (error) {
        const { reply } = decoder.heap
        const column = reply[layout.REPLY_COLUMN]
        const offset = reply[layout.REPLY_PAGE_OFFSET]
        if (!(error instanceof KernelFault)) throw this.#locate(error, column, offset)
        if (error.fault === layout.OVER_BUDGET) return this.#rowsThatFit(request, reply)
        if (error.fault === layout.INDEX_DISAGREES && this.#dropIndex(column)) return this.#restart()
        if (error.fault === layout.VALUE_ENCODING && !decoder.heap.hasAllEncodings) {
          this.#prepare(column, loadAllEncodings())
          return this.#restart()
        }
        waiting.push(
          this.#located(
            column,
            loadFaultErrors().then(({ errorOf }) => Promise.reject(errorOf(error))),
            offset,
          ),
        )
        return undefined
      }
    }
    return undefined
  }

  /** The rest of the column that ran out of bytes, and the columns after it, are taken to be like what has been seen. */
  #rowsThatFit({ rows, maxBytes, bytesLeft }: BatchRequest, reply: Float64Array): number {
    const column = reply[layout.REPLY_COLUMN]
    if (rows === 1)
      throw this.#locate(overLimit('rowBytes', maxBytes, Math.ceil(maxBytes - bytesLeft), "A row's size"), column)
    const before = reply[layout.REPLY_BUDGET_BEFORE]
    const share = Math.max(1, reply[layout.REPLY_ROWS_STARTED]) / rows
    const projected = ((maxBytes - before + (before - bytesLeft) / share) * this.#plan.leaves.length) / (column + 1)
    // A column may also have stopped at the limit on values, well within its bytes.
    return shrunkRowCount(rows, Math.max(projected, maxBytes / Math.min(1, share + 0.25), 1), maxBytes)
  }

  /** Stops using a column's index, and says whether reading can go on. It cannot if rows were ruled out by that index. */
  #dropIndex(column: number): boolean {
    const source = this.#group.sourceOf(this.#plan.leaves[column])
    source.distrustIndex('the offset index disagrees with the pages')
    return !source.hasPruned
  }

  /** Has every column start again from the beginning of its chunk. */
  #restart(): 'restart' {
    const { leaves } = this.#plan
    for (const { decoder } of this.#runs ?? []) decoder.close()
    this.#runs = undefined
    // After one false index the writer's others are likely false too, so only those that pruned, and must be checked, stay.
    for (const [other, leaf] of leaves.entries()) {
      if (this.#group.existingSourceOf(leaf)?.hasPruned) this.#newlyIndexed.push(other)
      else this.#supply.expect(other, this.#expected, undefined)
    }
    return 'restart'
  }

  /** One decoder for all columns, unless some are oversized. */
  #startDecoders(): ColumnRun[] {
    const { file, chunks } = this.#group
    const { length } = this.#plan.leaves
    const isOversized = (column: number): boolean =>
      this.#chunks[column * layout.CHUNK_SIZE + layout.CHUNK_INFLATED_BYTES] > OVERSIZED_CHUNK
    const runs: ColumnRun[] = []
    for (let first = 0, end = this.#hasOversized ? 1 : length; first < length; first = end++) {
      while (end < length && (runs.length === MAX_DECODERS - 1 || !(isOversized(first) || isOversized(end)))) end++
      const heap = this.#hasOversized && isOversized(first) ? new Heap() : currentHeap()
      const decoder = new RowGroupDecoder(
        heap,
        file,
        this.#plan,
        this.#chunks,
        chunks.numRows,
        this.#options.dictionaries,
      )
      runs.push({ decoder, first, end })
    }
    return runs
  }

  #results(): Float64Array {
    const { records, leaves, nodeCount } = this.#plan
    const runs = this.#runs as ColumnRun[]
    if (runs.length === 1) return runs[0].decoder.results(0, nodeCount)
    const nodeOf = (column: number): number =>
      column < leaves.length ? records[column * layout.LEAF_SIZE + layout.LEAF_FIRST_RESULT] : nodeCount
    const results = new Float64Array(nodeCount * layout.RESULT_SIZE)
    for (const { decoder, first, end } of runs) {
      results.set(decoder.results(nodeOf(first), nodeOf(end)), nodeOf(first) * layout.RESULT_SIZE)
    }
    return results
  }

  async #expectByIndex(column: number, ranges: RowRanges): Promise<void> {
    const pages = await this.#group.sourceOf(this.#plan.leaves[column]).offsetIndex()
    if (pages) this.#newlyIndexed.push(column)
    if (!this.#isClosed) this.#supply.expect(column, ranges, pages)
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
