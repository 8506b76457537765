import { checkLimit } from '../common/limits.ts'
import type { Metrics } from '../common/metrics.ts'
import { expandedByteLengthOf } from '../compute/expanded-size.ts'
import { bindFilter } from '../filter/bind.ts'
import { conjoin } from '../filter/filter.ts'
import type { Predicate } from '../filter/predicate.ts'
import { type Batch, columnsOf, finishBatch } from '../vectors/batch.ts'
import { membersOf } from './members.ts'
import { type Executor, type Parallelism, type PartitionCursor, parallelismOf } from './parallelism.ts'
import { PartitionScan } from './partition-scan.ts'
import { type ActiveFilter, type Phases, phasesOf, type ScanPlan } from './plan.ts'
import type { Member, Provider } from './provider.ts'
import { judgeUnder, unpruned } from './prune.ts'
import { Budget, type OffsetLimit, pruningBytesOf, Turn, waveSize } from './read-ahead.ts'
import { RunScope } from './run-scope.ts'

/** One pass over a scan. A run can be iterated once, and leaving the loop ends it. */
export interface ScanRun<Row = Record<string, unknown>> extends AsyncIterable<Batch<Row>> {
  /** What the run has done so far. The numbers change while it goes on. */
  readonly metrics: Metrics
  /** ANDs a predicate onto every batch not yet handed out. A limit goes on counting the rows returned. */
  narrow(predicate: Predicate | string): void
}

interface QueuedPartition {
  readonly scan: PartitionCursor
  prepared: Promise<void>
  /** Set for a remote partition. */
  turn: Turn | undefined
  readonly pruningBytes: number
}

/** One pass over a plan. Order, the offset and the limit are kept here, wherever the decoding is done. */
export class Run {
  /** Passing rows left out so far for the offset. */
  skipped = 0
  readonly scope: RunScope
  readonly #plan: ScanPlan
  readonly #makeExecutor: Parallelism['executor'] | undefined
  #query: ActiveFilter
  readonly #unfiltered: Phases
  readonly #queue: QueuedPartition[] = []
  readonly #upcoming: AsyncGenerator<PartitionCursor>
  /** The queueing of the next partition, while that lasts. It stays if there is none, or if it fails. */
  #next: Promise<boolean> | undefined
  #isFilling = false
  readonly #pruningBudget = new Budget()
  #queuedRows = 0
  #finished = 0
  #executor: Executor | undefined
  #totalBytes: number | undefined
  #bytesReturned = 0
  #isStopped = false

  constructor(plan: ScanPlan, makeExecutor = parallelismOf(plan)?.executor) {
    this.#plan = plan
    this.#makeExecutor = makeExecutor
    this.scope = new RunScope(plan.signal)
    this.#unfiltered = phasesOf(plan, undefined)
    this.#query = { filter: plan.filter, phases: phasesOf(plan, plan.filter) }
    this.#upcoming = this.#partitionScans()
  }

  narrow(predicate: Predicate | string): void {
    const { schema, limits } = this.#plan.provider
    const filter = conjoin(this.#query.filter, bindFilter(predicate, schema, limits))
    const { early } = this.#query.phases
    this.#query = { filter, phases: phasesOf(this.#plan, filter) }
    if (early.length === this.#query.phases.early.length) return
    // The waiting partitions fetch a new filter column together, under budgets of its own, and not one after another.
    let previous: Turn | undefined
    for (const queued of this.#queue.slice(1).filter(({ turn }) => turn)) {
      const turn = new Turn(previous, this.#window, queued.turn)
      previous = queued.turn = turn
      queued.prepared = queued.prepared.then(() => this.#prepare(queued.scan, this.#window(), turn))
      queued.prepared.catch(() => {})
    }
  }

  /** Ends the run for a consumer that leaves while it waits for a batch. That wait ends as if there were no more. */
  stop(): void {
    this.#isStopped = true
    this.scope.end()
  }

  /** The member that the latest batch came from. Valid until the next batch is asked for. */
  get member(): Member {
    return this.#queue[0].scan.member
  }

  /** The run's batches, which can be iterated once. */
  async *batches(): AsyncGenerator<Batch> {
    const { scope } = this
    const plan = this.#plan
    try {
      scope.begin()
      for (;;) {
        const batch = await this.#nextBatch().catch(error => {
          if (!this.#isStopped) throw scope.failure(error)
        })
        if (this.#isStopped) return
        plan.onProgress?.({
          rows: scope.counters.rowsReturned,
          bytes: scope.counters.bytesRead,
          totalBytes: this.#totalBytes,
        })
        if (!batch) return
        yield batch
      }
    } finally {
      scope.end()
      for (const { scan, prepared, turn } of this.#queue.splice(0)) {
        turn?.end()
        const close = (): void => scan.close()
        prepared.then(close, close)
      }
    }
  }

  readonly #window = (): OffsetLimit => ({
    skip: this.#plan.offset - this.skipped,
    limit: this.#plan.limit - this.scope.counters.rowsReturned,
  })

  #prepare(scan: PartitionCursor, window: OffsetLimit, turn?: Turn): Promise<void> {
    return scan.prepare(this.#query, this.#unfiltered, window, turn)
  }

  async #nextBatch(): Promise<Batch | undefined> {
    const { scope } = this
    const queue = this.#queue
    const { counters } = scope
    for (;;) {
      await scope.yieldIfBusy()
      const window = this.#window()
      if (window.limit === 0 && window.skip === 0) return undefined
      if (queue.length === 0 && !(await this.#queueNext())) return undefined
      const { scan, prepared, turn, pruningBytes } = queue[0]
      // A remote partition is not kept waiting for the footers of later files.
      if (scan.member.remote) this.#fillQueue()
      else if (this.#executor) await this.#fillQueue()
      await prepared
      if (scan.query !== this.#query) await this.#prepare(scan, window)
      if (scan.isDone) {
        if (!scan.touched) counters.rowGroupsPruned++
        scan.close()
        queue.shift()
        turn?.end()
        this.#pruningBudget.add(-pruningBytes)
        this.#queuedRows -= scan.partition.numRows
        this.#finished++
        continue
      }
      const step = await scan.step(window)
      scope.signal.throwIfAborted()
      // If the filter was narrowed meanwhile, the same rows are read again under the new one.
      if (!step || scan.query !== this.#query) continue
      if (step.decoded > 0) {
        if (!scan.touched) counters.rowGroupsRead++
        if (!this.#plan.provider.countsBatches) counters.batchesRead++
      }
      scan.commit(step)
      counters.rowsDecoded += step.decoded
      this.skipped += step.skipped
      if (step.batch) return this.#admit(step.batch, step.bytes)
    }
  }

  #admit(batch: Batch, bytes: number | undefined): Batch {
    const { limits, values } = this.#plan.provider
    if (limits.scanBytes < Number.POSITIVE_INFINITY) {
      this.#bytesReturned += bytes ?? expandedSizeOf(batch)
      checkLimit(limits, 'scanBytes', this.#bytesReturned, "The size of the scan's result")
    }
    this.scope.counters.rowsReturned += batch.numRows
    return finishBatch(batch, values)
  }

  /** Starts partitions before their turn, for a remote source or for workers. */
  async #fillQueue(): Promise<void> {
    if (this.#isFilling) return
    this.#isFilling = true
    // A file that cannot be opened fails the run in its own turn, after the batches before it.
    while (this.#hasRoom() && (await this.#queueNext().catch(() => false)));
    this.#isFilling = false
  }

  #hasRoom(): boolean {
    const queue = this.#queue
    if (queue.length === 0) return false
    const { member } = queue[0].scan
    const { skip, limit } = this.#window()
    const isNeeded = this.#queuedRows < skip + limit
    if (this.#executor && !member.remote) return isNeeded && queue.length < this.#executor.partitionsAhead(member)
    const mayBeNeeded =
      this.#query.filter !== undefined && !member.isWarm?.() && queue.length < waveSize(this.#plan, this.#finished)
    return (isNeeded || mayBeNeeded) && queue.at(-1)?.turn !== undefined && !this.#pruningBudget.reopening
  }

  /** Starts the next partition, and says whether there was one. */
  #queueNext(): Promise<boolean> {
    this.#next ??= this.#upcoming.next().then(({ value: scan }: IteratorResult<PartitionCursor, undefined>) => {
      this.scope.signal.throwIfAborted()
      if (!scan) return false
      const queue = this.#queue
      const { partition, member } = scan
      const { skip, limit } = this.#window()
      const turn = member.remote ? new Turn(queue.at(-1)?.turn, this.#window) : undefined
      const pruningBytes = turn ? pruningBytesOf(partition, this.#query.phases) : 0
      const window = { skip, limit: turn ? limit : Math.max(0, limit - this.#queuedRows) }
      const prepared = this.#prepare(scan, window, turn)
      // A failure is raised in the partition's turn.
      prepared.catch(() => {})
      this.#pruningBudget.add(pruningBytes)
      this.#queuedRows += partition.numRows
      queue.push({ scan, prepared, turn, pruningBytes })
      // Cleared last: if anything above throws, the failure must stay, or the run would go on without this partition.
      this.#next = undefined
      return true
    })
    return this.#next
  }

  async *#partitionScans(): AsyncGenerator<PartitionCursor> {
    const { scope } = this
    const plan = this.#plan
    if (plan.workers !== 0) this.#executor = await this.#makeExecutor?.(plan, scope)
    this.#executor?.endWith(this)
    for await (const { member, partitions = [] } of membersOf(plan, () => this.#query.filter, scope)) {
      if (plan.onProgress && plan.provider.members.length === 1) {
        const left = await unpruned(plan, this.#query.filter, partitions)
        this.#totalBytes = left.reduce((sum, partition) => sum + partition.size(this.#query.phases.all).stored, 0)
      }
      for (const partition of partitions) {
        const verdict = await judgeUnder(plan, this.#query.filter, partition)
        if (verdict === 'some' || (verdict === 'all' && !(await plan.answer?.(partition))))
          yield this.#executor?.cursor(member, partition) ?? new PartitionScan(plan, member, partition, scope)
        else {
          scope.counters.rowGroupsPruned++
          scope.counters.batchesPruned += partition.numBatches ?? 0
          await scope.yieldIfBusy()
        }
      }
    }
  }
}

export function expandedSizeOf(batch: Batch): number {
  return columnsOf(batch).reduce((bytes, column) => bytes + expandedByteLengthOf(column), 0)
}

export function startRun(plan: ScanPlan): ScanRun {
  const run = new Run(plan)
  const batches = run.batches()
  // A generator's own `return` waits for a pending `next`, which may be waiting for a server.
  const finish = batches.return.bind(batches)
  batches.return = value => {
    run.stop()
    return finish(value)
  }
  return {
    metrics: run.scope.counters,
    narrow: predicate => run.narrow(predicate),
    [Symbol.asyncIterator]: () => batches,
  }
}

/** Counts rows by skipping them: rows that are known to pass cost nothing, and the others only their filter columns. */
export async function countRun(plan: ScanPlan): Promise<number> {
  if (plan.limit === 0) return 0
  const run = new Run({
    ...plan,
    fields: [],
    schema: [],
    offset: plan.offset + plan.limit,
    limit: 0,
    onProgress: undefined,
  })
  // The step that reaches the end of the window may give a batch of no rows.
  for await (const _ of run.batches());
  return Math.max(0, run.skipped - plan.offset)
}

/** A provider that knows a cheaper way to count than `countRun`. */
export interface CountingProvider extends Provider {
  readonly count?: typeof countRun
}
