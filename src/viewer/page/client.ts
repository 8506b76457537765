import type { CallReply, CallRequest, Calls, Failure, Input, Output, QueryProgress } from '../protocol.ts'

interface PendingCall {
  resolve(output: unknown): void
  reject(failure: Failure): void
  onProgress?(progress: QueryProgress): void
}

/** The page's end of one worker. A call rejects with a Failure; one that is cancelled never settles. */
export class WorkerClient {
  readonly #worker = new Worker('worker.js', { type: 'module' })
  readonly #pending = new Map<number, PendingCall>()
  #lastId = 0

  constructor() {
    this.#worker.onmessage = ({ data: reply }: MessageEvent<CallReply>) => {
      const pending = this.#pending.get(reply.id)
      if ('progress' in reply) pending?.onProgress?.(reply.progress)
      else if ('failure' in reply) pending?.reject(reply.failure)
      else pending?.resolve(reply.output)
    }
    this.#worker.onerror = ({ message }) => {
      const failure = { code: 'INTERNAL', message: message ?? 'The decoder could not be loaded' }
      for (const { reject } of this.#pending.values()) reject(failure)
    }
  }

  call<Name extends keyof Calls>(
    name: Name,
    input: Input<Name>,
    signal?: AbortSignal,
    onProgress?: PendingCall['onProgress'],
  ): Promise<Output<Name>> {
    const id = ++this.#lastId
    const cancel = (): void => {
      this.#pending.delete(id)
      this.#worker.postMessage({ id, cancel: true } satisfies CallRequest)
    }
    const answer = new Promise((resolve, reject) => {
      if (signal?.aborted) return
      signal?.addEventListener('abort', cancel)
      this.#pending.set(id, { resolve, reject, onProgress })
      this.#worker.postMessage({ id, name, input } satisfies CallRequest)
    })
    return answer.finally(() => {
      signal?.removeEventListener('abort', cancel)
      this.#pending.delete(id)
    }) as Promise<Output<Name>>
  }

  close(): void {
    this.#pending.clear()
    this.#worker.terminate()
  }
}

/** One task of a kind at a time: starting the next cancels the one before. */
export class LatestTask {
  #controller: AbortController | undefined

  next(): AbortSignal {
    this.cancel()
    this.#controller = new AbortController()
    return this.#controller.signal
  }

  cancel(): void {
    this.#controller?.abort()
  }
}
