// The door to explain(), estimate() and ordering() for a scan that has a query.
import { fullPathsOf } from '../common/variant-paths.ts'
import { type Estimate, estimate as estimateScan } from '../scan/estimate.ts'
import { type ExplainOptions, type Explanation, explain as explainScan, printed } from '../scan/explain.ts'
import { ordering as orderingOfScan } from '../scan/ordering.ts'
import { phasesOf, type ScanPlan } from '../scan/plan.ts'
import type { SortKey } from '../scan/provider.ts'
import { withRunScope } from '../scan/run-scope.ts'
import { formatPath } from '../schema/format-path.ts'
import { describeKey, indicesOf, rowKeysOf } from './order/keys.ts'
import { isInOrder } from './order/order.ts'
import { readsKeysFirst, SortPass } from './order/sort-pass.ts'
import { sampleOf } from './sample.ts'

/** The plan's rows before the query, the offset and the limit choose among them. */
function unbounded(plan: ScanPlan): ScanPlan {
  return { ...plan, query: undefined, offset: 0, limit: plan.limit === 0 ? 0 : Number.POSITIVE_INFINITY }
}

export async function explain(plan: ScanPlan, options?: ExplainOptions): Promise<Explanation> {
  const sample = sampleOf(plan)
  const keys = rowKeysOf(plan)
  const sorts = !(await withRunScope(plan.signal, scope => isInOrder(plan, keys, scope)))
  const hasLimit = plan.limit < Number.POSITIVE_INFINITY
  const { fields, schema } = new SortPass(plan, keys, false).plan
  const scanned = sorts || sample ? { ...unbounded(plan), fields, schema } : { ...plan, query: undefined }
  const scanning = await explainScan(scanned, sorts || sample ? { consumer: 'caller' } : options)
  const keysFirst = sorts && readsKeysFirst(plan, keys)
  const { all } = phasesOf(new SortPass(plan, keys, true).plan, plan.filter)
  return printed(plan, {
    ...scanning,
    ...(plan.offset > 0 && { offset: plan.offset }),
    ...(hasLimit && { limit: plan.limit }),
    ...(sample && { sample: { ...sample } }),
    ...(keys.length > 0 && {
      orderBy: {
        keys: keys.map(describeKey),
        method: !sorts ? 'none' : hasLimit ? 'top-k' : 'sort',
        ...(keysFirst && { firstLeaves: fullPathsOf(all).map(path => formatPath(all, path)) }),
      },
    }),
    ...(plan.query?.fullBatches && { fullBatches: plan.batchRows }),
  })
}

export async function estimate(plan: ScanPlan): Promise<Estimate> {
  const sample = sampleOf(plan)
  if (rowKeysOf(plan).length === 0 && !sample) return estimateScan(plan)
  const { offset, limit } = plan
  const sampled = sample?.rows ?? Number.POSITIVE_INFINITY
  return estimateScan(unbounded(plan), rows => Math.min(limit, Math.max(0, Math.min(rows, sampled) - offset)))
}

/** The keys as far as they are among the result's columns. A sample is in file order, and keeps the source's. */
export async function ordering(plan: ScanPlan): Promise<SortKey[]> {
  const keys = rowKeysOf(plan)
  if (keys.length === 0) return orderingOfScan(sampleOf(plan) ? unbounded(plan) : plan)
  const missing = keys.findIndex(({ path }) => !indicesOf(plan.schema, path))
  return keys
    .slice(0, missing < 0 ? undefined : missing)
    .map(({ path, descending, nullsFirst }) => ({ path, descending, nullsFirst }))
}
