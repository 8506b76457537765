import { untilAborted } from '../io/abort.ts'
import type { ScanOptions } from '../scan/options.ts'

export type ImportListeners = Pick<ScanOptions, 'signal' | 'onProgress'>

/**
 * One import that any number of callers wait for. It is cancelled when the last of them has left, or with `cache`.
 * The signal that `run` gets is aborted on every kind of failure, and never after a success.
 */
export class SharedImport<Result> {
  readonly #controller = new AbortController()
  readonly #waiting = new Set<ImportListeners>()
  readonly #result: Promise<Result>
  #hasSucceeded = false

  constructor(
    run: (listeners: Required<ImportListeners>) => Promise<Result>,
    cache: AbortSignal,
    onFailure?: () => void,
  ) {
    const onProgress: ImportListeners['onProgress'] = progress => {
      for (const listeners of this.#waiting) listeners.onProgress?.(progress)
    }
    const { signal } = this.#controller
    if (onFailure) signal.addEventListener('abort', onFailure)
    this.#result = untilAnyAborted(run({ signal, onProgress }), [signal, cache]).then(
      result => {
        signal.throwIfAborted()
        this.#hasSucceeded = true
        return result
      },
      error => {
        this.#controller.abort(error)
        throw error
      },
    )
  }

  get hasSucceeded(): boolean {
    return this.#hasSucceeded
  }

  async join(
    signals: readonly (AbortSignal | undefined)[],
    onProgress?: ImportListeners['onProgress'],
  ): Promise<Result> {
    const listeners = { onProgress }
    this.#waiting.add(listeners)
    try {
      return await untilAnyAborted(this.#result, signals)
    } catch (error) {
      if (this.#waiting.size === 1 && !this.#hasSucceeded) this.#controller.abort(error)
      throw error
    } finally {
      this.#waiting.delete(listeners)
    }
  }
}

export function untilAnyAborted<T>(promise: Promise<T>, signals: readonly (AbortSignal | undefined)[]): Promise<T> {
  return signals.reduce((waiting, signal) => untilAborted(waiting, signal), promise)
}
