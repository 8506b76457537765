// Reads a chunk's page indexes and bloom filter. A scan ignores a damaged one; here it is reported.
import { ParquetError } from '../../common/errors.ts'
import type { Scalar } from '../../common/statistics.ts'
import { readBloomFilter } from '../../dataset/probes.ts'
import { type ColumnIndex, parseColumnIndex } from '../../format/column-index.ts'
import { type PageHeader, parsePageHeader } from '../../format/page-header.ts'
import { offsetIndexFault, type PageLocation } from '../../format/page-index.ts'
import type { ChunkSource } from '../../reader/chunk-source.ts'
import { ChunkPages } from '../../reader/row/chunk-pages.ts'
import { StoredPages } from '../../reader/row/stored-pages.ts'

/** Bytes read for a page header. Most are shorter; one with long statistics takes a second read. */
const HEADER_BYTES = 256

export interface Indexes {
  readonly pages?: readonly PageLocation[]
  /** Present only with `pages`, and has an entry for each page. */
  readonly columnIndex?: ColumnIndex
  readonly mayContain?: (value: Scalar) => boolean
  /** Why a page index that the footer points to is left out. */
  readonly fault?: string
}

export async function readIndexes(source: ChunkSource): Promise<Indexes> {
  const { offsetIndexOffset, columnIndexOffset, columnIndexLength } = source.chunk
  const [pages, columnIndex, bloom] = await Promise.all([
    source.storedOffsetIndex(),
    source.readOptional(columnIndexOffset, columnIndexLength, parseColumnIndex, 'column index'),
    readBloomFilter(source),
  ])
  const mayContain = bloom?.mayContain
  if (!pages) return { mayContain, fault: offsetIndexOffset ? 'the offset index is damaged' : undefined }
  const { numRows, start, chunk } = source
  const fault =
    offsetIndexFault(pages, numRows, start, start + chunk.totalCompressedSize) ?? (await misplacedPage(source, pages))
  if (fault) return { mayContain, fault }
  if (!columnIndex) return { mayContain, fault: columnIndexOffset ? 'the column index is damaged' : undefined }
  const { nullPages, minValues, maxValues, nullCounts, nanCounts } = columnIndex
  if ([nullPages, minValues, maxValues, nullCounts, nanCounts].some(list => list && list.length !== pages.length)) {
    return { mayContain, fault: 'the column index does not have one entry for each page' }
  }
  return { pages, columnIndex, mayContain }
}

async function misplacedPage(source: ChunkSource, pages: readonly PageLocation[]): Promise<string | undefined> {
  // An encrypted chunk is not checked, because its page headers can be read only in sequence.
  if (source.decryptor) return undefined
  const headers = await Promise.all(pages.map(page => headerAt(source, page)))
  for (const [page, header] of headers.entries()) {
    const { compressedSize, firstRow } = pages[page]
    if (!header?.type.startsWith('DATA_PAGE') || header.headerSize + header.compressedSize !== compressedSize) {
      return `the offset index gives the wrong place or size for page ${page}`
    }
    const stated = (pages[page + 1]?.firstRow ?? source.numRows) - firstRow
    const actual = source.node.repetitionLevel === 0 ? header.numValues : (header.numRows ?? stated)
    if (stated !== actual)
      return `the offset index gives page ${page} ${stated} rows, but ${source.node.repetitionLevel === 0 ? 'it has' : 'its header says'} ${actual}`
  }
  return source.node.repetitionLevel > 0 ? misplacedRows(source) : undefined
}

/** Counts the rows in each page of a repeated column, which only its levels show. */
async function misplacedRows(source: ChunkSource): Promise<string | undefined> {
  const pages = (await source.storedOffsetIndex()) ?? []
  const stored = new ChunkPages(source.node, new StoredPages(source), source.file.limits, source.file.quirks)
  for (let row = 0, page = 0; !stored.ended; page++) {
    const { entries, open } = await stored.prepare(await stored.fetch(), new Uint8Array(0))
    const { repetitions } = open()
    if (pages[page]?.firstRow !== row)
      return `the offset index has page ${page} begin at row ${pages[page]?.firstRow}, not ${row}`
    for (let entry = 0; entry < entries; entry++) {
      if (repetitions.next() === 0) row++
      else if (entry === 0) return `page ${page} begins inside a row, which the offset index does not allow`
    }
  }
  return undefined
}

async function headerAt(
  { file }: ChunkSource,
  { offset, compressedSize }: PageLocation,
): Promise<PageHeader | undefined> {
  const parse = async (length: number) => parsePageHeader(await file.reader.read(offset, length), 0)
  try {
    return (await parse(Math.min(HEADER_BYTES, compressedSize))) ?? (await parse(compressedSize))
  } catch (error) {
    if (error instanceof ParquetError && error.code === 'CORRUPT') return undefined
    throw error
  }
}
