import { CODECS, ENCODINGS, PAGE_TYPES, PHYSICAL_TYPES } from '../common/parquet-enums.ts'
import type {
  BoundingBox,
  ColumnChunk,
  ColumnCrypto,
  ColumnMetadata,
  EncodingCount,
  GeospatialStatistics,
  SizeStatistics,
  Statistics,
} from './metadata.ts'
import { type Draft, ThriftReader } from './thrift.ts'

const SUBJECT = "The column's metadata"
const BOX_SIDES = ['xmin', 'xmax', 'ymin', 'ymax', 'zmin', 'zmax', 'mmin', 'mmax'] as const

/** Parses the ColumnChunk struct at `at`. `physicalType` is the schema's, which the chunk must agree with. */
export function parseColumnChunk(bytes: Uint8Array, at: number, physicalType: string): ColumnChunk {
  const reader = new ThriftReader(bytes, at, SUBJECT)
  const chunk: Draft<ColumnChunk> = { physicalType }
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) chunk.filePath = reader.string() || undefined
    else if (id === 3) reader.struct(() => readMetadata(reader, chunk))
    else if (id === 4) chunk.offsetIndexOffset = reader.count()
    else if (id === 5) chunk.offsetIndexLength = reader.count()
    else if (id === 6) chunk.columnIndexOffset = reader.count()
    else if (id === 7) chunk.columnIndexLength = reader.count()
    else if (id === 8) chunk.crypto = reader.union(member => readCrypto(reader, member))
    else if (id === 9) chunk.encryptedMetadata = reader.binary()
    else reader.skip()
  }
  if (chunk.codec !== undefined) return chunk as ColumnChunk
  if (!chunk.crypto || !chunk.encryptedMetadata) reader.fail('is missing')
  const sizes = { numValues: 0, totalCompressedSize: 0, totalUncompressedSize: 0, dataPageOffset: 0 }
  return { ...chunk, ...sizes, physicalType, codec: 'ENCRYPTED', encodings: [] }
}

/** The chunk with the plaintext of its `encryptedMetadata` in place of what the footer showed. */
export function withDecryptedMetadata(chunk: ColumnChunk, plaintext: Uint8Array): ColumnChunk {
  const metadata = readMetadata(new ThriftReader(plaintext, 0, SUBJECT), { physicalType: chunk.physicalType })
  return { ...chunk, ...metadata, encryptedMetadata: undefined }
}

function readMetadata(reader: ThriftReader, into: Draft<ColumnMetadata>): ColumnMetadata {
  let physicalType: string | undefined
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) physicalType = reader.member(PHYSICAL_TYPES)
    else if (id === 2) into.encodings = reader.list(() => reader.member(ENCODINGS))
    else if (id === 4) into.codec = reader.member(CODECS)
    else if (id === 5) into.numValues = reader.int()
    else if (id === 6) into.totalUncompressedSize = reader.count()
    else if (id === 7) into.totalCompressedSize = reader.int()
    else if (id === 9) into.dataPageOffset = reader.int()
    else if (id === 11) into.dictionaryPageOffset = reader.count() || undefined
    else if (id === 12) into.statistics = reader.struct(readStatistics)
    else if (id === 13) into.encodingStats = reader.list(() => reader.struct(readEncodingCount))
    else if (id === 14) into.bloomFilterOffset = reader.count() || undefined
    else if (id === 15) into.bloomFilterLength = reader.count()
    else if (id === 16) into.sizeStatistics = reader.struct(readSizeStatistics)
    else if (id === 17) into.geospatialStatistics = reader.struct(readGeospatialStatistics)
    else reader.skip()
  }
  if (reader.required(physicalType, 'the type') !== into.physicalType) {
    reader.fail(`gives the type ${physicalType} where the schema has ${into.physicalType}`)
  }
  reader.required(into.codec, 'the codec')
  reader.natural(into.numValues, 'the number of values')
  reader.natural(into.totalCompressedSize, 'the compressed size')
  reader.natural(into.dataPageOffset, "the first data page's position")
  // The format requires the encodings, but reading does not depend on them, so a chunk without them is accepted.
  into.encodings ??= []
  into.totalUncompressedSize ??= into.totalCompressedSize
  return into as ColumnMetadata
}

function readStatistics(reader: ThriftReader): Statistics {
  const statistics: Draft<Statistics> = {}
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) statistics.legacyMax = reader.binary()
    else if (id === 2) statistics.legacyMin = reader.binary()
    else if (id === 3) statistics.nullCount = reader.count()
    else if (id === 4) statistics.distinctCount = reader.count()
    else if (id === 5) statistics.max = reader.binary()
    else if (id === 6) statistics.min = reader.binary()
    else if (id === 7) statistics.maxExact = reader.bool()
    else if (id === 8) statistics.minExact = reader.bool()
    else if (id === 9) statistics.nanCount = reader.count()
    else reader.skip()
  }
  return statistics
}

function readEncodingCount(reader: ThriftReader): EncodingCount | undefined {
  const entry: Draft<EncodingCount> = {}
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) entry.pageType = reader.member(PAGE_TYPES)
    else if (id === 2) entry.encoding = reader.member(ENCODINGS)
    else if (id === 3) entry.count = reader.count()
    else reader.skip()
  }
  return entry.pageType && entry.encoding && entry.count !== undefined ? (entry as EncodingCount) : undefined
}

function readSizeStatistics(reader: ThriftReader): SizeStatistics {
  const sizes: Draft<SizeStatistics> = {}
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) sizes.unencodedBytes = reader.count()
    else if (id === 2) sizes.repetitionLevelHistogram = reader.list(() => reader.count())
    else if (id === 3) sizes.definitionLevelHistogram = reader.list(() => reader.count())
    else reader.skip()
  }
  return sizes
}

function readGeospatialStatistics(reader: ThriftReader): GeospatialStatistics {
  const statistics: Draft<GeospatialStatistics> = {}
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) statistics.bbox = reader.struct(readBoundingBox)
    else if (id === 2) statistics.types = reader.list(() => reader.int())
    else reader.skip()
  }
  return statistics
}

function readBoundingBox(reader: ThriftReader): BoundingBox | undefined {
  const box: Draft<BoundingBox> = {}
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id >= 1 && id <= BOX_SIDES.length) box[BOX_SIDES[id - 1]] = reader.double()
    else reader.skip()
  }
  return [box.xmin, box.xmax, box.ymin, box.ymax].includes(undefined) ? undefined : (box as BoundingBox)
}

function readCrypto(reader: ThriftReader, member: number): ColumnCrypto {
  let keyMetadata: Uint8Array | undefined
  reader.struct(() => {
    for (let id = reader.field(0); reader.type; id = reader.field(id)) {
      if (id === 2) keyMetadata = reader.binary()
      else reader.skip()
    }
  })
  return { key: member === 1 ? 'footer' : member === 2 ? 'column' : 'unknown', keyMetadata }
}
