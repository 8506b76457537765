import { locate } from '../common/errors.ts'
import { type Counters, createCounters } from '../common/metrics.ts'
import { pace } from '../common/next-task.ts'
import { onAbort } from '../io/abort.ts'
import type { RunContext } from './provider.ts'

/** The scope of one run: its counters and its cancellation. */
export class RunScope implements RunContext {
  readonly counters: Counters = createCounters()
  readonly #controller = new AbortController()
  readonly signal: AbortSignal = this.#controller.signal
  readonly #callerSignal: AbortSignal | undefined
  #forgetSignal: (() => void) | undefined

  constructor(callerSignal: AbortSignal | undefined) {
    this.#callerSignal = callerSignal
  }

  begin(): void {
    this.#callerSignal?.throwIfAborted()
    this.#forgetSignal = onAbort(this.#callerSignal, () => this.#controller.abort(this.#callerSignal?.reason))
  }

  /** Gives the event loop a turn if one is due, and throws if the run is cancelled. Call it between steps of work. */
  async yieldIfBusy(): Promise<void> {
    await pace(this.signal)
  }

  /** What the caller sees of a failure: the signal's reason after a cancellation, otherwise a ParquetError. */
  failure(error: unknown): unknown {
    return this.#callerSignal?.aborted ? this.#callerSignal.reason : locate(error, {}, 'INTERNAL')
  }

  /** Stops what is still being fetched ahead. */
  end(): void {
    this.#forgetSignal?.()
    this.#controller.abort('The scan has ended')
  }
}

/** Runs `work` with a context of its own. */
export async function withRunScope<T>(
  signal: AbortSignal | undefined,
  work: (scope: RunScope) => Promise<T>,
): Promise<T> {
  const scope = new RunScope(signal)
  try {
    scope.begin()
    return await work(scope)
  } catch (error) {
    throw scope.failure(error)
  } finally {
    scope.end()
  }
}
