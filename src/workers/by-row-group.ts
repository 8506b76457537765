// A row group that one worker prunes, filters and decodes, ahead of the consumer.
import { locate } from '../common/errors.ts'
import { asRowGroup } from '../dataset/file-place.ts'
import type { PartitionCursor } from '../scan/parallelism.ts'
import type { Query, ScanStep, Window } from '../scan/partition-scan.ts'
import type { Phases } from '../scan/plan.ts'
import type { Member, Partition } from '../scan/provider.ts'
import { judgeUnder } from '../scan/prune.ts'
import { type Crew, MAX_RETRIES, type Receiver, type Session } from './crew.ts'
import type { StepReport, Task } from './protocol.ts'
import type { Applicant, Seats } from './seats.ts'

/** One start of the task on one worker. */
interface Attempt {
  readonly id: number
  readonly reports: StepReport[]
  readonly receive: ReturnType<Receiver['newStream']>
  session?: Session
  outcome?: { failed: boolean; error?: unknown }
  wake?(): void
}

/**
 * The worker keeps no position that the cursor lacks. So after a narrowed filter, or the worker's death, the task
 * simply starts again from the row after the last step that was committed.
 */
export class RowGroupCursor implements PartitionCursor, Applicant {
  query!: Query
  touched = false
  isDone = false
  #nextRow = 0
  #window!: Window
  #attempt: Attempt | undefined
  #losses = 0

  constructor(
    private readonly crew: Crew,
    private readonly seats: Seats,
    readonly member: Member,
    readonly partition: Partition,
  ) {}

  async prepare(query: Query, _unfiltered: Phases, window: Window): Promise<void> {
    this.close()
    this.query = query
    this.#window = window
    this.isDone ||= this.#verdict === 'none'
    // It can start before its turn only if the rows before it cannot change which of its own are wanted.
    const { skip, limit } = window
    const isWhole = skip === 0 && limit >= this.partition.numRows
    const isCounted = skip === Number.POSITIVE_INFINITY && this.#verdict === 'some'
    if (!this.isDone && (isWhole || isCounted)) this.seats.apply(this)
  }

  async step(window: Window): Promise<ScanStep | undefined> {
    if (!this.#attempt) {
      const { numRows } = this.partition
      const skipped = numRows - this.#nextRow
      if (window.skip >= skipped && this.#verdict === 'all') return { end: numRows, skipped, decoded: 0 }
      this.#window = window
      this.seats.startNow(this)
    }
    const attempt = this.#attempt as Attempt
    while (attempt.reports.length === 0 && !attempt.outcome) {
      const news = new Promise<void>(resolve => {
        attempt.wake = resolve
      })
      await attempt.session?.link.whileAwaited(news)
    }
    const report = attempt.reports.shift()
    if (!report) return this.#conclude(attempt)
    const { end, skipped, decoded, bytes, cargo, numRows, heldBytes } = report
    const batch = cargo && (await attempt.receive(cargo, numRows))
    if (cargo && !attempt.outcome) attempt.session?.link.notify('consumed', { task: attempt.id, bytes: heldBytes })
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
    this.seats.withdraw(this)
    if (attempt && !attempt.outcome) attempt.session?.link.notify('cancel', attempt.id)
  }

  start(seat: number): void {
    const { crew } = this
    const attempt: Attempt = { id: crew.newId(), reports: [], receive: crew.receiver.newStream() }
    this.#attempt = attempt
    const end = (outcome: Attempt['outcome']): void => {
      attempt.session?.tasks.delete(attempt.id)
      attempt.outcome = outcome
      attempt.wake?.()
      this.seats.release(seat)
    }
    this.#run(attempt, seat).then(
      () => end({ failed: false }),
      error => end({ failed: true, error }),
    )
  }

  async #run(attempt: Attempt, seat: number): Promise<void> {
    const session = this.crew.session(seat)
    attempt.session = session
    session.tasks.set(attempt.id, report => {
      attempt.reports.push(report)
      attempt.wake?.()
    })
    session.useFilter(this.query.filter)
    const task: Task = {
      ...session.addressOf(this.partition),
      id: attempt.id,
      firstRow: this.#nextRow,
      window: this.#window,
    }
    await session.link.call('scan', task)
  }

  /** For an attempt that has ended, once all of its steps are taken. */
  #conclude({ outcome }: Attempt): undefined {
    this.#attempt = undefined
    if (!outcome?.failed) this.isDone = true
    else if (!this.crew.isLoss(outcome.error)) throw outcome.error
    else if (++this.#losses > MAX_RETRIES) throw locate(outcome.error, asRowGroup(this.partition).location)
    return undefined
  }

  get #verdict(): ReturnType<typeof judgeUnder> {
    return judgeUnder(this.crew.plan, this.query.filter, this.partition.statistics)
  }
}
