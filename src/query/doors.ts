// Sends a plan that has a query to the code for queries, which is loaded on first use, and any other straight on.
import { onDemand } from '../common/on-demand.ts'
import { bindFilter } from '../filter/bind.ts'
import type { Filter } from '../filter/filter.ts'
import type { ScanPlan } from '../scan/plan.ts'
import { type ScanRun, startRun } from '../scan/run.ts'
import { RunScope } from '../scan/run-scope.ts'

export const loadQueries = /* @__PURE__ */ onDemand('queries', () => import('./queries.ts'))
export const loadQueryReports = /* @__PURE__ */ onDemand('queries', () => import('./reports.ts'))

/** Starts a run of any plan. */
export function runOf(plan: ScanPlan): ScanRun {
  if (!plan.query) return startRun(plan)
  const scope = new RunScope(plan.signal)
  const narrowings: Filter[] = []
  const batches = (async function* () {
    yield* (await loadQueries()).queryBatches(plan, scope, narrowings)
  })()
  // A generator's own `return` waits for a pending `next`, which may be waiting for a whole sort.
  const finish = batches.return.bind(batches)
  batches.return = value => {
    scope.end()
    return finish(value)
  }
  return {
    metrics: scope.counters,
    narrow: predicate => void narrowings.push(bindFilter(predicate, plan.provider.schema, plan.provider.limits)),
    [Symbol.asyncIterator]: () => batches,
  }
}
