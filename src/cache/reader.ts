import type { Field } from '../common/data-type.ts'
import { countRows, type RowRanges } from '../common/row-ranges.ts'
import { conform } from '../compute/conform.ts'
import { expandedByteLengthOf } from '../compute/expanded-size.ts'
import { withLayout } from '../compute/layout.ts'
import { takeRanges } from '../compute/take.ts'
import type { PartitionReader, ReadOptions, RunContext } from '../scan/provider.ts'
import { byteLengthOf } from '../vectors/size.ts'
import { sliceVector } from '../vectors/slice.ts'
import type { Vector } from '../vectors/vector.ts'
import { assemble } from './node-data.ts'
import type { Selection } from './nodes.ts'
import type { StoredBatch, StoredTable } from './stored-table.ts'

/** Reads some fields of a run of batches. It holds on to the batch it is in, so eviction cannot take that away. */
export class BatchReader implements PartitionReader {
  readonly #selections: readonly Selection[]
  #current: { batch: StoredBatch; vectors: Vector[] } | undefined

  constructor(
    private readonly table: StoredTable,
    private readonly batches: readonly StoredBatch[],
    private readonly fields: readonly Field[],
    private readonly options: ReadOptions,
    private readonly context: RunContext,
    private readonly onRead: (batch: StoredBatch) => void,
  ) {
    this.#selections = table.tree.select(fields)
  }

  /** Nothing is fetched ahead: it would push data out of the budget before its turn. */
  expect(): void {}

  boundary(row: number): number {
    const batch = this.#batchAt(row)
    return this.#startOf(batch) + batch.numRows
  }

  async read(ranges: RowRanges, maxBytes: number): Promise<Vector[] | number> {
    const batch = this.#batchAt(ranges[0])
    if (this.#current?.batch !== batch) {
      const dataAt = await this.table.fetch(batch, this.#selections, this.context)
      this.#current = { batch, vectors: this.#selections.map(selection => assemble(selection, dataAt)) }
      this.onRead(batch)
    }
    const start = this.#startOf(batch)
    const within = start === 0 ? ranges : ranges.map(row => row - start)
    // A slice shares offsets too, where takeRanges would make them start at 0.
    const taken = this.#current.vectors.map(vector =>
      within.length === 2 ? sliceVector(vector, within[0], within[1]) : takeRanges(vector, within),
    )
    const rows = countRows(ranges)
    const measure = this.options.dictionaries === 'expand' ? expandedByteLengthOf : byteLengthOf
    const bytes = taken.reduce((sum, vector) => sum + measure(vector), 0)
    if (rows > 1 && bytes > maxBytes) return Math.max(1, Math.floor((rows * maxBytes) / bytes))
    return taken.map((vector, i) => withLayout(conform(vector, this.fields[i].type), this.options))
  }

  #startOf(batch: StoredBatch): number {
    return batch.firstRow - this.batches[0].firstRow
  }

  #batchAt(row: number): StoredBatch {
    return this.batches.findLast(batch => this.#startOf(batch) <= row) as StoredBatch
  }
}
