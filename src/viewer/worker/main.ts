// The worker's entry point. A worker serves one file: the page starts a new one for the next.
import { ParquetError } from '../../common/errors.ts'
import type { CallReply, CallRequest, Calls, Input, Output, QueryProgress } from '../protocol.ts'
import { ViewerBackend } from '../backend/backend.ts'
import { failureOf } from '../backend/failure.ts'
import { pagesOf } from '../backend/pruning.ts'
import { openViewedFile } from '../backend/viewed-table.ts'
import { summaryOf } from '../backend/overview.ts'

type Handler<Name extends keyof Calls> = (
  input: Input<Name>,
  signal: AbortSignal,
  report: (progress: QueryProgress) => void,
) => Promise<Output<Name>>

let backend: ViewerBackend
const running = new Map<number, AbortController>()
const reply = (message: CallReply): void => postMessage(message)

/** The viewer's server has its own retries and time limit for a remote file. */
const HTTP_OPTIONS = { retries: 1, timeoutMs: 120_000 }

/** The viewer's server answers 424, with the reason as text, when it cannot read a file itself. */
const fetchWithReason: typeof fetch = async (url, init) => {
  const response = await fetch(url, init)
  if (response.status === 424) throw new ParquetError('IO', await response.text())
  return response
}

const handlers: { [Name in keyof Calls]: Handler<Name> } = {
  async open({ source, ...reading }, signal) {
    const file = await openViewedFile(source, { ...reading, signal, fetch: fetchWithReason, http: HTTP_OPTIONS })
    backend = new ViewerBackend(file)
    return summaryOf(file.loaded, file.dataset.schema)
  },
  query: (input, signal, report) => backend.query(input, signal, report),
  block: (input, signal) => backend.block(input, signal),
  inspect: (input, signal) => backend.inspect(input, signal),
  copy: (input, signal) => backend.copy(input, signal),
  find: (input, signal) => backend.find(input, signal),
  pages: (input, signal) => pagesOf(backend.file, input, signal),
}

addEventListener('message', async ({ data: request }: MessageEvent<CallRequest>) => {
  const { id } = request
  if ('cancel' in request) return running.get(id)?.abort()
  const controller = new AbortController()
  running.set(id, controller)
  const report = (progress: QueryProgress): void => reply({ id, progress })
  try {
    reply({ id, output: await handlers[request.name](request.input as never, controller.signal, report) })
  } catch (error) {
    if (!controller.signal.aborted) reply({ id, failure: failureOf(error, (request.input as Input<'query'>).where) })
  } finally {
    running.delete(id)
  }
})
