import { Wakeup } from '../wakeup.ts'
import { BYTES_AHEAD } from '../worker-plan.ts'

/** The least that a batch counts for. It covers the objects around the buffers, and bounds tiny batches too. */
const MIN_BATCH_BYTES = BYTES_AHEAD / 256

/** Makes one task wait while the consumer has too many of its batches still to take. */
export class Backpressure {
  readonly #signal: AbortSignal
  #held = 0
  readonly #wakeup = new Wakeup()

  constructor(signal: AbortSignal) {
    this.#signal = signal
    signal.addEventListener('abort', () => this.#wakeup.notify())
  }

  async wait(): Promise<void> {
    while (this.#held >= BYTES_AHEAD && !this.#signal.aborted) await this.#wakeup.wait()
  }

  /** Counts a batch as unconsumed, and returns the amount to `release` later. */
  hold(bytes: number): number {
    const cost = Math.max(bytes, MIN_BATCH_BYTES)
    this.#held += cost
    return cost
  }

  release(cost: number): void {
    this.#held -= cost
    this.#wakeup.notify()
  }
}
