import type { Limits } from '../../common/limits.ts'
import { toPlain } from '../../handles/plain.ts'
import { Aggregator } from '../../query/aggregate/aggregator.ts'
import type { Aggregation } from '../../query/aggregate/bind.ts'
import type { ScanStep } from '../../scan/partition-scan.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import { expandedSizeOf } from '../../scan/run.ts'
import type { StepReport } from '../protocol.ts'

/**
 * Aggregates the steps of one task, and reports them as a single step at its end. A worker that dies before then has
 * reported nothing, so the task can start again without counting a row twice.
 */
export class AggregatedSteps {
  readonly #aggregator: Aggregator
  readonly #measures: boolean
  readonly #total = { end: 0, skipped: 0, decoded: 0, numRows: 0, bytes: 0 }

  constructor(aggregation: Aggregation, limits: Limits) {
    this.#aggregator = new Aggregator(aggregation, limits.queryBytes)
    this.#measures = limits.scanBytes < Number.POSITIVE_INFINITY
  }

  lendingTo(plan: ScanPlan): ScanPlan {
    return this.#aggregator.lendingTo(plan)
  }

  add({ end, skipped, decoded, batch }: ScanStep): void {
    const total = this.#total
    total.end = end
    total.skipped += skipped
    total.decoded += decoded
    if (!batch) return
    total.numRows += batch.numRows
    if (this.#measures) total.bytes += expandedSizeOf(batch)
    this.#aggregator.add(batch)
  }

  /** Undefined if there was no step. */
  report(task: number): StepReport | undefined {
    const total = this.#total
    if (total.end === 0) return undefined
    if (total.numRows === 0) return { ...total, task, heldBytes: 0 }
    const groups = this.#aggregator
      .export()
      .map(vectors => vectors.map(vector => ({ type: vector.type, plain: toPlain(vector) })))
    return { ...total, task, heldBytes: 0, groups }
  }

  release(): void {
    this.#aggregator.release()
  }
}
