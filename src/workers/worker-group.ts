// The workers of one run.

import { asRowGroup, openOptionsOf, readingOptionsOf } from '../dataset/file-reference.ts'
import type { FileView } from '../dataset/file-view.ts'
import type { Filter } from '../filter/filter.ts'
import { onAbort } from '../io/abort.ts'
import type { WorkerPlan } from '../scan/parallelism.ts'
import type { ScanPlan } from '../scan/plan.ts'
import type { Partition, RunContext } from '../scan/provider.ts'
import type { Batch } from '../vectors/batch.ts'
import { decryptionSetupOf, fileSetupOf, keyService } from './file-access.ts'
import { type Link, Transferred } from './link.ts'
import { PooledThread } from './pool.ts'
import type { BatchPayload, BytesRequest, DecodeSetup, ReadCounts, RowGroupAddress, StepReport } from './protocol.ts'

/** How many files a worker keeps open for a run. A task that has started keeps its own file open. */
const FILES_PER_WORKER = 16
/** How often the same work is started again after the worker that had it has died. */
export const MAX_RETRIES = 2

/** Delivers the workers' batches to a run's consumer. */
export interface BatchReceiver {
  /** Opens a port on which a worker sends batches straight to the consumer, in 'handle' mode. */
  newPort(): MessagePort
  /**
   * Returns a function that takes one task's batches in order. A batch for another thread comes back with no columns.
   */
  newStream(): (payload: BatchPayload, numRows: number) => Batch | Promise<Batch>
}

/** One run's connection with one worker. */
export class WorkerConnection {
  readonly #group: WorkerGroup
  readonly link: Link
  /** The listener of each running task, by the task's id. */
  readonly tasks = new Map<number, (report: StepReport) => void>()
  /** The ids of the files that the worker has open, least recently used first. */
  readonly #files = new Map<FileView, number>()
  #filter: Filter | undefined

  constructor(
    readonly thread: PooledThread,
    group: WorkerGroup,
  ) {
    this.#group = group
    const { counters } = group.context
    this.link = thread.connect({
      step: (report: StepReport) => this.tasks.get(report.task)?.(report),
      counted({ bytesRead, requests, pagesRead }: ReadCounts) {
        counters.bytesRead += bytesRead
        counters.requests += requests
        counters.pagesRead += pagesRead
      },
      bytes: (request: BytesRequest) => group.readBytes(request),
      key: group.key,
    })
  }

  /** Returns the address by which the worker finds a row group, first sending it the file if necessary. */
  addressOf(partition: Partition): RowGroupAddress {
    const { view, index } = asRowGroup(partition)
    let file = this.#files.get(view)
    if (file === undefined) {
      file = this.#group.views.push(view) - 1
      const setup = fileSetupOf(file, view, openOptionsOf(this.#group.plan))
      this.link.notify('addFile', setup, [setup.tail.buffer as ArrayBuffer])
    }
    this.#files.delete(view)
    this.#files.set(view, file)
    if (this.#files.size > FILES_PER_WORKER) {
      const [[oldest, id]] = this.#files
      this.#files.delete(oldest)
      this.link.notify('dropFile', id)
    }
    return { file, rowGroup: index }
  }

  useFilter(filter: Filter | undefined): void {
    if (filter !== this.#filter) this.link.notify('setFilter', filter)
    this.#filter = filter
  }
}

export class WorkerGroup {
  /** A thread not to decode on, because it runs another stage of the same pipeline. */
  readonly #reserved: PooledThread | undefined
  /** The files sent to workers, indexed by their id. */
  readonly views: FileView[] = []
  readonly key: ReturnType<typeof keyService>
  readonly #connections: (WorkerConnection | undefined)[] = []
  #lastId = 0

  constructor(
    readonly plan: ScanPlan,
    readonly context: RunContext,
    readonly workers: WorkerPlan,
    readonly receiver: BatchReceiver,
    reserved?: PooledThread,
  ) {
    this.#reserved = reserved
    this.key = keyService(openOptionsOf(plan).decryption)
    onAbort(context.signal, () => {
      for (const connection of this.#connections) connection?.link.close(context.signal.reason)
    })
  }

  newId(): number {
    return ++this.#lastId
  }

  /** Returns the connection to a worker. It is opened on first use, and again after the worker has died. */
  connection(worker: number): WorkerConnection {
    this.context.signal.throwIfAborted()
    let connection = this.#connections[worker]
    if (connection && !connection.link.isClosed) return connection
    connection = new WorkerConnection(
      PooledThread.pick([this.#reserved, ...this.#connections.map(other => other?.thread)]),
      this,
    )
    this.#connections[worker] = connection
    const setup = this.#setup()
    connection.link.notify('decode', setup, setup.outbox && [setup.outbox])
    return connection
  }

  /** Whether the work that ended in `error` can be given to another worker. */
  isWorkerLoss(error: unknown): boolean {
    return !this.context.signal.aborted && (error as { code?: string } | undefined)?.code === 'WORKER'
  }

  async readBytes({ file, offset, length, needed }: BytesRequest): Promise<Transferred<Uint8Array>> {
    const copy = new Uint8Array(await this.views[file].file.source.read(offset, length, this.context.signal, needed))
    return new Transferred(copy, [copy.buffer])
  }

  #setup(): DecodeSetup {
    const { provider, filter, signal, onProgress, answer, ...plan } = this.plan
    const options = openOptionsOf(this.plan)
    const { transfer, count } = this.workers
    return {
      plan: { ...plan, read: { ...plan.read, lend: undefined } },
      schema: provider.schema,
      limits: provider.limits,
      reading: readingOptionsOf(options),
      decryption: decryptionSetupOf(options.decryption),
      transfer,
      workers: count,
      outbox: transfer === 'handle' ? this.receiver.newPort() : undefined,
    }
  }
}
