// The few numbers of ColumnChunk structs that reading needs. Statistics and the rest are stepped over.
import {
  CHUNK_CODEC,
  CHUNK_FLAGS,
  CHUNK_INFLATED_BYTES,
  CHUNK_PHYSICAL_TYPE,
  CHUNK_SIZE,
  CHUNK_START,
  CHUNK_STORED_BYTES,
  CHUNK_VALUE_BYTES,
  CHUNK_VALUES,
  HAS_OFFSET_INDEX,
} from '../layout'
import {
  firstField,
  gaveUp,
  giveUp,
  nextField,
  position,
  readCount,
  skipField,
  skipStruct,
  startThrift,
} from './thrift'

/** The ids of type, codec, number of values, both sizes and the first data page's position. */
const REQUIRED_FIELDS: u32 = 0b1011110010

function put(record: usize, index: i32, value: i64): void {
  store<f64>(record + (index << 3), <f64>value)
}

/** Writes the address of each of `count` structs that lie back to back, and of their end. False means an unusual one. */
export function locateStructs(start: usize, end: usize, count: u32, addresses: usize): bool {
  startThrift(start, end)
  for (; count > 0 && !gaveUp; count--) {
    store<usize>(addresses, position)
    addresses += 4
    skipStruct()
  }
  store<usize>(addresses, position)
  return !gaveUp
}

/** Fills a record for each of `count` structs that lie back to back. From an unusual one on, the type is -1. */
export function describeChunks(start: usize, end: usize, count: u32, record: usize): void {
  startThrift(start, end)
  for (; count > 0; count--) {
    let described = 0
    put(record, CHUNK_FLAGS, 0)
    for (let id = nextField(0); id; id = nextField(id)) {
      // Data in another file, and encryption.
      if (id === 1 || id === 8 || id === 9) giveUp()
      else if (id === 4) put(record, CHUNK_FLAGS, readCount() ? HAS_OFFSET_INDEX : 0)
      else if (id !== 3) skipField()
      else {
        readMetadata(record)
        described++
      }
    }
    if (gaveUp || described !== 1) put(record, CHUNK_PHYSICAL_TYPE, -1)
    record += CHUNK_SIZE * 8
  }
}

function readMetadata(record: usize): void {
  let seen: u32 = 0
  let inflatedBytes: i64 = 0
  let valueBytes: i64 = -1
  let dataOffset: i64 = 0
  let dictionaryOffset: i64 = 0
  for (let id = firstField(); id; id = nextField(id)) {
    if (id === 1) put(record, CHUNK_PHYSICAL_TYPE, readCount())
    else if (id === 4) put(record, CHUNK_CODEC, readCount())
    else if (id === 5) put(record, CHUNK_VALUES, readCount())
    else if (id === 6) inflatedBytes = readCount()
    else if (id === 7) put(record, CHUNK_STORED_BYTES, readCount())
    else if (id === 9) dataOffset = readCount()
    else if (id === 11) dictionaryOffset = readCount()
    else if (id === 16) {
      for (let size = firstField(); size; size = nextField(size)) {
        if (size === 1) valueBytes = readCount()
        else skipField()
      }
    } else skipField()
    seen |= 1 << min(id, 31)
  }
  if (~seen & REQUIRED_FIELDS) giveUp()
  put(record, CHUNK_START, dictionaryOffset ? min(dictionaryOffset, dataOffset) : dataOffset)
  put(record, CHUNK_INFLATED_BYTES, inflatedBytes)
  put(record, CHUNK_VALUE_BYTES, valueBytes < 0 ? inflatedBytes : valueBytes)
}
