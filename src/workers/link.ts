// Calls and notices in both directions over one MessagePort.
import { type ErrorLocation, locate, ParquetError } from '../common/errors.ts'

/** A reply whose buffers are moved instead of copied. */
export class Transferred<T> {
  constructor(
    readonly value: T,
    readonly transfer: Transferable[],
  ) {}
}

/** An object whose methods the other side may call, each with one argument. */
export type Handlers = object

interface WireError {
  code: string
  reason: string
  location: ErrorLocation
  /** A copy of the cause. `id` identifies the original, which stays on the sender's side. */
  cause?: { id: number; name: string; message: string; code?: string }
  /** The id of a cause that the receiver itself sent earlier. */
  returnedCause?: number
}

type Message =
  | { method: string; id?: number; value: unknown }
  | { id: number; value?: unknown; error?: WireError }
  | { goodbye: string }

const CONNECTION_ENDED = 'The session with a worker has ended'

/** A port, with the methods by which Node lets it keep the process alive. */
export type Port = MessagePort & { ref?(): void; unref?(): void }

export function workerLost(reason: string, cause?: unknown): ParquetError {
  return new ParquetError('WORKER', `A worker thread ended unexpectedly: ${reason}`, {}, cause ? { cause } : {})
}

export class Link {
  /** Whether the port was closed from the other side without a goodbye. */
  closedAbruptly = false
  readonly #port: Port
  readonly #onClose: (error: unknown) => void
  readonly #pending = new Map<number, { resolve(value: never): void; reject(error: unknown): void }>()
  readonly #ownCauses: unknown[] = []
  readonly #foreignCauses = new WeakMap<object, number>()
  #handlers: Handlers
  #lastId = 0
  #waiters = 0
  #closed: { error: unknown } | undefined

  constructor(port: Port, handlers: Handlers, onClose: (error: unknown) => void) {
    this.#port = port
    this.#handlers = handlers
    this.#onClose = onClose
    port.onmessage = ({ data }) => this.#receive(data)
    port.onmessageerror = () => this.close(new ParquetError('LIMIT', 'A message between threads could not be read'))
    port.addEventListener('close', () => {
      this.closedAbruptly = !this.#closed
      this.close(workerLost('its port was closed'))
    })
    port.unref?.()
  }

  get isClosed(): boolean {
    return this.#closed !== undefined
  }

  /** Replaces the handlers that answer the other side. */
  serve(handlers: Handlers): void {
    this.#handlers = handlers
  }

  /** Sends a message that gets no answer. If its handler fails, the link is closed. */
  notify(method: string, value?: unknown, transfer?: Transferable[]): void {
    this.#post({ method, value }, transfer)
  }

  /** Calls a handler, and rejects if the link closes first. Only `whileAwaited` keeps the process alive meanwhile. */
  call<T>(method: string, value?: unknown, transfer?: Transferable[]): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      if (this.#closed) throw this.#closed.error
      const id = ++this.#lastId
      this.#post({ method, id, value }, transfer)
      this.#pending.set(id, { resolve, reject })
    })
  }

  /** Keeps the process alive until `work` settles. ReadCounts that nobody waits for, such as reading ahead, must not. */
  async whileAwaited<T>(work: Promise<T>): Promise<T> {
    if (this.#waiters++ === 0) this.#port.ref?.()
    try {
      return await work
    } finally {
      if (--this.#waiters === 0) this.#port.unref?.()
    }
  }

  close(error: unknown = new ParquetError('WORKER', CONNECTION_ENDED)): void {
    if (this.#closed) return
    // Browsers have no event for the closing of a port.
    this.#post({ goodbye: error instanceof ParquetError ? error.message : CONNECTION_ENDED })
    this.#closed = { error }
    this.#port.onmessage = null
    this.#port.close()
    for (const { reject } of this.#pending.values()) reject(error)
    this.#pending.clear()
    this.#onClose(error)
  }

  #post(message: Message, transfer: Transferable[] = []): void {
    if (!this.#closed) this.#port.postMessage(message, transfer)
  }

  #receive(message: Message): void {
    if ('goodbye' in message) this.close(new ParquetError('WORKER', message.goodbye))
    else if ('method' in message) this.#answer(message.method, message.id, message.value)
    else {
      const pending = this.#pending.get(message.id)
      this.#pending.delete(message.id)
      if (message.error) pending?.reject(this.#decode(message.error))
      else pending?.resolve(message.value as never)
    }
  }

  async #answer(method: string, id: number | undefined, value: unknown): Promise<void> {
    try {
      const result = await (this.#handlers as Record<string, (value: unknown) => unknown>)[method](value)
      if (id === undefined) return
      if (result instanceof Transferred) this.#post({ id, value: result.value }, result.transfer)
      else this.#post({ id, value: result })
    } catch (error) {
      if (id === undefined) this.close(locate(error, {}, 'INTERNAL'))
      else this.#post({ id, error: this.#encode(error) })
    }
  }

  #encode(error: unknown): WireError {
    const { code, reason, location, cause } = locate(error, {}, 'INTERNAL')
    if (cause === undefined) return { code, reason, location }
    const returnedCause = this.#foreignCauses.get(cause as object)
    if (returnedCause !== undefined) return { code, reason, location, returnedCause }
    const own: Error & { code?: unknown } = cause instanceof Error ? cause : new Error()
    const copy = { id: this.#ownCauses.push(cause) - 1, name: own.name, message: own.message }
    return { code, reason, location, cause: typeof own.code === 'string' ? { ...copy, code: own.code } : copy }
  }

  #decode({ code, reason, location, cause, returnedCause }: WireError): ParquetError {
    if (returnedCause !== undefined)
      return new ParquetError(code, reason, location, { cause: this.#ownCauses[returnedCause] })
    if (!cause) return new ParquetError(code, reason, location)
    const { id, message, ...members } = cause
    const copy = Object.assign(new Error(message), members)
    this.#foreignCauses.set(copy, id)
    return new ParquetError(code, reason, location, { cause: copy })
  }
}
