// `scan.aggregate()`: runs a scan of the leaves that the terms need, and keeps only the groups.
import type { Field } from '../../common/data-type.ts'
import { badQuery, locate } from '../../common/errors.ts'
import { leavesOf, pathKey } from '../../common/field-path.ts'
import { plural } from '../../common/quantities.ts'
import { type SortColumn, sortIndices } from '../../compute/sort.ts'
import type { AggregateOptions } from '../../scan/aggregate-options.ts'
import { ANYTHING, checkOptions, count, type Rule } from '../../scan/check-options.ts'
import { type ExplainOptions, type Explanation, explain } from '../../scan/explain.ts'
import type { OrderBy } from '../../scan/options.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import { findByName } from '../../schema/find-by-name.ts'
import { formatPath } from '../../schema/format-path.ts'
import { projectFields } from '../../schema/project.ts'
import { createBatch } from '../../vectors/batch.ts'
import { printable } from '../../vectors/sequence.ts'
import { createTable, type Table } from '../../vectors/table.ts'
import { loadQueries, loadQueryReports, runOf } from '../doors.ts'
import { bindSortKeys } from '../sort-keys.ts'
import { Aggregator, type Summary } from './aggregator.ts'
import { type Aggregation, bindAggregation } from './bind.ts'
import type { AggregatePlan, PartialBatch } from './partial.ts'
import { canSummarise, summarise } from './summary.ts'

/** A column of the result to order by. */
interface ResultKey extends Omit<SortColumn, 'vector'> {
  readonly column: number
}

const isRecord = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value)

const rules = (): Record<keyof AggregateOptions, Rule> => ({
  by: [
    "an array of text, such as ['origin'], or an object of terms by name",
    value => isRecord(value) || (Array.isArray(value) && value.every(term => typeof term === 'string')),
  ],
  values: ["an object of terms by name, such as { total: 'sum(price)' }", isRecord],
  orderBy: ANYTHING,
  offset: count(0),
  limit: count(0),
})

export async function aggregate(scan: ScanPlan, options: AggregateOptions): Promise<Table> {
  const { aggregation, order } = bind(scan, options)
  const { offset = 0, limit = Number.POSITIVE_INFINITY } = options
  const summaries: Summary[] = []
  const plan = await planOf(scan, aggregation, summaries)
  const aggregator = guarded(() => new Aggregator(aggregation, scan.provider.limits.queryBytes))
  try {
    // A sample or a top-k keeps batches.
    const run = runOf(plan.query ? plan : aggregator.lendingTo(plan))
    for await (const batch of run) {
      guarded(() => ('groups' in batch ? aggregator.merge((batch as PartialBatch).groups) : aggregator.add(batch)))
    }
    scan.signal?.throwIfAborted()
    return guarded(() => {
      for (const summary of summaries) aggregator.addSummary(summary)
      const ids = orderedGroups(aggregator, order, offset, offset + limit)
      const { schema } = aggregation
      const columns = schema.map((_, column) => aggregator.column(column, ids))
      const batches = ids.length > 0 ? [createBatch(schema, columns, ids.length, scan.provider.values)] : []
      return createTable(schema, batches, { ...run.metrics })
    })
  } finally {
    aggregator.release()
  }
}

/** Lets only a ParquetError escape from our own work. */
function guarded<T>(work: () => T): T {
  try {
    return work()
  } catch (error) {
    throw locate(error, {}, 'INTERNAL')
  }
}

function bind(scan: ScanPlan, options: AggregateOptions): { aggregation: Aggregation; order: ResultKey[] } {
  checkOptions('aggregate', options, rules())
  const aggregation = bindToSelected(scan, options)
  const { schema, keys } = aggregation
  const chosen = options.orderBy === undefined ? [] : bindSortKeys(withFlatPaths(options.orderBy), schema)
  const order = chosen.map(({ path, descending, nullsFirst }) => {
    return { column: schema.findIndex(({ name }) => name === path[0]), descending, nullsFirst }
  })
  for (const column of keys.keys()) {
    if (!order.some(key => key.column === column)) order.push({ column, descending: false, nullsFirst: false })
  }
  return { aggregation, order }
}

/** The result has no structs, so the path ['shop', 'city'] means the key that is named 'shop.city'. */
function withFlatPaths(orderBy: OrderBy): OrderBy {
  if (!Array.isArray(orderBy)) return orderBy
  return orderBy.map(key =>
    Array.isArray(key?.path) && key.path.length > 1 ? { ...key, path: [key.path.join('.')] } : key,
  )
}

/** A column that the source has, but the scan leaves out, is named as such and not as unknown. */
function bindToSelected({ schema, provider }: ScanPlan, options: AggregateOptions): Aggregation {
  try {
    return bindAggregation(options, schema)
  } catch (error) {
    const extras = schema.filter(({ name }) => !findByName(provider.schema, name))
    const selected = new Set(leavesOf(schema).map(({ path }) => pathKey(path)))
    const left = bindAggregation(options, [...provider.schema, ...extras]).leaves.find(
      path => !selected.has(pathKey(path)),
    )
    throw left
      ? badQuery(
          `${formatPath(provider.schema, left)} is not among the scan's columns. Add it, or leave out the option columns`,
        )
      : error
  }
}

/** The scan, cut down to the aggregation's leaves. Partitions that statistics answer for go to `summaries` unread. */
async function planOf(scan: ScanPlan, aggregation: Aggregation, summaries: Summary[]): Promise<AggregatePlan> {
  const isUsed = ({ name }: Field): boolean => aggregation.leaves.some(path => path[0] === name)
  const extras = scan.schema.slice(scan.fields.length)
  const fields = projectFields(
    scan.fields,
    aggregation.leaves.filter(path => !extras.some(({ name }) => name === path[0])),
  )
  const read = { ...scan.read, dictionaries: 'any', structLayout: 'aligned' } as const
  const query = scan.query && (await loadQueries()).rowChoiceOf(scan)
  // A sample or a top-k chooses the rows on this thread, and may be ordered by an extra column.
  if (query) return { ...scan, fields, schema: [...fields, ...extras], read, query }
  const isWhole = scan.offset === 0 && scan.limit === Number.POSITIVE_INFINITY
  const answers = isWhole && scan.read.pruning && !extras.some(isUsed) && canSummarise(aggregation)
  return {
    ...scan,
    fields,
    schema: [...fields, ...extras.filter(isUsed)],
    rowNumber: scan.rowNumber && isUsed(extras[0]),
    fileName: scan.fileName && isUsed(extras[extras.length - 1]),
    read,
    query,
    transfer: 'auto',
    takesMask: aggregation.lists.length === 0,
    aggregation,
    async answer(partition) {
      const summary = answers ? await summarise(aggregation, partition) : undefined
      if (summary) summaries.push(summary)
      return summary !== undefined
    },
  }
}

/** The ids of the groups in order, from place `from` up to `limit`. */
function orderedGroups(aggregator: Aggregator, order: readonly ResultKey[], from: number, limit: number): Int32Array {
  let ids = aggregator.groups()
  const columnsOf = (keys: readonly ResultKey[]) => keys.map(key => aggregator.sortColumn(key.column, key, ids))
  // The first column rules out most groups, whose other columns then need not be made.
  if (order.length > 1 && limit < ids.length / 2) {
    ids = pick(ids, sortIndices(columnsOf(order.slice(0, 1)), ids.length, limit, { withTies: true }))
  }
  return pick(ids, sortIndices(columnsOf(order), ids.length, limit, { from }).subarray(from))
}

/** Replaces each position by the id that is there. */
function pick(ids: Int32Array, positions: Int32Array): Int32Array {
  for (let i = 0; i < positions.length; i++) positions[i] = ids[positions[i]]
  return positions
}

export async function explainAggregate(scan: ScanPlan, options: ExplainOptions): Promise<Explanation> {
  const { aggregation } = bind(scan, options.aggregate as AggregateOptions)
  const summaries: Summary[] = []
  const plan = await planOf(scan, aggregation, summaries)
  const scanning = await (plan.query ? (await loadQueryReports()).explain : explain)(plan, options)
  const list = aggregation.lists.at(-1)
  const details: Explanation['aggregate'] = {
    by: aggregation.keys.map(({ text }) => text),
    values: aggregation.values.map(({ text }) => text),
    ...(list && { itemsOf: formatPath(scan.schema, list) }),
    rowGroupsFromStatistics: summaries.length,
  }
  const lines = [
    ['Group by', details.by.join(', ')],
    ['Values', details.values.join(', ')],
    ['Items of', details.itemsOf],
    ['Answered', summaries.length > 0 && `${plural(summaries.length, 'row group')} from statistics`],
  ].flatMap(([label, text]) => (text ? [(label as string).padEnd(12) + printable(text)] : []))
  return Object.defineProperty({ ...scanning, aggregate: details }, 'toString', {
    value: () => [scanning, ...lines].join('\n'),
  })
}
