import { script } from './generated/web.ts'
import type { OnExit, Thread } from './thread.ts'

export const CAN_SEND_BLOBS = true

const START_TIMEOUT_MS = 60_000
const REFUSED = 'it could not be started; a Content-Security-Policy must allow blob: in worker-src'

let scriptUrl: string | undefined

export function startThread(onExit: OnExit): Thread {
  scriptUrl ??= URL.createObjectURL(new Blob([script], { type: 'text/javascript' }))
  const worker = new Worker(scriptUrl, { name: 'intarsia' })
  const starting = setTimeout(() => onExit('it did not start'), START_TIMEOUT_MS)
  worker.onerror = event => {
    event.preventDefault()
    onExit(event.message || REFUSED)
  }
  // No event says that a worker has ended. But the lock named in the worker's first message is then released.
  worker.onmessage = ({ data: lock }: MessageEvent<string | null>) => {
    clearTimeout(starting)
    if (lock) navigator.locks.request(lock, () => onExit('it was terminated')).catch(() => {})
  }
  return {
    connect: port => worker.postMessage(port, [port]),
    terminate() {
      clearTimeout(starting)
      worker.terminate()
    },
  }
}

export function newChannel(): MessageChannel {
  return new MessageChannel()
}
