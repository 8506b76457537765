import type { Field } from '../../common/data-type.ts'
import { appendRange, countRows, type RowRanges, sliceRanges } from '../../common/row-ranges.ts'
import type { ReadOptions } from '../../scan/provider.ts'
import type { RunScope } from '../../scan/run-scope.ts'
import type { Vector } from '../../vectors/vector.ts'
import { firstAtLeast, mapConcurrently } from './arrays.ts'
import type { PlacedPartition } from './viewed-table.ts'

const OPTIONS: ReadOptions = { dictionaries: 'expand', structLayout: 'aligned', engine: 'vectorized', pruning: true }
const BATCH_BYTES = 2 ** 22
const REMOTE_PARTITIONS_AT_ONCE = 32

/**
 * Reads one column for these ascending row numbers. `onVector` gets the values a few megabytes at a time, in any
 * order, with the position in `rowNumbers` of the first; it returns false to stop. `take` would hold them all, however large.
 */
export async function readRows(
  partitions: readonly PlacedPartition[],
  field: Field,
  rowNumbers: readonly number[],
  scope: RunScope,
  onVector: (vector: Vector, start: number) => boolean,
): Promise<void> {
  const parts = partitions.flatMap(({ partition, start: firstRow }) => {
    const [start, end] = [firstAtLeast(rowNumbers, firstRow), firstAtLeast(rowNumbers, firstRow + partition.numRows)]
    const ranges: number[] = []
    for (let i = start; i < end; i++) appendRange(ranges, rowNumbers[i] - firstRow, rowNumbers[i] - firstRow + 1)
    return start < end ? [{ partition, start, rows: ranges }] : []
  })
  let isWanted = true
  await mapConcurrently(
    parts,
    partitions[0]?.isRemote ? REMOTE_PARTITIONS_AT_ONCE : 1,
    async ({ partition, start, rows }) => {
      if (!isWanted) return
      await partition.unlock?.([field])
      const access = partition.open(scope)
      try {
        const reader = access.reader([field], OPTIONS)
        let left: RowRanges = rows
        reader.expect(left)
        for (let step = countRows(left); left.length > 0 && isWanted; ) {
          await scope.yieldIfBusy()
          const ranges = sliceRanges(left, 0, step)
          const count = countRows(ranges)
          const vectors = await reader.read(ranges, BATCH_BYTES)
          if (typeof vectors === 'number') {
            step = Math.max(1, Math.min(Math.floor(vectors), count - 1))
            continue
          }
          isWanted &&= onVector(vectors[0], start)
          start += count
          left = sliceRanges(left, count, Number.POSITIVE_INFINITY)
        }
      } finally {
        access.close()
      }
    },
  )
}
