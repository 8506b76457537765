import type { Field } from '../../common/data-type.ts'
import { ParquetError } from '../../common/errors.ts'
import { clipRanges, countRows, type RowRanges, sliceRanges } from '../../common/row-ranges.ts'
import type { Partition, ReadOptions } from '../../scan/provider.ts'
import type { RunScope } from '../../scan/run-scope.ts'
import { type Batch, createBatch } from '../../vectors/batch.ts'
import { byteLengthOf } from '../../vectors/size.ts'

const OPTIONS: ReadOptions = { dictionaries: 'expand', structLayout: 'aligned', engine: 'vectorized', pruning: true }
const BATCH_BYTES = 2 ** 24

/**
 * Reads one column for given rows of the file. A scan could reach the same rows only by testing the filter again on all
 * that come before them.
 */
export async function readRows(
  partitions: readonly Partition[],
  field: Field,
  rows: RowRanges,
  maxBytes: number,
  scope: RunScope,
): Promise<Batch[]> {
  const batches: Batch[] = []
  let bytes = 0
  for (const partition of partitions) {
    const { firstRow, numRows } = partition
    if (firstRow + numRows <= rows[0] || firstRow >= rows[rows.length - 1]) continue
    let left: RowRanges = clipRanges(rows, firstRow, firstRow + numRows).map(row => row - firstRow)
    if (left.length === 0) continue
    await partition.unlock?.([field])
    const access = partition.open(scope)
    try {
      const reader = access.reader([field], OPTIONS)
      reader.expect(left)
      for (let step = countRows(left); left.length > 0; ) {
        await scope.yieldIfBusy()
        const ranges = sliceRanges(left, 0, step)
        const count = countRows(ranges)
        const vectors = await reader.read(ranges, BATCH_BYTES)
        if (typeof vectors === 'number') {
          step = Math.max(1, Math.min(Math.floor(vectors), count - 1))
          continue
        }
        bytes += byteLengthOf(vectors[0])
        if (bytes > maxBytes) throw new ParquetError('LIMIT', 'These values are too large to be shown in a table')
        batches.push(createBatch([field], vectors, count))
        left = sliceRanges(left, count, Number.POSITIVE_INFINITY)
      }
    } finally {
      access.close()
    }
  }
  return batches
}
