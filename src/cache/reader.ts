import { shrunkRowCount } from '../common/byte-budget.ts'
import type { Field } from '../common/data-type.ts'
import { pace } from '../common/next-task.ts'
import { countRows } from '../common/row-ranges.ts'
import { conform } from '../compute/conform.ts'
import { expandedByteLengthOf } from '../compute/expanded-size.ts'
import { withLayout } from '../compute/layout.ts'
import { takeRanges } from '../compute/take.ts'
import type { PartitionReader, ReadOptions, RunContext } from '../scan/provider.ts'
import { byteLengthOf } from '../vectors/size.ts'
import { sliceVector } from '../vectors/slice.ts'
import type { Vector } from '../vectors/vector.ts'
import { assemble } from './node-data.ts'
import type { StoredBatch, StoredTable } from './stored-table.ts'

/** Reads some fields of a run of batches. The reader keeps its current batch, so that eviction cannot take it. */
export function batchReader(
  table: StoredTable,
  batches: readonly StoredBatch[],
  fields: readonly Field[],
  options: ReadOptions,
  context: RunContext,
  onRead: (batch: StoredBatch) => void,
): PartitionReader {
  const projections = table.tree.select(fields)
  const startOf = (batch: StoredBatch): number => batch.firstRow - batches[0].firstRow
  const batchAt = (row: number) => batches.findLast(batch => startOf(batch) <= row) as StoredBatch
  let current: { batch: StoredBatch; vectors: Vector[] } | undefined
  return {
    // Nothing is fetched ahead, since that would push data out of the budget before its turn.
    expect() {},
    boundary(row) {
      const batch = batchAt(row)
      return startOf(batch) + batch.numRows
    },
    async read(ranges, maxBytes) {
      const batch = batchAt(ranges[0])
      if (current?.batch !== batch) {
        const dataAt = await table.fetch(batch, projections, context)
        current = { batch, vectors: projections.map(projection => assemble(projection, dataAt)) }
        onRead(batch)
      }
      const turn = pace(context.signal)
      if (turn) await turn
      const start = startOf(batch)
      const within = start === 0 ? ranges : ranges.map(row => row - start)
      // A slice shares offsets too. The run trims it, unless only a filter looks at it.
      const taken = current.vectors.map(vector =>
        within.length === 2 ? sliceVector(vector, within[0], within[1]) : takeRanges(vector, within),
      )
      const rows = countRows(ranges)
      const measure = options.dictionaries === 'expand' ? expandedByteLengthOf : byteLengthOf
      const bytes = taken.reduce((sum, vector) => sum + measure(vector), 0)
      if (rows > 1 && bytes > maxBytes) return shrunkRowCount(rows, bytes, maxBytes)
      return taken.map((vector, i) => withLayout(conform(vector, fields[i].type), options))
    },
  }
}
