// Members of the format's enums, by number.

export const PHYSICAL_TYPES = [
  'BOOLEAN',
  'INT32',
  'INT64',
  'INT96',
  'FLOAT',
  'DOUBLE',
  'BYTE_ARRAY',
  'FIXED_LEN_BYTE_ARRAY',
]

export const CONVERTED_TYPES = [
  'UTF8',
  'MAP',
  'MAP_KEY_VALUE',
  'LIST',
  'ENUM',
  'DECIMAL',
  'DATE',
  'TIME_MILLIS',
  'TIME_MICROS',
  'TIMESTAMP_MILLIS',
  'TIMESTAMP_MICROS',
  'UINT_8',
  'UINT_16',
  'UINT_32',
  'UINT_64',
  'INT_8',
  'INT_16',
  'INT_32',
  'INT_64',
  'JSON',
  'BSON',
  'INTERVAL',
]

/** Ids of the LogicalType union. */
export const LOGICAL_TYPES = [
  '',
  'STRING',
  'MAP',
  'LIST',
  'ENUM',
  'DECIMAL',
  'DATE',
  'TIME',
  'TIMESTAMP',
  '',
  'INTEGER',
  'UNKNOWN',
  'JSON',
  'BSON',
  'UUID',
  'FLOAT16',
  'VARIANT',
  'GEOMETRY',
  'GEOGRAPHY',
  'FILE',
]

export const REPETITIONS = ['REQUIRED', 'OPTIONAL', 'REPEATED']

export const ENCODINGS = [
  'PLAIN',
  '',
  'PLAIN_DICTIONARY',
  'RLE',
  'BIT_PACKED',
  'DELTA_BINARY_PACKED',
  'DELTA_LENGTH_BYTE_ARRAY',
  'DELTA_BYTE_ARRAY',
  'RLE_DICTIONARY',
  'BYTE_STREAM_SPLIT',
  'ALP',
]

export const CODECS = ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'LZO', 'BROTLI', 'LZ4', 'ZSTD', 'LZ4_RAW']

export const PAGE_TYPES = ['DATA_PAGE', 'INDEX_PAGE', 'DICTIONARY_PAGE', 'DATA_PAGE_V2']

export const BOUNDARY_ORDERS = ['UNORDERED', 'ASCENDING', 'DESCENDING']

/** Ids of the ColumnOrder union. */
export const COLUMN_ORDERS = ['', 'TYPE_ORDER', 'IEEE_754_TOTAL_ORDER', 'INT96_TIMESTAMP_ORDER']

export const EDGE_ALGORITHMS = ['SPHERICAL', 'VINCENTY', 'THOMAS', 'ANDOYER', 'KARNEY']

/** The name of an enum's member, or `UNKNOWN(n)`. */
export function memberName(names: readonly string[], value: number): string {
  return names[value] || `UNKNOWN(${value})`
}

/** The reverse of `memberName`. */
export function memberNumber(names: readonly string[], name: string): number {
  const known = names.indexOf(name)
  return known < 0 ? Math.max(-1, Math.min(2 ** 31 - 1, Number(name.slice('UNKNOWN('.length, -1)) || -1)) : known
}
