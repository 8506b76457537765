import { ParquetError } from '../../common/errors.ts'
import { checkLimit } from '../../common/limits.ts'
import type { Counters } from '../../common/metrics.ts'
import { formatBytes } from '../../common/quantities.ts'
import { type Executor, parallelismOf } from '../../scan/parallelism.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import type { Partition } from '../../scan/provider.ts'
import { expandedSizeOf, Run } from '../../scan/run.ts'
import type { RunScope } from '../../scan/run-scope.ts'
import { type Batch, finishBatch } from '../../vectors/batch.ts'

/** A plan for rows that have been chosen by position. Its partitions report their own use to the query. */
export interface PickedPlan extends ScanPlan {
  readonly isPicked?: boolean
}

const READ_COUNTERS = ['bytesRead', 'requests', 'pagesRead'] as const
const SCAN_COUNTERS = ['rowGroupsRead', 'rowGroupsPruned', 'batchesRead', 'batchesPruned', 'rowsDecoded'] as const

/** What the passes of one query share. Its metrics count a partition once, however many of the passes read it. */
export class QueryScope {
  /** The stored size of what the query reads, where that is known. */
  totalBytes: number | undefined
  readonly #plan: ScanPlan
  /** The partitions that have been met, and whether they have been read. */
  readonly #isRead = new Map<Partition, boolean>()
  #bytesReturned = 0
  #callersError: unknown

  constructor(
    plan: ScanPlan,
    readonly run: RunScope,
  ) {
    this.#plan = plan
  }

  /** Counts a partition of `plan` as passed over, unless it has been read or is later. */
  countPruned(partition: Partition, plan: PickedPlan): void {
    if (plan.isPicked || this.#isRead.has(partition)) return
    this.#isRead.set(partition, false)
    this.run.counters.rowGroupsPruned++
  }

  /** Counts a partition as read. Returns false if it had been already. */
  countRead(partition: Partition): boolean {
    const wasRead = this.#isRead.get(partition)
    if (wasRead) return false
    this.#isRead.set(partition, true)
    this.run.counters.rowGroupsRead++
    if (wasRead === false) this.run.counters.rowGroupsPruned--
    return true
  }

  /** Readies a batch to be handed out, counts it, and reports the progress. */
  admit(batch: Batch): Batch {
    const { limits, values } = this.#plan.provider
    if (limits.scanBytes < Number.POSITIVE_INFINITY) {
      this.#bytesReturned += expandedSizeOf(batch)
      checkLimit(limits, 'scanBytes', this.#bytesReturned, "The size of the scan's result")
    }
    this.run.counters.rowsReturned += batch.numRows
    this.reportProgress()
    return finishBatch(batch, values)
  }

  reportProgress(): void {
    const { rowsReturned: rows, bytesRead: bytes } = this.run.counters
    try {
      this.#plan.onProgress?.({ rows, bytes, totalBytes: this.totalBytes })
    } catch (error) {
      this.#callersError = error
      throw error
    }
  }

  /** What the caller sees of a failure. An error from its own `onProgress` stays as it is. */
  failure(error: unknown): unknown {
    return error === this.#callersError ? error : this.run.failure(error)
  }

  /** Refuses to hold more than limits.queryBytes. `what` is a plural, such as "The rows to sort". */
  checkMemory(bytes: number, what: string, advice: string): void {
    const { queryBytes } = this.#plan.provider.limits
    if (bytes <= queryBytes) return
    const reason = `${what} take more than the ${formatBytes(queryBytes)} set by limits.queryBytes`
    throw new ParquetError('LIMIT', `${reason}. ${advice}, or raise the limit`)
  }

  /** Starts workers for a pass, if its plan has any. They end with the query. */
  async startWorkers(plan: ScanPlan): Promise<Executor | undefined> {
    const executor = plan.workers === 0 ? undefined : await parallelismOf(plan)?.executor(plan, this.run)
    executor?.endWith(this)
    return executor
  }

  /** Runs a scan in file order as one pass of the query, whose metrics it adds to. */
  async *scan(plan: PickedPlan): AsyncGenerator<Batch> {
    const tellsSize = plan.onProgress && !plan.isPicked
    const run = new Run({
      ...plan,
      signal: this.run.signal,
      onProgress: tellsSize
        ? ({ totalBytes }) => {
            this.totalBytes = totalBytes
          }
        : undefined,
    })
    const added: Partial<Counters> = {}
    const addCounts = (): void => {
      for (const name of plan.isPicked ? READ_COUNTERS : [...READ_COUNTERS, ...SCAN_COUNTERS]) {
        this.run.counters[name] += run.scope.counters[name] - (added[name] ?? 0)
        added[name] = run.scope.counters[name]
      }
    }
    try {
      for await (const batch of run.batches()) {
        addCounts()
        if (batch.numRows > 0) yield batch
      }
    } finally {
      addCounts()
    }
  }
}
