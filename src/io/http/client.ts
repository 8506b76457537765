import { badQuery, ParquetError } from '../../common/errors.ts'
import { onDemand } from '../../common/on-demand.ts'
import { untilAborted } from '../abort.ts'
import type { SourceOptions } from '../source.ts'
import { Exchange, type RequestTarget, TransientFailure } from './exchange.ts'
import type { KeptFile } from './kept-file.ts'
import type { Quota } from './quota.ts'

const RETRIES = 4
/** Unless `http.retries` is set, a server that is busy but answers other requests gets this many instead. */
const BUSY_RETRIES = 10
const FIRST_BACKOFF_MS = 100
const MAX_BACKOFF_MS = 5_000
const MAX_RETRY_AFTER_MS = 60_000
/** The most bytes of tails and whole files that are kept, over all the files of a dataset. */
const MAX_HELD_BYTES = 128 * 2 ** 20
/** From a server without ranges, a file up to this size is downloaded once and kept. */
export const MAX_DOWNLOAD_BYTES = 2 ** 30

const loadKeeping = onDemand('kept ranges', () => import('../keep/keep.ts'))
const loadQuota = onDemand('rate limits', () => import('./quota.ts'))

/** The settings and kept bytes that a dataset's remote files share. All private, so that a log shows no header. */
export class HttpClient {
  /** Gives what is kept of a file. Undefined unless `persist` or `http.minRequestBytes` is set. */
  readonly keptFile: ((identity: string | undefined) => Promise<KeptFile>) | undefined
  /** Set once a reply has had a `RateLimit` header. */
  quota: Quota | undefined
  readonly #fetch: typeof fetch | undefined
  readonly #headers: Headers
  readonly #retries: number | undefined
  readonly #timeoutMs: number
  /** The last bytes of each file, oldest first. */
  readonly #held = new Map<object, Uint8Array>()
  #heldBytes = 0
  #inFlight = 0
  #successes = 0

  constructor({ fetch, headers, http, persist }: SourceOptions) {
    if (persist || http?.minRequestBytes !== undefined) {
      let keeper: ((identity: string | undefined) => Promise<KeptFile>) | undefined
      this.keptFile = async identity => {
        const { createKeeper } = await loadKeeping()
        keeper ??= createKeeper(persist, http?.minRequestBytes)
        return keeper(identity)
      }
    }
    this.#fetch = fetch
    this.#retries = http?.retries ?? undefined
    this.#timeoutMs = http?.timeoutMs ?? 15_000
    if (fetch !== undefined && typeof fetch !== 'function') throw badQuery('fetch must be a function')
    const retries = this.#retries ?? RETRIES
    if (!Number.isInteger(retries) || retries < 0) throw badQuery('http.retries must be a whole number')
    if (!(this.#timeoutMs > 0)) throw badQuery('http.timeoutMs must be a number above 0')
    try {
      this.#headers = new Headers(headers)
    } catch {
      // The platform's error quotes the value, which may be a token.
      throw badQuery('headers has a name or a value that HTTP does not allow')
    }
  }

  /** Whether requests go through the caller's own `fetch`. */
  get hasOwnFetch(): boolean {
    return this.#fetch !== undefined
  }

  /** Runs `attempt` until it ends in anything but a TransientFailure, or the retries are spent. */
  async request<T>(
    target: RequestTarget,
    signal: AbortSignal | undefined,
    attempt: (exchange: Exchange) => Promise<T>,
    retries = this.#retries,
  ): Promise<T> {
    for (let failures = 0, successes = this.#successes; ; failures++) {
      for (let wait = this.quota?.take(); wait; wait = this.quota?.take()) await pause(wait, signal)
      signal?.throwIfAborted()
      const exchange = new Exchange(target, this.#fetch ?? fetch, this.#headers, this.#timeoutMs, signal)
      let failure: TransientFailure
      let resetMs: number | undefined
      this.#inFlight++
      try {
        const result = await attempt(exchange)
        this.#successes++
        return result
      } catch (error) {
        signal?.throwIfAborted()
        if (!(error instanceof TransientFailure)) throw error
        failure = error
      } finally {
        exchange.end()
        this.#inFlight--
        const rateLimit = exchange.response?.headers.get('ratelimit')
        if (rateLimit && !this.quota) {
          const { Quota } = await loadQuota()
          this.quota ??= new Quota(MAX_RETRY_AFTER_MS)
        }
        resetMs = this.quota?.update(rateLimit, this.#inFlight)
      }
      const { message, cause } = failure
      const retryAfterMs = failure.retryAfterMs || resetMs || 0
      const status = exchange.response?.status
      const isBusy = (status === 429 || status === 503) && this.#successes > successes
      successes = this.#successes
      const giveUp = (why: string) =>
        new ParquetError('IO', message + why, { file: target.name }, cause ? { cause } : {})
      if (failures >= (retries ?? (isBusy ? BUSY_RETRIES : RETRIES)))
        throw giveUp(failures > 0 ? `; gave up after ${failures + 1} attempts` : '')
      if (retryAfterMs > MAX_RETRY_AFTER_MS) throw giveUp(` and asks for a wait of ${Math.ceil(retryAfterMs / 1000)} s`)
      const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS) * (0.75 + Math.random() / 2)
      await pause(Math.max(backoff, retryAfterMs), signal)
    }
  }

  /** Keeps the last bytes of a file, in place of any kept before. Those of other files may be dropped to make room. */
  hold(owner: object, bytes: Uint8Array): void {
    this.#drop(owner)
    this.#heldBytes += bytes.length
    for (const other of this.#held.keys()) {
      if (this.#heldBytes <= MAX_HELD_BYTES) break
      this.#drop(other)
    }
    this.#held.set(owner, bytes)
  }

  heldBy(owner: object): Uint8Array {
    return this.#held.get(owner) ?? new Uint8Array(0)
  }

  #drop(owner: object): void {
    this.#heldBytes -= this.heldBy(owner).length
    this.#held.delete(owner)
  }
}

async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined
  const elapsed = new Promise(resolve => {
    timer = setTimeout(resolve, ms)
  })
  await untilAborted(elapsed, signal).finally(() => clearTimeout(timer))
}
