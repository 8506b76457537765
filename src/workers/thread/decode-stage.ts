// A worker's side of one run. The public methods of DecodeStage are the messages that the coordinator sends.
import type { Field } from '../../common/data-type.ts'
import { createCounters } from '../../common/metrics.ts'
import type { Filter } from '../../filter/filter.ts'
import { Packer } from '../../handles/pack.ts'
import type { PlainVector } from '../../handles/plain.ts'
import { onAbort, untilAborted } from '../../io/abort.ts'
import { shareRequests } from '../../io/range-reader.ts'
import { PartitionScan, type ScanStep } from '../../scan/partition-scan.ts'
import { type ActiveFilter, type Phases, phasesOf, type ScanPlan } from '../../scan/plan.ts'
import type { Partition, PartitionAccess, PartitionReader, Refinement, RunContext } from '../../scan/provider.ts'
import { loadFiltersFor } from '../../scan/prune.ts'
import type { OffsetLimit } from '../../scan/read-ahead.ts'
import { expandedSizeOf } from '../../scan/run.ts'
import { RunScope } from '../../scan/run-scope.ts'
import { type Batch, columnsOf } from '../../vectors/batch.ts'
import { byteLengthOf } from '../../vectors/size.ts'
import { Outbox } from '../inbox.ts'
import { type Handlers, Link, Transferred } from '../link.ts'
import type {
  BatchPayload,
  DecodeSetup,
  FileSetup,
  ReadCounts,
  ReaderSetup,
  ReadRequest,
  RefineRequest,
  ResumeRequest,
  RowGroupAddress,
  ScanTask,
  SharedRowGroup,
  StepReport,
} from '../protocol.ts'
import { AggregatedSteps } from './aggregate-steps.ts'
import { Backpressure } from './backpressure.ts'
import { type OpenPath, openFile, type WorkerFile } from './files.ts'

/** What only Node's worker script can do. A coordinator in a browser never asks for any of it. */
interface WorkerPlatform {
  readonly openPath?: OpenPath
  loadIpcEncoder?(): Promise<(batch: Batch) => Uint8Array>
  /** Starts a stage that consumes other workers' batches. Only that stage and its coordinator know `setup`. */
  startConsumer?(setup: never, signal: AbortSignal): Promise<Handlers>
}

/** Serves one connection. Its first message chooses the stage, whose memory is freed when the link closes. */
export function serveConnection(port: MessagePort, platform: WorkerPlatform): void {
  const scope = new AbortController()
  const stages = {
    ping() {},
    decode: (setup: DecodeSetup) => link.serve(new DecodeStage(link, setup, platform, scope.signal)),
    startConsumer: async (setup: never) => link.serve((await platform.startConsumer?.(setup, scope.signal)) ?? {}),
  }
  const link: Link = new Link(port, stages, error => scope.abort(error))
}

interface OpenAccess {
  readonly opening: Promise<{ partition: Partition; access: PartitionAccess }>
  /** The latest read. */
  busy?: Promise<unknown>
  readonly readers: Map<number, { reader: Promise<PartitionReader>; packer: Packer }>
}

/** What a paused task goes on with. */
interface Resumption {
  readonly query: ActiveFilter
  readonly window: OffsetLimit
}

interface RunningTask {
  readonly scope: RunScope
  readonly backpressure: Backpressure
  resume(resumption: Resumption): void
}

class DecodeStage {
  readonly #link: Link
  readonly #setup: DecodeSetup
  readonly #platform: WorkerPlatform
  readonly #plan: ScanPlan
  readonly #unfiltered: Phases
  readonly #context: RunContext
  readonly #outbox: Outbox | undefined
  readonly #files = new Map<number, Promise<WorkerFile>>()
  readonly #tasks = new Map<number, RunningTask>()
  readonly #accesses = new Map<number, OpenAccess>()
  #query: ActiveFilter

  constructor(link: Link, setup: DecodeSetup, platform: WorkerPlatform, signal: AbortSignal) {
    this.#link = link
    this.#setup = setup
    this.#platform = platform
    const provider = { schema: setup.schema, limits: setup.limits, members: [] }
    this.#plan = { ...setup.plan, provider, filter: undefined, signal: undefined, onProgress: undefined }
    this.#unfiltered = phasesOf(this.#plan, undefined)
    this.#query = { filter: undefined, phases: this.#unfiltered }
    this.#context = { counters: createCounters(), signal }
    shareRequests(this.#context.counters, setup.workers)
    this.#outbox = setup.outbox && new Outbox(setup.outbox)
    onAbort(signal, () => {
      for (const id of this.#tasks.keys()) this.cancel(id)
      for (const id of this.#accesses.keys()) this.closeAccess(id)
      setup.outbox?.close()
    })
  }

  addFile(file: FileSetup): void {
    this.#files.set(
      file.id,
      awaitedLater(openFile(file, this.#setup, this.#link, this.#platform.openPath, this.#context.signal)),
    )
  }

  dropFile(id: number): void {
    this.#files.delete(id)
  }

  setFilter(filter: Filter | undefined): void {
    this.#query = { filter, phases: phasesOf(this.#plan, filter) }
  }

  async scan(task: ScanTask): Promise<void> {
    const query = this.#query
    const scope = new RunScope(undefined)
    const backpressure = new Backpressure(scope.signal)
    const packer = new Packer()
    let { window } = task
    let scan: PartitionScan | undefined
    const { aggregation } = this.#setup.plan
    const aggregated = aggregation && new AggregatedSteps(aggregation, this.#setup.limits)
    const resumed = new Promise<Resumption>(resume => this.#tasks.set(task.id, { scope, backpressure, resume }))
    try {
      scope.begin()
      const { member, partition } = await this.#find(task)
      scan = new PartitionScan(aggregated?.lendingTo(this.#plan) ?? this.#plan, member, partition, this.#context)
      scan.commit({ end: task.firstRow, skipped: 0, decoded: 0 })
      await scan.prepare(query, this.#unfiltered, window)
      if (task.isPaused && !scan.isDone) {
        const resumption = await untilAborted(resumed, scope.signal)
        window = resumption.window
        if (resumption.query !== query) await scan.prepare(resumption.query, this.#unfiltered, window)
      }
      while (!scan.isDone && window.skip + window.limit > 0) {
        await backpressure.wait()
        await scope.yieldIfBusy()
        const step = await scan.step(window)
        if (!step) continue
        scan.commit(step)
        window = { skip: window.skip - step.skipped, limit: window.limit - (step.batch?.numRows ?? 0) }
        if (aggregated) aggregated.add(step)
        else await this.#report(task.id, step, packer, backpressure)
      }
      const report = aggregated?.report(task.id)
      this.#reportCounts()
      if (report) this.#link.notify('step', report)
    } finally {
      aggregated?.release()
      scan?.close()
      scope.end()
      this.#tasks.delete(task.id)
      this.#reportCounts()
    }
  }

  resume({ task, window }: ResumeRequest): void {
    this.#tasks.get(task)?.resume({ query: this.#query, window })
  }

  consumed({ task, bytes }: { task: number; bytes: number }): void {
    this.#tasks.get(task)?.backpressure.release(bytes)
  }

  cancel(task: number): void {
    this.#tasks.get(task)?.scope.end()
  }

  async refine(request: RefineRequest): Promise<Refinement> {
    const access = await unlocked(this.#access(request), request.fields)
    await loadFiltersFor(request.filter)
    return access.refine(request.filter, request.fields).finally(() => this.#reportCounts())
  }

  openReader(setup: ReaderSetup): void {
    const opened = this.#access(setup)
    const reader = awaitedLater(
      unlocked(opened, setup.fields).then(access => access.reader(setup.fields, setup.options)),
    )
    opened.readers.set(setup.reader, { reader, packer: new Packer() })
  }

  async read({
    access,
    reader: id,
    expected,
    ranges,
    maxBytes,
  }: ReadRequest): Promise<Transferred<PlainVector[]> | number> {
    const opened = this.#accesses.get(access) as OpenAccess
    const { reader: opening, packer } = opened.readers.get(id) as { reader: Promise<PartitionReader>; packer: Packer }
    const reader = await opening
    if (expected) reader.expect(expected)
    const reading = reader.read(ranges, maxBytes)
    opened.busy = reading
    const vectors = await reading.finally(() => this.#reportCounts())
    if (typeof vectors === 'number') return vectors
    const { columns, transfer } = packer.pack(vectors)
    return new Transferred(columns, transfer)
  }

  closeAccess(id: number): void {
    const opened = this.#accesses.get(id)
    this.#accesses.delete(id)
    // Closing frees decoding memory, which a read that is waiting for bytes still uses.
    if (opened) awaitedLater(Promise.allSettled([opened.busy]).then(async () => (await opened.opening).access.close()))
  }

  #access(address: SharedRowGroup): OpenAccess {
    const opened = this.#accesses.get(address.access) ?? {
      opening: awaitedLater(
        this.#find(address).then(({ partition }) => ({ partition, access: partition.open(this.#context) })),
      ),
      readers: new Map(),
    }
    this.#accesses.set(address.access, opened)
    return opened
  }

  async #find({ file, rowGroup }: RowGroupAddress): Promise<{ member: WorkerFile['member']; partition: Partition }> {
    const { member, rowGroups } = (await this.#files.get(file)) as WorkerFile
    return { member, partition: rowGroups.get(rowGroup) as Partition }
  }

  async #report(task: number, step: ScanStep, packer: Packer, backpressure: Backpressure): Promise<void> {
    const { end, skipped, decoded, batch } = step
    let report: StepReport = { task, end, skipped, decoded, numRows: 0, heldBytes: 0 }
    let transfer: Transferable[] = []
    if (batch) {
      const heldBytes = backpressure.hold(columnsOf(batch).reduce((sum, column) => sum + byteLengthOf(column), 0))
      const bytes = this.#setup.limits.scanBytes < Number.POSITIVE_INFINITY ? expandedSizeOf(batch) : undefined
      const encoded = await this.#encode(batch, packer)
      report = { task, end, skipped, decoded, numRows: batch.numRows, heldBytes, bytes, payload: encoded.value }
      transfer = encoded.transfer
    }
    this.#reportCounts()
    this.#link.notify('step', report, transfer)
  }

  async #encode(batch: Batch, packer: Packer): Promise<Transferred<BatchPayload>> {
    if (this.#outbox) return new Transferred({ handle: this.#outbox.send(batch) }, [])
    const ipc = this.#setup.transfer === 'ipc' ? (await this.#platform.loadIpcEncoder?.())?.(batch) : undefined
    if (ipc) return new Transferred({ ipc }, [ipc.buffer as ArrayBuffer])
    const { columns, transfer } = packer.pack(columnsOf(batch))
    return new Transferred({ columns }, transfer)
  }

  #reportCounts(): void {
    const { counters } = this.#context
    const counts: ReadCounts = {
      bytesRead: counters.bytesRead,
      requests: counters.requests,
      pagesRead: counters.pagesRead,
    }
    if (counts.requests + counts.pagesRead > 0) this.#link.notify('counted', counts)
    counters.bytesRead = counters.requests = counters.pagesRead = 0
  }
}

async function unlocked({ opening }: OpenAccess, fields: readonly Field[]): Promise<PartitionAccess> {
  const { partition, access } = await opening
  await partition.unlock?.(fields)
  return access
}

/** Keeps a rejection from ending the thread as unhandled. Whoever awaits the promise later still gets it. */
function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {})
  return promise
}
