// Runs the backend in a worker, for a dropped file or one that a static site lists. The page starts one for each file.
import { open } from '../../open.ts'
import { createBackend } from '../backend/backend.ts'
import { failureOf } from '../backend/failure.ts'
import type { CallReply, CallRequest, Input } from '../protocol.ts'

/** The number of running calls for rows in view. */
let blocksLoading = 0

/** A browser sends six requests at a time. With a higher priority, rows in view pass those that a count has queued. */
const fetchByPriority: typeof fetch = (url, init) =>
  fetch(url, { ...init, priority: blocksLoading > 0 ? 'high' : 'low' })

const backend = createBackend({
  open: ({ source, ...settings }, signal) =>
    open(source as Blob | string, { ...settings, fetch: fetchByPriority, signal }),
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
  if (request.name === 'block') blocksLoading++
  try {
    reply({ output: await backend[request.name](request.input as never, signal, progress => reply({ progress })) })
  } catch (error) {
    if (!signal.aborted) reply({ failure: failureOf(error, (request.input as Input<'query'>).where) })
  } finally {
    if (request.name === 'block') blocksLoading--
    running.delete(id)
  }
})
