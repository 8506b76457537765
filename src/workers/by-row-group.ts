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
import { type OffsetLimit, READER_BYTES_AHEAD, type Turn } from '../scan/read-ahead.ts'
import { createBatch } from '../vectors/batch.ts'
import type { ResumeRequest, ScanTask, StepReport } from './protocol.ts'
import type { PendingTask, TaskScheduler } from './task-scheduler.ts'
import { Wakeup } from './wakeup.ts'
import { type BatchReceiver, MAX_RETRIES, type WorkerConnection, type WorkerGroup } from './worker-group.ts'

/** One start of the task on one worker. */
interface Attempt {
  readonly id: number
  readonly firstRow: number
  readonly reports: StepReport[]
  readonly receive: ReturnType<BatchReceiver['newStream']>
  readonly wakeup: Wakeup
  /** Whether the worker only prunes and fetches, so that the filter and the window can still change. */
  isPaused: boolean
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

  async prepare(query: ActiveFilter, _unfiltered: Phases, window: OffsetLimit, turn?: Turn): Promise<void> {
    if (this.#attempt?.isPaused) this.#scheduler.withdraw(this)
    else this.close()
    this.query = this.#scheduler.query = query
    this.#window = window
    this.#verdict = await judgeUnder(this.#group.plan, query.filter, this.partition)
    this.isDone ||= this.#verdict === 'none'
    if (turn) await this.#fetchAhead(turn)
    else if (!this.isDone && !this.#attempt && this.#isUncut(window)) this.#scheduler.enqueue(this)
  }

  async step(window: OffsetLimit): Promise<ScanStep | undefined> {
    if (this.#attempt?.isPaused) {
      this.#window = window
      this.resume()
    } else if (this.#attempt?.firstRow === this.#nextRow && this.#isUncut(this.#window) && !this.#isUncut(window)) {
      // The task went ahead under a window that was foreseen wrongly, as after a narrowed filter.
      this.close()
    }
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

  start(worker: number, isPaused: boolean): void {
    const group = this.#group
    const attempt: Attempt = {
      id: group.newId(),
      firstRow: this.#nextRow,
      reports: [],
      receive: group.receiver.newStream(),
      wakeup: new Wakeup(),
      isPaused,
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

  resume(): void {
    const attempt = this.#attempt
    if (!attempt?.isPaused) return
    attempt.isPaused = false
    const request: ResumeRequest = { task: attempt.id, window: this.#window }
    attempt.connection?.useFilter(this.query.filter)
    attempt.connection?.link.notify('resume', request)
  }

  /** Whether the rows before this row group cannot change which of its own are wanted, so that it can decode early. */
  #isUncut({ skip, limit }: OffsetLimit): boolean {
    const isCounted = skip === Number.POSITIVE_INFINITY && this.#verdict === 'some'
    return isCounted || (skip === 0 && limit >= this.partition.numRows)
  }

  /** Has a worker fetch a remote row group as soon as the run's budget has room, which is long before it may decode. */
  async #fetchAhead(turn: Turn): Promise<void> {
    const { partition } = this
    const { all, early } = this.query.phases
    const isFiltered = !this.isDone && this.#verdict === 'some'
    // Each worker adds a budget's worth.
    const share = (bytes: number): number => Math.min(bytes, READER_BYTES_AHEAD) / this.#group.workers.count
    await turn.takeEarly(isFiltered ? share(partition.size(all).stored + partition.size(early).decoded) : 0)
    if (isFiltered) {
      // How much of the offset will be left is not known yet, so the rows that it may cover are fetched too.
      const { skip, limit } = this.#window
      this.#startPaused(this.#group.plan.schema.length > 0 ? { skip: 0, limit: skip + limit } : this.#window)
    }
    const window = await turn.window()
    const rows = this.isDone ? 0 : partition.numRows
    const skipped = Math.min(window.skip, rows)
    const isRead = !isFiltered && skipped < rows && window.limit > 0
    const isUncut = this.#isUncut(window)
    // Under a filter this is the least that is left of the limit.
    const windowAfter = { skip: window.skip - skipped, limit: Math.max(0, window.limit - rows + skipped) }
    await turn.takeLate(
      isRead ? share(partition.size(all).stored) : 0,
      isFiltered && !isUncut ? undefined : windowAfter,
    )
    if (isRead) this.#startPaused(window)
    this.#window = window
    if (this.#attempt && !this.isDone && isUncut) this.#scheduler.resumeInOrder(this)
  }

  #startPaused(window: OffsetLimit): void {
    if (this.#attempt) return
    this.#window = window
    this.#scheduler.startNow(this, true)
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
      firstRow: attempt.firstRow,
      window: this.#window,
      isPaused: attempt.isPaused,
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
