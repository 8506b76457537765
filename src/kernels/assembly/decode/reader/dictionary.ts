// A chunk's dictionary. Its entries stay in the page unless they have to be converted.
import { locatePlain } from '../encodings/byte-arrays'
import { PageHeader } from '../format/page-header'
import { failWith } from '../host'
import {
  AS_BYTES,
  AS_NULLS,
  AS_STORED,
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
import { openValues } from './values'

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
