// Keeps a dataset's requests within what a server's `RateLimit` header allows.

/** How often a held request looks again while the new quota is not known. */
const POLL_MS = 20
/** How long the reply that tells the new quota is waited for, since it may be a long download. */
const PROBE_MS = 1000

interface Policy {
  readonly remaining: number
  readonly resetMs: number
}

/** Counts requests against the quota. Waiting for the header to say 0 is too late, with a hundred already on their way. */
export class Quota {
  readonly #maxWaitMs: number
  #left = Number.POSITIVE_INFINITY
  #resetAt = 0
  /** Whether no reply has told of the current period yet. */
  #isUnknown = true

  /** A reset that is more than `maxWaitMs` away is not waited for: the server's refusal is then reported. */
  constructor(maxWaitMs: number) {
    this.#maxWaitMs = maxWaitMs
  }

  /** Counts a request and gives 0, or gives the milliseconds after which to ask again. */
  take(): number {
    const now = performance.now()
    if (now >= this.#resetAt) {
      this.#left = Math.max(this.#left, 1)
      this.#resetAt = now + PROBE_MS
      this.#isUnknown = true
    }
    const wait = this.#resetAt - now
    if (this.#left < 1 && wait <= this.#maxWaitMs) return this.#isUnknown ? POLL_MS : wait
    this.#left--
    return 0
  }

  /** Takes in a reply while `inFlight` others are due. Gives the milliseconds until the reset if no request is left. */
  update(header: string | null | undefined, inFlight: number): number {
    const policy = tightestPolicy(header ?? '')
    if (!policy) {
      if (this.#isUnknown) this.#left = Number.POSITIVE_INFINITY
      return 0
    }
    const { remaining, resetMs } = policy
    const resetAt = performance.now() + resetMs
    // Replies come in any order, so within one period a higher number is an older one.
    this.#left = this.#isUnknown ? remaining - inFlight : Math.min(this.#left, remaining)
    if (this.#isUnknown || remaining === 0) this.#resetAt = resetAt
    this.#isUnknown = false
    return remaining === 0 ? resetMs : 0
  }
}

/** Parses a header such as `"pages";r=7;t=900, "api";r=0;t=55`, or the older `limit=100, remaining=0, reset=55`. */
function tightestPolicy(header: string): Policy | undefined {
  const policies = header.split(/,\s*(?=")/).map(text => ({
    remaining: Number(/\b(?:r|remaining)=(\d+)/.exec(text)?.[1]),
    resetMs: 1000 * Number(/\b(?:t|reset)=(\d+)/.exec(text)?.[1]),
  }))
  return policies
    .filter(({ remaining, resetMs }) => remaining >= 0 && resetMs >= 0)
    .sort((a, b) => a.remaining - b.remaining || b.resetMs - a.resetMs)[0]
}
