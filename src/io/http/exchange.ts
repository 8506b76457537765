import { concatBytes } from '../../common/concat-bytes.ts'
import { ParquetError } from '../../common/errors.ts'
import { onDemand } from '../../common/on-demand.ts'
import { onAbort, untilAborted } from '../abort.ts'
import { redactError } from './redact.ts'
import type { Explain } from './refusal.ts'

/** A resource to GET, and how to authorise requests for it. */
export interface RequestTarget {
  /** A name that is safe to print. */
  readonly name: string
  /** Adds what authorises one request to `headers`, and gives the URL to ask. */
  prepare(headers: Headers): string | Promise<string>
  readonly explain?: Explain
}

/** A failure that another attempt may get past. It never leaves the HttpClient. */
export class TransientFailure extends Error {
  readonly retryAfterMs: number

  constructor(reason: string, { cause, retryAfterMs = 0 }: { cause?: unknown; retryAfterMs?: number } = {}) {
    super(reason, { cause })
    this.retryAfterMs = retryAfterMs
  }
}

const MAX_TIMER_MS = 2 ** 31 - 1

const loadRefusals = /* @__PURE__ */ onDemand('refused requests', () => import('./refusal.ts'))

/** The origin of the page or web worker, where CORS and the browser's cache apply. Undefined elsewhere. */
export function pageOrigin(): string | undefined {
  return 'Deno' in globalThis ? undefined : globalThis.location?.origin
}

/** Whether this is a page and the URL has another origin. */
export function isCrossOrigin(url: string): boolean {
  return pageOrigin() !== undefined && pageOrigin() !== new URL(url).origin
}

/** The requests of this thread that have been sent and have not ended. */
const inFlight = /* @__PURE__ */ new Set<Exchange>()
let sent = 0

/** One request and its reply. Every wait for the network ends on a stall and on cancellation. */
export class Exchange {
  /** The reply, once its headers have come. */
  response: Response | undefined
  readonly #target: RequestTarget
  readonly #fetch: typeof fetch
  readonly #headers: Headers
  readonly #timeoutMs: number
  readonly #controller = new AbortController()
  /** Aborts when the request is cancelled, stalls or is left unfinished. */
  readonly signal: AbortSignal = this.#controller.signal
  readonly #forgetSignal: () => void
  #url = ''
  #host = ''
  #order = 0
  /** When this request last received something, and when it last had a reason to wait. */
  #receivedAt = 0
  #quietSince = 0
  #timer: ReturnType<typeof setTimeout> | undefined
  /** Ends the wait for the network, while there is one. */
  #interrupt: ((reason: unknown) => void) | undefined
  #isComplete = false
  #chunks: AsyncIterator<Uint8Array, unknown> | undefined

  constructor(target: RequestTarget, send: typeof fetch, headers: Headers, timeoutMs: number, signal?: AbortSignal) {
    this.#target = target
    this.#fetch = send
    this.#headers = new Headers(headers)
    this.#timeoutMs = timeoutMs
    this.#forgetSignal = onAbort(signal, () => this.#abort(signal?.reason))
  }

  /** Sends the request. Throws unless the reply's status is 200, 206 or one of `tolerated`. */
  async get(range?: string, tolerated: readonly number[] = []): Promise<Response> {
    const headers = this.#headers
    if (range) headers.set('range', `bytes=${range}`)
    // Lengths must be those of the stored bytes. Bun would ask for gzip even with a range.
    headers.set('accept-encoding', 'identity')
    const { signal } = this
    const url = this.#target.prepare(headers)
    this.#url = typeof url === 'string' ? url : await untilAborted(url, signal)
    const init: RequestInit = { headers: Object.fromEntries(headers), signal }
    // A browser's cache makes requests for one URL take turns, and can answer from an older version.
    if (pageOrigin()) init.cache = 'no-store'
    // On a redirect, fetch drops Authorization but would hand this credential to the other host.
    if (headers.has('x-amz-security-token')) init.redirect = 'manual'
    // Called as a plain function: a browser's fetch refuses any other `this`.
    const send = this.#fetch
    this.#host = this.#url.split('/', 3)[2]
    this.#order = sent++
    inFlight.add(this)
    const response = await this.#wait(async () => send(this.#url, init))
    if (typeof response?.status !== 'number') throw this.failure('The fetch option returned no Response')
    this.response = response
    // Next.js refuses a range with the headers of a 416 and the status 500.
    const status =
      response.headers.get('content-range')?.startsWith('bytes */') && response.status === 500 ? 416 : response.status
    if (status === 200 || status === 206 || tolerated.includes(status)) return response
    const { readRefusal } = await loadRefusals()
    const { reason, retryAfterMs } = await readRefusal(status, response.headers, this, this.#target.explain)
    throw retryAfterMs === undefined ? this.failure(reason) : new TransientFailure(reason, { retryAfterMs })
  }

  /** The next piece of the body, or undefined at its end. */
  async nextChunk(): Promise<Uint8Array | undefined> {
    this.#chunks ??= chunksOf(this.response as Response)
    const chunks = this.#chunks
    const next = await this.#wait(() => chunks.next())
    this.#isComplete = next.done === true
    return next.done ? undefined : next.value
  }

  /** The whole body, or undefined when it has more than `maxBytes`. */
  async body(maxBytes: number): Promise<Uint8Array | undefined> {
    const chunks: Uint8Array[] = []
    let length = 0
    for (let chunk = await this.nextChunk(); chunk; chunk = await this.nextChunk()) {
      length += chunk.length
      if (length > maxBytes) return undefined
      chunks.push(chunk)
    }
    return concatBytes(chunks)
  }

  failure(reason: string): ParquetError {
    return new ParquetError('IO', reason, { file: this.#target.name })
  }

  /** Drops whatever of the body is unread. A connection whose reply was read to its end stays open for reuse. */
  end(): void {
    this.#forgetSignal()
    clearTimeout(this.#timer)
    inFlight.delete(this)
    for (const other of inFlight) other.#waitBehind(this)
    if (this.#isComplete) return
    const cancelled = this.#chunks ? this.#chunks.return?.() : this.response?.body?.cancel?.()
    cancelled?.catch(() => {})
    this.#controller.abort()
  }

  #abort(reason: unknown): void {
    this.#controller.abort(reason)
    this.#interrupt?.(reason)
  }

  /** A browser runs six requests to a host and queues the rest, so this one is not stalled while an earlier one moves. */
  #waitBehind(other: Exchange): void {
    if (other.#order < this.#order && other.#host === this.#host) {
      this.#quietSince = Math.max(this.#quietSince, other.#receivedAt)
    }
  }

  /** Fails the wait once it has lasted too long. */
  #watch(afterMs: number): void {
    this.#timer = setTimeout(
      () => {
        this.#timer = undefined
        if (!this.#interrupt) return
        for (const other of inFlight) this.#waitBehind(other)
        const left = this.#quietSince + this.#timeoutMs - performance.now()
        if (left > 0) this.#watch(left)
        else this.#abort(new TransientFailure(`Timed out: nothing came for ${this.#timeoutMs} ms`))
      },
      Math.min(afterMs, MAX_TIMER_MS),
    )
  }

  async #wait<T>(start: () => Promise<T>): Promise<T> {
    const { signal } = this
    this.#quietSince = performance.now()
    if (!this.#timer) this.#watch(this.#timeoutMs)
    try {
      signal.throwIfAborted()
      // The caller's fetch may ignore its signal.
      const received = await new Promise<T>((resolve, reject) => {
        this.#interrupt = reject
        start().then(resolve, reject)
      })
      this.#receivedAt = performance.now()
      return received
    } catch (error) {
      signal.throwIfAborted()
      const cause = redactError(error, this.#url, this.#headers)
      const detail = cause.cause instanceof Error && cause.cause.message ? cause.cause.message : cause.message
      // Cloudflare Workers refuse every request past their plan's number.
      if (/too many subrequests/i.test(detail))
        throw this.failure('Too many subrequests; http.minRequestBytes makes them fewer')
      const cors = pageOrigin() && !this.response ? '; a server on another origin must allow this one by CORS' : ''
      throw new TransientFailure(`The request failed: ${detail}${cors}`, { cause })
    } finally {
      this.#interrupt = undefined
    }
  }
}

/** Yields a reply's body. A custom fetch may give a Node stream for a body, or none but `arrayBuffer`. */
async function* chunksOf(response: Response): AsyncGenerator<Uint8Array> {
  if (!response.body) return yield new Uint8Array(await response.arrayBuffer())
  if (!response.body.getReader) return yield* response.body
  const reader = response.body.getReader()
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value
  } finally {
    reader.cancel().catch(() => {})
  }
}
