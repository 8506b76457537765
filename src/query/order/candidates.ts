import { type SortColumn, sortIndices } from '../../compute/sort.ts'
import type { Filter } from '../../filter/filter.ts'
import type { Batch } from '../../vectors/batch.ts'
import type { AnyFixedVector } from '../../vectors/vector.ts'
import { HeldRows } from '../rows/held-rows.ts'
import type { Part } from '../rows/parts.ts'
import type { QueryScope } from '../rows/query-scope.ts'
import type { SortPass } from './sort-pass.ts'
import { Threshold } from './threshold.ts'

/** What sorting takes for each row, beside the row itself. */
const SORT_BYTES = 16
/** Up to this many wanted rows, choosing among them costs less than the reading that a fresh threshold saves. */
const FEW_ROWS = 4096
/** A fresh threshold costs about as much as reading this many local rows, so none is made for fewer. */
const ROWS_BETWEEN_CUTS = 8192
/** How many times the wanted rows may be held. Choosing among them costs about as much as reading them did. */
const SPARE_FACTOR = 4

/** The rows that may be among the first `wanted` in order. The others are dropped when they far outnumber those. */
export class Candidates {
  held = new HeldRows()
  readonly #pass: SortPass
  readonly #wanted: number
  readonly #scope: QueryScope
  readonly #firstFilter: Filter | undefined
  #threshold: Threshold | undefined
  /** Whether rows have come since the threshold was set. */
  #isStale = false
  /** The count of decoded rows from which a fresh threshold is worth making. */
  #nextCutAt = 0
  #isInFileOrder = true
  #lastStart = 0

  /** `guess` stands in for the plan's filter until there are enough rows to give a threshold. */
  constructor(pass: SortPass, wanted: number, scope: QueryScope, guess?: Filter) {
    this.#firstFilter = guess ?? pass.plan.filter
    this.#pass = pass
    this.#wanted = wanted
    this.#scope = scope
  }

  add(batch: Batch, part: Part): void {
    this.held.add(this.#pass.keptVectors(batch, part), batch.numRows)
    this.#isStale = true
    if (part.member.remote) this.#nextCutAt = 0
    this.#isInFileOrder &&= part.start >= this.#lastStart
    this.#lastStart = part.start
    const bytes = (): number => this.held.bytes + this.held.numRows * SORT_BYTES
    const isOver = bytes() > this.#pass.plan.provider.limits.queryBytes
    // A cut that frees little room would have to be made again for every batch.
    if (this.held.numRows >= this.#wanted * (isOver ? 1.1 : SPARE_FACTOR)) this.#cut()
    const advice =
      this.#wanted === Number.POSITIVE_INFINITY
        ? 'Add a limit or a filter, select fewer columns'
        : 'Lower the offset or the limit, or page with a filter on the last key'
    this.#scope.checkMemory(bytes(), 'The rows to sort', advice)
  }

  /** The filter that the rows at `position` and after it must pass to become candidates. */
  readonly filterAt = (position: number): Filter | undefined => {
    const isDue = this.#isStale && this.#scope.run.counters.rowsDecoded >= this.#nextCutAt
    if (isDue && this.#wanted <= Math.min(FEW_ROWS, this.held.numRows)) this.#cut()
    return this.#threshold ? this.#threshold.filterAt(position) : this.#firstFilter
  }

  /** Where the wanted rows are among those held, in order, less the first `skip`. */
  sorted(skip: number): Int32Array {
    return this.held.numRows > skip ? this.#sortedFrom(skip).subarray(skip) : new Int32Array(0)
  }

  /** Where the wanted rows are among those held. Only those from place `from` on are in order. */
  #sortedFrom(from: number): Int32Array {
    const { held } = this
    const { keys, keyColumns, positionColumn } = this.#pass
    const columns: SortColumn[] = keys.map((key, i) => ({ ...key, vector: held.column(keyColumns[i]) }))
    if (!this.#isInFileOrder) {
      columns.push({ vector: held.column(positionColumn as number), descending: false, nullsFirst: false })
    }
    return sortIndices(columns, held.numRows, this.#wanted, { from })
  }

  #cut(): void {
    const { plan, keys, keyColumns, positionColumn } = this.#pass
    const last = this.#wanted - 1
    const earlier = last - Math.min(last >>> 1, FEW_ROWS)
    const vectors = this.held.take(this.#sortedFrom(earlier))
    this.held = new HeldRows()
    this.held.add(vectors, this.#wanted)
    const keyVectors = keyColumns.map(column => vectors[column])
    const position = (vectors[positionColumn as number] as AnyFixedVector).values[last] as number
    this.#threshold = new Threshold(plan, keys, keyVectors, earlier, position)
    this.#isStale = false
    this.#nextCutAt = this.#scope.run.counters.rowsDecoded + ROWS_BETWEEN_CUTS
  }
}
