// What `narrow` needs of a query that holds rows back: a plan for the rest of its result, under the narrower filter.
import type { Filter } from '../filter/filter.ts'
import type { ScanPlan } from '../scan/plan.ts'
import type { RowKey } from './order/keys.ts'
import { findWinners } from './order/order.ts'
import { type Part, positionAt, strideOf } from './rows/parts.ts'
import { passingRows } from './rows/passing.ts'
import { pickRows } from './rows/picked.ts'
import type { QueryScope } from './rows/query-scope.ts'

/** The plan for the rows that come after the first `returned` of `plan`, and that pass `filter`. */
export async function resumed(
  plan: ScanPlan,
  keys: readonly RowKey[],
  returned: number,
  filter: Filter,
  scope: QueryScope,
): Promise<ScanPlan> {
  const done = plan.offset + returned
  const { provider, positions } =
    keys.length > 0
      ? { provider: plan.provider, ...(await findWinners({ ...plan, offset: 0, limit: done }, keys, scope)) }
      : await fromLastPartition(plan, done, scope)
  // The rows that are done with come first under the new filter too, so an offset passes over those that are left.
  let offset = 0
  const picked = await pickRows(plan, positions.sort(), scope)
  for await (const { count } of passingRows({ ...picked, filter }, scope)) offset += count
  return { ...plan, provider, filter, offset, limit: plan.limit - returned }
}

/** The provider from the partition that has the last of the first `count` rows, and the positions of those in it. */
async function fromLastPartition(
  plan: ScanPlan,
  count: number,
  scope: QueryScope,
): Promise<{ provider: ScanPlan['provider']; positions: Float64Array }> {
  const { provider } = plan
  let last: Part | undefined
  let positions: number[] = []
  let left = count
  for await (const stretch of passingRows({ ...plan, workers: 0 }, scope)) {
    if (stretch.part !== last) positions = []
    last = stretch.part
    if (left <= last.partition.numRows) {
      for (let row = 0; row < Math.min(left, stretch.count); row++) positions.push(positionAt(stretch, row))
    }
    left -= stretch.count
    if (left <= 0) break
  }
  if (!last) return { provider, positions: new Float64Array(0) }
  const { name, remote, statistics } = last.member
  const all = await last.member.partitions(scope.run)
  const partitions = all.slice(all.indexOf(last.partition))
  const later = provider.members.slice(Math.floor(last.start / strideOf(provider)) + 1)
  const members = [{ name, remote, statistics, partitions: async () => partitions }, ...later]
  return { provider: { ...provider, members }, positions: Float64Array.from(positions) }
}
