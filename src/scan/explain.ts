import type { Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { formatCount, plural } from '../common/quantities.ts'
import { countRows } from '../common/row-ranges.ts'
import { fullPathsOf } from '../common/variant-paths.ts'
import { describeFilter } from '../filter/filter.ts'
import { formatPath } from '../schema/format-path.ts'
import { printable } from '../vectors/sequence.ts'
import type { AggregateOptions } from './aggregate-options.ts'
import { dryRun } from './dry-run.ts'
import type { Consumer, SampleOptions } from './options.ts'
import { parallelismOf, type WorkerPlan } from './parallelism.ts'
import type { ScanPlan } from './plan.ts'
import { withRunScope } from './run-scope.ts'

/** The stage that ruled rows out. */
export type PruningReason =
  'statistics' | 'bloomFilter' | 'dictionary' | 'pageIndex' | 'batchStatistics' | 'offset' | 'limit'

/** Options of `Scan.explain`. */
export interface ExplainOptions {
  /** Who would take the batches, which decides their transfer mode. Default 'caller'. */
  consumer?: Consumer
  /** Explains `aggregate` with these options, in place of a run that returns the rows. */
  aggregate?: AggregateOptions
}

/** What a run of the scan would read, and why not the rest. Plain data that also prints well. */
export interface Explanation {
  /** The reader that would decode the pages. */
  readonly engine: 'vectorized' | 'row'
  /** Whether statistics, indexes and bloom filters are used. */
  readonly pruning: boolean
  /** How the scan is spread over workers. Absent where it runs on the caller's thread. */
  readonly workers?: WorkerPlan
  /** The filter as one line of text, if there is one. */
  readonly filter?: string
  /** The sample, if there is one. The rows and row groups below are those that it is drawn from. */
  readonly sample?: SampleOptions
  /** The order, if there is one. A top-k prunes more than is shown below, by the values that it meets. */
  readonly orderBy?: {
    /** The keys as text, such as 'delay DESC'. */
    readonly keys: readonly string[]
    /** 'none' where the source is known to be in this order already. */
    readonly method: 'none' | 'top-k' | 'sort'
    /** The leaves that decide the order, if the others are read only for the rows that are returned. */
    readonly firstLeaves?: readonly string[]
  }
  /** The rows in a batch, if `fullBatches` is set. */
  readonly fullBatches?: number
  /** The offset, if it is above 0. */
  readonly offset?: number
  /** The limit, if there is one. */
  readonly limit?: number
  /** Every leaf that is read. */
  readonly leaves: readonly string[]
  /** The leaves that the filter needs. The others are decoded only for rows that pass. */
  readonly filterLeaves: readonly string[]
  /** Counts of the files. */
  readonly files: {
    /** All files of the dataset. */
    readonly total: number
    /** Files that were ruled out without reading their footers. */
    readonly pruned: number
  }
  /** Counts of the rows. */
  readonly rows: {
    /** Rows in the files that were looked at. */
    readonly total: number
    /** Rows left after pruning. */
    readonly candidates: number
    /** Candidates that are known to pass without a test. */
    readonly certain: number
  }
  /** What each stage of pruning removed. */
  readonly pruned: Partial<Record<PruningReason, PrunedCounts>>
  /** Row groups of files, or partitions of a cached table. */
  readonly rowGroups: readonly RowGroupExplanation[]
  /** The page indexes that are not used because they cannot be trusted. Absent if there are none. */
  readonly ignoredIndexes?: readonly {
    /** The name of the file. */
    readonly file: string
    /** The row group's `index` in `rowGroups`. */
    readonly rowGroup: number
    /** The column's path in the file. */
    readonly path: readonly string[]
    /** What is wrong with the index, or why it is in doubt. */
    readonly reason: string
  }[]
  /** Present where the option `aggregate` was given. */
  readonly aggregate?: {
    /** The keys' terms. */
    readonly by: readonly string[]
    /** The values' terms. */
    readonly values: readonly string[]
    /** The list or map whose items are counted. Absent where rows are. */
    readonly itemsOf?: string
    /** Row groups that their statistics answer for. They are among those pruned by statistics. */
    readonly rowGroupsFromStatistics: number
  }
  /** A summary of a few lines, for people to read. */
  toString(): string
}

interface PrunedCounts {
  /** Row groups that the stage removed whole. */
  rowGroups: number
  /** All rows that the stage removed. */
  rows: number
}

/** What pruning leaves of one row group. */
export interface RowGroupExplanation {
  /** The name of the file or the cached table. */
  readonly file: string
  /** The 0-based position among the file's row groups that have rows. */
  readonly index: number
  /** The position in the file of the row group's first row. */
  readonly firstRow: number
  /** Rows before pruning. */
  readonly numRows: number
  /** The rows that are left, as [start, end) within the row group. */
  readonly ranges: readonly (readonly [number, number])[]
  /** The last stage that removed rows, if any did. */
  readonly prunedBy?: PruningReason
}

const STAGE_NAMES: Record<PruningReason, string> = {
  statistics: 'statistics',
  bloomFilter: 'bloom filters',
  dictionary: 'dictionaries',
  pageIndex: 'page indexes',
  batchStatistics: 'batch statistics',
  offset: 'the offset',
  limit: 'the limit',
}

const METHOD_NAMES = { none: 'already in this order', 'top-k': 'top-k', sort: 'full sort' }

export async function explain(plan: ScanPlan, options?: ExplainOptions): Promise<Explanation> {
  const consumer = options?.consumer ?? 'caller'
  if (!['caller', 'cache', 'shuffle'].includes(consumer)) {
    throw badQuery("The option consumer must be 'caller', 'cache' or 'shuffle'")
  }
  const workers = await withRunScope(plan.signal, async scope =>
    plan.workers === 0 ? undefined : parallelismOf(plan)?.plan({ ...plan, consumer }, scope),
  )
  const { phases, outcomes, prunedMembers } = await dryRun(plan, true)
  const names = (fields: readonly Field[]): string[] => fullPathsOf(fields).map(path => formatPath(fields, path))
  const rows = { total: 0, candidates: 0, certain: 0 }
  const pruned: Explanation['pruned'] = {}
  const rowGroups = outcomes.map(
    ({ member, partition, index, candidates, certainRows, stage }): RowGroupExplanation => {
      const { firstRow, numRows } = partition
      const left = countRows(candidates)
      rows.total += numRows
      rows.candidates += left
      rows.certain += certainRows
      const ranges = Array.from(
        { length: candidates.length / 2 },
        (_, i) => [candidates[2 * i], candidates[2 * i + 1]] as const,
      )
      if (!stage || left === numRows) return { file: member.name, index, firstRow, numRows, ranges }
      pruned[stage] ??= { rowGroups: 0, rows: 0 }
      pruned[stage].rows += numRows - left
      if (left === 0) pruned[stage].rowGroups++
      return { file: member.name, index, firstRow, numRows, ranges, prunedBy: stage }
    },
  )
  const ignoredIndexes = outcomes.flatMap(({ member, index, ignoredIndexes = [] }) =>
    ignoredIndexes.map(ignored => ({ file: member.name, rowGroup: index, ...ignored })),
  )
  return printed(plan, {
    engine: plan.read.engine,
    pruning: plan.read.pruning,
    ...(workers && { workers }),
    ...(plan.filter && { filter: describeFilter(plan.filter) }),
    ...(plan.offset > 0 && { offset: plan.offset }),
    ...(plan.limit < Number.POSITIVE_INFINITY && { limit: plan.limit }),
    leaves: names(phases.all),
    filterLeaves: names(phases.early),
    files: { total: plan.provider.members.length, pruned: prunedMembers },
    rows,
    pruned,
    rowGroups,
    ...(ignoredIndexes.length > 0 && { ignoredIndexes }),
  })
}

/** Gives an explanation the `toString` that prints it, which is not among its data. */
export function printed({ provider }: ScanPlan, explanation: Explanation): Explanation {
  return Object.defineProperty(explanation, 'toString', {
    value: () => print(explanation, Boolean((provider as { table?: object }).table)),
  })
}

function print(explanation: Explanation, hasLog: boolean): string {
  const { engine, pruning, filter, offset, limit, leaves, filterLeaves, files, rows, pruned, rowGroups } = explanation
  const { workers, sample, orderBy, fullBatches, ignoredIndexes: ignored } = explanation
  const left = rowGroups.filter(({ ranges }) => ranges.length > 0).length
  const lines: [string, string | false | undefined][] = [
    ['Engine', pruning ? engine : `${engine}, pruning off`],
    ['Workers', workers && `${workers.count}, by ${workers.dividedBy === 'column' ? 'column' : 'row group'}`],
    ['Transfer', workers?.fallback ? `${workers.transfer} (${workers.fallback})` : workers?.transfer],
    ['Leaves', leaves.join(', ') || 'none'],
    ['Filter', filter],
    ['Sample', sample && plural(sample.rows, 'row') + (sample.seed === undefined ? '' : `, seed ${sample.seed}`)],
    ['Order by', orderBy && `${orderBy.keys.join(', ')} (${METHOD_NAMES[orderBy.method]})`],
    ['Read first', (orderBy?.firstLeaves ?? filterLeaves).join(', ')],
    ['Batches', fullBatches !== undefined && `full, of ${plural(fullBatches, 'row')}`],
    ['Offset', offset !== undefined && formatCount(offset)],
    ['Limit', limit !== undefined && formatCount(limit)],
    [
      'Files',
      files.total === 1 && files.pruned === 0 && rowGroups.length > 0 ? rowGroups[0].file : formatCount(files.total),
    ],
    [
      'Pruned',
      files.pruned > 0 && `${formatCount(files.pruned)} files by ${hasLog ? "the table's log" : 'partition folders'}`,
    ],
    ...Object.entries(pruned).map(([stage, removed]): [string, string] => [
      'Pruned',
      `${formatCount(removed.rows)} rows (${formatCount(removed.rowGroups)} whole row groups) by ${STAGE_NAMES[stage as PruningReason]}`,
    ]),
    [
      'Not used',
      ignored &&
        `${formatCount(ignored.length)} of the page indexes; for ${ignored[0].path.join('.')}, ${ignored[0].reason}`,
    ],
    ['Row groups', `${formatCount(left)} of ${formatCount(rowGroups.length)} left`],
    [
      'Rows',
      `${formatCount(rows.candidates)} of ${formatCount(rows.total)} left${filter ? `, ${formatCount(rows.certain)} known to pass` : ''}`,
    ],
  ]
  return lines.flatMap(([label, text]) => (text ? [label.padEnd(12) + printable(text)] : [])).join('\n')
}
