// Runs the backend in a worker, for a dropped file or one that a static site lists. The page starts one for each file.
import { open } from '../../open.ts'
import { createBackend } from '../backend/backend.ts'
import { failureOf } from '../backend/failure.ts'
import type { CallReply, CallRequest, Input } from '../protocol.ts'

const backend = createBackend({
  open: ({ source, ...settings }, signal) => open(source as Blob | string, { ...settings, signal }),
  isFile: true,
})
const running = new Map<number, AbortController>()

addEventListener('message', async ({ data: request }: MessageEvent<CallRequest>) => {
  const { id } = request
  if ('cancel' in request) return running.get(id)?.abort()
  const reply = (message: CallReply): void => postMessage({ id, ...message })
  const controller = new AbortController()
  const { signal } = controller
  running.set(id, controller)
  try {
    reply({ output: await backend[request.name](request.input as never, signal, progress => reply({ progress })) })
  } catch (error) {
    if (!signal.aborted) reply({ failure: failureOf(error, (request.input as Input<'query'>).where) })
  } finally {
    // Other columns of a block that failed may still be reading.
    controller.abort()
    running.delete(id)
  }
})
