// The pruning steps, coarsest first. Runs, explanations and estimates all go through them.
import type { Field } from '../common/data-type.ts'
import { pace } from '../common/next-task.ts'
import { onDemand } from '../common/on-demand.ts'
import { intersectRanges } from '../common/row-ranges.ts'
import type { StatisticsLookup, Verdict } from '../common/statistics.ts'
import type { Filter } from '../filter/filter.ts'
import type { ScanPlan } from './plan.ts'
import type { Member, Partition, PartitionAccess, Refinement } from './provider.ts'

export const loadFilters = /* @__PURE__ */ onDemand('filters', () => import('./filtered-read.ts'))

/** Loads all the code that judges and evaluates `filter`. */
export async function loadFiltersFor(filter: Filter): ReturnType<typeof loadFilters> {
  const filters = await loadFilters()
  await filters.prepareFilter(filter)
  return filters
}

const nothingKnown: StatisticsLookup = () => undefined

/** How many rows of a file or a partition pass the filter, as far as its statistics tell and the plan may use them. */
export async function judgeUnder(
  plan: ScanPlan,
  filter: Filter | undefined,
  part: Member | Partition,
): Promise<Verdict> {
  if (!filter) return 'all'
  const [{ judge }, statistics] = await Promise.all([loadFiltersFor(filter), statisticsUnder(plan, part)])
  return judge(filter, statistics, plan.read.pruning ? (part as Member).probes : undefined)
}

/** The statistics of a file or a partition. With pruning off, nothing is known. */
export async function statisticsUnder(plan: ScanPlan, part: Member | Partition): Promise<StatisticsLookup> {
  return plan.read.pruning && part.statistics ? part.statistics(plan.filter) : nothingKnown
}

/** The files that are left to be judged one by one. */
export async function candidatesOf({ provider, filter, read }: ScanPlan): Promise<readonly Member[]> {
  return (filter && read.pruning && provider.candidates?.(provider.members, filter)) || provider.members
}

/** Those of the files or partitions that their statistics do not rule out. */
export async function unpruned<Part extends Member | Partition>(
  plan: ScanPlan,
  filter: Filter | undefined,
  parts: readonly Part[],
): Promise<Part[]> {
  const left: Part[] = []
  for (const part of parts) {
    if ((await judgeUnder(plan, filter, part)) !== 'none') left.push(part)
    await pace(plan.signal)
  }
  return left
}

/** The rows of a partition, from `firstRow` on, that the filter may and must pass. */
export async function prunePartition(
  plan: ScanPlan,
  filter: Filter | undefined,
  partition: Partition,
  access: () => PartitionAccess,
  fields: readonly Field[],
  firstRow = 0,
): Promise<Refinement> {
  const rows = firstRow < partition.numRows ? [firstRow, partition.numRows] : []
  const verdict = await judgeUnder(plan, filter, partition)
  if (verdict === 'none') return { candidates: [], certain: [], stage: 'statistics' }
  if (verdict === 'all' || rows.length === 0) return { candidates: rows, certain: rows }
  if (!plan.read.pruning) return { candidates: rows, certain: [] }
  const { candidates, certain, stage } = await access().refine(filter as Filter, fields)
  return { candidates: intersectRanges(candidates, rows), certain: intersectRanges(certain, rows), stage }
}
