// The errors for the faults that the decoding kernels report by number.
import { corrupt, ParquetError } from '../common/errors.ts'
import { overLimit } from '../common/limits.ts'
import { ENCODINGS, memberName, PHYSICAL_TYPES } from '../common/parquet-enums.ts'
import * as fault from './assembly/decode/layout.ts'
import { damagedBlock, type KernelFault } from './fault.ts'

const unsupported = (reason: string): ParquetError => new ParquetError('UNSUPPORTED', reason)
const unsupportedEncoding = (encoding: number, values: string): ParquetError =>
  unsupported(`The encoding ${memberName(ENCODINGS, encoding)} is not supported for ${values} values`)

const ERRORS: Readonly<Record<number, (first: number, second: number) => ParquetError>> = {
  [fault.RUNS_END_EARLY]: () => corrupt('The levels or dictionary keys end before the page has all of its values'),
  [fault.LEVEL_TOO_HIGH]: () => corrupt('A level or a boolean is above its maximum'),
  [fault.LEVELS_INCONSISTENT]: () => corrupt('A repetition level continues a list that is null or empty'),
  [fault.KEY_OUT_OF_RANGE]: () => corrupt('A dictionary key is past the end of the dictionary'),
  [fault.VALUES_END_EARLY]: () => corrupt('The page ends before all of its values'),
  [fault.DELTA_HEADER]: () => corrupt('A delta header has an impossible block size or count'),
  [fault.DELTA_WIDTH]: () => corrupt('A delta miniblock is wider than 64 bits'),
  [fault.PREFIX_TOO_LONG]: () => corrupt('A prefix is longer than the value before it'),
  [fault.DECIMAL_TOO_WIDE]: () => corrupt('A decimal is too large for its precision'),
  [fault.INT96_OVERFLOW]: () =>
    unsupported("An INT96 timestamp is outside the years that nanoseconds cover; set int96Unit to 'us' or 'ms'"),
  [fault.ALP_VECTOR]: () => corrupt('An ALP vector has an impossible exponent, width or exception'),
  [fault.WRONG_LENGTH]: () => corrupt('A value has a length that its type does not allow'),
  [fault.ALP_MODE]: (mode, encoding) =>
    unsupported(`ALP mode ${mode} with integer encoding ${encoding} is not supported`),
  [fault.ALP_VECTOR_SIZE]: logSize => corrupt(`An ALP vector cannot have 2^${logSize} values`),
  [fault.DECIMAL_TOO_LONG]: bytes => corrupt(`A decimal takes more than ${bytes} bytes`),
  [fault.KEY_WIDTH]: width => corrupt(`Dictionary keys cannot be ${width} bits wide`),
  [fault.SPLIT_LENGTH]: (bytes, width) => corrupt(`The ${bytes} bytes of split values are not a multiple of ${width}`),
  [fault.LEVEL_ENCODING]: encoding =>
    unsupported(`The level encoding ${memberName(ENCODINGS, encoding)} is not supported`),
  [fault.VALUE_ENCODING]: (encoding, type) => unsupportedEncoding(encoding, memberName(PHYSICAL_TYPES, type)),
  [fault.DICTIONARY_ENCODING]: encoding => unsupportedEncoding(encoding, 'dictionary'),
  [fault.DICTIONARY_TOO_SHORT]: entries => corrupt(`The dictionary page is too short for ${entries} entries`),
  [fault.DICTIONARY_NOT_FIRST]: () => corrupt('A dictionary page is not the first page of its chunk'),
  [fault.LEVELS_PAST_PAGE]: () => corrupt('The levels run past the end of the page'),
  [fault.PAGE_PAST_CHUNK]: () => corrupt('The page runs past the end of its column chunk'),
  [fault.SNAPPY_DAMAGED]: size => damagedBlock('SNAPPY', size),
  [fault.TOO_MANY_VALUES]: values =>
    corrupt(`The pages hold more than the ${values} values that the column chunk declares`),
  [fault.TOO_FEW_VALUES]: (left, rows) =>
    corrupt(`The column chunk declares ${left} more values than its ${rows} rows hold`),
  [fault.TOO_MANY_ROWS]: rows => corrupt(`The column chunk has more than the ${rows} rows of its row group`),
  [fault.TOO_FEW_ROWS]: (found, rows) => corrupt(`The column chunk ends after ${found} of ${rows} rows`),
  [fault.STARTS_INSIDE_ROW]: () => corrupt('The column chunk begins in the middle of a row'),
  [fault.INDEX_DISAGREES]: () =>
    corrupt('The offset index disagrees with the pages on where rows begin; `pruning: false` reads without it'),
  [fault.PAGE_TOO_LARGE]: (size, limit) => overLimit('pageBytes', limit, size, "A page's size"),
  [fault.INFLATED_TOO_LARGE]: (size, limit) =>
    overLimit('inflatedBytes', limit, size, 'The size of the pages read so far'),
  [fault.ROW_TOO_LONG]: (values, limit) => overLimit('rowValues', limit, values, 'The number of values in a row'),
}

export function errorOf(cause: KernelFault): ParquetError {
  const { code, reason } = ERRORS[cause.fault](cause.first, cause.second)
  return new ParquetError(code, reason, {}, { cause })
}
