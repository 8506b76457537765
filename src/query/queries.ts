// The door to the code that orders, samples and takes rows, and that fills batches.
import { conjoin, type Filter } from '../filter/filter.ts'
import type { ScanPlan } from '../scan/plan.ts'
import type { RunScope } from '../scan/run-scope.ts'
import type { Batch } from '../vectors/batch.ts'
import { fullBatches } from './full-batches.ts'
import { rowKeysOf } from './order/keys.ts'
import { isInOrder, orderedBatches } from './order/order.ts'
import { resumed } from './resume.ts'
import { pickRows } from './rows/picked.ts'
import { QueryScope } from './rows/query-scope.ts'
import { drawSample, sampleOf } from './sample.ts'

export { takeRows } from './take.ts'
export { fullBatches }

/** Small full batches are cut from batches of about this many rows, which cost less to read than many small ones. */
const FILLING_ROWS = 32_768

/** The batches of a plan that has a query. `narrowings` may grow at any time, and are taken out as they are applied. */
export async function* queryBatches(plan: ScanPlan, run: RunScope, narrowings: Filter[]): AsyncGenerator<Batch> {
  const scope = new QueryScope(plan, run)
  try {
    run.begin()
    for await (const batch of narrowedBatches(plan, scope, narrowings)) {
      yield scope.admit(batch)
    }
    scope.reportProgress()
  } catch (error) {
    // A consumer that leaves while it waits for a batch has ended the scope.
    if (!run.signal.aborted || plan.signal?.aborted) throw scope.failure(error)
  } finally {
    run.end()
  }
}

async function* narrowedBatches(given: ScanPlan, scope: QueryScope, narrowings: Filter[]): AsyncGenerator<Batch> {
  const sample = sampleOf(given)
  let keys = rowKeysOf(given)
  let plan: ScanPlan = { ...given, query: undefined }
  if (plan.limit === 0) return
  if (sample) plan = await pickRows(plan, await drawSample(plan, sample, scope), scope)
  if (await isInOrder(plan, keys, scope.run)) keys = []
  let returned = 0
  do {
    if (narrowings.length > 0) {
      const filter = narrowings.splice(0).reduce(conjoin, plan.filter) as Filter
      // Before the first batch, the offset counts rows that pass the new filter. After it, rows that are done with.
      const hasRowsDone = scope.run.counters.rowsReturned > 0 && plan.offset + returned > 0
      plan = hasRowsDone ? await resumed(plan, keys, returned, filter, scope) : { ...plan, filter }
      returned = 0
    }
    const fills = given.query?.fullBatches
    const source = fills ? { ...plan, batchRows: plan.batchRows * Math.ceil(FILLING_ROWS / plan.batchRows) } : plan
    const batches = keys.length > 0 ? orderedBatches(source, keys, scope) : scope.scan(source)
    for await (const batch of fills ? fullBatches(batches, plan) : batches) {
      await scope.run.yieldIfBusy()
      if (narrowings.length > 0) break
      returned += batch.numRows
      yield batch
    }
  } while (narrowings.length > 0 && returned < plan.limit)
}

/** A plan with as many rows, that neither orders nor draws any. */
export function planToCount(plan: ScanPlan): ScanPlan {
  rowKeysOf(plan)
  const sampled = sampleOf(plan)?.rows ?? Number.POSITIVE_INFINITY
  const limit = sampled > plan.offset ? Math.min(plan.limit, sampled - plan.offset) : 0
  return { ...plan, query: undefined, limit }
}

/** The part of a plan's query that decides which rows it gives. Undefined if it only arranges them. */
export function rowChoiceOf(plan: ScanPlan): ScanPlan['query'] {
  const isCut = rowKeysOf(plan).length > 0 && (plan.offset > 0 || plan.limit < Number.POSITIVE_INFINITY)
  const sample = sampleOf(plan)
  return isCut || sample ? { orderBy: isCut ? plan.query?.orderBy : undefined, sample } : undefined
}
