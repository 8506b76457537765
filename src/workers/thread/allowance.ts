import { BYTES_AHEAD } from '../worker-plan.ts'

/** A batch costs at least this, for the objects around its buffers, so that tiny batches are bounded too. */
const MIN_BATCH_BYTES = BYTES_AHEAD / 256

/** Makes one task wait while the consumer has too many of its batches still to take. */
export class Allowance {
  #held = 0
  #wake: (() => void) | undefined

  constructor(private readonly signal: AbortSignal) {
    signal.addEventListener('abort', () => this.#wake?.())
  }

  async wait(): Promise<void> {
    while (this.#held >= BYTES_AHEAD && !this.signal.aborted) {
      await new Promise<void>(resolve => {
        this.#wake = resolve
      })
    }
  }

  /** Gives what to refund for a batch of this size. */
  spend(bytes: number): number {
    const cost = Math.max(bytes, MIN_BATCH_BYTES)
    this.#held += cost
    return cost
  }

  refund(cost: number): void {
    this.#held -= cost
    this.#wake?.()
  }
}
