// Writes Parquet's Thrift structs from plain objects.
import { utf8, varint, zigzag } from './bytes.ts'

/** In order of their numbers. Where an enum is due, a number is written as it is. */
const ENUMS: Record<string, string> = {
  Type: 'BOOLEAN INT32 INT64 INT96 FLOAT DOUBLE BYTE_ARRAY FIXED_LEN_BYTE_ARRAY',
  Converted:
    'UTF8 MAP MAP_KEY_VALUE LIST ENUM DECIMAL DATE TIME_MILLIS TIME_MICROS TIMESTAMP_MILLIS TIMESTAMP_MICROS ' +
    'UINT_8 UINT_16 UINT_32 UINT_64 INT_8 INT_16 INT_32 INT_64 JSON BSON INTERVAL',
  Repetition: 'required optional repeated',
  Encoding:
    'PLAIN - PLAIN_DICTIONARY RLE BIT_PACKED DELTA_BINARY_PACKED DELTA_LENGTH_BYTE_ARRAY DELTA_BYTE_ARRAY ' +
    'RLE_DICTIONARY BYTE_STREAM_SPLIT ALP',
  Codec: 'UNCOMPRESSED SNAPPY GZIP LZO BROTLI LZ4 ZSTD LZ4_RAW',
  PageType: 'DATA_PAGE INDEX_PAGE DICTIONARY_PAGE DATA_PAGE_V2',
}

/** Fields as `name:type`, numbered from 1. `-` is a number we do not write, and `[]` marks a list. */
const STRUCTS: Record<string, string> = {
  Footer:
    'version:i32 schema:Element[] numRows:i64 rowGroups:RowGroup[] keyValues:KeyValue[] createdBy:binary ' +
    'columnOrders:ColumnOrder[]',
  Element:
    'type:Type typeLength:i32 repetition:Repetition name:binary numChildren:i32 converted:Converted scale:i32 ' +
    'precision:i32 fieldId:i32 logical:Logical',
  KeyValue: 'key:binary value:binary',
  ColumnOrder: 'typeOrder:Empty totalOrder:Empty',
  RowGroup: 'columns:Chunk[] totalByteSize:i64 numRows:i64 sortingColumns:Sorting[]',
  Sorting: 'column:i32 descending:bool nullsFirst:bool',
  Chunk:
    'filePath:binary fileOffset:i64 meta:ChunkMeta offsetIndexOffset:i64 offsetIndexLength:i32 ' +
    'columnIndexOffset:i64 columnIndexLength:i32',
  ChunkMeta:
    'type:Type encodings:Encoding[] path:binary[] codec:Codec numValues:i64 totalUncompressedSize:i64 ' +
    'totalCompressedSize:i64 - dataPageOffset:i64 indexPageOffset:i64 dictionaryPageOffset:i64 ' +
    'statistics:Statistics encodingStats:EncodingStats[] bloomFilterOffset:i64 bloomFilterLength:i32 ' +
    'sizeStatistics:SizeStatistics geospatial:Geospatial',
  SizeStatistics: '- - definitionLevelHistogram:i64[]',
  Geospatial: 'bbox:Box types:i32[]',
  Box: 'xmin:double xmax:double ymin:double ymax:double',
  EncodingStats: 'pageType:PageType encoding:Encoding count:i32',
  Statistics:
    'max:binary min:binary nullCount:i64 distinctCount:i64 maxValue:binary minValue:binary isMaxExact:bool ' +
    'isMinExact:bool nanCount:i64',
  PageHeader:
    'type:PageType uncompressedSize:i32 compressedSize:i32 crc:i32 v1:V1 index:Empty dictionary:Dictionary v2:V2',
  V1: 'numValues:i32 encoding:Encoding definitionEncoding:Encoding repetitionEncoding:Encoding statistics:Statistics',
  V2: 'numValues:i32 numNulls:i32 numRows:i32 encoding:Encoding definitionsSize:i32 repetitionsSize:i32 isCompressed:bool',
  Dictionary: 'numValues:i32 encoding:Encoding',
  OffsetIndex: 'pages:PageLocation[]',
  PageLocation: 'offset:i64 size:i32 firstRow:i64',
  ColumnIndex: 'nullPages:bool[] minValues:binary[] maxValues:binary[] boundaryOrder:i32 nullCounts:i64[]',
  Logical:
    'STRING:Empty MAP:Empty LIST:Empty ENUM:Empty DECIMAL:Decimal DATE:Empty TIME:Time TIMESTAMP:Time - INTEGER:Integer ' +
    'UNKNOWN:Empty JSON:Empty BSON:Empty UUID:Empty FLOAT16:Empty VARIANT:Empty GEOMETRY:Geo GEOGRAPHY:Geo - - - FUTURE:Empty',
  Decimal: 'scale:i32 precision:i32',
  Time: 'utc:bool unit:Unit',
  Unit: 'ms:Empty us:Empty ns:Empty',
  Integer: 'bitWidth:i8 signed:bool',
  Geo: 'crs:binary',
  Empty: '-',
}

const split = (table: Record<string, string>) => Object.entries(table).map(([name, text]) => [name, text.split(' ')])
const enums = Object.fromEntries(split(ENUMS))
const structs = Object.fromEntries(
  split(STRUCTS).map(([name, fields]) => [name, fields.map(field => field.split(':'))]),
)

const CODES = { bool: 1, i8: 3, i32: 5, i64: 6, double: 7, binary: 8 }
const codeOf = (type: string): number => CODES[type] ?? (type.endsWith('[]') ? 9 : enums[type] ? 5 : 12)

export function thrift(type: 'Footer' | 'PageHeader' | 'OffsetIndex' | 'ColumnIndex', value: object): Uint8Array {
  const out: number[] = []
  write(out, type, value)
  return new Uint8Array(out)
}

function write(out: number[], type: string, value): void {
  const code = codeOf(type)
  if (code === 1) out.push(value ? 1 : 2)
  else if (code === 3) out.push(value)
  else if (code === 7) out.push(...new Uint8Array(Float64Array.of(value).buffer))
  else if (code === 8) {
    const bytes = typeof value === 'string' ? utf8(value) : value
    out.push(...varint(bytes.length))
    for (const byte of bytes) out.push(byte)
  } else if (code === 9) {
    const item = type.slice(0, -2)
    out.push((Math.min(value.length, 15) << 4) | codeOf(item), ...(value.length < 15 ? [] : varint(value.length)))
    for (const element of value) write(out, item, element)
  } else if (code === 12) writeStruct(out, structs[type], value)
  else out.push(...zigzag(typeof value === 'string' ? enums[type].indexOf(value) : value))
}

function writeStruct(out: number[], fields: string[][], value): void {
  let previous = 0
  for (let id = 1; id <= fields.length; id++) {
    const [name, type] = fields[id - 1]
    if (value[name] === undefined) continue
    const code = type === 'bool' && !value[name] ? 2 : codeOf(type)
    if (id - previous <= 15) out.push(((id - previous) << 4) | code)
    else out.push(code, ...zigzag(id))
    if (type !== 'bool') write(out, type, value[name])
    previous = id
  }
  out.push(0)
}
