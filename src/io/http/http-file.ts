import { untilAborted } from '../abort.ts'
import { type FileSource, fileChanged } from '../source.ts'
import type { HttpClient } from './client.ts'
import { type Exchange, pageOrigin, type RequestTarget, TransientFailure } from './exchange.ts'

/** How much of a file's end is fetched on opening: enough for most footers, and often for the page indexes. */
const TAIL_BYTES = 64 * 1024
/** A whole file that arrives unasked is taken when it is this small, even if the server might serve ranges. */
const SMALL_FILE_BYTES = 2 ** 20
/** From a server without ranges, a file up to this size is downloaded once and kept. */
const MAX_DOWNLOAD_BYTES = 2 ** 30
/** A reply that breaks sooner uses up a retry, or a server that always stalls could keep a read going for days. */
const MIN_PROGRESS_BYTES = 32 * 1024
/** The ways in which servers refuse a suffix range, or a range longer than the file. */
const RANGE_REFUSALS = [400, 416, 501]

export interface RemoteFile extends RequestTarget {
  /** The URL that opens the same file again. It may hold secrets. */
  readonly url: string
  readonly identity: string | undefined
  /** Whether a page reads from another origin. A suffix range then needs a CORS preflight, which many servers fail. */
  readonly crossOrigin?: boolean
}

/** What a reply says of the file's version. CORS may hide any of it. */
export interface Validators {
  readonly etag?: string
  readonly modified?: string
}

/** A file read by GET requests alone, since a URL that is signed for GET refuses HEAD. */
export class HttpFile implements FileSource {
  readonly name: string
  readonly identity: string | undefined
  readonly remote = true
  byteLength = 0
  version: string | undefined
  readonly #client: HttpClient
  readonly #file: RemoteFile
  #validators: Validators = {}
  #isOpen = false
  #opening: Promise<void> | undefined
  /** The download of the whole file, from a server that ignores ranges. */
  #downloading: Promise<Uint8Array> | undefined

  constructor(client: HttpClient, file: RemoteFile) {
    this.name = file.name
    this.identity = file.identity
    this.#client = client
    this.#file = file
  }

  get locator(): { url: string } {
    return { url: this.#file.url }
  }

  /** What `resume` needs on another thread. Undefined if the whole file is here, and need not be fetched again. */
  get validators(): Validators | undefined {
    return this.#client.heldBy(this).length === this.byteLength ? undefined : this.#validators
  }

  /** Takes the place of `open` for a file that another thread has opened. */
  resume(byteLength: number, validators: Validators): void {
    this.byteLength = byteLength
    this.#validators = validators
    this.#isOpen = true
  }

  async open(signal?: AbortSignal): Promise<void> {
    // One at a time: a second opening could meet another version, and put its validators under the first one's footer.
    while (this.#opening) await untilAborted(this.#opening, signal)
    if (this.#isOpen) return
    const opening = this.#open(signal)
    const forget = () => {
      this.#opening = undefined
    }
    this.#opening = opening.then(forget, forget)
    return opening
  }

  async #open(signal: AbortSignal | undefined): Promise<void> {
    this.#client.hold(this, new Uint8Array(0))
    const ask = <T>(attempt: (exchange: Exchange) => Promise<T>) => this.#client.request(this.#file, signal, attempt)
    this.byteLength =
      (await ask(exchange => this.#sizeFromRange(exchange))) ?? (await ask(exchange => this.#sizeFromWhole(exchange)))
    const length = Math.min(this.byteLength, TAIL_BYTES)
    const tail = await this.read(this.byteLength - length, length, signal)
    if (this.#client.heldBy(this).length < length) this.#client.hold(this, tail)
    const validator = this.#validators.etag ?? this.#validators.modified
    this.version = validator && `${this.byteLength}-${validator}`
    this.#isOpen = true
  }

  async read(offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array> {
    const held = this.#client.heldBy(this)
    const heldFrom = this.byteLength - held.length
    if (offset >= heldFrom) return held.subarray(offset - heldFrom, offset - heldFrom + length)
    const bytes = new Uint8Array(length)
    const missing = Math.min(length, heldFrom - offset)
    bytes.set(held.subarray(0, length - missing), missing)
    for (let at = 0; at < missing; ) {
      const rest = bytes.subarray(at, missing)
      at += await this.#client.request(this.#file, signal, exchange => this.#fill(exchange, rest, offset + at))
    }
    return bytes
  }

  /** Checks the version by requesting one byte, since an ordinary read may be answered from held bytes. */
  async checkUnchanged(signal?: AbortSignal): Promise<void> {
    await this.#client.request(this.#file, signal, exchange => this.#fill(exchange, new Uint8Array(1), 0))
  }

  /** The usual way to open: one range request gives the size and, where it can, the tail. */
  async #sizeFromRange(exchange: Exchange): Promise<number | undefined> {
    const range = this.#file.crossOrigin ? `0-${TAIL_BYTES - 1}` : `-${TAIL_BYTES}`
    const response = await exchange.get(range, RANGE_REFUSALS)
    const { start, end, total } = contentRange(response)
    const refused = RANGE_REFUSALS.includes(response.status)
    this.#validators = refused ? {} : validatorsOf(response)
    if (refused) return total
    if (response.status === 200 && start === undefined) return this.#sizeOfWhole(exchange, response)
    const bytes = await exchange.body(SMALL_FILE_BYTES)
    if (bytes && start !== undefined && end === total && start + bytes.length === total) this.#client.hold(this, bytes)
    return total
  }

  /** Finds the size from Content-Length, for when Content-Range is hidden or absent. */
  async #sizeFromWhole(exchange: Exchange): Promise<number> {
    // A page cannot ask for an uncompressed reply, except by a range.
    const response = await exchange.get(pageOrigin() && '0-', [416])
    if (response.status === 416) return 0
    this.#checkVersion(response)
    return this.#sizeOfWhole(exchange, response)
  }

  /** Finds the size of a whole-file reply. A large body is left unread, as some stores ignore only suffix ranges. */
  async #sizeOfWhole(exchange: Exchange, response: Response): Promise<number> {
    const length = contentLength(response)
    const mayServeRanges = response.headers.get('accept-ranges') !== 'none'
    if (length !== undefined && length > (mayServeRanges ? SMALL_FILE_BYTES : MAX_DOWNLOAD_BYTES)) return length
    return (await this.#download(exchange, length)).length
  }

  /** Downloads the whole file, once for all the reads that were in flight together. */
  async #downloadOnce(exchange: Exchange): Promise<Uint8Array> {
    const held = this.#client.heldBy(this)
    if (held.length === this.byteLength) return held
    if (this.#downloading) {
      // The download may end because its own run was cancelled, which is no reason for this read to fail.
      const shared = this.#downloading.catch(() => Promise.reject(new TransientFailure('The download broke off')))
      return exchange.abandonFor(shared)
    }
    this.#downloading = this.#download(exchange, this.byteLength)
    return this.#downloading.finally(() => {
      this.#downloading = undefined
    })
  }

  async #download(exchange: Exchange, length: number | undefined): Promise<Uint8Array> {
    const bytes = await exchange.body(MAX_DOWNLOAD_BYTES)
    if (!bytes) throw exchange.failure('The server gives neither ranges nor a length, and the file is over 1 GiB')
    if (bytes.length < (length ?? 0)) throw new TransientFailure('The reply was cut short')
    if (this.#isOpen && bytes.length !== this.byteLength) throw fileChanged(this.name)
    this.#client.hold(this, bytes)
    return bytes
  }

  /** Fills the start of `bytes` from `offset` and says how far it got, which is at least one byte. */
  async #fill(exchange: Exchange, bytes: Uint8Array, offset: number): Promise<number> {
    const response = await exchange.get(`${offset}-${offset + bytes.length - 1}`, [412, 416])
    const range = contentRange(response)
    const length = contentLength(response)
    const isWhole = response.status === 200 && range.start === undefined
    const size = (isWhole ? length : range.total) ?? this.byteLength
    if (response.status >= 400 || size !== this.byteLength) throw fileChanged(this.name)
    this.#checkVersion(response)
    if (isWhole && size <= MAX_DOWNLOAD_BYTES) {
      const whole = await this.#downloadOnce(exchange)
      bytes.set(whole.subarray(offset, offset + bytes.length))
      return bytes.length
    }
    const start = isWhole ? 0 : (range.start ?? offset)
    const end = range.end ?? offset + bytes.length
    if (start > offset || end <= offset || (!isWhole && (length ?? 0) > end - start)) {
      throw exchange.failure('The server answered with other bytes than those asked for')
    }
    return copyBody(exchange, offset - start, bytes.subarray(0, end - offset))
  }

  /** Fails if a reply is of another version. If-Match is not sent: it needs a preflight, and some servers ignore it. */
  #checkVersion(response: Response): void {
    const { etag, modified } = validatorsOf(response)
    const known = this.#validators
    const differs = etag && known.etag ? etag !== known.etag : modified && known.modified && modified !== known.modified
    if (differs) throw fileChanged(this.name)
    this.#validators = { etag: known.etag ?? etag, modified: known.modified ?? modified }
  }
}

/** Copies the body, less its first `skip` bytes. What came before a break is kept, so the next request resumes there. */
async function copyBody(exchange: Exchange, skip: number, bytes: Uint8Array): Promise<number> {
  let filled = 0
  try {
    // Reading on to the end of the body, where that is next, lets the connection be used again.
    for (let chunk = await exchange.nextChunk(); chunk && filled < bytes.length; chunk = await exchange.nextChunk()) {
      const wanted = chunk.subarray(skip, skip + bytes.length - filled)
      bytes.set(wanted, filled)
      filled += wanted.length
      skip = Math.max(0, skip - chunk.length)
    }
  } catch (error) {
    if (filled < Math.min(bytes.length, MIN_PROGRESS_BYTES) || !(error instanceof TransientFailure)) throw error
  }
  if (filled === 0) throw new TransientFailure('The reply was cut short')
  return filled
}

function validatorsOf({ headers }: Response): Validators {
  return { etag: headers.get('etag')?.replace(/^W\//, ''), modified: headers.get('last-modified') ?? undefined }
}

/** Parses Content-Range. `end` is exclusive. */
function contentRange({ headers }: Response): { start?: number; end?: number; total?: number } {
  const [, first, last, total] =
    /^bytes[ =](?:(\d+)-(\d+)|\*)\/(\d+|\*)$/i.exec(headers.get('content-range') ?? '') ?? []
  return { start: wholeNumber(first), end: last ? Number(last) + 1 : undefined, total: wholeNumber(total) }
}

/** Parses Content-Length. Undefined if the header is absent or counts compressed bytes. */
function contentLength({ headers }: Response): number | undefined {
  const isEncoded = (headers.get('content-encoding') ?? 'identity') !== 'identity'
  return isEncoded ? undefined : wholeNumber(headers.get('content-length'))
}

function wholeNumber(text: string | null | undefined): number | undefined {
  return /^\d{1,15}$/.test(text ?? '') ? Number(text) : undefined
}
