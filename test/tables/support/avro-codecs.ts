import { DEFLATE } from '../../../scripts/table-writers/avro.mjs'
import { bigEndian, concatBytes } from '../../support/bytes.ts'
import { COMPRESSORS, crc32 } from '../../support/compressors.ts'

export const AVRO_CODECS = [
  { name: 'null', compress: bytes => bytes },
  DEFLATE,
  { name: 'snappy', compress: bytes => concatBytes([COMPRESSORS.SNAPPY(bytes), bigEndian(crc32(bytes), 4)]) },
  { name: 'zstandard', compress: COMPRESSORS.ZSTD },
]
