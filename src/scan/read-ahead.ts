// Decides when the partitions of a remote source may fetch before their turn. Each goes through up to three round
// trips: for its indexes, for the filter's columns, and for the other columns of the rows that pass. Many partitions
// make each trip together, and a byte budget for each bounds the memory.
import type { Phases } from './plan.ts'
import type { Partition } from './provider.ts'

/** Passing rows still to be left out, and the most that may be returned after those. */
export interface OffsetLimit {
  readonly skip: number
  readonly limit: number
}

/** What each budget allows. */
export const BYTES_AHEAD = 2 ** 26
/** The most that one reader fetches ahead, however large its columns are. */
export const READER_BYTES_AHEAD = BYTES_AHEAD / 2
const MIN_PRUNING_BYTES = 2 ** 18
const MAX_PRUNING_BYTES = 2 ** 21

/** A guess at the indexes, dictionaries and bloom filters that pruning a remote partition fetches and holds. */
export function pruningBytesOf(partition: Partition, { early }: Phases): number {
  const filterBytes = early.length > 0 ? partition.size(early).stored : 0
  return Math.min(Math.max(filterBytes, MIN_PRUNING_BYTES), MAX_PRUNING_BYTES)
}

/** Bytes that partitions hold. Once it is full it opens again only at half, so that requests go out in waves. */
export class Budget {
  #used = 0
  #reopening: Deferred<void> | undefined

  /** Undefined while there is room. */
  get reopening(): Promise<void> | undefined {
    return this.#reopening?.promise
  }

  /** Takes bytes, or gives them back if the number is negative. */
  add(bytes: number): void {
    this.#used += bytes
    if (this.#used >= BYTES_AHEAD) this.#reopening ??= new Deferred()
    else if (this.#used <= BYTES_AHEAD / 2) {
      this.#reopening?.resolve()
      this.#reopening = undefined
    }
  }
}

/** One partition's place in the line for the budgets. Partitions pass in file order, so the first never waits. */
export class Turn {
  readonly #budgets: Record<'early' | 'late', Budget>
  readonly #held = { early: 0, late: 0 }
  readonly #runWindow: () => OffsetLimit
  #previous: Turn | undefined
  readonly #replaced: Turn | undefined
  readonly #passedEarly = new Deferred<void>()
  /** The offset and limit that are left after this partition. Undefined once it has ended: the run then knows. */
  readonly #windowAfter = new Deferred<OffsetLimit | undefined>()
  #hasEnded = false

  /**
   * `runWindow` gives the offset and limit that the run has left. `replaced` is the partition's turn under a wider
   * filter, which holds its bytes until this one ends.
   */
  constructor(previous: Turn | undefined, runWindow: () => OffsetLimit, replaced?: Turn) {
    this.#replaced = replaced
    this.#runWindow = runWindow
    this.#previous = previous
    this.#budgets = previous ? previous.#budgets : { early: new Budget(), late: new Budget() }
  }

  /** Waits for room for the filter's columns. */
  async takeEarly(bytes: number): Promise<void> {
    if (this.#previous) await this.#previous.#passedEarly.promise
    await this.#take('early', bytes)
    this.#passedEarly.resolve()
  }

  /** Waits for the offset and limit that the partitions before leave. */
  async window(): Promise<OffsetLimit> {
    const previous = this.#previous
    this.#previous = undefined
    return (previous && (await previous.#windowAfter.promise)) ?? this.#runWindow()
  }

  /** Waits for room for the other columns. Without `windowAfter`, later partitions wait until this one has ended. */
  async takeLate(bytes: number, windowAfter: OffsetLimit | undefined): Promise<void> {
    await this.#take('late', bytes)
    if (windowAfter) this.#windowAfter.resolve(windowAfter)
  }

  end(): void {
    this.#hasEnded = true
    this.#replaced?.end()
    for (const phase of ['early', 'late'] as const) this.#budgets[phase].add(-this.#held[phase])
    this.#passedEarly.resolve()
    this.#windowAfter.resolve(undefined)
  }

  async #take(phase: 'early' | 'late', bytes: number): Promise<void> {
    await this.#budgets[phase].reopening
    if (this.#hasEnded) return
    this.#held[phase] = Math.min(bytes, READER_BYTES_AHEAD)
    this.#budgets[phase].add(this.#held[phase])
  }
}

class Deferred<T> {
  resolve!: (value: T) => void
  readonly promise = new Promise<T>(resolve => {
    this.resolve = resolve
  })
}

/**
 * How many partitions a filtered scan may start at once, after `finished` of them. One with a limit may end at any
 * moment, so it starts small. A lookup of one row takes the first few singly, and then only doubles.
 */
export function waveSize({ offset, limit }: { offset: number; limit: number }, finished: number): number {
  const wanted = offset + limit
  return wanted === Number.POSITIVE_INFINITY ? wanted : Math.max(1, wanted === 1 ? finished - 2 : 3 * finished)
}
