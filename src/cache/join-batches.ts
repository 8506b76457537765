// Joins the tiny batches that many small files or row groups give, since a scan pays for each batch that it visits.
import { concat } from '../compute/concat.ts'
import { withLayout } from '../compute/layout.ts'
import type { ScanPlan } from '../scan/plan.ts'
import { type Batch, columnsOf, createBatch } from '../vectors/batch.ts'
import { byteLengthOf } from '../vectors/size.ts'

/** This many batches are stored as they come. So few cost a scan little, and they prune more finely. */
const FIRST_BATCHES = 64
/** A batch is tiny below both of these. */
const TINY_ROWS = 2 ** 11
const TINY_BYTES = 2 ** 18
/** The most that a joined batch holds. */
const JOINED_ROWS = 2 ** 14
const JOINED_BYTES = 2 ** 22

export async function* joinTinyBatches(batches: AsyncIterable<Batch>, plan: ScanPlan): AsyncGenerator<Batch> {
  const room = Math.min(JOINED_BYTES, plan.batchBytes)
  let held: Batch[] = []
  let [count, rows, bytes] = [0, 0, 0]
  const join = (): Batch => {
    const columnAt = (i: number) => withLayout(concat(held.map(batch => columnsOf(batch)[i])), plan.read)
    const columns = plan.schema.map((_, i) => columnAt(i))
    const joined = createBatch(plan.schema, columns, rows)
    held = []
    rows = bytes = 0
    return joined
  }
  for await (const batch of batches) {
    const size = columnsOf(batch).reduce((sum, vector) => sum + byteLengthOf(vector), 0)
    const isTiny = ++count > FIRST_BATCHES && batch.numRows < TINY_ROWS && size < TINY_BYTES
    if (held.length > 0 && (!isTiny || rows + batch.numRows > JOINED_ROWS || bytes + size > room)) yield join()
    if (isTiny) {
      held.push(batch)
      rows += batch.numRows
      bytes += size
    } else yield batch
  }
  if (held.length > 0) yield join()
}
