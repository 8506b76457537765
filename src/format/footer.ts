import { corrupt } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import { COLUMN_ORDERS } from '../common/parquet-enums.ts'
import { parseColumnChunk } from './column-chunk.ts'
import type { ColumnChunk, EncryptionAlgorithm, Footer, RowGroup, SchemaElement, SortingColumn } from './metadata.ts'
import { isLeafElement, readSchemaElement } from './schema-element.ts'
import { StructLocator } from './struct-locator.ts'
import { type Draft, ThriftReader } from './thrift.ts'

/** What the row groups of one footer share. */
interface ChunkDirectory {
  readonly bytes: Uint8Array
  /** Where each column chunk's struct starts, row group after row group. */
  readonly starts: number[]
  /** By leaf index. */
  physicalTypes: readonly string[]
}

/** The fields of FileMetaData that the files of one dataset tend to have in common, by id. */
const COMMON_FIELDS: Readonly<Record<number, 'schema' | 'keyValues' | 'createdBy' | 'columnOrders'>> = {
  2: 'schema',
  5: 'keyValues',
  6: 'createdBy',
  7: 'columnOrders',
}

/**
 * Parses FileMetaData. Column chunks, which are nearly all of a large footer, are only located; the result keeps
 * `bytes` to parse them from, so those must not change. A field that is stored exactly as in `similar` is not parsed
 * again, and is the same object as there.
 */
export function parseFooter(bytes: Uint8Array, limits: Limits, similar?: Footer): Footer {
  checkLimit(limits, 'footerBytes', bytes.length, "The footer's size")
  const reader = new ThriftReader(bytes, 0, 'The footer')
  const directory: ChunkDirectory = { bytes, starts: [], physicalTypes: [] }
  const storedFields = new Map<number, Uint8Array>()
  const footer: Draft<Footer> = { keyValues: new Map(), storedFields }
  const checkWidth = (length: number) => checkLimit(limits, 'schemaFields', length - 1, "The schema's number of fields")
  let rowGroups: LazyRowGroup[] | undefined
  let statedRows: number | undefined
  // The locator copies the footer, and `ownKeyValues` the map. Each is made once, however often a damaged footer
  // repeats its field.
  let locator: StructLocator | undefined
  let ownKeyValues: Map<string, string | null> | undefined
  for (let start = 0, id = reader.field(0); reader.type; start = reader.at, id = reader.field(id)) {
    const name = COMMON_FIELDS[id]
    const known = name && !storedFields.has(id) ? similar?.storedFields.get(id) : undefined
    if (known && hasAt(bytes, start, known)) {
      Object.assign(footer, { [name]: similar?.[name] })
      reader.at = start + known.length
    } else if (id === 2) footer.schema = reader.structs(readSchemaElement, checkWidth)
    else if (id === 3) statedRows ??= reader.int()
    else if (id === 4) {
      locator ??= new StructLocator(reader)
      rowGroups = readRowGroups(reader, directory, locator)
    } else if (id === 5) {
      ownKeyValues ??= new Map(footer.keyValues)
      footer.keyValues = readKeyValues(reader, ownKeyValues)
    } else if (id === 6) footer.createdBy = reader.string()
    else if (id === 7) footer.columnOrders = reader.list(readColumnOrder)
    else if (id === 8) footer.encryption = readEncryptionAlgorithm(reader)
    else if (id === 9) footer.signingKeyMetadata = reader.binary()
    else reader.skip()
    // A field that comes twice has no single stretch of bytes. It is recorded as a 0, which begins no field, so no
    // other footer matches it.
    if (name) storedFields.set(id, storedFields.has(id) ? Uint8Array.of(0) : bytes.subarray(start, reader.at))
  }
  directory.physicalTypes = physicalTypesOf(reader.required(footer.schema, 'a schema'))
  if (footer.columnOrders?.length !== directory.physicalTypes.length) footer.columnOrders = undefined

  let numRows = 0
  for (const [index, group] of reader.required(rowGroups, 'the list of row groups').entries()) {
    group.checkWidth(index)
    numRows += group.numRows
  }
  footer.rowGroups = rowGroups
  footer.numRows = reader.natural(numRows, 'the number of rows')
  footer.byteLength = reader.at
  // A wrong total alone is tolerated, since writers get it wrong. With bytes left over as well, damage has derailed the
  // parse, and the row groups' counts are false.
  if (statedRows !== undefined && statedRows !== numRows && endsEarly(footer as Footer, bytes)) {
    throw corrupt(`The footer is damaged: it ends early, with ${numRows} of its ${statedRows} rows`)
  }
  return footer as Footer
}

/** Whether something other than a signature or padding follows the footer in the `bytes` that it was parsed from. */
export function endsEarly({ encryption, byteLength }: Footer, bytes: Uint8Array): boolean {
  return !encryption && bytes.subarray(byteLength).some(byte => byte !== 0)
}

function hasAt(bytes: Uint8Array, start: number, part: Uint8Array): boolean {
  if (start + part.length > bytes.length) return false
  const here = new DataView(bytes.buffer, bytes.byteOffset + start)
  const there = new DataView(part.buffer, part.byteOffset)
  let i = 0
  while (i + 4 <= part.length && here.getInt32(i, true) === there.getInt32(i, true)) i += 4
  while (i < part.length && bytes[start + i] === part[i]) i++
  return i === part.length
}

const physicalTypes = /* @__PURE__ */ new WeakMap<readonly SchemaElement[], readonly string[]>()

/** The physical type of each leaf, by its index. The result is kept for a schema that several footers share. */
function physicalTypesOf(schema: readonly SchemaElement[]): readonly string[] {
  const types =
    physicalTypes.get(schema) ??
    schema
      .slice(1)
      .filter(isLeafElement)
      .map(leaf => leaf.physicalType as string)
  physicalTypes.set(schema, types)
  return types
}

function readRowGroups(
  reader: ThriftReader,
  directory: ChunkDirectory,
  locator: StructLocator,
): LazyRowGroup[] | undefined {
  try {
    return reader.structs(() => new LazyRowGroup(reader, directory, locator))
  } finally {
    locator.close()
  }
}

class LazyRowGroup implements RowGroup {
  readonly numRows: number
  readonly totalByteSize: number = 0
  readonly sortingColumns?: readonly SortingColumn[]
  readonly ordinal?: number
  readonly #directory: ChunkDirectory
  readonly #firstChunk: number
  readonly #numChunks: number
  readonly #chunksEnd: number = 0
  #parsed?: Map<number, ColumnChunk>

  constructor(reader: ThriftReader, directory: ChunkDirectory, locator: StructLocator) {
    let numRows: number | undefined
    let numChunks: number | undefined
    for (let id = reader.field(0); reader.type; id = reader.field(id)) {
      if (id === 1) {
        numChunks = locator.locate(directory.starts)
        this.#chunksEnd = reader.at
      } else if (id === 2) this.totalByteSize = reader.count() ?? 0
      else if (id === 3) numRows = reader.int()
      else if (id === 4) this.sortingColumns = reader.list(() => reader.struct(readSortingColumn))
      else if (id === 7) this.ordinal = reader.count()
      else reader.skip()
    }
    this.numRows = reader.natural(numRows, "a row group's number of rows")
    this.#directory = directory
    this.#numChunks = reader.required(numChunks, "a row group's columns")
    this.#firstChunk = directory.starts.length - this.#numChunks
  }

  /** Checks that the row group has a chunk for each leaf. An empty row group may have none. */
  checkWidth(rowGroup: number): void {
    const numLeaves = this.#directory.physicalTypes.length
    if (this.#numChunks === numLeaves || (this.#numChunks === 0 && this.numRows === 0)) return
    throw corrupt(`The row group has ${this.#numChunks} columns where the schema has ${numLeaves}`, { rowGroup })
  }

  column(leafIndex: number): ColumnChunk {
    this.#parsed ??= new Map()
    let chunk = this.#parsed.get(leafIndex)
    if (!chunk) {
      if (!(leafIndex >= 0 && leafIndex < this.#numChunks)) throw corrupt(`The row group has no column ${leafIndex}`)
      const { bytes, starts, physicalTypes } = this.#directory
      chunk = parseColumnChunk(bytes, starts[this.#firstChunk + leafIndex], physicalTypes[leafIndex])
      this.#parsed.set(leafIndex, chunk)
    }
    return chunk
  }

  storedColumns(leafIndex: number, count: number): Uint8Array {
    const { bytes, starts } = this.#directory
    const first = this.#firstChunk + leafIndex
    return bytes.subarray(starts[first], leafIndex + count < this.#numChunks ? starts[first + count] : this.#chunksEnd)
  }

  get columns(): ColumnChunk[] {
    return Array.from({ length: this.#numChunks }, (_, index) => this.column(index))
  }
}

function readSortingColumn(reader: ThriftReader): SortingColumn | undefined {
  const column: Draft<SortingColumn> = {}
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) column.leafIndex = reader.count()
    else if (id === 2) column.descending = reader.bool()
    else if (id === 3) column.nullsFirst = reader.bool()
    else reader.skip()
  }
  return [column.leafIndex, column.descending, column.nullsFirst].includes(undefined)
    ? undefined
    : (column as SortingColumn)
}

function readKeyValues(reader: ThriftReader, into: Map<string, string | null>): Map<string, string | null> {
  reader.structs(() => {
    let key: string | undefined
    let value: string | undefined
    for (let id = reader.field(0); reader.type; id = reader.field(id)) {
      if (id === 1) key = reader.string()
      else if (id === 2) value = reader.string()
      else reader.skip()
    }
    if (key !== undefined) into.set(key, value ?? null)
  })
  return into
}

function readColumnOrder(reader: ThriftReader): string {
  const member = reader.unionId() ?? 0
  return COLUMN_ORDERS[member] || `UNKNOWN(${member})`
}

export function readEncryptionAlgorithm(reader: ThriftReader): EncryptionAlgorithm | undefined {
  return reader.union(member => {
    const name = member === 1 ? 'AES_GCM_V1' : member === 2 ? 'AES_GCM_CTR_V1' : `UNKNOWN(${member})`
    const algorithm: Draft<EncryptionAlgorithm> = { name }
    reader.struct(() => {
      for (let id = reader.field(0); reader.type; id = reader.field(id)) {
        if (id === 1) algorithm.aadPrefix = reader.binary()
        else if (id === 2) algorithm.aadFileUnique = reader.binary()
        else if (id === 3) algorithm.supplyAadPrefix = reader.bool()
        else reader.skip()
      }
    })
    return algorithm as EncryptionAlgorithm
  })
}
