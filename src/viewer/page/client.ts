import type { CallProgress, CallReply, CallRequest, Calls, Failure, Input, Output } from '../protocol.ts'

const PAGE_ID = crypto.getRandomValues(new Uint32Array(4)).join('-')
const SERVER_STOPPED: Failure = {
  code: 'IO',
  message:
    'The viewer cannot reach its own server. If “intarsia view” was stopped, start it again and open the new address.',
  remedy: 'retry',
}

/** Starts a call, passes on each of its replies, and stops it when the signal aborts. */
type Transport = (name: keyof Calls, input: unknown, signal: AbortSignal, onReply: (reply: CallReply) => void) => void

/** The page's end of one backend. A call rejects with a Failure; one that is cancelled never settles. */
export class BackendClient {
  readonly #closing = new AbortController()
  readonly #transport: Transport

  /** With `url`, the backend is the command's. Without, it is a new worker. */
  constructor(url?: string) {
    this.#transport = url ? httpTransport(url) : workerTransport(this.#closing.signal)
  }

  call<Name extends keyof Calls>(
    name: Name,
    input: Input<Name>,
    cancellation?: AbortSignal,
    onProgress?: (progress: CallProgress) => void,
  ): Promise<Output<Name>> {
    const signal = AbortSignal.any([this.#closing.signal, ...(cancellation ? [cancellation] : [])])
    return new Promise((resolve, reject) => {
      if (signal.aborted) return
      this.#transport(name, input, signal, reply => {
        if (signal.aborted) return
        if ('progress' in reply) onProgress?.(reply.progress)
        else if ('failure' in reply) reject(reply.failure)
        else resolve(reply.output as Output<Name>)
      })
    })
  }

  close(): void {
    this.#closing.abort()
  }
}

function workerTransport(closing: AbortSignal): Transport {
  const worker = new Worker('worker.js', { type: 'module' })
  const pending = new Map<number, (reply: CallReply) => void>()
  let lastId = 0
  closing.addEventListener('abort', () => worker.terminate())
  worker.onmessage = ({ data: reply }: MessageEvent<CallReply & { id: number }>) => pending.get(reply.id)?.(reply)
  worker.onerror = ({ message: detail }) => {
    // An error without a message is a script that did not load.
    const message = detail ? 'The viewer has failed. Reopening the file may help.' : SERVER_STOPPED.message
    for (const onReply of pending.values())
      onReply({ failure: { code: 'INTERNAL', message, detail, remedy: 'reopen' } })
  }
  return (name, input, signal, onReply) => {
    const id = ++lastId
    const cancel = (): void => {
      pending.delete(id)
      worker.postMessage({ id, cancel: true } satisfies CallRequest)
    }
    signal.addEventListener('abort', cancel)
    pending.set(id, reply => {
      if (!('progress' in reply) && pending.delete(id)) signal.removeEventListener('abort', cancel)
      onReply(reply)
    })
    worker.postMessage({ id, name, input } satisfies CallRequest)
  }
}

function httpTransport(url: string): Transport {
  return async (call, input, signal, onReply) => {
    let isAnswered = false
    try {
      const { body } = await fetch(
        `${url}?${new URLSearchParams({ page: PAGE_ID, call, input: JSON.stringify(input) })}`,
        {
          signal,
        },
      )
      const reader = (body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader()
      let partial = ''
      for (let next = await reader.read(); !next.done; next = await reader.read()) {
        const lines = next.value.split('\n')
        lines[0] = partial + lines[0]
        partial = lines.pop() as string
        for (const line of lines) {
          const reply: CallReply = JSON.parse(line)
          isAnswered = !('progress' in reply)
          onReply(reply)
        }
      }
    } catch {
      // A failed request and a reply that breaks off both leave the call unanswered.
    }
    if (!isAnswered) onReply({ failure: SERVER_STOPPED })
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
