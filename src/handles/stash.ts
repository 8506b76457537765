import { badQuery } from '../common/errors.ts'
import { onAbort } from '../io/abort.ts'
import { type Batch, columnsOf } from '../vectors/batch.ts'

/** Stands for one batch in one stash. It is a string so that it can be sent anywhere; its content means nothing. */
export type BatchHandle = string & { readonly __brand: 'BatchHandle' }

/** Makes handles that no other maker, on any thread, will make. */
export function handleMaker(): () => BatchHandle {
  const prefix = Array.from(crypto.getRandomValues(new Uint32Array(3)), part => part.toString(36)).join('-')
  let count = 0
  return () => `${prefix}:${++count}` as BatchHandle
}

/** Puts a batch under a handle that its producer, on another thread, has made. */
export let stashAs: (stash: BatchStash, handle: BatchHandle, batch: Batch) => void

/** Holds the batches that are between two stages of one pipeline. */
export class BatchStash {
  readonly #batches = new Map<BatchHandle, Batch>()
  readonly #newHandle = handleMaker()
  readonly #stopWatching: (() => void) | undefined
  #isClosed = false

  /** The stash closes when `signal` aborts. */
  constructor(options?: { signal?: AbortSignal }) {
    const signal = options?.signal
    if (signal !== undefined && typeof signal?.addEventListener !== 'function') {
      throw badQuery('The option signal must be an AbortSignal')
    }
    stashAs ??= (stash, handle, batch) => stash.#put(handle, batch)
    this.#stopWatching = onAbort(signal, () => this.close())
  }

  /** How many batches it holds. */
  get size(): number {
    return this.#batches.size
  }

  stash(batch: Batch): BatchHandle {
    columnsOf(batch)
    const handle = this.#newHandle()
    this.#put(handle, batch)
    return handle
  }

  /** Works once for each handle. */
  take(handle: BatchHandle): Batch {
    this.#checkOpen()
    const batch = this.#batches.get(handle)
    if (!batch) throw badQuery('Unknown batch handle: it has been taken already, or belongs to another stash')
    this.#batches.delete(handle)
    return batch
  }

  /** Frees all that is left. The stash cannot be used again. */
  close(): void {
    this.#isClosed = true
    this.#batches.clear()
    this.#stopWatching?.()
  }

  #put(handle: BatchHandle, batch: Batch): void {
    this.#checkOpen()
    this.#batches.set(handle, batch)
  }

  #checkOpen(): void {
    if (this.#isClosed) throw badQuery('The stash is closed, because its pipeline has ended')
  }
}
