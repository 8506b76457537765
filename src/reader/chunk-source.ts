import { type ErrorLocation, ParquetError } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import type { Counters } from '../common/metrics.ts'
import { onDemand } from '../common/on-demand.ts'
import type { ColumnDecryptor } from '../crypto/column-decryptor.ts'
import type { verifyChecksum } from '../format/checksum.ts'
import type { ColumnChunk } from '../format/metadata.ts'
import type { PageLocation } from '../format/page-index.ts'
import type { WriterQuirks } from '../format/writer-quirks.ts'
import type { RangeReader } from '../io/range-reader.ts'
import type { FileSource } from '../io/source.ts'
import type { LeafColumn, ParquetType } from '../schema/parquet-type.ts'
import { chunkStart, type RowGroupChunks } from './row-group-chunks.ts'

const loadPageIndexes = /* @__PURE__ */ onDemand('page indexes', () => import('../format/page-index.ts'))

/** What the row groups of one file share during one run. */
export interface FileContext {
  readonly source: FileSource
  readonly reader: RangeReader
  readonly quirks: WriterQuirks
  readonly limits: Limits
  /** The size after decompression of the pages read so far. */
  readonly inflated: { bytes: number }
  readonly counters: Counters
  readonly verifyChecksum?: typeof verifyChecksum
}

/** Bytes of the file that have been asked for. `arrival` is settled once `bytes` is set. */
export interface RequestedBytes {
  readonly start: number
  readonly end: number
  readonly arrival: Promise<unknown>
  bytes: Uint8Array | undefined
}

export function requestBytes(group: RowGroupSource, start: number, end: number, isExact?: boolean): RequestedBytes {
  const arrival = group.file.reader.read(start, end - start, group, isExact).then(bytes => {
    requested.bytes = bytes
  })
  // A failure matters only if the bytes turn out to be needed, and is raised then.
  arrival.catch(() => {})
  const requested: RequestedBytes = { start, end, arrival, bytes: undefined }
  return requested
}

/** Bytes by which a chunk may be longer than its metadata says: some writers left out its dictionary page's header. */
export function chunkSlack(quirks: WriterQuirks): number {
  return quirks.chunkSizeOmitsDictionaryHeader ? 100 : 0
}

const UNPROVEN_WRITER = 'the writer is not known to index the pages of lists by whole rows'

/** One run's use of one row group. A plain read of a local file makes none of its chunk sources. */
export class RowGroupSource {
  readonly file: FileContext
  readonly chunks: RowGroupChunks
  #sources: Map<number, ChunkSource> | undefined

  constructor(file: FileContext, chunks: RowGroupChunks) {
    this.file = file
    this.chunks = chunks
  }

  sourceOf(leaf: ParquetType): ChunkSource {
    const source = this.existingSourceOf(leaf) ?? new ChunkSource(this, leaf)
    this.#sources ??= new Map()
    this.#sources.set((leaf.leaf as LeafColumn).index, source)
    return source
  }

  existingSourceOf(leaf: ParquetType): ChunkSource | undefined {
    return this.#sources?.get((leaf.leaf as LeafColumn).index)
  }
}

/** Where one column chunk lies, and the parts of it that pruning and reading both use, each fetched once. */
export class ChunkSource {
  readonly group: RowGroupSource
  readonly file: FileContext
  readonly node: ParquetType
  readonly chunk: ColumnChunk
  readonly decryptor: ColumnDecryptor | undefined
  readonly location: ErrorLocation
  readonly numRows: number
  readonly start: number
  readonly end: number
  /** Set once `offsetIndex` has found one. */
  pages: readonly PageLocation[] | undefined
  /** Set once a filter has been judged by the page index, or else why its column index was of no use. */
  hasPruned = false
  columnIndexFault: string | undefined
  /** Set once `requestDictionary` has asked for one. */
  dictionary: RequestedBytes | undefined
  /** What the latest of the chunk's readers has fetched ahead. One that replaces it starts with these. */
  requests: readonly RequestedBytes[] = []
  #index: Promise<readonly PageLocation[] | undefined> | undefined
  /** Indexes and bloom filters as stored, by position and length. A narrowed run prunes with them again. */
  #optional: Map<string, Promise<Uint8Array>> | undefined

  constructor(group: RowGroupSource, node: ParquetType) {
    const { file, chunks } = group
    this.group = group
    this.file = file
    this.node = node
    this.chunk = chunks.chunkOf(node)
    this.decryptor = chunks.decryptorOf(node)
    this.location = { ...chunks.location, path: node.path }
    this.numRows = chunks.numRows
    this.start = chunkStart(this.chunk)
    this.end = Math.min(this.start + this.chunk.totalCompressedSize + chunkSlack(file.quirks), file.source.byteLength)
    if (this.chunk.crypto && !this.decryptor) {
      throw new ParquetError('DECRYPTION', 'The column is encrypted, but the footer does not say how', this.location)
    }
  }

  /** Where the data pages begin, as far as is known. */
  get dataStart(): number {
    return Math.min(this.pages?.[0].offset ?? this.chunk.dataPageOffset, this.end)
  }

  /** Throws unless the chunk's metadata describes something that we can read. */
  checkReadable(): void {
    const { unsupported } = this.node.leaf as LeafColumn
    if (unsupported) throw new ParquetError('UNSUPPORTED', unsupported, this.location)
    if (this.chunk.filePath)
      throw new ParquetError('UNSUPPORTED', "The column's data is in another file", this.location)
  }

  /** Why the page index is not used, as far as that is known. */
  get indexFault(): string | undefined {
    return this.group.chunks.indexFaults?.get((this.node.leaf as LeafColumn).index)
  }

  /** Stops the use of the chunk's offset index, and with it of its column index. */
  distrustIndex(fault: string): void {
    const { chunks } = this.group
    chunks.indexFaults ??= new Map()
    chunks.indexFaults.set((this.node.leaf as LeafColumn).index, fault)
    this.pages = undefined
  }

  /** The pages of the offset index. Undefined if there is none, or if it cannot be trusted. */
  async offsetIndex(): Promise<readonly PageLocation[] | undefined> {
    if (!this.chunk.offsetIndexOffset || this.indexFault) return undefined
    const [pages, { offsetIndexFault }] = await Promise.all([this.storedOffsetIndex(), loadPageIndexes()])
    const { start, chunk, numRows, node, file } = this
    const fault = pages
      ? offsetIndexFault(pages, numRows, start, start + chunk.totalCompressedSize)
      : 'the offset index is damaged'
    if (fault) this.distrustIndex(fault)
    else if (
      file.quirks.unprovenPageIndex &&
      node.repetitionLevel > 0 &&
      pages?.length !== 1 &&
      chunk.numValues > numRows
    ) {
      this.distrustIndex(UNPROVEN_WRITER)
    } else if (!this.indexFault) this.pages = pages
    return this.pages
  }

  /** The offset index as it is stored, right or wrong. */
  storedOffsetIndex(): Promise<readonly PageLocation[] | undefined> {
    const { offsetIndexOffset, offsetIndexLength } = this.chunk
    const parse = async (bytes: Uint8Array): Promise<PageLocation[]> =>
      (await loadPageIndexes()).parseOffsetIndex(bytes)
    this.#index ??= this.readOptional(offsetIndexOffset, offsetIndexLength, parse, 'offset index')
    return this.#index
  }

  /**
   * Fetches and parses a structure that only saves work, so that a damaged one is as good as none.
   * `module` is what to decrypt it as, if the chunk is encrypted.
   */
  async readOptional<T>(
    offset: number | undefined,
    length: number | undefined,
    parse: (bytes: Uint8Array) => T | Promise<T>,
    module?: 'offset index' | 'column index',
  ): Promise<T | undefined> {
    if (!offset || !length) return undefined
    const { reader, limits } = this.file
    try {
      checkLimit(limits, 'footerBytes', length, "An index's size")
      const key = `${offset}+${length}`
      this.#optional ??= new Map()
      const stored = this.#optional.get(key) ?? reader.read(offset, length)
      this.#optional.set(key, stored)
      const bytes = await stored
      return await parse(module && this.decryptor ? await this.decryptor.open(module, bytes) : bytes)
    } catch (error) {
      if (error instanceof ParquetError && (error.code === 'CORRUPT' || error.code === 'LIMIT')) return undefined
      throw error
    }
  }

  /** Fetches the bytes before the data pages, and keeps them for all of the chunk's readers. */
  requestDictionary(): void {
    const { start, dataStart, file } = this
    // A false position must not bring in more than any page may have.
    if (dataStart > start && dataStart - start <= file.limits.pageBytes) {
      this.dictionary ??= requestBytes(this.group, start, dataStart)
    }
  }
}
