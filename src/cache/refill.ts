// Decodes evicted batches again, once for all the scans that miss them at the same time.
import { onAbort, untilAborted } from '../io/abort.ts'
import type { RunContext } from '../scan/provider.ts'
import { RunScope } from '../scan/run-scope.ts'
import type { NodeData } from './node-data.ts'
import type { CacheNode } from './nodes.ts'
import { OpenReaders } from './open-readers.ts'
import type { BatchExtent } from './origin.ts'

/** The data of some nodes, for each of some consecutive batches. */
export type Decoded = readonly ReadonlyMap<CacheNode, NodeData>[]
type Decode = (readers: OpenReaders, scope: RunContext) => Promise<Decoded>

/** A position in the source, with its open readers. It ends when the last run that uses it does. */
class Cursor {
  readonly scope = new RunScope(undefined)
  readonly readers = new OpenReaders(this.scope)
  /** The first batch that the readers can still give. Infinite while they are busy, and after a failure. */
  next = 0
  /** Each run, with the function that stops listening for its end. */
  readonly #users = new Map<RunContext, () => void>()

  join(run: RunContext): void {
    if (this.#users.has(run)) return
    const forget = onAbort(run.signal, () => this.leave(run))
    this.#users.set(run, forget)
  }

  leave(run: RunContext): void {
    this.#users.get(run)?.()
    this.#users.delete(run)
    if (this.#users.size > 0) return
    this.scope.end()
    this.readers.close()
  }
}

interface Job {
  readonly cursor: Cursor
  readonly batches: readonly BatchExtent[]
  readonly nodes: ReadonlySet<CacheNode>
  readonly result: Promise<Decoded>
}

/** The decoding that is under way for one table. */
export class Refills {
  readonly #jobs = new Set<Job>()
  /** Each run's cursors. A filtered scan has one for its filter's columns and one for the others. */
  readonly #cursors = new WeakMap<RunContext, Map<string, Cursor>>()

  /**
   * Gives `nodes` of the first of `batches`, from a job that is decoding them already or else from `decode`, which
   * reads all of `batches`. `purpose` is equal for the calls of a run that move through the table together.
   */
  async get(
    batches: readonly BatchExtent[],
    nodes: readonly CacheNode[],
    run: RunContext,
    purpose: string,
    decode: Decode,
  ): Promise<ReadonlyMap<CacheNode, NodeData>> {
    run.signal.throwIfAborted()
    const [batch] = batches
    const cursors = this.#cursors.get(run) ?? new Map<string, Cursor>()
    this.#cursors.set(run, cursors)
    const last = cursors.get(purpose)
    const job =
      [...this.#jobs].find(
        job =>
          !job.cursor.scope.signal.aborted && job.batches.includes(batch) && nodes.every(node => job.nodes.has(node)),
      ) ?? this.#start(last && last.next <= batch.index ? last : new Cursor(), batches, nodes, run, decode)
    job.cursor.join(run)
    if (last !== job.cursor) last?.leave(run)
    cursors.set(purpose, job.cursor)
    return (await untilAborted(job.result, run.signal))[batch.index - job.batches[0].index]
  }

  /** Starts a job, whose reads are counted in `run`. */
  #start(
    cursor: Cursor,
    batches: readonly BatchExtent[],
    nodes: readonly CacheNode[],
    run: RunContext,
    decode: Decode,
  ): Job {
    const { scope, readers } = cursor
    const work = async (): Promise<Decoded> => {
      const decoded = await decode(readers, scope)
      readers.close(1)
      cursor.next = batches[batches.length - 1].index + 1
      return decoded
    }
    cursor.next = Number.POSITIVE_INFINITY
    const result = work().finally(() => {
      this.#jobs.delete(job)
      for (const name of ['bytesRead', 'requests', 'pagesRead'] as const) {
        run.counters[name] += scope.counters[name]
        scope.counters[name] = 0
      }
      // A cancelled scan may have opened a partition on its way out.
      if (scope.signal.aborted) readers.close()
    })
    const job = { cursor, batches, nodes: new Set(nodes), result }
    this.#jobs.add(job)
    return job
  }
}
