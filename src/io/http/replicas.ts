// Servers behind a load balancer each make ETags and dates from their own copy of a file. Nothing short of all its
// bytes proves that two copies are equal, so a reply of another version is never used: the range is asked for again
// until the copy that was opened answers.
import { ParquetError } from '../../common/errors.ts'
import { untilAborted } from '../abort.ts'
import { fileChanged } from '../source.ts'
import type { Validators } from './reply-headers.ts'

/** With so many misses for each other version, a fair balancer has all but surely no server with the opened one. */
const MISSES_PER_VERSION = 24
const MAX_VERSIONS = 16
/** Requests are sent together, because a balancer may keep each connection on one server. */
const MAX_AT_ONCE = 8

/** Requests a range, and reads the reply if `takes` agrees. Gives the number of bytes read. */
type Ask = (takes: (found: Validators, isOpened: boolean) => boolean) => Promise<number>

/** Finds the opened version of one file among the servers that answer for its URL. */
export class Replicas {
  readonly #name: string
  #leader: Promise<unknown> | undefined
  /** Why the last search failed, if it showed the opened version to be gone. */
  #failure: ParquetError | undefined

  constructor(name: string) {
    this.#name = name
  }

  /** Asks until `opened` answers. One read searches first and the others wait, so a replaced file costs one search. */
  async search(ask: Ask, opened: Validators, signal: AbortSignal | undefined): Promise<number> {
    if (this.#leader) await untilAborted(this.#leader, signal)
    if (this.#failure) throw this.#failure
    const searching = this.#search(ask, opened)
    const forget = () => {
      this.#leader = undefined
    }
    this.#leader ??= searching.then(forget, forget)
    return searching
  }

  async #search(ask: Ask, opened: Validators): Promise<number> {
    const others = new Set<string | undefined>()
    let misses = 0
    let hasOtherDate = !opened.modified
    for (let atOnce = 2; !this.#failure; atOnce = Math.min(2 * atOnce, MAX_AT_ONCE)) {
      let taker: number | undefined
      const asks = Array.from({ length: atOnce }, (_, index) =>
        ask((found, isOpened) => {
          if (isOpened) taker ??= index
          else {
            misses++
            others.add(found.etag ?? found.modified)
            hasOtherDate ||= found.modified !== opened.modified
          }
          return isOpened && taker === index
        }),
      )
      const outcomes = await Promise.allSettled(asks)
      for (const outcome of outcomes) if (outcome.status === 'fulfilled' && outcome.value > 0) return outcome.value
      for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
      if (misses >= MISSES_PER_VERSION && others.size === misses) {
        if (hasOtherDate) {
          const reason = 'The file has changed with every request, by its ETag or Last-Modified; download it first'
          this.#failure = new ParquetError('IO', reason, { file: this.#name })
        } else opened.etagsVary = true
      } else if (misses > MISSES_PER_VERSION * Math.min(others.size, MAX_VERSIONS)) {
        this.#failure = fileChanged(this.#name)
      }
    }
    throw this.#failure
  }
}
