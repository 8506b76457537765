import { LEAF_TYPES } from '../support/leaf-types.ts'
import { column, writeParquet } from '../support/writer.ts'

/** 40 null rows of a mebibyte each, in four row groups: a tiny file that is worth workers. */
export function largeWhenDecoded() {
  const element = { type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 2 ** 20 }
  const field = column('blank', { ...LEAF_TYPES.binary, element })
  return writeParquet([field], new Array(40).fill({ blank: null }), { rowGroupRows: 10 })
}
