import { ThriftReader } from './thrift.ts'

export interface PageLocation {
  readonly offset: number
  /** Bytes in the file, with the page's header. */
  readonly compressedSize: number
  /** The position of the page's first row within the row group. */
  readonly firstRow: number
}

/** The data pages of a chunk, as the index gives them. */
export function parseOffsetIndex(bytes: Uint8Array): PageLocation[] {
  const reader = new ThriftReader(bytes, 0, 'The offset index')
  let pages: PageLocation[] | undefined
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) pages = reader.structs(readPageLocation)
    else reader.skip()
  }
  return reader.required(pages, 'the page locations')
}

/** Why an offset index cannot be true of a chunk of `numRows` rows in the bytes [start, end), if it cannot. */
export function offsetIndexFault(
  pages: readonly PageLocation[],
  numRows: number,
  start: number,
  end: number,
): string | undefined {
  if (pages[0]?.firstRow !== 0 || pages[0].offset < start) return 'the offset index does not begin with the first page'
  for (const [i, { offset, compressedSize, firstRow }] of pages.entries()) {
    if (firstRow >= (pages[i + 1]?.firstRow ?? numRows))
      return `the offset index gives page ${i} no rows, or rows that the row group lacks`
    if (offset + compressedSize !== (pages[i + 1]?.offset ?? end))
      return `the offset index gives the wrong place or size for page ${i}`
  }
  return undefined
}

function readPageLocation(reader: ThriftReader): PageLocation {
  let offset: number | undefined
  let compressedSize: number | undefined
  let firstRow: number | undefined
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) offset = reader.int()
    else if (id === 2) compressedSize = reader.int()
    else if (id === 3) firstRow = reader.int()
    else reader.skip()
  }
  return {
    offset: reader.natural(offset, "a page's position"),
    compressedSize: reader.natural(compressedSize, "a page's size"),
    firstRow: reader.natural(firstRow, "a page's first row"),
  }
}
