import { ParquetError } from '../common/errors.ts'
import { nextTask } from '../common/next-task.ts'
import type { FileSource } from './source.ts'

/** Ranges of a remote file this close are fetched as one: the bytes between them cost less than a request. */
const MAX_GAP = 32 * 1024
/** A merged request grows no further, so that the first bytes can be decoded while the rest arrive. */
const MAX_MERGED = 4 * 2 ** 20
/** Enough for a lookup to fetch a page of each of many columns in one round trip. */
const MAX_IN_FLIGHT = 32
const MAX_BYTES_IN_FLIGHT = 32 * 2 ** 20

interface Wanted {
  readonly start: number
  readonly end: number
  /** Position among the reads of its turn. */
  readonly order: number
  resolve(bytes: Uint8Array): void
  reject(error: unknown): void
}

interface MergedRead {
  readonly start: number
  end: number
  order: number
  readonly parts: Wanted[]
}

/** One run's reads from one open file. It checks ranges, which come from the file, and counts what is fetched. */
export class RangeReader {
  readonly #source: FileSource
  readonly #counters: { bytesRead: number; requests: number }
  readonly #signal: AbortSignal | undefined
  #wanted: Wanted[] = []
  readonly #queue: MergedRead[] = []
  #inFlight = 0
  #bytesInFlight = 0

  constructor(source: FileSource, counters: { bytesRead: number; requests: number }, signal?: AbortSignal) {
    this.#source = source
    this.#counters = counters
    this.#signal = signal
  }

  /** The result may be a view of shared bytes, and must not be written to. */
  async read(offset: number, length: number): Promise<Uint8Array> {
    this.#check(offset, length)
    if (length === 0) return new Uint8Array(0)
    const { readInto, remote } = this.#source
    if (readInto) return this.#fetch(offset, length)
    return new Promise((resolve, reject) => {
      const order = this.#wanted.length
      this.#wanted.push({ start: offset, end: offset + length, order, resolve, reject })
      // A task, not a microtask: the readers of a remote file get here after different numbers of awaits.
      if (order === 0) (remote ? nextTask() : Promise.resolve()).then(() => this.#flush())
    })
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

  #fetch(offset: number, length: number): Uint8Array | Promise<Uint8Array> {
    this.#count(length)
    return this.#source.read(offset, length, this.#signal)
  }

  #flush(): void {
    for (const request of coalesce(this.#wanted, this.#source.remote ? MAX_GAP : 0)) this.#queue.push(request)
    this.#wanted = []
    this.#startRequests()
  }

  #startRequests(): void {
    while (this.#inFlight < MAX_IN_FLIGHT && this.#bytesInFlight < MAX_BYTES_IN_FLIGHT) {
      const request = this.#queue.shift()
      if (!request) return
      this.#serve(request)
    }
  }

  async #serve({ start, end, parts }: MergedRead): Promise<void> {
    this.#inFlight++
    this.#bytesInFlight += end - start
    try {
      // Waiting first keeps a queue of cancelled requests from unwinding by recursion.
      await undefined
      this.#signal?.throwIfAborted()
      const bytes = await this.#fetch(start, end - start)
      for (const part of parts) part.resolve(bytes.subarray(part.start - start, part.end - start))
    } catch (error) {
      for (const part of parts) part.reject(error)
    }
    this.#inFlight--
    this.#bytesInFlight -= end - start
    this.#startRequests()
  }
}

/** Merges near ranges. What was asked for first is needed first, so the requests keep that order. */
function coalesce(wanted: Wanted[], maxGap: number): MergedRead[] {
  const requests: MergedRead[] = []
  for (const part of wanted.sort((a, b) => a.start - b.start)) {
    const last = requests.at(-1)
    if (last && (part.end <= last.end || (part.start - last.end <= maxGap && part.end - last.start <= MAX_MERGED))) {
      last.end = Math.max(last.end, part.end)
      last.order = Math.min(last.order, part.order)
      last.parts.push(part)
    } else {
      requests.push({ start: part.start, end: part.end, order: part.order, parts: [part] })
    }
  }
  return requests.sort((a, b) => a.order - b.order)
}
