// Decides how many workers a scan gets, how its work is divided and how its batches travel.
import { availableCores, canStartThreads } from '#platform/workers/cores'
import type { Field } from '../common/data-type.ts'
import { type FieldPath, stepsOf } from '../common/field-path.ts'
import type { AggregatePlan } from '../query/aggregate/partial.ts'
import type { WorkerPlan } from '../scan/parallelism.ts'
import { phasesOf, type ScanPlan } from '../scan/plan.ts'
import { unpruned } from '../scan/prune.ts'
import type { RunScope } from '../scan/run-scope.ts'

const MAX_WORKERS = 64
const MAX_AUTO_WORKERS = 8
/** The fewest decoded bytes for which 'auto' uses workers. One thread finishes less before a worker has warmed up. */
const MIN_AUTO_BYTES = 2 ** 25
/** The smallest batch worth dividing by column. A smaller one decodes faster than its round trip to the workers. */
const MIN_DIVIDED_BYTES = 2 ** 12
/** Decoded bytes that a worker may have ready for one row group before the consumer takes them. */
export const BYTES_AHEAD = 2 ** 26

/** Plans a scan's workers, or none. It reads only the first footer, and assumes that the other files are alike. */
export async function planWorkers(plan: AggregatePlan, scope: RunScope): Promise<WorkerPlan | undefined> {
  const members = await unpruned(plan, plan.filter, plan.provider.members)
  const { all } = phasesOf(plan, plan.filter)
  if (!canStartThreads() || members.length === 0 || all.length === 0) return undefined
  const stored = await members[0].partitions(scope)
  for (const { unlock } of stored) await unlock?.(all)
  const partitions = await unpruned(plan, plan.filter, stored)
  if (partitions.length === 0 && members.length === 1) return undefined
  const rowGroups = partitions.length * members.length
  const [first] = partitions
  const rowGroupBytes = first?.size(all).decoded ?? 0
  // Behind a much larger row group the next ones would only wait, since their batches must come later.
  const isBlocking = rowGroupBytes > 3 * BYTES_AHEAD && !plan.aggregation
  const isSerial = (rowGroups === 1 && members.length === 1) || isBlocking
  const hasTinyBatches =
    first && first.numRows > plan.batchRows && (rowGroupBytes / first.numRows) * plan.batchRows < MIN_DIVIDED_BYTES
  const columns = isSerial && !hasTinyBatches && plan.consumer !== 'shuffle' ? columnUnitsOf(all).length : 1
  const tasks = columns > 1 ? columns : Math.max(rowGroups, members.length)

  let count = Math.min(tasks, plan.workers === 'auto' ? MAX_AUTO_WORKERS : Math.min(plan.workers, MAX_WORKERS))
  if (plan.workers === 'auto') {
    count = Math.min(count, availableCores())
    const rows = partitions.reduce((sum, { numRows }) => sum + numRows, 0) * members.length
    const bytes = first ? (Math.min(rows, plan.limit || rows) * rowGroupBytes) / first.numRows : 0
    // A filter that leaves one row group is most often a lookup, which reads a few pages.
    if (count < 2 || bytes < MIN_AUTO_BYTES || (plan.filter && rowGroups === 1)) return undefined
  }
  const dividedBy = columns > 1 && count > 1 ? 'column' : 'rowGroup'
  return { count, dividedBy, ...chooseTransfer(plan, dividedBy) }
}

function chooseTransfer(
  { transfer, consumer }: ScanPlan,
  dividedBy: WorkerPlan['dividedBy'],
): Pick<WorkerPlan, 'transfer' | 'fallback'> {
  const best = consumer === 'caller' || dividedBy === 'column' ? 'transfer' : 'handle'
  if (transfer === 'auto') return { transfer: best }
  if (transfer === 'ipc' && consumer !== 'shuffle') {
    return { transfer: best, fallback: 'only the shuffle writer reads Arrow IPC' }
  }
  if (transfer !== 'handle' || best === 'handle') return { transfer }
  const fallback =
    consumer === 'caller' ? "the caller's code takes no handles" : "the columns are joined on the caller's thread"
  return { transfer: best, fallback }
}

/**
 * The smallest parts of `fields` that can be read apart and merged again with nothing read twice: leaves, except that
 * a map stays whole, since each of its parts would need the keys.
 */
export function columnUnitsOf(fields: readonly Field[]): FieldPath[] {
  const unitsOf = ({ type }: Field, path: FieldPath): FieldPath[] => {
    const steps = type.kind === 'map' ? [] : stepsOf(type)
    const isDivisible = steps.length > 0 && new Map(steps).size === steps.length
    return isDivisible ? steps.flatMap(([step, child]) => unitsOf(child, [...path, step])) : [path]
  }
  return fields.flatMap(field => unitsOf(field, [field.name]))
}
