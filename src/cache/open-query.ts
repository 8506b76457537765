// A run that is read a stretch at a time. Starting an ordered or sampled scan again would redo all of its work.
import type { Metrics } from '../common/metrics.ts'
import { onAbort } from '../io/abort.ts'
import type { Scan } from '../query/scan.ts'
import { type Batch, columnsOf, createBatch } from '../vectors/batch.ts'
import { sliceVector } from '../vectors/slice.ts'

export class OpenQuery {
  readonly metrics: Metrics
  readonly #batches: AsyncIterator<Batch>
  readonly #forgetSignal: (() => void) | undefined
  #batch: Batch | undefined
  /** The position after the last row of `#batch`. */
  #end: number

  /** `start` is the position of the scan's first row. The run ends with `signal`. */
  constructor(scan: Scan<unknown>, start: number, signal: AbortSignal) {
    const run = scan.run()
    this.metrics = run.metrics
    this.#batches = run[Symbol.asyncIterator]() as AsyncIterator<Batch>
    this.#end = start
    this.#forgetSignal = onAbort(signal, () => this.close())
  }

  close(): void {
    this.#forgetSignal?.()
    this.#batches.return?.().catch(() => {})
  }

  /** The rows from `start` up to `end`, or as many as there are. They must lie after those of the call before. */
  async read(start: number, end: number): Promise<Batch[]> {
    const parts: Batch[] = []
    for (;;) {
      const batch = this.#batch
      if (batch && this.#end > start) {
        const first = this.#end - batch.numRows
        const [from, to] = [Math.max(start, first) - first, Math.min(end, this.#end) - first]
        const columns = columnsOf(batch).map(vector => sliceVector(vector, from, to))
        parts.push(createBatch(batch.schema, columns, to - from))
      }
      if (this.#end >= end) return parts
      const { done, value } = await this.#batches.next()
      if (done) return parts
      this.#batch = value
      this.#end += value.numRows
    }
  }
}
