// A row group that one worker prunes, filters and decodes, ahead of the consumer.
import { locate } from '../common/errors.ts'
import type { Verdict } from '../common/statistics.ts'
import { asRowGroup } from '../dataset/file-reference.ts'
import { fromPlain } from '../handles/plain.ts'
import type { PartialBatch } from '../query/aggregate/partial.ts'
import type { PartitionCursor } from '../scan/parallelism.ts'
import type { ScanStep } from '../scan/partition-scan.ts'
import type { ActiveFilter, Phases } from '../scan/plan.ts'
import type { Member, Partition } from '../scan/provider.ts'
import { judgeUnder } from '../scan/prune.ts'
import type { OffsetLimit } from '../scan/read-ahead.ts'
import { createBatch } from '../vectors/batch.ts'
import type { ScanTask, StepReport } from './protocol.ts'
import type { PendingTask, TaskScheduler } from './task-scheduler.ts'
import { Wakeup } from './wakeup.ts'
import { type BatchReceiver, MAX_RETRIES, type WorkerConnection, type WorkerGroup } from './worker-group.ts'

/** One start of the task on one worker. */
interface Attempt {
  readonly id: number
  readonly reports: StepReport[]
  readonly receive: ReturnType<BatchReceiver['newStream']>
  readonly wakeup: Wakeup
  connection?: WorkerConnection
  outcome?: { failed: boolean; error?: unknown }
}

/**
 * The worker keeps no position that the cursor lacks. So after a narrowed filter, or the worker's death, the task
 * simply starts again from the row after the last step that was committed.
 */
export class RowGroupCursor implements PartitionCursor, PendingTask {
  readonly #group: WorkerGroup
  readonly #scheduler: TaskScheduler
  query!: ActiveFilter
  touched = false
  isDone = false
  #nextRow = 0
  #window!: OffsetLimit
  #attempt: Attempt | undefined
  #verdict: Verdict = 'some'
  #losses = 0

  constructor(
    group: WorkerGroup,
    scheduler: TaskScheduler,
    readonly member: Member,
    readonly partition: Partition,
  ) {
    this.#group = group
    this.#scheduler = scheduler
  }

  async prepare(query: ActiveFilter, _unfiltered: Phases, window: OffsetLimit): Promise<void> {
    this.close()
    this.query = query
    this.#window = window
    this.#verdict = await judgeUnder(this.#group.plan, query.filter, this.partition)
    this.isDone ||= this.#verdict === 'none'
    // The task can start early only if the rows before it cannot change which of its own are wanted.
    const { skip, limit } = window
    const isWhole = skip === 0 && limit >= this.partition.numRows
    const isCounted = skip === Number.POSITIVE_INFINITY && this.#verdict === 'some'
    if (!this.isDone && (isWhole || isCounted)) this.#scheduler.enqueue(this)
  }

  async step(window: OffsetLimit): Promise<ScanStep | undefined> {
    if (!this.#attempt) {
      const { numRows } = this.partition
      const skipped = numRows - this.#nextRow
      if (window.skip >= skipped && this.#verdict === 'all') return { end: numRows, skipped, decoded: 0 }
      this.#window = window
      this.#scheduler.startNow(this)
    }
    const attempt = this.#attempt as Attempt
    while (attempt.reports.length === 0 && !attempt.outcome) {
      await attempt.connection?.link.whileAwaited(attempt.wakeup.wait())
    }
    const report = attempt.reports.shift()
    if (!report) return this.#finishAttempt(attempt)
    const { end, skipped, decoded, bytes, payload, numRows, heldBytes } = report
    if (report.groups) {
      const groups = report.groups.map(vectors => vectors.map(({ type, plain }) => fromPlain(type, plain)))
      const batch: PartialBatch = Object.assign(createBatch([], [], numRows), { groups })
      return { end, skipped, decoded, bytes, batch }
    }
    const batch = payload && (await attempt.receive(payload, numRows))
    if (payload && !attempt.outcome) attempt.connection?.link.notify('consumed', { task: attempt.id, bytes: heldBytes })
    return { end, skipped, decoded, bytes, batch }
  }

  commit({ end, decoded }: ScanStep): void {
    this.#nextRow = end
    this.touched ||= decoded > 0
    this.isDone = end === this.partition.numRows
  }

  close(): void {
    const attempt = this.#attempt
    this.#attempt = undefined
    this.#scheduler.withdraw(this)
    if (attempt && !attempt.outcome) attempt.connection?.link.notify('cancel', attempt.id)
  }

  start(worker: number): void {
    const group = this.#group
    const attempt: Attempt = {
      id: group.newId(),
      reports: [],
      receive: group.receiver.newStream(),
      wakeup: new Wakeup(),
    }
    this.#attempt = attempt
    const end = (outcome: Attempt['outcome']): void => {
      attempt.connection?.tasks.delete(attempt.id)
      attempt.outcome = outcome
      attempt.wakeup.notify()
      this.#scheduler.release(worker)
    }
    this.#run(attempt, worker).then(
      () => end({ failed: false }),
      error => end({ failed: true, error }),
    )
  }

  async #run(attempt: Attempt, worker: number): Promise<void> {
    const connection = this.#group.connection(worker)
    attempt.connection = connection
    connection.tasks.set(attempt.id, report => {
      attempt.reports.push(report)
      attempt.wakeup.notify()
    })
    connection.useFilter(this.query.filter)
    const task: ScanTask = {
      ...connection.addressOf(this.partition),
      id: attempt.id,
      firstRow: this.#nextRow,
      window: this.#window,
    }
    await connection.link.call('scan', task)
  }

  /** Marks the row group done, throws, or allows a retry. Called once an ended attempt's steps are all taken. */
  #finishAttempt({ outcome }: Attempt): undefined {
    this.#attempt = undefined
    if (!outcome?.failed) this.isDone = true
    else if (!this.#group.isWorkerLoss(outcome.error)) throw outcome.error
    else if (++this.#losses > MAX_RETRIES) throw locate(outcome.error, asRowGroup(this.partition).chunks.location)
    return undefined
  }
}
