import { badQuery } from '../common/errors.ts'
import { onAbort } from '../io/abort.ts'
import { type Batch, columnsOf } from '../vectors/batch.ts'

/** Identifies one batch in one stash. A handle is an opaque string, so it can be sent anywhere. */
export type BatchHandle = string & { readonly __brand: 'BatchHandle' }

/** Returns a function that makes handles. A random prefix keeps them unique across threads. */
export function handleMaker(): () => BatchHandle {
  const prefix = Array.from(crypto.getRandomValues(new Uint32Array(3)), part => part.toString(36)).join('-')
  let count = 0
  return () => `${prefix}:${++count}` as BatchHandle
}

/** Puts a batch under a handle that its producer, on another thread, has made. */
export let stashAs: (stash: BatchStash, handle: BatchHandle, batch: Batch) => void

interface StashOptions {
  /** Closes the stash when it aborts. */
  signal?: AbortSignal
}

/** Holds the batches that are between two stages of one pipeline. */
export class BatchStash {
  readonly #batches = new Map<BatchHandle, Batch>()
  readonly #newHandle = handleMaker()
  readonly #stopWatching: (() => void) | undefined
  #isClosed = false

  /** Makes an empty stash. */
  constructor(options?: StashOptions) {
    const signal = options?.signal
    if (signal !== undefined && typeof signal?.addEventListener !== 'function') {
      throw badQuery('The option signal must be an AbortSignal')
    }
    stashAs ??= (stash, handle, batch) => stash.#put(handle, batch)
    this.#stopWatching = onAbort(signal, () => this.close())
  }

  /** The number of batches in the stash. */
  get size(): number {
    return this.#batches.size
  }

  /** Keeps a batch, and returns the handle with which `take` gives it back. */
  stash(batch: Batch): BatchHandle {
    columnsOf(batch) // Throws unless this is a usable batch.
    const handle = this.#newHandle()
    this.#put(handle, batch)
    return handle
  }

  /** Removes a batch from the stash and returns it. Each handle works once. */
  take(handle: BatchHandle): Batch {
    this.#checkOpen()
    const batch = this.#batches.get(handle)
    if (!batch) throw badQuery('Unknown batch handle: it has been taken already, or belongs to another stash')
    this.#batches.delete(handle)
    return batch
  }

  /** Drops the batches that are left. The stash cannot be used again. */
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
