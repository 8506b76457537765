// The scan that a table was imported from: it is run once for the import, and again in part for what gets evicted.
import type { DataType, Field } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { type FieldPath, KEY, leavesOf, stepsOf, VALUE } from '../common/field-path.ts'
import { concat } from '../compute/concat.ts'
import { loadQueries, runOf } from '../query/doors.ts'
import { createScan } from '../query/scan.ts'
import { membersOf } from '../scan/members.ts'
import type { ScanOptions } from '../scan/options.ts'
import { planScan, type ScanPlan } from '../scan/plan.ts'
import type { Provider, RunContext } from '../scan/provider.ts'
import { Run } from '../scan/run.ts'
import { withRunScope } from '../scan/run-scope.ts'
import { type Batch, columnsOf, createBatch } from '../vectors/batch.ts'
import { sliceVector } from '../vectors/slice.ts'
import { joinTinyBatches } from './join-batches.ts'
import { type NodeData, takeApart } from './node-data.ts'
import type { CacheNode, NodeTree } from './nodes.ts'
import { OpenQuery } from './open-query.ts'
import type { OpenReaders } from './open-readers.ts'
import type { TableKey } from './ordering.ts'
import { type PlacedPartition, type RowPosition, sliceProvider, sliceRows } from './provider-slice.ts'

/** Where a batch lies in its table. */
export interface BatchExtent {
  readonly index: number
  readonly firstRow: number
  readonly numRows: number
}

export class Origin {
  readonly #provider: Provider
  readonly #options: ScanOptions
  /** For a filtered scan in file order, where each batch's first and last rows lie. */
  readonly #spans: [first: RowPosition, last: RowPosition][] = []
  /** For an unfiltered scan in file order, the partitions that have its rows. */
  readonly #places: PlacedPartition[] = []
  /** For an ordered or sampled scan, the queries of each run that decodes it again, by their columns. */
  readonly #queries = new WeakMap<RunContext, Map<string, OpenQuery | undefined>>()

  constructor(
    provider: Provider,
    options: ScanOptions,
    readonly schema: readonly Field[],
  ) {
    this.#provider = provider
    // What is evicted must be drawn again from the same seed.
    const sample = options.sample && { ...options.sample, seed: options.sample.seed ?? Math.random() }
    const where = structuredClone(options.where)
    this.#options = { ...options, where, sample, signal: undefined, onProgress: undefined }
  }

  /** The order that the source declares. */
  async ordering(signal: AbortSignal): Promise<TableKey[]> {
    const options = { ...this.#options, signal }
    if (!(await mayDeclareOrder(planScan(this.#provider, options)))) return []
    const keys = await createScan(this.#provider, options).ordering()
    return keys.map((key, position) => ({ ...key, alone: position === 0 }))
  }

  /** Runs the scan, and yields the batches that have rows. */
  async *batches(listeners: Pick<ScanOptions, 'signal' | 'onProgress'>): AsyncGenerator<Batch> {
    const { members } = this.#provider
    const options = { ...this.#options, ...listeners }
    const isInFileOrder = !options.orderBy?.length && !options.sample
    if (options.where === undefined || !isInFileOrder) {
      const plan: ScanPlan = { ...planScan(this.#provider, options), consumer: 'cache' }
      for await (const batch of this.#joined(runOf(plan), plan)) if (batch.numRows > 0) yield batch
      if (isInFileOrder) await this.#placePartitions(plan)
      return
    }
    options.rowNumber ??= this.#unusedName('#row')
    const indexOf = new Map(members.map((member, index) => [member, index]))
    const plan: ScanPlan = { ...planScan(this.#provider, options), consumer: 'cache' }
    const run = new Run(plan)
    // The member of each batch that the run gave and that is not used up, since a stored batch may span several.
    const sources: { member: number; end: number }[] = []
    const scanned = (async function* () {
      let end = 0
      for await (const batch of run.batches()) {
        end += batch.numRows
        sources.push({ member: indexOf.get(run.member) as number, end })
        if (batch.numRows > 0) yield batch
      }
    })()
    let firstRow = 0
    const cut = options.fullBatches ? (await loadQueries()).fullBatches(scanned, plan) : this.#joined(scanned, plan)
    for await (const batch of cut) {
      const positionOf = (row: number): RowPosition => {
        while (sources[0].end <= firstRow + row) sources.shift()
        return { member: sources[0].member, row: Number(batch.column(options.rowNumber as string).get(row)) }
      }
      this.#spans.push([positionOf(0), positionOf(batch.numRows - 1)])
      firstRow += batch.numRows
      const vectors = columnsOf(batch)
      const byName = new Map(batch.schema.map((field, i) => [field.name, vectors[i]]))
      const columns = this.schema.flatMap(field => byName.get(field.name) ?? [])
      yield createBatch(this.schema, columns, batch.numRows)
    }
  }

  /** Batches stay as they come if their size was asked for, or if joining would lose dictionaries or shared buffers. */
  #joined(batches: AsyncIterable<Batch>, plan: ScanPlan): AsyncIterable<Batch> {
    const { batchRows, fullBatches, dictionaries } = this.#options
    const stays = batchRows !== undefined || fullBatches || dictionaries === 'keep' || this.#provider.countsBatches
    return stays ? batches : joinTinyBatches(batches, plan)
  }

  /** Lists the partitions that the scan has passed through. Their footers have been read. */
  #placePartitions({ offset, limit, signal }: ScanPlan): Promise<void> {
    return withRunScope(signal, async scope => {
      let start = 0
      for (const member of this.#provider.members) {
        if (start >= offset + limit) return
        for (const partition of await member.partitions(scope)) {
          if (partition.numRows > 0) this.#places.push({ member, partition, start })
          start += partition.numRows
        }
        await scope.yieldIfBusy()
      }
    })
  }

  #unusedName(name: string): string {
    const isTaken = [...this.#provider.schema, ...this.schema].some(field => field.name === name)
    return isTaken ? this.#unusedName(`#${name}`) : name
  }

  /**
   * Decodes some consecutive batches again, at least their `nodes`. Calls that share `readers` and `run` must
   * move forward through the table. The reads are added to the counters of `run`.
   */
  async decode(
    batches: readonly BatchExtent[],
    tree: NodeTree,
    nodes: readonly CacheNode[],
    readers: OpenReaders,
    run: RunContext,
  ): Promise<Map<CacheNode, NodeData>[]> {
    const first = batches[0]
    const last = batches[batches.length - 1]
    const numRows = last.firstRow + last.numRows - first.firstRow
    const { rowNumber, fileName, offset = 0 } = this.#options
    const leaves = nodes.filter(({ leaf, path }) => leaf >= 0 && path[0] !== rowNumber && path[0] !== fileName)
    const start = offset + first.firstRow
    let slice: Provider | undefined
    if (this.#spans.length > 0) {
      slice = sliceProvider(this.#provider, this.#spans[first.index][0], this.#spans[last.index][1], readers.open)
    } else if (this.#places.length > 0) {
      slice = sliceRows(this.#provider, this.#places, start, start + numRows, readers.open)
    }
    const columns = leaves.flatMap(({ path, type }) => {
      const names = namesOf((tree.at([path[0]]) as CacheNode).type, path)
      return type.kind === 'variant' && type.paths ? type.paths.map(keys => [...names, ...keys]) : [names]
    })
    const options = {
      ...this.#options,
      columns,
      batchRows: numRows,
      fullBatches: false,
      workers: 0,
      signal: run.signal,
    }
    const scan = createScan(slice ?? this.#provider, { ...options, offset: slice ? 0 : start, limit: numRows })
    const open = slice ? undefined : this.#openQuery(options, first.firstRow, run)
    const query = open ?? new OpenQuery(scan, first.firstRow, run.signal)
    const before = { ...query.metrics }
    const parts = await query.read(first.firstRow, first.firstRow + numRows).finally(() => open ?? query.close())
    for (const name of ['bytesRead', 'requests', 'pagesRead'] as const) {
      run.counters[name] += query.metrics[name] - before[name]
    }
    if (parts.reduce((rows, part) => rows + part.numRows, 0) !== numRows) throw this.changed()

    const decoded = batches.map(() => new Map<CacheNode, NodeData>())
    for (const [column, projection] of tree.select(scan.schema).entries()) {
      const vector = concat(parts.map(batch => columnsOf(batch)[column]))
      for (const [i, batch] of batches.entries()) {
        const start = batch.firstRow - first.firstRow
        takeApart(projection, sliceVector(vector, start, start + batch.numRows), (node, data) =>
          decoded[i].set(node, data),
        )
      }
    }
    return decoded
  }

  /**
   * The rest of an ordered or sampled scan from `firstRow` on, which stays open as long as `run`. Undefined the first time
   * that `run` asks for these columns, since a lookup needs no more than one stretch.
   */
  #openQuery(options: ScanOptions, firstRow: number, run: RunContext): OpenQuery | undefined {
    const { columns, offset = 0, limit } = options
    const queries = this.#queries.get(run) ?? new Map<string, OpenQuery | undefined>()
    this.#queries.set(run, queries)
    const key = JSON.stringify(columns)
    let query = queries.get(key)
    if (!query && queries.has(key)) {
      const rest = { ...options, offset: offset + firstRow, limit: limit && limit - firstRow }
      query = new OpenQuery(createScan(this.#provider, rest), firstRow, run.signal)
    }
    queries.set(key, query)
    return query
  }

  changed(): ParquetError {
    return new ParquetError('IO', 'The source no longer gives the rows that were imported from it; import it again')
  }
}

/** False if no file declares an order. That saves `ordering()` from pruning, which costs a filtered scan requests. */
function mayDeclareOrder(plan: ScanPlan): Promise<boolean> {
  return withRunScope(plan.signal, async scope => {
    // Under a limit, `ordering()` reads fewer footers than this would.
    if (!plan.filter || plan.query || plan.provider.ordering || plan.limit < Number.POSITIVE_INFINITY) return true
    for await (const { partitions = [] } of membersOf(plan, () => plan.filter, scope)) {
      if (partitions.some(({ ordering }) => ordering.length > 0)) return true
    }
    return false
  })
}

/** The names that select the leaf at `path`, in a column of type `type`. A map's keys come with any of its values. */
function namesOf(type: DataType, [name, ...steps]: FieldPath): string[] {
  if (steps.length === 0) return [name]
  if (type.kind === 'map' && steps[0] === KEY)
    return namesOf(type, [name, VALUE, ...leavesOf([type.value])[0].path.slice(1)])
  const [, child] = stepsOf(type).find(([step]) => step === steps[0]) as [string, Field]
  const below = namesOf(child.type, steps)
  return [name, ...(type.kind === 'struct' ? below : below.slice(1))]
}
