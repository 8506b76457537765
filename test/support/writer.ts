// A Parquet writer for tests. It shares no format code with the reader, and writes what real writers seldom do on request.
//
//   const fields = [column('id', 'int64', { required: true }), list('tags', column('element', 'string'))]
//   const bytes = writeParquet(fields, [{ id: 1n, tags: ['a', null] }], { codec: 'SNAPPY', pageRows: 100 })
//
// For a quirk or for damage, change the pages of `draftFile(...)` and pass it to `finishFile`.
import { chunked, concatBytes, littleEndian, utf8 } from './bytes.ts'
import { COMPRESSORS, crc32 } from './compressors.ts'
import { type Bounds, boundsOf, type ColumnOptions, draftPages, type PageDraft } from './pages.ts'
import { type Leaf, leavesOf, type Node, schemaElements, shred } from './schema.ts'
import { thrift } from './thrift.ts'

export { column, list, map, struct } from './schema.ts'

/** The value options under which a reader gives back exactly the rows that were written. */
export const WRITTEN_FORM = { temporal: 'raw', decimals: 'bigint', maps: 'entries' } as const

export interface WriteOptions extends ColumnOptions {
  /** Default: one row group. */
  rowGroupRows?: number
  createdBy?: string
  keyValues?: Record<string, string>
  /** What differs for one leaf. */
  perColumn?(leaf: Leaf): ColumnOptions | undefined
}

export interface ChunkDraft {
  leaf: Leaf
  options: ColumnOptions
  numValues: number
  statistics?: Bounds
  pages: PageDraft[]
}

export interface FileDraft {
  schema: object[]
  rowGroups: { numRows: number; chunks: ChunkDraft[] }[]
  createdBy: string
  keyValues?: Record<string, string>
}

/** Sees each Thrift struct, with the fields that thrift.ts names, just before it is written. */
export interface Edits {
  footer?(footer): void
  pageHeader?(header, page: PageDraft): void
  offsetIndex?(index): void
  columnIndex?(index): void
}

export function writeParquet(
  fields: Node[],
  rows: readonly object[],
  options?: WriteOptions,
  edits?: Edits,
): Uint8Array {
  return finishFile(draftFile(fields, rows, options), edits)
}

export function draftFile(fields: Node[], rows: readonly object[], options: WriteOptions = {}): FileDraft {
  const leaves = leavesOf(fields)
  const rowGroups = chunked(rows, options.rowGroupRows ?? Math.max(1, rows.length)).map(group => ({
    numRows: group.length,
    chunks: shred(fields, group).map((entries, index): ChunkDraft => {
      const leaf = leaves[index]
      const own = { ...options, ...options.perColumn?.(leaf) }
      const statistics = own.statistics ? boundsOf(leaf, entries) : undefined
      return { leaf, options: own, numValues: entries.length, statistics, pages: draftPages(leaf, entries, own) }
    }),
  }))
  const { createdBy = 'parquet-mr version 1.15.0 (build intarsia-test)', keyValues } = options
  return { schema: schemaElements(fields), rowGroups, createdBy, keyValues }
}

class Output {
  readonly parts: Uint8Array[] = []
  length = 0

  /** Returns where the bytes start. */
  add(bytes: Uint8Array): number {
    this.parts.push(bytes)
    this.length += bytes.length
    return this.length - bytes.length
  }
}

export function finishFile(draft: FileDraft, edits: Edits = {}): Uint8Array {
  const out = new Output()
  out.add(utf8('PAR1'))
  const written = draft.rowGroups.map(group => group.chunks.map(chunk => writeChunk(out, chunk, edits)))
  const rowGroups = draft.rowGroups.map(({ numRows, chunks }, g) => ({
    numRows,
    totalByteSize: written[g].reduce((sum, { meta }) => sum + meta.totalUncompressedSize, 0),
    columns: written[g].map(({ meta, locations }, c) => ({
      fileOffset: 0,
      meta,
      ...(chunks[c].options.pageIndex && writeIndexes(out, chunks[c], locations, edits)),
    })),
  }))
  const footer = {
    version: 1,
    schema: draft.schema.map(element => ({ ...element })),
    numRows: rowGroups.reduce((sum, group) => sum + group.numRows, 0),
    rowGroups,
    keyValues: draft.keyValues && Object.entries(draft.keyValues).map(([key, value]) => ({ key, value })),
    createdBy: draft.createdBy,
    columnOrders: draft.schema.filter(element => 'type' in element).map(() => ({ typeOrder: {} })),
  }
  edits.footer?.(footer)
  const footerBytes = thrift('Footer', footer)
  return concatBytes([...out.parts, footerBytes, littleEndian(footerBytes.length, 4), utf8('PAR1')])
}

function writeChunk(out: Output, { leaf, options, numValues, statistics, pages }: ChunkDraft, edits: Edits) {
  const { codec = 'UNCOMPRESSED' } = options
  const start = out.length
  const locations = []
  const encodingStats = []
  let totalUncompressedSize = 0
  for (const page of pages) {
    const { v1, v2, dictionary, type } = page.header
    const { repetitions, definitions, values } = page
    const compress = COMPRESSORS[v2?.isCompressed === false ? 'UNCOMPRESSED' : codec]
    const stored = v2
      ? concatBytes([repetitions, definitions, compress(values)])
      : compress(concatBytes([repetitions, definitions, values]))
    const body = page.editStored?.(stored) ?? stored
    const uncompressedSize = repetitions.length + definitions.length + values.length
    const header = {
      uncompressedSize,
      compressedSize: body.length,
      crc: options.checksums ? crc32(body) : undefined,
      ...page.header,
      v1: v1 && { ...v1 },
      dictionary: dictionary && { ...dictionary },
      v2: v2 && { repetitionsSize: repetitions.length, definitionsSize: definitions.length, ...v2 },
    }
    edits.pageHeader?.(header, page)
    const headerBytes = thrift('PageHeader', header)
    const offset = out.add(headerBytes)
    out.add(body)
    totalUncompressedSize += headerBytes.length + uncompressedSize
    if (v1 || v2) locations.push({ offset, size: out.length - offset, firstRow: page.firstRow })
    const encoding = (v1 ?? v2 ?? dictionary)?.encoding
    const known = encodingStats.find(entry => entry.pageType === type && entry.encoding === encoding)
    if (known) known.count++
    else if (encoding !== undefined) encodingStats.push({ pageType: type, encoding, count: 1 })
  }
  const meta = {
    type: leaf.type.element.type,
    encodings: [...new Set([options.levelEncoding ?? 'RLE', ...encodingStats.map(entry => entry.encoding)])],
    path: [...leaf.path],
    codec: codec.split(' ')[0],
    numValues,
    totalUncompressedSize,
    totalCompressedSize: out.length - start,
    dataPageOffset: locations[0]?.offset ?? start,
    dictionaryPageOffset: pages[0]?.header.dictionary ? start : undefined,
    statistics: statistics && { ...statistics },
    encodingStats,
  }
  return { meta, locations }
}

function writeIndexes(out: Output, { pages }: ChunkDraft, locations: object[], edits: Edits) {
  const offsetIndex = { pages: locations }
  edits.offsetIndex?.(offsetIndex)
  const offsetIndexOffset = out.add(thrift('OffsetIndex', offsetIndex))
  const pointers = { offsetIndexOffset, offsetIndexLength: out.length - offsetIndexOffset }

  const bounded = pages.filter(page => page.bounds)
  const nullPages = bounded.map(({ header, bounds }) => bounds.nullCount === (header.v1 ?? header.v2).numValues)
  // A page that has values but no bounds cannot be listed, so its chunk gets no column index.
  if (bounded.some((page, i) => !nullPages[i] && !page.bounds.minValue)) return pointers
  const columnIndex = {
    nullPages,
    minValues: bounded.map(page => page.bounds.minValue ?? ''),
    maxValues: bounded.map(page => page.bounds.maxValue ?? ''),
    boundaryOrder: 0,
    nullCounts: bounded.map(page => page.bounds.nullCount),
  }
  edits.columnIndex?.(columnIndex)
  const columnIndexOffset = out.add(thrift('ColumnIndex', columnIndex))
  return { ...pointers, columnIndexOffset, columnIndexLength: out.length - columnIndexOffset }
}
