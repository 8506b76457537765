import type { Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { countRows } from '../common/row-ranges.ts'
import { fullPathsOf } from '../common/variant-paths.ts'
import { describeFilter } from '../filter/filter.ts'
import { formatPath } from '../schema/format-path.ts'
import { printable } from '../vectors/sequence.ts'
import { dryRun } from './dry-run.ts'
import type { Consumer } from './options.ts'
import { parallelismOf, type WorkerPlan } from './parallelism.ts'
import type { ScanPlan } from './plan.ts'
import { withRunScope } from './run-scope.ts'

export type PruningReason =
  'statistics' | 'bloomFilter' | 'dictionary' | 'pageIndex' | 'batchStatistics' | 'offset' | 'limit'

export interface ExplainOptions {
  /** Who would take the batches, which decides their transfer mode. Default 'caller'. */
  consumer?: Consumer
}

/** What a run of the scan would read, and why not the rest. Plain data that also prints well. */
export interface Explanation {
  readonly engine: 'vectorized' | 'row'
  readonly pruning: boolean
  /** Absent where the scan runs on the caller's thread. */
  readonly workers?: WorkerPlan
  readonly filter?: string
  readonly offset?: number
  readonly limit?: number
  /** Every leaf that is read. */
  readonly leaves: readonly string[]
  /** Those that the filter needs. The others are decoded only for rows that pass. */
  readonly filterLeaves: readonly string[]
  /** Pruned files are those whose footers need not be read. */
  readonly files: { readonly total: number; readonly pruned: number }
  /** Rows in the files that were looked at, those left after pruning, and those of them that pass without a test. */
  readonly rows: { readonly total: number; readonly candidates: number; readonly certain: number }
  /** For each stage, the row groups that it removed whole and all the rows that it removed. */
  readonly pruned: Partial<Record<PruningReason, { rowGroups: number; rows: number }>>
  /** Row groups of files, or partitions of a cached table. */
  readonly rowGroups: readonly RowGroupExplanation[]
  toString(): string
}

export interface RowGroupExplanation {
  readonly file: string
  readonly index: number
  readonly firstRow: number
  readonly numRows: number
  /** The rows that are left, as [start, end) within the row group. */
  readonly ranges: readonly (readonly [number, number])[]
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

export async function explain(plan: ScanPlan, options?: ExplainOptions): Promise<Explanation> {
  const consumer = options?.consumer ?? 'caller'
  if (!['caller', 'cache', 'shuffle'].includes(consumer)) {
    throw badQuery("The option consumer must be 'caller', 'cache' or 'shuffle'")
  }
  const workers = await withRunScope(plan.signal, async scope =>
    plan.workers === 0 ? undefined : parallelismOf(plan)?.plan({ ...plan, consumer }, scope),
  )
  const { phases, outcomes, prunedMembers } = await dryRun(plan)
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
  const explanation: Explanation = {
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
  }
  return Object.defineProperty(explanation, 'toString', { value: () => print(explanation) })
}

function print(explanation: Explanation): string {
  const { engine, pruning, filter, offset, limit, leaves, filterLeaves, files, rows, pruned, rowGroups } = explanation
  const { workers } = explanation
  const left = rowGroups.filter(({ ranges }) => ranges.length > 0).length
  const number = (value: number): string => value.toLocaleString('en-US')
  const lines: [string, string | false | undefined][] = [
    ['Engine', pruning ? engine : `${engine}, pruning off`],
    ['Workers', workers && `${workers.count}, by ${workers.dividedBy === 'column' ? 'column' : 'row group'}`],
    ['Transfer', workers?.fallback ? `${workers.transfer} (${workers.fallback})` : workers?.transfer],
    ['Leaves', leaves.join(', ') || 'none'],
    ['Filter', filter],
    ['Read first', filterLeaves.join(', ')],
    ['Offset', offset !== undefined && number(offset)],
    ['Limit', limit !== undefined && number(limit)],
    [
      'Files',
      files.total === 1 && files.pruned === 0 && rowGroups.length > 0 ? rowGroups[0].file : number(files.total),
    ],
    ['Pruned', files.pruned > 0 && `${number(files.pruned)} files by partition folders`],
    ...Object.entries(pruned).map(([stage, removed]): [string, string] => [
      'Pruned',
      `${number(removed.rows)} rows (${number(removed.rowGroups)} whole row groups) by ${STAGE_NAMES[stage as PruningReason]}`,
    ]),
    ['Row groups', `${number(left)} of ${number(rowGroups.length)} left`],
    [
      'Rows',
      `${number(rows.candidates)} of ${number(rows.total)} left${filter ? `, ${number(rows.certain)} known to pass` : ''}`,
    ],
  ]
  return lines.flatMap(([label, text]) => (text ? [label.padEnd(12) + printable(text)] : [])).join('\n')
}
