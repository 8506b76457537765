// Reads partitions in an order of the query's choosing, under a filter that may tighten from one step to the next.
import type { Filter } from '../../filter/filter.ts'
import type { Executor, PartitionCursor } from '../../scan/parallelism.ts'
import { PartitionScan } from '../../scan/partition-scan.ts'
import { type Phases, phasesOf, type ScanPlan } from '../../scan/plan.ts'
import { judgeUnder } from '../../scan/prune.ts'
import type { Batch } from '../../vectors/batch.ts'
import { RecycledBuffers } from '../recycled-buffers.ts'
import type { Part } from './parts.ts'
import type { PickedPlan, QueryScope } from './query-scope.ts'

/** Partitions of a remote source that may be fetching at once, and the stored bytes at which no more are started. */
const PARTITIONS_AHEAD = 64
const STORED_BYTES_AHEAD = 2 ** 25
/** Where the filter tightens, each partition that is finished allows this many times as many to be fetching. */
const AHEAD_GROWTH = 8
/** A tighter filter is worth pruning for again, within a partition, once more than this share of rows passes. */
const LOOSE_SHARE = 1 / 32
const WHOLE = { skip: 0, limit: Number.POSITIVE_INFINITY }

export interface ReadPolicy {
  /** The filter for the rows at `position` and after it in the same partition. Default: the plan's. */
  readonly filterAt?: (position: number) => Filter | undefined
  /** Whether a partition whose rows all pass is given unread, with no batch. */
  readonly skipsPassing?: boolean
}

interface Started {
  readonly part: Part
  /** Undefined for a partition that is not read. */
  readonly cursor?: PartitionCursor
  readonly prepared?: Promise<void>
  readonly bytes: number
}

export class PartReader {
  readonly #plan: PickedPlan
  readonly #scope: QueryScope
  readonly #unfiltered: Phases
  readonly #buffers: RecycledBuffers | undefined
  #executor: Executor | undefined

  /** With `isTransient`, a batch lasts only until the next is asked for. That leaves no garbage for each batch of a file. */
  constructor(plan: ScanPlan, scope: QueryScope, isTransient: boolean) {
    this.#buffers = isTransient && !plan.provider.countsBatches ? new RecycledBuffers() : undefined
    this.#plan = this.#buffers ? { ...plan, read: { ...plan.read, lend: this.#buffers.lend } } : plan
    this.#scope = scope
    this.#unfiltered = phasesOf(plan, undefined)
  }

  /** Starts the workers, if the plan has any. They serve every later `read`. */
  async startWorkers(): Promise<void> {
    this.#executor = await this.#scope.startWorkers(this.#plan)
  }

  async *read(
    waves: AsyncIterable<readonly Part[]> | Iterable<readonly Part[]>,
    policy: ReadPolicy,
  ): AsyncGenerator<{ part: Part; batch?: Batch }> {
    const queue: Started[] = []
    let most = policy.filterAt ? 1 : PARTITIONS_AHEAD
    try {
      for await (const parts of waves) {
        for (let next = 0; next < parts.length || queue.length > 0; ) {
          if (next < parts.length && this.#hasRoom(queue, most)) {
            const started = await this.#start(parts[next++], policy)
            if (started) queue.push(started)
            continue
          }
          const { part, cursor, prepared } = queue[0]
          await prepared
          if (cursor) yield* this.#batchesOf(part, cursor, policy)
          else yield { part }
          queue.shift()?.cursor?.close()
          most = Math.min(most * AHEAD_GROWTH, PARTITIONS_AHEAD)
        }
      }
    } finally {
      for (const { cursor, prepared } of queue) {
        const close = (): void => cursor?.close()
        prepared?.then(close, close)
      }
    }
  }

  #hasRoom(queue: readonly Started[], most: number): boolean {
    if (queue.length === 0) return true
    const { member } = queue[0].part
    if (this.#executor) return queue.length < this.#executor.partitionsAhead(member)
    const waiting = queue.reduce((sum, { bytes }) => sum + bytes, -queue[0].bytes)
    return member.remote === true && queue.length < most && waiting < STORED_BYTES_AHEAD
  }

  async #start(part: Part, { filterAt, skipsPassing }: ReadPolicy): Promise<Started | undefined> {
    const plan = this.#plan
    const { member, partition } = part
    const { run } = this.#scope
    const filter = filterAt ? filterAt(part.start) : plan.filter
    const verdict = await judgeUnder(plan, filter, partition)
    await run.yieldIfBusy()
    if (verdict === 'none' || (verdict === 'all' && skipsPassing)) {
      this.#scope.countPruned(partition, plan)
      if (verdict === 'all') return { part, bytes: 0 }
      run.counters.batchesPruned += partition.numBatches ?? 0
      return undefined
    }
    const cursor = this.#executor?.cursor(member, partition) ?? new PartitionScan(plan, member, partition, run)
    const phases = phasesOf(plan, filter)
    const prepared = cursor.prepare({ filter, phases }, this.#unfiltered, WHOLE)
    // A failure is raised in the partition's turn.
    prepared.catch(() => {})
    return { part, cursor, prepared, bytes: member.remote ? partition.size(phases.all).stored : 0 }
  }

  async *#batchesOf(
    part: Part,
    cursor: PartitionCursor,
    { filterAt }: ReadPolicy,
  ): AsyncGenerator<{ part: Part; batch: Batch }> {
    const plan = this.#plan
    const scope = this.#scope
    const { counters } = scope.run
    // A partition that was started ahead may have been ruled out since.
    const latest = filterAt?.(part.start)
    const isRuledOut = latest !== cursor.query.filter && (await judgeUnder(plan, latest, part.partition)) === 'none'
    while (!isRuledOut && !cursor.isDone) {
      await scope.run.yieldIfBusy()
      this.#buffers?.recycle()
      const step = await cursor.step(WHOLE)
      if (!step) continue
      cursor.commit(step)
      if (step.decoded > 0 && !plan.isPicked) {
        scope.countRead(part.partition)
        counters.rowsDecoded += step.decoded
        if (!plan.provider.countsBatches) counters.batchesRead++
      }
      scope.reportProgress()
      const { batch } = step
      if (!batch?.numRows) continue
      yield { part, batch }
      // A worker has decoded ahead, and would have to start again.
      if (!filterAt || this.#executor || cursor.isDone || batch.numRows < step.decoded * LOOSE_SHARE) continue
      const filter = filterAt(part.start + step.end)
      if (filter === cursor.query.filter) continue
      await cursor.prepare({ filter, phases: phasesOf(plan, filter) }, this.#unfiltered, WHOLE)
    }
    scope.countPruned(part.partition, plan)
  }
}
