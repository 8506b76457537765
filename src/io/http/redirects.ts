// Hosts such as Hugging Face redirect every request to a signed URL, and limit how often they are asked.
import { untilAborted } from '../abort.ts'
import type { HttpClient } from './client.ts'
import type { Exchange, RequestTarget } from './exchange.ts'

/** The headers that fetch leaves out when it follows a redirect to another origin. */
const CREDENTIAL_HEADERS = ['authorization', 'proxy-authorization', 'cookie', 'host']
/** After so many new targets in a row have served nothing, every request follows the redirect. */
const MAX_USELESS_TARGETS = 3

interface Target extends RequestTarget {
  hasServed?: boolean
}

/** The clients whose host signs a target for the range that was asked, as Hugging Face's Xet storage does. */
const signsRanges = /* @__PURE__ */ new WeakSet<HttpClient>()

/** Sends a file's requests straight to where its URL redirects, until that fails. The URL is then asked once more. */
export class Redirects {
  readonly #client: HttpClient
  readonly #file: RequestTarget & { readonly url: string }
  #target: Target | undefined
  #uselessTargets = 0
  #renewing: Promise<unknown> | undefined

  constructor(client: HttpClient, file: RequestTarget & { readonly url: string }, location: string) {
    this.#client = client
    this.#file = file
    if (!signsRanges.has(client)) this.#aimAt(location)
  }

  async request<T>(signal: AbortSignal | undefined, attempt: (exchange: Exchange) => Promise<T>): Promise<T> {
    for (let tries = 0; tries < 2; tries++) {
      const target = await this.#currentTarget(signal)
      if (!target) break
      try {
        const result = await this.#client.request(target, signal, attempt, 0)
        target.hasServed = true
        this.#uselessTargets = 0
        return result
      } catch {
        // Whatever went wrong, the file's own URL decides whether it is an error.
        signal?.throwIfAborted()
        this.#drop(target)
      }
    }
    return this.#client.request(this.#file, signal, attempt)
  }

  #drop(target: Target): void {
    if (this.#target !== target) return
    this.#target = undefined
    if (target.hasServed) return
    this.#uselessTargets++
    signsRanges.add(this.#client)
  }

  /** The target to ask, if any. All the requests that find none share one renewal. */
  async #currentTarget(signal: AbortSignal | undefined): Promise<Target | undefined> {
    while (this.#renewing) await untilAborted(this.#renewing, signal)
    if (this.#target || this.#uselessTargets >= MAX_USELESS_TARGETS) return this.#target
    const range = signsRanges.has(this.#client) ? undefined : '0-0'
    const renewal = this.#client.request(this.#file, signal, async exchange => {
      const { redirected, url } = await exchange.get(range)
      if (redirected) this.#aimAt(url)
      else this.#uselessTargets = MAX_USELESS_TARGETS
    })
    const forget = () => {
      this.#renewing = undefined
    }
    this.#renewing = renewal.then(forget, forget)
    await renewal
    return this.#target
  }

  #aimAt(location: string): void {
    const file = this.#file
    const isElsewhere = new URL(location).origin !== new URL(file.url).origin
    // The caller's fetch may add credentials to whatever URL it is given.
    if (isElsewhere && this.#client.hasOwnFetch) {
      this.#uselessTargets = MAX_USELESS_TARGETS
      return
    }
    const prepare = async (headers: Headers) => {
      await file.prepare(headers)
      if (isElsewhere) for (const name of CREDENTIAL_HEADERS) headers.delete(name)
      return location
    }
    this.#target = { name: file.name, prepare }
  }
}
