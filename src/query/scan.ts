import type { Field } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { onDemand } from '../common/on-demand.ts'
import type { AggregateOptions } from '../scan/aggregate-options.ts'
import type { Estimate } from '../scan/estimate.ts'
import type { ExplainOptions, Explanation } from '../scan/explain.ts'
import type { ScanOptions, TakeOptions } from '../scan/options.ts'
import { parallelismOf, type Split, type SplitOptions } from '../scan/parallelism.ts'
import { planScan, type ScanPlan } from '../scan/plan.ts'
import type { Provider, SortKey } from '../scan/provider.ts'
import { type CountingProvider, countRun, type ScanRun } from '../scan/run.ts'
import type { Batch } from '../vectors/batch.ts'
import { createTable, type Table } from '../vectors/table.ts'
import { resolveForm } from '../vectors/values/form.ts'
import type { ValueOptions } from '../vectors/vector.ts'
import { loadQueries, loadQueryReports, runOf } from './doors.ts'
import { snapshot } from './snapshot.ts'

/** An immutable description of what to read. Each iteration or call is a run of its own. */
export interface Scan<Row = Record<string, unknown>> extends AsyncIterable<Batch<Row>> {
  /** The fields of every batch: the selected columns, then the row number and the file name if they are asked for. */
  readonly schema: readonly Field[]
  /** Starts a run whose metrics can be watched and whose filter can be narrowed. */
  run(): ScanRun<Row>
  /** Reads all batches into memory. */
  toTable(): Promise<Table<Row>>
  /** Reads all rows into memory, as plain objects. */
  toRows(options?: ValueOptions): Promise<Row[]>
  /** The rows as plain objects, one at a time. Only a few thousand are held at once. */
  rows(options?: ValueOptions): AsyncIterable<Row>
  /** One array for each top-level column: a typed array where the values are numbers and none is null. */
  toColumns(options?: ValueOptions): Promise<Record<string, ArrayLike<unknown>>>
  /** The batches as a web stream. Nothing is read until it is pulled, and cancelling it ends the run. */
  stream(): ReadableStream<Batch<Row>>
  /** The number of rows that a run returns. Only the filter's columns are read, where statistics leave it open. */
  count(): Promise<number>
  /** Groups the rows and computes values for each group. Only the groups are held in memory. */
  aggregate(options: AggregateOptions): Promise<Table>
  /** What a run would read and what it would skip. Reads metadata and indexes, but no data page. */
  explain(options?: ExplainOptions): Promise<Explanation>
  /** Bounds on the rows and values of the result, and about its size. Reads no data page. */
  estimate(): Promise<Estimate>
  /** The keys by which the result is known to be sorted, most significant first. Empty if there are none. */
  ordering(): Promise<readonly SortKey[]>
  /** Parts of the scan that any process can run with `openSplit`. Refused with an offset, limit, order or sample. */
  splits(options?: SplitOptions): Promise<Split[]>
}

/** What can be scanned: a dataset or a cached table. `Row` is taken on trust, and not checked against the schema. */
export interface Scannable<Row = Record<string, unknown>> {
  /** All of the columns. */
  readonly schema: readonly Field[]
  /**
   * Describes a scan, and reads nothing yet. Throws at once for an unknown column, a bad filter or a bad option. The
   * keys of `orderBy` are looked up when the scan is first used.
   */
  scan<As = Row>(options?: ScanOptions): Scan<As>
  /** The rows at these 0-based positions of an unfiltered scan, in the order given. Repeats are allowed. */
  take<As = Row>(positions: Iterable<number | bigint>, options?: TakeOptions): Promise<Table<As>>
}

export interface ScanInternals {
  readonly provider: Provider
  readonly options: ScanOptions
  readonly plan: ScanPlan
}

const loadExplain = /* @__PURE__ */ onDemand('explain()', () => import('../scan/explain.ts'))
const loadColumns = /* @__PURE__ */ onDemand('toColumns()', () => import('../vectors/columns.ts'))
const loadEstimate = /* @__PURE__ */ onDemand('estimate()', () => import('../scan/estimate.ts'))
const loadAggregate = /* @__PURE__ */ onDemand('aggregate()', () => import('./aggregate/aggregate.ts'))
const loadOrdering = /* @__PURE__ */ onDemand('ordering()', () => import('../scan/ordering.ts'))

/** Rows made at a time by `rows`: few enough to be collected young. */
const ROWS_AT_A_TIME = 2048

const internals = /* @__PURE__ */ new WeakMap<object, ScanInternals>()

class PlannedScan<Row> implements Scan<Row> {
  readonly schema: readonly Field[]
  readonly #plan: ScanPlan

  constructor(provider: Provider, options: ScanOptions) {
    this.#plan = planScan(provider, options)
    internals.set(this, { provider, options: { ...options }, plan: this.#plan })
    this.schema = this.#plan.schema
  }

  run(): ScanRun<Row> {
    return runOf(this.#plan)
  }

  [Symbol.asyncIterator](): AsyncIterator<Batch<Row>> {
    return this.run()[Symbol.asyncIterator]()
  }

  async toTable(): Promise<Table<Row>> {
    const run = this.run()
    const batches: Batch[] = []
    for await (const batch of run) batches.push(batch)
    return createTable(this.schema, batches, { ...run.metrics })
  }

  async toRows(options?: ValueOptions): Promise<Row[]> {
    const form = resolveForm(options, this.#plan.provider.values)
    const rows: Row[] = []
    for await (const batch of this.#runForValues(this.#plan.batchRows))
      for (const row of batch.toRows<Row>(form)) rows.push(row)
    return rows
  }

  rows(options?: ValueOptions): AsyncIterable<Row> {
    const run = (): ScanRun => this.#runForValues(Math.min(this.#plan.batchRows, ROWS_AT_A_TIME))
    const defaults = this.#plan.provider.values
    return {
      async *[Symbol.asyncIterator]() {
        const form = resolveForm(options, defaults)
        for await (const batch of run()) for (const row of batch.toRows<Row>(form)) yield row
      },
    }
  }

  async toColumns(options?: ValueOptions): Promise<Record<string, ArrayLike<unknown>>> {
    const form = resolveForm(options, this.#plan.provider.values)
    const { columnArrays } = await loadColumns()
    const batches: Batch[] = []
    for await (const batch of this.#runForValues(this.#plan.batchRows)) batches.push(batch)
    return columnArrays(this.schema, batches, form)
  }

  stream(): ReadableStream<Batch<Row>> {
    const batches = this[Symbol.asyncIterator]()
    return new ReadableStream<Batch<Row>>(
      {
        async pull(controller) {
          const { done, value } = await batches.next()
          if (done) controller.close()
          else controller.enqueue(value)
        },
        cancel: async () => void (await batches.return?.()),
      },
      { highWaterMark: 0 },
    )
  }

  async count(): Promise<number> {
    const plan = this.#plan
    const count = (plan.provider as CountingProvider).count ?? countRun
    return count(plan.query ? (await loadQueries()).planToCount(plan) : plan)
  }

  async aggregate(options: AggregateOptions): Promise<Table> {
    options = snapshot(options)
    return (await loadAggregate()).aggregate(this.#plan, options)
  }

  async explain(options?: ExplainOptions): Promise<Explanation> {
    options = snapshot(options)
    if (options?.aggregate !== undefined) return (await loadAggregate()).explainAggregate(this.#plan, options)
    return (await (this.#plan.query ? loadQueryReports : loadExplain)()).explain(this.#plan, options)
  }

  async estimate(): Promise<Estimate> {
    return (await (this.#plan.query ? loadQueryReports : loadEstimate)()).estimate(this.#plan)
  }

  async ordering(): Promise<SortKey[]> {
    return (await (this.#plan.query ? loadQueryReports : loadOrdering)()).ordering(this.#plan)
  }

  async splits(options?: SplitOptions): Promise<Split[]> {
    const parallelism = parallelismOf(this.#plan)
    if (!parallelism) throw new ParquetError('UNSUPPORTED', 'A cached table has no splits; split the scan of its files')
    return parallelism.splits(this.#plan, (internals.get(this) as ScanInternals).options, options ?? {})
  }

  /** A run for JavaScript values. It keeps dictionaries, so that each of their strings is made only once. */
  #runForValues(batchRows: number): ScanRun {
    const plan = this.#plan
    return runOf({ ...plan, batchRows, read: { ...plan.read, dictionaries: 'any' } })
  }
}

export function createScan<Row = Record<string, unknown>>(provider: Provider, options: ScanOptions = {}): Scan<Row> {
  return new PlannedScan<Row>(provider, snapshot(options))
}

export async function takeFrom<Row>(
  provider: Provider,
  positions: Iterable<number | bigint>,
  options: TakeOptions = {},
): Promise<Table<Row>> {
  // The positions are copied at once, since a loader may shuffle its array again while the rows are read.
  const given = Symbol.iterator in Object(positions) ? [...positions] : undefined
  options = snapshot(options)
  return (await loadQueries()).takeRows(provider, given, options) as Promise<Table<Row>>
}

/** The provider, options and plan of a scan. Undefined for anything that `createScan` did not make. */
export function internalsOf(scan: unknown): ScanInternals | undefined {
  return internals.get(scan as object)
}
