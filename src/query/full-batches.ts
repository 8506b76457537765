// `fullBatches`: cuts a stream of batches anew, so that each has `batchRows` rows unless `batchBytes` ends it sooner.
import { concat } from '../compute/concat.ts'
import { gather } from '../compute/gather.ts'
import { withLayout } from '../compute/layout.ts'
import type { ScanPlan } from '../scan/plan.ts'
import { type Batch, columnsOf, createBatch } from '../vectors/batch.ts'
import { sliceVector } from '../vectors/slice.ts'
import type { Vector } from '../vectors/vector.ts'
import { sizeOf } from './rows/held-rows.ts'

/** What one vector's offsets can reach. */
const MAX_BYTES = 2 ** 31 - 1

export async function* fullBatches(batches: AsyncIterable<Batch>, plan: ScanPlan): AsyncGenerator<Batch> {
  const room = Math.min(plan.batchBytes, MAX_BYTES)
  let pieces: (readonly Vector[])[] = []
  let rows = 0
  let bytes = 0
  const finish = (): Batch => {
    const columns = plan.schema.map((_, i) => {
      const vectors = pieces.map(piece => piece[i])
      // A lone slice is copied too: it would keep its whole source alive, and share buffers with the next batch.
      return withLayout(
        vectors.length > 1 ? concat(vectors) : gather([{ vector: vectors[0], ranges: [0, rows] }]),
        plan.read,
      )
    })
    const batch = createBatch(plan.schema, columns, rows)
    pieces = []
    rows = bytes = 0
    return batch
  }
  for await (const batch of batches) {
    const slice = (start: number, count: number): Vector[] =>
      columnsOf(batch).map(vector => sliceVector(vector, start, start + count))
    if (rows === 0 && batch.numRows === plan.batchRows) {
      yield batch
      continue
    }
    for (let at = 0; at < batch.numRows; ) {
      const wanted = Math.min(plan.batchRows - rows, batch.numRows - at)
      let count = wanted
      let piece = slice(at, count)
      const size = sizeOf(piece)
      if (bytes + size > room) {
        count = greatest(rows === 0 ? 1 : 0, wanted - 1, tried => bytes + sizeOf(slice(at, tried)) <= room)
        piece = slice(at, count)
      }
      if (count > 0) pieces.push(piece)
      at += count
      rows += count
      bytes += size
      if (rows === plan.batchRows || bytes > room) yield finish()
    }
  }
  if (rows > 0) yield finish()
}

/** The greatest number up to `high` that `fits`, or `low` if none above it does. */
function greatest(low: number, high: number, fits: (count: number) => boolean): number {
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (fits(middle)) low = middle
    else high = middle - 1
  }
  return low
}
