import { DATA_PAGE, DATA_PAGE_V2, DICTIONARY_PAGE, RLE } from '../layout'
import {
  FALSE,
  firstField,
  gaveUp,
  giveUp,
  nextField,
  position,
  readInt31,
  readInteger,
  skipField,
  startThrift,
  TRUE,
  wireType,
} from './thrift'

/** As `PageHeader` in src/format/page-header.ts, with enums as numbers. */
@unmanaged
export class PageHeader {
  type: i32
  headerSize: u32
  compressedSize: u32
  uncompressedSize: u32
  numValues: u32
  encoding: i32
  definitionEncoding: i32
  repetitionEncoding: i32
  definitionsSize: u32
  repetitionsSize: u32
  isCompressed: bool
  hasCrc: bool
  crc: u32
}

/** Returns false for a header that is cut short, damaged or unusual. */
export function parsePageHeader(header: PageHeader, start: usize, end: usize): bool {
  header.definitionEncoding = RLE
  header.repetitionEncoding = RLE
  header.definitionsSize = 0
  header.repetitionsSize = 0
  header.isCompressed = true
  header.hasCrc = false
  startThrift(start, end)
  if (nextField(0) !== 1) return false
  const type = <i32>readInt31()
  header.type = type
  if (nextField(1) !== 2) return false
  header.uncompressedSize = readInt31()
  if (nextField(2) !== 3) return false
  header.compressedSize = readInt31()
  let id = nextField(3)
  if (id === 4) {
    header.hasCrc = true
    header.crc = <u32>readInteger()
    id = nextField(id)
  }
  if (id === 8 && type === DATA_PAGE_V2) readV2Details(header)
  else if ((id === 5 && type === DATA_PAGE) || (id === 7 && type === DICTIONARY_PAGE)) readDetails(header, id === 5)
  else return false
  if (nextField(id) !== 0 || gaveUp) return false
  header.headerSize = <u32>(position - start)
  return header.definitionsSize + header.repetitionsSize <= min(header.compressedSize, header.uncompressedSize)
}

/** DataPageHeader and DictionaryPageHeader begin alike. */
function readDetails(header: PageHeader, hasLevels: bool): void {
  let seen: u32 = 0
  for (let id = firstField(); id; id = nextField(id)) {
    if (id === 1) header.numValues = readInt31()
    else if (id === 2) header.encoding = readInt31()
    else if (id === 3 && hasLevels) header.definitionEncoding = readInt31()
    else if (id === 4 && hasLevels) header.repetitionEncoding = readInt31()
    else skipField()
    seen |= 1 << min(id, 31)
  }
  if (~seen & 0b110) giveUp()
}

function readV2Details(header: PageHeader): void {
  let seen: u32 = 0
  for (let id = firstField(); id; id = nextField(id)) {
    if (id === 1) header.numValues = readInt31()
    else if (id === 3) readInt31()
    else if (id === 4) header.encoding = readInt31()
    else if (id === 5) header.definitionsSize = readInt31()
    else if (id === 6) header.repetitionsSize = readInt31()
    else if (id === 7 && wireType <= FALSE) header.isCompressed = wireType === TRUE
    else if (id === 7) giveUp()
    else skipField()
    seen |= 1 << min(id, 31)
  }
  if (~seen & 0b1111010) giveUp()
}
