import { BOUNDARY_ORDERS } from '../common/parquet-enums.ts'
import { type Draft, ThriftReader } from './thrift.ts'

/**
 * A chunk's statistics by page: entry i of each list is about data page i. The lists are as stored, and their lengths
 * may disagree.
 */
export interface ColumnIndex {
  readonly nullPages: readonly boolean[]
  readonly minValues: readonly Uint8Array[]
  readonly maxValues: readonly Uint8Array[]
  readonly boundaryOrder: string
  /** Some writers put -1 for "unknown". */
  readonly nullCounts?: readonly number[]
  readonly nanCounts?: readonly number[]
  /** One histogram after another, each with a bucket per level. */
  readonly definitionLevelHistograms?: readonly number[]
}

export function parseColumnIndex(bytes: Uint8Array): ColumnIndex {
  const reader = new ThriftReader(bytes, 0, 'The column index')
  const index: Draft<ColumnIndex> = {}
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) index.nullPages = reader.list(() => reader.int() === 1)
    else if (id === 2) index.minValues = reader.list(() => reader.binary())
    else if (id === 3) index.maxValues = reader.list(() => reader.binary())
    else if (id === 4) index.boundaryOrder = reader.member(BOUNDARY_ORDERS)
    else if (id === 5) index.nullCounts = reader.list(() => reader.int())
    else if (id === 7) index.definitionLevelHistograms = reader.list(() => reader.count())
    else if (id === 8) index.nanCounts = reader.list(() => reader.int())
    else reader.skip()
  }
  reader.required(index.nullPages, 'the null page flags')
  reader.required(index.minValues, 'the lower bounds')
  reader.required(index.maxValues, 'the upper bounds')
  index.boundaryOrder ??= 'UNORDERED'
  return index as ColumnIndex
}
