// `take()`: rows by their number in an unfiltered scan.
import { badQuery } from '../common/errors.ts'
import { formatCount, plural } from '../common/quantities.ts'
import { ANYTHING, checkOptions, type Rule } from '../scan/check-options.ts'
import type { TakeOptions } from '../scan/options.ts'
import { planScan, type ScanPlan } from '../scan/plan.ts'
import type { Provider } from '../scan/provider.ts'
import { RunScope } from '../scan/run-scope.ts'
import type { Batch } from '../vectors/batch.ts'
import { createTable, type Table } from '../vectors/table.ts'
import { fetchRows } from './rows/fetch.ts'
import { countBelow, memberStretches, positionAt, type Stretch } from './rows/parts.ts'
import { QueryScope } from './rows/query-scope.ts'

/** The values are checked when the scan is planned. */
const rules = (): Record<keyof TakeOptions, Rule> => ({
  columns: ANYTHING,
  rowNumber: ANYTHING,
  fileName: ANYTHING,
  batchRows: ANYTHING,
  batchBytes: ANYTHING,
  dictionaries: ANYTHING,
  structLayout: ANYTHING,
  engine: ANYTHING,
  pruning: ANYTHING,
  workers: ANYTHING,
  transfer: ANYTHING,
  signal: ANYTHING,
  onProgress: ANYTHING,
})

/** `given` is undefined if the caller's positions were not iterable. */
export async function takeRows(provider: Provider, given: unknown[] | undefined, options: TakeOptions): Promise<Table> {
  if (!given) throw badQuery('take() takes its positions as one array or other iterable')
  checkOptions('take', options, rules())
  const plan = planScan(provider, options)
  const rows = new Float64Array(given.length)
  for (let i = 0; i < rows.length; i++) rows[i] = checkedRow(given[i])
  const run = new RunScope(plan.signal)
  const scope = new QueryScope(plan, run)
  try {
    run.begin()
    const { held, indices } = await fetchRows(plan, await locate(plan, rows, run), scope)
    const batches: Batch[] = []
    for (const batch of held.batches(indices, plan)) {
      batches.push(scope.admit(batch))
      await run.yieldIfBusy()
    }
    scope.reportProgress()
    return createTable(plan.schema, batches, { ...run.counters })
  } catch (error) {
    throw scope.failure(error)
  } finally {
    run.end()
  }
}

/** A bigint is taken too, since the column of `rowNumber` holds those. */
function checkedRow(given: unknown): number {
  const row = typeof given === 'bigint' ? Number(given) : given
  if (Number.isInteger(row) && (row as number) >= 0) return row as number
  const found = typeof row === 'number' || row == null ? row : `a value of type ${typeof row}`
  throw badQuery(`A position for take() must be a whole number, 0 or more, not ${found}`)
}

/** Turns row numbers, counted over all members, into positions. The members after the last row are not looked at. */
async function locate(plan: ScanPlan, rows: Float64Array, run: RunScope): Promise<Float64Array> {
  if (rows.length === 0) return rows
  const last = rows.reduce((a, b) => Math.max(a, b))
  const stretches: Stretch[] = []
  const ends: number[] = []
  let total = 0
  for await (const stretch of memberStretches(plan, run)) {
    total += stretch.count
    stretches.push(stretch)
    ends.push(total)
    if (total > last) break
  }
  if (total <= last) {
    throw badQuery(`take() was given the position ${formatCount(last)}, but the table has ${plural(total, 'row')}`)
  }
  return rows.map(row => {
    const member = countBelow(ends, row + 1)
    return positionAt(stretches[member], row - ends[member] + stretches[member].count)
  })
}
