// Reads a chunk's page indexes and bloom filter. A scan ignores a damaged one; here it is reported.
import { ParquetError } from '../../common/errors.ts'
import type { Scalar } from '../../common/statistics.ts'
import { readBloomFilter } from '../../dataset/probes.ts'
import { type ColumnIndex, parseColumnIndex } from '../../format/column-index.ts'
import { type PageHeader, parsePageHeader } from '../../format/page-header.ts'
import type { PageLocation } from '../../format/page-index.ts'
import type { ChunkSource } from '../../reader/chunk-source.ts'

/** Most page headers are shorter. One with long statistics takes a second read. */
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
    source.offsetIndex(),
    source.readOptional(columnIndexOffset, columnIndexLength, parseColumnIndex, 'column index'),
    readBloomFilter(source),
  ])
  const mayContain = bloom?.mayContain
  if (!pages) return { mayContain, fault: offsetIndexOffset ? 'the offset index is damaged' : undefined }
  const fault = await misplacedPage(source, pages)
  if (fault) return { mayContain, fault }
  if (!columnIndex) return { mayContain, fault: columnIndexOffset ? 'the column index is damaged' : undefined }
  const { nullPages, minValues, maxValues, nullCounts, nanCounts } = columnIndex
  if ([nullPages, minValues, maxValues, nullCounts, nanCounts].some(list => list && list.length !== pages.length)) {
    return { mayContain, fault: 'the column index does not have one entry for each page' }
  }
  return { pages, columnIndex, mayContain }
}

async function misplacedPage(source: ChunkSource, pages: readonly PageLocation[]): Promise<string | undefined> {
  // Encrypted headers can be read only in sequence.
  if (source.decryptor) return undefined
  const headers = await Promise.all(pages.map(page => headerAt(source, page)))
  for (const [page, header] of headers.entries()) {
    const { compressedSize, firstRow } = pages[page]
    if (!header?.type.startsWith('DATA_PAGE') || header.headerSize + header.compressedSize !== compressedSize) {
      return `the offset index gives the wrong place or size for page ${page}`
    }
    const stated = (pages[page + 1]?.firstRow ?? source.numRows) - firstRow
    const actual = source.node.repetitionLevel === 0 ? header.numValues : (header.numRows ?? stated)
    if (stated !== actual) return `the offset index gives page ${page} ${stated} rows, but it has ${actual}`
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
