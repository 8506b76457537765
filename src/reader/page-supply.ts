// Gives a row group's decoder the bytes that it lacks.
import { onDemand } from '../common/on-demand.ts'
import type { RowRanges } from '../common/row-ranges.ts'
import type { PageLocation } from '../format/page-index.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { ChunkFetcher, HEADER_LOOKAHEAD } from './chunk-fetcher.ts'
import { chunkSlack, type RowGroupSource } from './chunk-source.ts'
import type { UnusualPages } from './page-headers.ts'
import type { RowGroupDecoder } from './row-group-decoder.ts'

/** Fetched ahead from a remote source for one row group, shared among its columns by size. */
const PREFETCH_BYTES = 2 ** 25
const MIN_COLUMN_PREFETCH = 2 ** 14
/** The most that goes into a column's window beyond what it needs now. More would leave the processor's cache. */
const LOOKAHEAD = 2 ** 17
/** Neighbouring chunks of a local file up to this size are read together: a read costs more than copying them again. */
const SMALL_CHUNK = 2 ** 15

const loadPageHeaders = /* @__PURE__ */ onDemand('unusual pages', () => import('./page-headers.ts'))

export class PageSupply {
  readonly #group: RowGroupSource
  readonly #leaves: readonly ParquetType[]
  readonly #chunks: Float64Array
  readonly #isLocal: boolean
  readonly #fetchers: (ChunkFetcher | undefined)[] = []
  readonly #unusual: (UnusualPages | undefined)[] = []
  #storedBytes = 0
  /** Whether every chunk is wanted whole, and none has been read yet. */
  #mayJoin = false
  #hasRead = false

  constructor(group: RowGroupSource, leaves: readonly ParquetType[], chunks: Float64Array) {
    this.#group = group
    this.#leaves = leaves
    this.#chunks = chunks
    this.#isLocal = group.file.source.readInto !== undefined
  }

  /** Says which rows will be read, so that a slow source can be asked for their bytes now. */
  expect(column: number, ranges: RowRanges, pages: readonly PageLocation[] | undefined): void {
    if (!this.#isLocal || this.#isEncrypted(column)) this.#fetcherOf(column).expect(ranges, pages)
  }

  /** Says, before the first batch, that all rows will be read. */
  expectAll(ranges: RowRanges): void {
    this.#mayJoin = true
    if (!this.#isLocal || this.#group.chunks.isEncrypted) {
      for (let column = 0; column < this.#leaves.length; column++) this.expect(column, ranges, undefined)
    }
  }

  /** Answers a decoder's NEEDS_BYTES or NEEDS_HEADER. Returns a promise if that has to be waited for. */
  supply(decoder: RowGroupDecoder, column: number, status: number): Promise<unknown> | undefined {
    if (status === layout.NEEDS_HEADER || this.#isEncrypted(column)) return this.#supplyUnusual(decoder, column, status)
    const { file } = this.#group
    const { reply } = decoder.heap
    const at = column * layout.CHUNK_SIZE
    const statedEnd = this.#chunks[at + layout.CHUNK_START] + this.#chunks[at + layout.CHUNK_STORED_BYTES]
    const chunkEnd = Math.min(statedEnd + chunkSlack(file.quirks), file.source.byteLength)
    const from = reply[layout.REPLY_FROM]
    const likelyEnd = reply[layout.REPLY_LIKELY_END]
    const neededEnd = reply[layout.REPLY_NEEDED_END]
    const wantedEnd = neededEnd <= likelyEnd ? Math.min(likelyEnd, neededEnd + LOOKAHEAD) : neededEnd + HEADER_LOOKAHEAD
    const length = Math.min(chunkEnd, wantedEnd) - from
    const dictionary = this.#group.existingSourceOf(this.#leaves[column])?.dictionary
    if (this.#isLocal && !(dictionary && from < dictionary.end))
      return void this.#readLocal(decoder, column, from, length)
    const fetcher = this.#fetcherOf(column)
    const held = fetcher.held(from)?.subarray(0, length)
    if (!held) return fetcher.fetch(from, neededEnd)
    decoder.extend(column, held.length).set(held)
    return undefined
  }

  /** Call after each synchronous pass over the columns, also a failed one. Fails if the file changed under the reads. */
  endPass(): void {
    this.#mayJoin = false
    if (!this.#hasRead) return
    this.#hasRead = false
    this.#group.file.source.checkUnchanged?.()
  }

  #readLocal(decoder: RowGroupDecoder, column: number, from: number, length: number): void {
    const joinedEnd = this.#mayJoin ? this.#joinedEnd(column, from) : from
    this.#hasRead = true
    this.#group.file.reader.readInto(
      from,
      joinedEnd > from ? decoder.join(from, joinedEnd) : decoder.extend(column, length),
    )
  }

  /** Where the small chunks end that lie back to back from `column` on; or `start`, if there are not several. */
  #joinedEnd(column: number, start: number): number {
    const chunks = this.#chunks
    const limit = Math.min(start + layout.JOINED_BYTES, this.#group.file.source.byteLength)
    let end = start
    let count = 0
    for (let at = column * layout.CHUNK_SIZE; at < chunks.length; at += layout.CHUNK_SIZE) {
      const size = chunks[at + layout.CHUNK_STORED_BYTES]
      if (chunks[at + layout.CHUNK_START] !== end || size > SMALL_CHUNK || end + size > limit) break
      end += size
      count++
    }
    return count > 1 ? end : start
  }

  #supplyUnusual(decoder: RowGroupDecoder, column: number, status: number): Promise<unknown> | undefined {
    if (this.#unusual[column]) return this.#unusual[column].supply(decoder, column, status)
    return loadPageHeaders().then(({ UnusualPages }) => {
      this.#unusual[column] ??= new UnusualPages(this.#group.sourceOf(this.#leaves[column]), this.#fetcherOf(column))
    })
  }

  #isEncrypted(column: number): boolean {
    return (this.#chunks[column * layout.CHUNK_SIZE + layout.CHUNK_FLAGS] & layout.IS_ENCRYPTED) !== 0
  }

  #fetcherOf(column: number): ChunkFetcher {
    this.#fetchers[column] ??= new ChunkFetcher(this.#group.sourceOf(this.#leaves[column]), this.#prefetchFor(column))
    return this.#fetchers[column]
  }

  #prefetchFor(column: number): number {
    if (!this.#group.file.source.remote) return 0
    const sizeOf = (index: number): number => this.#chunks[index * layout.CHUNK_SIZE + layout.CHUNK_STORED_BYTES]
    this.#storedBytes ||= this.#leaves.reduce((sum, _, index) => sum + sizeOf(index), 1)
    return Math.max(MIN_COLUMN_PREFETCH, Math.ceil((PREFETCH_BYTES * sizeOf(column)) / this.#storedBytes))
  }
}
