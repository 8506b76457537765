import { corrupt, type ErrorLocation, ParquetError } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import type { Counters } from '../common/metrics.ts'
import type { ColumnDecryptor } from '../crypto/column-decryptor.ts'
import type { ColumnChunk } from '../format/metadata.ts'
import { type PageLocation, parseOffsetIndex } from '../format/page-index.ts'
import type { WriterQuirks } from '../format/writer-quirks.ts'
import type { RangeReader } from '../io/range-reader.ts'
import type { FileSource } from '../io/source.ts'
import type { LeafColumn, ParquetType } from '../schema/parquet-type.ts'
import type { Page } from './page.ts'
import { type ChunkBytes, PageCursor } from './page-cursor.ts'

/** What the chunks of one row group share during one run. */
export interface RowGroupContext {
  readonly source: FileSource
  readonly reader: RangeReader
  readonly numRows: number
  readonly quirks: WriterQuirks
  readonly limits: Limits
  readonly inflated: ChunkBytes['inflated']
  readonly counters: Counters
  readonly location: ErrorLocation
  readonly verifyChecksum?: ChunkBytes['verifyChecksum']
}

/** The most that a writer with `chunkSizeOmitsDictionaryHeader` can have left out. */
const OMITTED_HEADER_BYTES = 100

/** Where one column chunk lies, and the parts of it that pruning and reading both use, each fetched once. */
export class ChunkSource {
  readonly bytes: ChunkBytes
  readonly location: ErrorLocation
  /** Set once `offsetIndex` has found one. */
  pages: readonly PageLocation[] | undefined
  /** Set once `dictionaryPage` has found one. */
  dictionary: Page | undefined
  private index: Promise<readonly PageLocation[] | undefined> | undefined
  private firstPage: Promise<Page | undefined> | undefined
  /** Indexes and bloom filters as stored, by position and length. A narrowed run prunes with them again. */
  private optional: Map<string, Promise<Uint8Array>> | undefined

  constructor(
    readonly group: RowGroupContext,
    readonly node: ParquetType,
    readonly chunk: ColumnChunk,
    readonly decryptor?: ColumnDecryptor,
  ) {
    this.location = { ...group.location, path: node.path }
    if (chunk.crypto && !decryptor) {
      throw new ParquetError('DECRYPTION', 'The column is encrypted, but the footer does not say how', this.location)
    }
    const { dataPageOffset, dictionaryPageOffset = dataPageOffset, totalCompressedSize, numValues } = chunk
    const start = Math.min(dictionaryPageOffset, dataPageOffset)
    const slack = group.quirks.chunkSizeOmitsDictionaryHeader ? OMITTED_HEADER_BYTES : 0
    const end = Math.min(start + totalCompressedSize + slack, group.source.byteLength)
    this.bytes = {
      reader: group.reader,
      limits: group.limits,
      inflated: group.inflated,
      start,
      end,
      numValues,
      decryptor,
      verifyChecksum: group.verifyChecksum,
    }
  }

  /** Throws unless the chunk's metadata describes something that we can read. */
  checkReadable(): void {
    const { chunk, location } = this
    const { unsupported, physicalType } = this.node.leaf as LeafColumn
    if (unsupported) throw new ParquetError('UNSUPPORTED', unsupported, location)
    if (chunk.filePath) throw new ParquetError('UNSUPPORTED', "The column's data is in another file", location)
    if (chunk.physicalType !== physicalType) {
      throw corrupt(`The schema says ${physicalType}, but the column chunk says ${chunk.physicalType}`, location)
    }
  }

  /** Undefined if there is none, or if it does not fit the chunk. */
  offsetIndex(): Promise<readonly PageLocation[] | undefined> {
    const { offsetIndexOffset, offsetIndexLength } = this.chunk
    this.index ??= this.readOptional(
      offsetIndexOffset,
      offsetIndexLength,
      bytes => {
        const pages = parseOffsetIndex(bytes)
        const last = pages.at(-1)
        const { start, end } = this.bytes
        if (
          last &&
          pages[0].offset >= start &&
          last.offset + last.compressedSize <= end &&
          last.firstRow <= this.group.numRows
        ) {
          this.pages = pages
        }
        return this.pages
      },
      'offset index',
    )
    return this.index
  }

  /**
   * Fetches and parses a structure that only saves work, so that a damaged one is as good as none.
   * `module` is what to decrypt it as, if the chunk is encrypted.
   */
  async readOptional<T>(
    offset: number | undefined,
    length: number | undefined,
    parse: (bytes: Uint8Array) => T,
    module?: 'offset index' | 'column index',
  ): Promise<T | undefined> {
    if (!offset || !length) return undefined
    const { reader, limits } = this.group
    try {
      checkLimit(limits, 'footerBytes', length, "An index's size")
      const key = `${offset}+${length}`
      this.optional ??= new Map()
      const stored = this.optional.get(key) ?? reader.read(offset, length)
      this.optional.set(key, stored)
      const bytes = await stored
      return parse(module && this.decryptor ? await this.decryptor.open(module, bytes) : bytes)
    } catch (error) {
      if (error instanceof ParquetError && (error.code === 'CORRUPT' || error.code === 'LIMIT')) return undefined
      throw error
    }
  }

  dictionaryPage(): Promise<Page | undefined> {
    this.firstPage ??= this.readDictionaryPage()
    return this.firstPage
  }

  /** `prefetch` is the column's share of the bytes that may be fetched ahead. */
  cursor(prefetch: number): PageCursor {
    const { remote, locator } = this.group.source
    // A file costs little per read, a source of the user's own may cost much, and bytes in memory are never copied.
    const lookahead =
      locator && 'path' in locator
        ? Math.min(prefetch, 2 ** 18)
        : locator && 'bytes' in locator
          ? Number.POSITIVE_INFINITY
          : 2 ** 21
    return new PageCursor(this.bytes, { lookahead, prefetch: remote ? prefetch : 0 })
  }

  /** Where the data pages begin, as far as is known. */
  get dataStart(): number {
    const { dictionary } = this
    if (dictionary) return dictionary.offset + dictionary.header.headerSize + dictionary.header.compressedSize
    return Math.min(this.pages?.[0].offset ?? this.chunk.dataPageOffset, this.bytes.end)
  }

  private async readDictionaryPage(): Promise<Page | undefined> {
    // The cursor is never released, which leaves its buffer to the page.
    const cursor = new PageCursor(this.bytes, { lookahead: Number.POSITIVE_INFINITY, prefetch: 0 })
    cursor.window.expect([this.bytes.start, this.dataStart])
    const header = await cursor.peek()
    if (header?.type === 'DICTIONARY_PAGE') this.dictionary = await cursor.take(header)
    return this.dictionary
  }
}
