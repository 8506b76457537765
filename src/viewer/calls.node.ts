// Runs the backend in the command, for what was named on its command line. Unlike a page, the command can list a folder,
// and can have more than six requests in flight to one host.
import { once } from 'node:events'
import type { ServerResponse } from 'node:http'
import { ParquetError } from '../common/errors.ts'
import type { OpenOptions } from '../dataset/options.ts'
import type { Source } from '../io/source.ts'
import { open } from '../open.ts'
import { createBackend, type Handlers } from './backend/backend.ts'
import type { CsvLineEncoder } from './backend/csv.ts'
import { failureOf } from './backend/failure.ts'
import { LruCache } from './backend/lru-cache.ts'
import type { CallReply, Calls } from './protocol.ts'

const PAGES_KEPT = 8

export interface Viewable {
  readonly source: Source
  /** False for a folder, a glob or a table. */
  readonly isFile: boolean
}

export class CallServer {
  readonly #options: OpenOptions
  readonly #csvLines: CsvLineEncoder | undefined
  /** Each page has a backend of its own, so that reopening a file in one tab does not change the rows in another. */
  readonly #pages = new LruCache<{ backend?: Handlers }>(PAGES_KEPT)

  constructor(options: OpenOptions, csvLines?: CsvLineEncoder) {
    this.#csvLines = csvLines
    this.#options = options
  }

  /** Reads `page`, `call` and `input` from the query string, and writes each CallReply as a line of JSON. */
  async answer({ source, isFile }: Viewable, parameters: URLSearchParams, response: ServerResponse): Promise<void> {
    const controller = new AbortController()
    const { signal } = controller
    response.on('close', () => controller.abort())
    response.writeHead(200, { 'content-type': 'application/x-ndjson' })
    const reply = (message: CallReply): boolean => response.write(`${JSON.stringify(message)}\n`)
    let where: string | undefined
    try {
      const name = parameters.get('call') as keyof Calls
      const input = JSON.parse(parameters.get('input') ?? '')
      const id = parameters.get('page') ?? ''
      const page = this.#pages.get(id) ?? {}
      where = input.where
      if (name === 'open') {
        page.backend = createBackend({
          open: () => open(source, { ...this.#options, signal }),
          isFile,
          csvLines: this.#csvLines,
        })
        this.#pages.add(id, page)
      }
      if (!page.backend) throw new ParquetError('IO', 'The viewer has closed this file')
      if (!Object.hasOwn(page.backend, name)) throw new ParquetError('BAD_QUERY', 'No such call')
      const output = await page.backend[name](input as never, signal, async progress => {
        if (!signal.aborted && !reply({ progress }) && progress.text) await once(response, 'drain', { signal })
      })
      reply({ output })
    } catch (error) {
      if (!signal.aborted) reply({ failure: failureOf(error, where, !isFile) })
    }
    response.end()
  }
}
