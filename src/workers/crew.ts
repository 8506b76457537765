// The workers of one run.

import { asRowGroup, openOptionsOf, readingOptionsOf } from '../dataset/file-place.ts'
import type { FileView } from '../dataset/file-view.ts'
import type { Filter } from '../filter/filter.ts'
import { onAbort } from '../io/abort.ts'
import type { WorkerPlan } from '../scan/parallelism.ts'
import type { ScanPlan } from '../scan/plan.ts'
import type { Partition, RunContext } from '../scan/provider.ts'
import type { Batch } from '../vectors/batch.ts'
import { decryptionSetupOf, fileSetupOf, keyService } from './file-access.ts'
import { type Link, Moved } from './link.ts'
import { PooledThread } from './pool.ts'
import type { BytesRequest, Cargo, DecodeSetup, RowGroupAddress, StepReport, Work } from './protocol.ts'

/** Files that a worker keeps open for a run. More than can be under way at once on one worker. */
const FILES_PER_SESSION = 16
/** How often the same work is started again after the worker that had it has died. */
export const MAX_RETRIES = 2

/** The consumer's side of a run. */
export interface Receiver {
  /** In 'handle' mode: a new port that leads to the consumer. */
  newPort(): MessagePort
  /** For the batches of one task, in order. Where they are consumed on another thread, it gives one with no columns. */
  newStream(): (cargo: Cargo, numRows: number) => Batch | Promise<Batch>
}

/** One run's session with one worker. */
export class Session {
  readonly link: Link
  /** Who listens to each task that is running. */
  readonly tasks = new Map<number, (report: StepReport) => void>()
  /** The ids of those that the worker has, least recently used first. */
  readonly #files = new Map<FileView, number>()
  #filter: Filter | undefined

  constructor(
    readonly thread: PooledThread,
    private readonly crew: Crew,
  ) {
    const { counters } = crew.context
    this.link = thread.connect({
      step: (report: StepReport) => this.tasks.get(report.task)?.(report),
      worked({ bytesRead, requests, pagesRead }: Work) {
        counters.bytesRead += bytesRead
        counters.requests += requests
        counters.pagesRead += pagesRead
      },
      bytes: (request: BytesRequest) => crew.readBytes(request),
      key: crew.key,
    })
  }

  /** Tells the worker of the partition's file, unless it knows it. */
  addressOf(partition: Partition): RowGroupAddress {
    const { view, index } = asRowGroup(partition)
    let file = this.#files.get(view)
    if (file === undefined) {
      file = this.crew.views.push(view) - 1
      const setup = fileSetupOf(file, view, openOptionsOf(this.crew.plan))
      this.link.notify('addFile', setup, [setup.tail.buffer as ArrayBuffer])
    }
    this.#files.delete(view)
    this.#files.set(view, file)
    if (this.#files.size > FILES_PER_SESSION) {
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

export class Crew {
  /** By the id that a worker knows the file by. */
  readonly views: FileView[] = []
  readonly key: ReturnType<typeof keyService>
  readonly #sessions: (Session | undefined)[] = []
  #lastId = 0

  constructor(
    readonly plan: ScanPlan,
    readonly context: RunContext,
    readonly workers: WorkerPlan,
    readonly receiver: Receiver,
    /** Busy with another stage of the same pipeline. */
    private readonly reserved?: PooledThread,
  ) {
    this.key = keyService(openOptionsOf(plan).decryption)
    onAbort(context.signal, () => {
      for (const session of this.#sessions) session?.link.close(context.signal.reason)
    })
  }

  newId(): number {
    return ++this.#lastId
  }

  /** Started on first use, and again after its worker has died. */
  session(seat: number): Session {
    this.context.signal.throwIfAborted()
    let session = this.#sessions[seat]
    if (session && !session.link.isClosed) return session
    session = new Session(PooledThread.pick([this.reserved, ...this.#sessions.map(other => other?.thread)]), this)
    this.#sessions[seat] = session
    const setup = this.#setup()
    session.link.notify('decode', setup, setup.outbox && [setup.outbox])
    return session
  }

  /** Whether the work that ended in `error` can be given to another worker. */
  isLoss(error: unknown): boolean {
    return !this.context.signal.aborted && (error as { code?: string } | undefined)?.code === 'WORKER'
  }

  async readBytes({ file, offset, length }: BytesRequest): Promise<Moved<Uint8Array>> {
    const into = new Uint8Array(length)
    const bytes = await this.views[file].file.source.read(offset, length, this.context.signal, into)
    if (bytes.buffer !== into.buffer) into.set(bytes)
    return new Moved(into, [into.buffer])
  }

  #setup(): DecodeSetup {
    const { provider, filter, signal, onProgress, ...plan } = this.plan
    const options = openOptionsOf(this.plan)
    const { transfer } = this.workers
    return {
      plan,
      schema: provider.schema,
      limits: provider.limits,
      reading: readingOptionsOf(options),
      decryption: decryptionSetupOf(options.decryption),
      transfer,
      outbox: transfer === 'handle' ? this.receiver.newPort() : undefined,
    }
  }
}
