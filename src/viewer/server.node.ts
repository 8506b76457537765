// Serves the viewer's page, its calls, and the bytes of the files that it was given, to this machine alone.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { extname, join } from 'node:path'
import { locate, ParquetError } from '../common/errors.ts'
import type { OpenOptions } from '../dataset/options.ts'
import { LocalFile } from '../io/local/local-file.node.ts'
import type { FileSource, Source } from '../io/source.ts'
import type { CsvLineEncoder } from './backend/csv.ts'
import { CallServer, type Viewable } from './calls.node.ts'
import type { ListedFile } from './protocol.ts'

/** A folder, a glob or a table. */
export interface NamedDataset {
  /** The source without its secrets. */
  readonly name: string
  readonly source: Source
}

interface ViewerOptions {
  /** The folder of the built page. */
  assets: string
  files: readonly (FileSource | NamedDataset)[]
  /** The one that the page opens first. Default: the first in the list. */
  first?: FileSource | NamedDataset
  /** The port on 127.0.0.1. Default: any free one. */
  port?: number
  openOptions?: OpenOptions
  /** Default: the encoder that a browser uses. */
  csvLines?: CsvLineEncoder
}

interface Viewer {
  /** The page's address. Whoever knows it can read the files. */
  readonly url: string
  close(): Promise<void>
}

const HOST = '127.0.0.1'
const PIECE_BYTES = 2 ** 22
/** The longest request head. A call's filter is in its URL, which browsers allow to be this long. */
const MAX_REQUEST_BYTES = 2 ** 21

const CONTENT_TYPES: Record<string, string | undefined> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
}

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
}

export async function serveViewer(options: ViewerOptions): Promise<Viewer> {
  const { assets, first, openOptions = {}, port = 0 } = options
  const files = options.files.filter((entry): entry is FileSource => !('source' in entry))
  const fileNumbers = new Map(files.map((file, i) => [file, i]))
  const viewables = options.files.map(viewableOf)
  const listing = options.files.map(
    (entry, i): ListedFile => ({
      name: entry.name,
      url: 'source' in entry ? undefined : `files/${fileNumbers.get(entry)}`,
      calls: `calls/${i}`,
      isDefault: entry === first || undefined,
    }),
  )
  const calls = new CallServer(openOptions, options.csvLines)
  const root = `/${randomBytes(16).toString('hex')}/`
  // Requests are looked up here and among the files by number, so no part of one ever becomes a path.
  const pages = new Map<string, Uint8Array | string>()
  for (const name of readdirSync(assets)) {
    if (CONTENT_TYPES[extname(name)]) pages.set(name, readFileSync(join(assets, name)))
  }
  pages.set('files.json', JSON.stringify(listing))

  const server = createServer({ maxHeaderSize: MAX_REQUEST_BYTES }, async (request, response) => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value)
    // Another site can point its own name at this address, but the browser then sends that name. The port is left
    // open for tunnels.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(request.headers.host ?? ''))
      return refuse(response, 403, 'Wrong host')
    const [path, query] = (request.url ?? '').split('?')
    if (!startsWithSecret(path, root)) return refuse(response, 404, 'Not found')
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      return refuse(response.setHeader('allow', 'GET, HEAD'), 405, 'Only GET and HEAD are allowed')
    }
    const name = path.slice(root.length) || 'index.html'
    if (pages.has(name))
      return response.writeHead(200, { 'content-type': CONTENT_TYPES[extname(name)] }).end(pages.get(name))
    const [, folder, number] = /^(files|calls)\/(0|[1-9]\d*)$/.exec(name) ?? []
    const index = Number(number)
    if (folder === 'calls' && viewables[index])
      return calls.answer(viewables[index], new URLSearchParams(query), response)
    if (folder !== 'files' || !files[index]) return refuse(response, 404, 'Not found')
    try {
      files[index] = reopenIfChanged(files[index])
      await sendFile(files[index], request, response)
    } catch (error) {
      if (response.headersSent) response.destroy()
      else refuse(response, 424, locate(error, {}, 'IO').reason)
    }
  })

  try {
    await once(server.listen(port, HOST), 'listening')
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException
    const problem = code === 'EADDRINUSE' ? 'is already in use' : `cannot be used (${code ?? message})`
    throw new ParquetError('IO', `Port ${port} ${problem}; choose another, or leave --port out`, {}, { cause })
  }
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}${root}`,
    async close() {
      const closed = once(server.close(), 'close')
      server.closeAllConnections()
      await closed
    },
  }
}

/**
 * What the backend opens for an entry. A file is opened by its path or URL where it has one, so that reopening sees
 * changes.
 */
function viewableOf(entry: FileSource | NamedDataset): Viewable {
  if ('source' in entry) return { source: entry.source, isFile: false }
  const { path, url } = (entry.locator ?? {}) as { path?: string; url?: string }
  return { source: path ?? url ?? entry, isFile: true }
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(reason)
}

function startsWithSecret(path: string, secret: string): boolean {
  const start = Buffer.from(path).subarray(0, secret.length)
  return start.length === secret.length && timingSafeEqual(start, Buffer.from(secret))
}

/** Opens a local file again if it has been rewritten. The new ETag then tells a client that knew the old one. */
function reopenIfChanged(source: FileSource): FileSource {
  try {
    if (source instanceof LocalFile) source.checkUnchanged()
    return source
  } catch {
    return new LocalFile(source.name)
  }
}

/** [start, end) of a header that asks for one range, if any of that lies in the file. */
function parseRange(header: string, size: number): [number, number] | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header) ?? []
  if (!first && !last) return undefined
  const start = first ? Number(first) : Math.max(0, size - Number(last))
  const end = first && last ? Math.min(size, Number(last) + 1) : size
  return start < end ? [start, end] : undefined
}

async function sendFile(source: FileSource, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const controller = new AbortController()
  const { signal } = controller
  response.on('close', () => controller.abort())
  await source.open(signal)
  const size = source.byteLength
  const asked = size > 0 ? request.headers.range : undefined
  const range = asked === undefined ? [0, size] : parseRange(asked, size)
  if (!range) return refuse(response.setHeader('content-range', `bytes */${size}`), 416, 'The range is not in the file')
  const [start, end] = range
  const headers = {
    'content-type': 'application/octet-stream',
    'content-length': end - start,
    'accept-ranges': 'bytes',
    etag: `"${createHash('sha256').update(`${size} ${source.version}`).digest('base64url')}"`,
    ...(asked && { 'content-range': `bytes ${start}-${end - 1}/${size}` }),
  }
  // The headers wait for the first piece, so that a source that fails can still be reported.
  const begin = (): ServerResponse => (response.headersSent ? response : response.writeHead(asked ? 206 : 200, headers))
  for (let at = start; at < end && request.method === 'GET'; at += PIECE_BYTES) {
    const bytes = await source.read(at, Math.min(PIECE_BYTES, end - at), signal)
    if (!begin().write(bytes)) await once(response, 'drain', { signal })
  }
  begin().end()
}
