import { ParquetError } from '../common/errors.ts'
import { nextTask } from '../common/next-task.ts'
import { onAbort } from './abort.ts'
import type { ByteRange, FileSource } from './source.ts'

/** Ranges of a remote file this close are fetched as one: the bytes between them cost less than a request. */
const MAX_GAP = 32 * 1024
/** So many reads cost one round trip whether they are merged or not. */
const FEW_READS = 32
/** A merged request grows no further, so that the first bytes can be decoded while the rest arrive. */
const MAX_MERGED = 4 * 2 ** 20
/** The requests of one run, over all its files. More connections would take longer to open than a second wave. */
const MAX_IN_FLIGHT = 128
const MAX_BYTES_IN_FLIGHT = 32 * 2 ** 20
/** A smaller request is left to finish, since cancelling it would cost its connection. */
const MIN_CANCELLED = 2 ** 17

interface Wanted extends ByteRange {
  /** Position among the reads of its turn. */
  readonly order: number
  readonly owner: object | undefined
  readonly isExact: boolean | undefined
  resolve(bytes: Uint8Array): void
  reject(error: unknown): void
}

interface MergedRead {
  readonly start: number
  end: number
  order: number
  readonly parts: Wanted[]
}

/** The requests of one run: the functions that start those that wait, and the sum of those in flight. */
interface Traffic {
  readonly queue: (() => void)[]
  requests: number
  bytes: number
}

/** By the run's counters. */
const trafficOf = /* @__PURE__ */ new WeakMap<object, Traffic>()

/** Limits this thread to its share of a run's requests, where `threads` threads fetch for the run. */
export function shareRequests(counters: object, threads: number): void {
  trafficOf.set(counters, { queue: [], requests: MAX_IN_FLIGHT - Math.ceil(MAX_IN_FLIGHT / threads), bytes: 0 })
}

/** One run's reads from one open file. It checks ranges, which come from the file, and counts what is fetched. */
export class RangeReader {
  readonly #source: FileSource
  readonly #counters: { bytesRead: number; requests: number }
  readonly #signal: AbortSignal | undefined
  #wanted: Wanted[] = []
  readonly #traffic: Traffic
  readonly #inFlight = new Map<MergedRead, AbortController>()
  readonly #cancelled = new WeakSet<object>()

  constructor(source: FileSource, counters: { bytesRead: number; requests: number }, signal?: AbortSignal) {
    this.#source = source
    this.#counters = counters
    this.#signal = signal
    this.#traffic = trafficOf.get(counters) ?? { queue: [], requests: 0, bytes: 0 }
    trafficOf.set(counters, this.#traffic)
  }

  /**
   * The result may be a view of shared bytes, and must not be written to. `owner` is for `cancel`. With `isExact` the
   * bytes before the range are not fetched to save a request, unless there are many: a reader may hold them already.
   */
  async read(offset: number, length: number, owner?: object, isExact?: boolean): Promise<Uint8Array> {
    this.#check(offset, length)
    if (length === 0) return new Uint8Array(0)
    const { readInto, remote } = this.#source
    if (readInto) return this.#fetch(offset, length, this.#signal)
    return new Promise((resolve, reject) => {
      const order = this.#wanted.length
      this.#wanted.push({ start: offset, end: offset + length, order, owner, isExact, resolve, reject })
      // A task, not a microtask: the readers of a remote file get here after different numbers of awaits.
      if (order === 0) (remote ? nextTask() : Promise.resolve()).then(() => this.#flush())
    })
  }

  /** Drops the requests that serve none but this owner and others that were cancelled. Their reads fail. */
  cancel(owner: object): void {
    if (!this.#source.remote) return
    this.#cancelled.add(owner)
    for (const [request, controller] of this.#inFlight) if (this.#isUnwanted(request)) controller.abort()
  }

  /** As `FileSource.readInto`, for a source that has it. */
  readInto(offset: number, target: Uint8Array): void {
    this.#check(offset, target.length)
    this.#count(target.length)
    this.#source.readInto?.(offset, target)
  }

  #check(offset: number, length: number): void {
    this.#signal?.throwIfAborted()
    const { byteLength, name } = this.#source
    const end = offset + length
    if (Number.isInteger(offset) && Number.isInteger(length) && offset >= 0 && length >= 0 && end <= byteLength) return
    const reason = `The metadata points to bytes ${offset} to ${end}, but the file has ${byteLength}`
    throw new ParquetError('CORRUPT', reason, { file: name })
  }

  #count(length: number): void {
    this.#counters.requests++
    this.#counters.bytesRead += length
  }

  #fetch(
    offset: number,
    length: number,
    signal: AbortSignal | undefined,
    needed?: ByteRange[],
  ): Uint8Array | Promise<Uint8Array> {
    this.#count(length)
    return this.#source.read(offset, length, signal, needed)
  }

  #isUnwanted({ parts }: MergedRead): boolean {
    return parts.every(({ owner }) => owner && this.#cancelled.has(owner))
  }

  #flush(): void {
    for (const request of coalesce(this.#wanted, this.#source.remote ? MAX_GAP : 0)) {
      this.#traffic.queue.push(() => this.#serve(request))
    }
    this.#wanted = []
    this.#startRequests()
  }

  #startRequests(): void {
    const traffic = this.#traffic
    while (traffic.queue.length > 0 && traffic.requests < MAX_IN_FLIGHT && traffic.bytes < MAX_BYTES_IN_FLIGHT) {
      traffic.queue.shift()?.()
    }
  }

  async #serve(request: MergedRead): Promise<void> {
    const { start, end, parts } = request
    const controller = this.#source.remote && end - start > MIN_CANCELLED ? new AbortController() : undefined
    const forgetSignal = onAbort(controller && this.#signal, () => controller?.abort(this.#signal?.reason))
    const signal = controller?.signal ?? this.#signal
    if (controller) this.#inFlight.set(request, controller)
    this.#traffic.requests++
    this.#traffic.bytes += end - start
    try {
      // Waiting first keeps a queue of cancelled requests from unwinding by recursion.
      await undefined
      signal?.throwIfAborted()
      if (this.#isUnwanted(request)) throw new Error('The bytes are no longer needed')
      const bytes = await this.#fetch(start, end - start, signal, parts)
      for (const part of parts) part.resolve(bytes.subarray(part.start - start, part.end - start))
    } catch (error) {
      for (const part of parts) part.reject(error)
    }
    forgetSignal()
    this.#inFlight.delete(request)
    this.#traffic.requests--
    this.#traffic.bytes -= end - start
    this.#startRequests()
  }
}

/** Merges near ranges. What was asked for first is needed first, so the requests keep that order. */
function coalesce(wanted: Wanted[], maxGap: number): MergedRead[] {
  const requests: MergedRead[] = []
  for (const part of wanted.sort((a, b) => a.start - b.start)) {
    const last = requests.at(-1)
    const gap = part.isExact && wanted.length <= FEW_READS ? 0 : maxGap
    if (last && (part.end <= last.end || (part.start - last.end <= gap && part.end - last.start <= MAX_MERGED))) {
      last.end = Math.max(last.end, part.end)
      last.order = Math.min(last.order, part.order)
      last.parts.push(part)
    } else {
      requests.push({ start: part.start, end: part.end, order: part.order, parts: [part] })
    }
  }
  return requests.sort((a, b) => a.order - b.order)
}
