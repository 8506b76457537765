// A cached table as the scan sees it: one member, whose partitions are runs of batches.
import type { Field } from '../common/data-type.ts'
import type { FieldPath } from '../common/field-path.ts'
import { appendRange } from '../common/row-ranges.ts'
import type { StatisticsLookup, Verdict } from '../common/statistics.ts'
import type { Filter } from '../filter/filter.ts'
import { judge } from '../filter/judge.ts'
import type { Partition, PartitionAccess, Provider, Refinement, RunContext } from '../scan/provider.ts'
import { nodesOf } from './nodes.ts'
import { selectedKeys } from './ordering.ts'
import { batchReader } from './reader.ts'
import { mergeSummaries, type Summary } from './statistics/summary.ts'
import type { StoredBatch, StoredTable } from './stored-table.ts'

/** A partition ends with the batch that takes it to this many rows or batches. */
const PARTITION_ROWS = 2 ** 19
const PARTITION_BATCHES = 32

const providers = /* @__PURE__ */ new WeakSet<Provider>()

export function providerOf(table: StoredTable): Provider {
  const leafAt = leafFinder(table)
  const partitions: Partition[] = []
  let run: StoredBatch[] = []
  for (const batch of table.batches) {
    run.push(batch)
    const isFull =
      run.length === PARTITION_BATCHES || batch.firstRow + batch.numRows - run[0].firstRow >= PARTITION_ROWS
    if (isFull || batch.index === table.batches.length - 1) {
      partitions.push(new BatchRun(table, run, leafAt))
      run = []
    }
  }
  const member = {
    name: table.name,
    async partitions(): Promise<readonly Partition[]> {
      table.checkNotDropped()
      return partitions
    },
  }
  const provider: Provider = {
    schema: table.tree.schema,
    limits: table.limits,
    values: table.values,
    members: [member],
    countsBatches: true,
    encrypted: async () => table.encrypted,
    ordering: isSelected => selectedKeys(table.ordering, isSelected),
  }
  providers.add(provider)
  return provider
}

export function isCachedProvider(provider: Provider): boolean {
  return providers.has(provider)
}

type LeafFinder = (path: FieldPath) => number

/** Finds a path's leaf number, or -1. A filter asks every zone with the same path objects, so answers are kept. */
function leafFinder({ tree }: StoredTable): LeafFinder {
  const known = new WeakMap<FieldPath, number>()
  return path => {
    let leaf = known.get(path)
    if (leaf === undefined) {
      leaf = tree.at(path)?.leaf ?? -1
      known.set(path, leaf)
    }
    return leaf
  }
}

class BatchRun implements Partition {
  readonly firstRow: number
  readonly numRows: number
  readonly numBatches: number
  /** Empty, because the provider gives the ordering of the whole table. */
  readonly ordering = []
  readonly statistics: () => Promise<StatisticsLookup>
  readonly #table: StoredTable
  readonly #batches: readonly StoredBatch[]
  readonly #leafAt: LeafFinder
  /** The size of each node in all of the batches. */
  #nodeBytes: number[] | undefined

  constructor(table: StoredTable, batches: readonly StoredBatch[], leafAt: LeafFinder) {
    this.#table = table
    this.#batches = batches
    this.#leafAt = leafAt
    this.firstRow = batches[0].firstRow
    this.numRows = batches.reduce((rows, batch) => rows + batch.numRows, 0)
    this.numBatches = batches.length
    const known = batches.flatMap(batch => batch.statistics ?? [])
    const rolledUp: Summary[] =
      known.length < batches.length
        ? []
        : table.tree.leaves.map(({ leaf }) => mergeSummaries(known.map(({ whole }) => whole[leaf])))
    this.statistics = async () => path => rolledUp[leafAt(path)]
  }

  zones(path: FieldPath): Summary[] {
    const leaf = this.#leafAt(path)
    return this.#batches.flatMap(({ statistics }) => statistics?.zones[leaf] ?? [])
  }

  size(fields: readonly Field[]): { stored: number; decoded: number } {
    this.#nodeBytes ??= this.#table.tree.nodes.map(({ index }) =>
      this.#batches.reduce((sum, batch) => sum + batch.segments[index].bytes, 0),
    )
    let bytes = 0
    for (const { index } of nodesOf(this.#table.tree.select(fields))) bytes += this.#nodeBytes[index]
    return { stored: bytes, decoded: bytes }
  }

  open(context: RunContext): PartitionAccess {
    const touched = new Set<StoredBatch>()
    const onRead = (batch: StoredBatch): void => {
      if (!touched.has(batch)) context.counters.batchesRead++
      touched.add(batch)
    }
    return {
      refine: async filter => this.#refine(filter, context),
      reader: (fields, options) => batchReader(this.#table, this.#batches, fields, options, context, onRead),
      close: () => touched.clear(),
    }
  }

  /** Judges each batch, and the zones of those that leave the answer open. */
  #refine(filter: Filter, { counters }: RunContext): Refinement {
    const candidates: number[] = []
    const certain: number[] = []
    let pruned = false
    const record = (verdict: Verdict, start: number, end: number): void => {
      if (verdict === 'none') pruned = true
      else appendRange(candidates, start, end)
      if (verdict === 'all') appendRange(certain, start, end)
    }
    for (const { firstRow, numRows, statistics } of this.#batches) {
      const start = firstRow - this.firstRow
      const end = start + numRows
      const verdict = statistics ? judge(filter, path => statistics.whole[this.#leafAt(path)]) : 'some'
      if (verdict !== 'some' || !statistics || numRows <= statistics.zoneRows) record(verdict, start, end)
      else {
        const { zones, zoneRows } = statistics
        for (let zone = 0, row = start; row < end; zone++, row += zoneRows) {
          const lookup: StatisticsLookup = path => zones[this.#leafAt(path)]?.[zone]
          record(judge(filter, lookup), row, Math.min(row + zoneRows, end))
        }
      }
      if ((candidates.at(-1) ?? 0) <= start) counters.batchesPruned++
    }
    return { candidates, certain, stage: pruned ? 'batchStatistics' : undefined }
  }
}
