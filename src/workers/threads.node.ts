import { MessageChannel as NodeChannel, type MessagePort as NodePort, Worker } from 'node:worker_threads'
import { script } from './generated/node.ts'
import { startSharedPool } from './priority.node.ts'
import type { OnExit, Thread } from './thread.ts'

/** A file-backed Blob cannot be read on another thread in Node. */
export const CAN_SEND_BLOBS = false

export function startThread(onExit: OnExit): Thread {
  startSharedPool()
  // There is no import.meta once the library has been bundled as CommonJS.
  const libraryUrl = import.meta.url ?? `${process.cwd()}/`
  // The parent's flags would apply to the script, and --input-type or a loader would break it.
  const worker = new Worker(script, { eval: true, execArgv: [], workerData: { libraryUrl } })
  worker.on('error', error => onExit(error.message, error))
  worker.on('exit', code => onExit(`it exited with code ${code}`))
  worker.unref()
  return {
    connect: port => worker.postMessage(port, [port as unknown as NodePort]),
    terminate: () => void worker.terminate(),
  }
}

export function newChannel(): MessageChannel {
  return new NodeChannel() as unknown as MessageChannel
}
