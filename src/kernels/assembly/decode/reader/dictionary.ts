// A chunk's dictionary. Its entries stay in the page unless they have to be converted.
import { copyLoosely } from '../bits'
import { locatePlain } from '../encodings/byte-arrays'
import { PageHeader } from '../format/page-header'
import { BATCH, failWith } from '../host'
import {
  AS_BYTES,
  AS_NULLS,
  AS_STORED,
  BATCH_ENTRIES,
  BATCH_ENTRY_DATA,
  BATCH_ENTRY_OFFSETS,
  BOOLEAN,
  BYTE_ARRAY,
  DICTIONARY_ENCODING,
  DICTIONARY_TOO_SHORT,
  PIECE,
  PLAIN,
  PLAIN_DICTIONARY,
} from '../layout'
import { Column } from './column'
import { readConverted } from './fixed-values'
import { openValues, unconverted, unpicked } from './values'

/** Takes in the dictionary page at `start`, which lies in `column.dictionaryPage` unless it was not compressed. */
export function loadDictionary(column: Column, header: PageHeader, start: usize, end: usize): void {
  const entries = header.numValues
  const size = <u32>(end - start)
  const type = column.physicalType
  if (header.encoding !== PLAIN && header.encoding !== PLAIN_DICTIONARY)
    failWith(DICTIONARY_ENCODING, header.encoding, 0)
  const leastBits: u64 = type === BYTE_ARRAY ? 32 : type === BOOLEAN ? 1 : max<u64>(1, (<u64>column.storedWidth) << 3)
  if (<f64>leastBits * entries > <f64>size * 8) failWith(DICTIONARY_TOO_SHORT, entries, 0)
  const conversion = column.conversion
  if (conversion === AS_STORED || conversion === AS_BYTES) {
    if (start !== column.dictionaryPage.address) memory.copy(column.dictionaryPage.reserve(size), start, size)
    const page = column.dictionaryPage.address
    column.lookup = conversion === AS_STORED ? page : column.dictionary.reserve((<u64>entries) << 3)
    if (conversion === AS_BYTES) column.longestEntry = locatePlain(page, page + size, entries, column.lookup)
  } else if (conversion !== AS_NULLS) {
    column.lookup = column.dictionary.reserve(<u64>entries * column.width)
    openValues(column, PLAIN, start, end)
    for (let done: u32 = 0; done < entries; done += PIECE) {
      readConverted(column, min<u32>(PIECE, entries - done), column.lookup + done * column.width)
    }
    column.dictionaryPage.release()
  }
  column.entries = entries
  column.hasDictionary = true
}

export function releaseDictionary(column: Column): void {
  column.dictionaryPage.release()
  column.dictionary.release()
  column.entries = 0
  column.hasDictionary = false
  column.soughtDictionary = false
}

/** Adds a dictionary of byte arrays to the finished batch, in Arrow's layout. */
export function exportDictionary(column: Column): void {
  const offsets = unpicked.reserve((<u64>column.entries + 1) << 2)
  const data = unconverted.reserve(column.dictionaryPage.capacity)
  let used: u32 = 0
  store<u32>(offsets, 0)
  for (let i: u32 = 0; i < column.entries; i++) {
    const entry = column.lookup + (i << 3)
    inline.always(copyLoosely(data + used, load<u32>(entry), load<u32>(entry, 4)))
    used += load<u32>(entry, 4)
    store<u32>(offsets + (i << 2), used, 4)
  }
  store<u32>(BATCH, column.entries, BATCH_ENTRIES * 4)
  store<u32>(BATCH, offsets, BATCH_ENTRY_OFFSETS * 4)
  store<u32>(BATCH, data, BATCH_ENTRY_DATA * 4)
  column.exportedDictionary = true
}
