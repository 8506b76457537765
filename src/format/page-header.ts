import { ENCODINGS, PAGE_TYPES } from '../common/parquet-enums.ts'
import { ThriftReader } from './thrift.ts'

/** A page's header. Sizes and counts are 31-bit integers, and the level sizes together fit in both page sizes. */
export interface PageHeader {
  /** For any type but these three, only the sizes and the checksum mean anything. */
  type: 'DATA_PAGE' | 'DATA_PAGE_V2' | 'DICTIONARY_PAGE' | (string & {})
  headerSize: number
  compressedSize: number
  uncompressedSize: number
  /** The CRC-32 of the stored body, as an unsigned number. */
  crc: number | undefined
  /** Level entries, or entries of the dictionary. */
  numValues: number
  encoding: string
  /** Always 'RLE' in a V2 page. */
  definitionLevelEncoding: string
  repetitionLevelEncoding: string
  /** Rows in the page. Only a V2 page states them. */
  numRows: number | undefined
  /** Bytes of levels in front of a V2 page's values; 0 in other pages. */
  definitionLevelsSize: number
  repetitionLevelsSize: number
  /** False only in a V2 page whose values are stored as they are. */
  isCompressed: boolean
}

/** Parses the header that starts at `at`. Undefined means that the bytes end inside it. */
export function parsePageHeader(bytes: Uint8Array, at: number): PageHeader | undefined {
  const reader = new ThriftReader(bytes, at, 'A page header')
  try {
    return readPageHeader(reader)
  } catch (error) {
    if (reader.exhausted) return undefined
    throw error
  }
}

function readPageHeader(reader: ThriftReader): PageHeader {
  const start = reader.at
  // Every member is there from the start, so that all headers have one shape.
  const header: PageHeader = {
    type: '',
    headerSize: 0,
    compressedSize: 0,
    uncompressedSize: 0,
    crc: undefined,
    numValues: 0,
    encoding: '',
    definitionLevelEncoding: 'RLE',
    repetitionLevelEncoding: 'RLE',
    numRows: undefined,
    definitionLevelsSize: 0,
    repetitionLevelsSize: 0,
    isCompressed: true,
  }
  let type: string | undefined
  let describedType: string | undefined
  let uncompressedSize: number | undefined
  let compressedSize: number | undefined
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) type = reader.member(PAGE_TYPES)
    else if (id === 2) uncompressedSize = reader.int()
    else if (id === 3) compressedSize = reader.int()
    else if (id === 4) {
      const crc = reader.int()
      header.crc = crc === undefined ? undefined : crc >>> 0
    } else if (id === 5 || id === 7 || id === 8) {
      const detailType = id === 5 ? 'DATA_PAGE' : id === 7 ? 'DICTIONARY_PAGE' : 'DATA_PAGE_V2'
      if (!reader.isStruct() || (type ?? detailType) !== detailType) reader.skip()
      else {
        if (describedType) reader.fail('describes its page twice')
        describedType = detailType
        if (id === 8) readV2Details(reader, header)
        else readDetails(reader, header, id === 5)
      }
    } else reader.skip()
  }
  header.type = reader.required(type, 'the page type')
  header.headerSize = reader.at - start
  header.uncompressedSize = int31(reader, uncompressedSize, 'the uncompressed size')
  header.compressedSize = int31(reader, compressedSize, 'the compressed size')
  if (describedType !== type && (type === 'DATA_PAGE' || type === 'DATA_PAGE_V2' || type === 'DICTIONARY_PAGE')) {
    reader.fail(`lacks the details of a ${type}`)
  }
  const levelsSize = header.definitionLevelsSize + header.repetitionLevelsSize
  if (levelsSize > header.compressedSize || levelsSize > header.uncompressedSize) {
    reader.fail(`gives the levels ${levelsSize} bytes, more than the page has`)
  }
  return header
}

/** Reads the nested header of a data or dictionary page. One function serves, since their first fields are alike. */
function readDetails(reader: ThriftReader, header: PageHeader, hasLevels: boolean): void {
  let numValues: number | undefined
  let encoding: string | undefined
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) numValues = reader.int()
    else if (id === 2) encoding = reader.member(ENCODINGS)
    else if (id === 3 && hasLevels) header.definitionLevelEncoding = reader.member(ENCODINGS) ?? 'RLE'
    else if (id === 4 && hasLevels) header.repetitionLevelEncoding = reader.member(ENCODINGS) ?? 'RLE'
    else reader.skip()
  }
  header.numValues = int31(reader, numValues, 'the number of values')
  header.encoding = reader.required(encoding, 'the encoding')
}

function readV2Details(reader: ThriftReader, header: PageHeader): void {
  let numValues: number | undefined
  let numRows: number | undefined
  let encoding: string | undefined
  let definitionSize: number | undefined
  let repetitionSize: number | undefined
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) numValues = reader.int()
    else if (id === 3) numRows = reader.int()
    else if (id === 4) encoding = reader.member(ENCODINGS)
    else if (id === 5) definitionSize = reader.int()
    else if (id === 6) repetitionSize = reader.int()
    else if (id === 7) header.isCompressed = reader.bool() ?? true
    else reader.skip()
  }
  header.numValues = int31(reader, numValues, 'the number of values')
  header.numRows = int31(reader, numRows, 'the number of rows')
  header.encoding = reader.required(encoding, 'the encoding')
  header.definitionLevelsSize = int31(reader, definitionSize, "the definition levels' size")
  header.repetitionLevelsSize = int31(reader, repetitionSize, "the repetition levels' size")
}

function int31(reader: ThriftReader, value: number | undefined, name: string): number {
  const natural = reader.natural(value, name)
  return natural <= 0x7fffffff ? natural | 0 : reader.fail(`gives ${value} as ${name}`)
}
