import { onDemand } from '../../common/on-demand.ts'
import { untilAborted } from '../abort.ts'
import { type ByteRange, type FileSource, fileChanged } from '../source.ts'
import { type HttpClient, MAX_DOWNLOAD_BYTES } from './client.ts'
import { type Exchange, pageOrigin, type RequestTarget, TransientFailure } from './exchange.ts'
import type { FillRange } from './kept-file.ts'
import type { Redirects } from './redirects.ts'
import type { Replicas } from './replicas.ts'
import { contentLength, contentRange, isEncoded, type Validators, validatorsOf, wholeNumber } from './reply-headers.ts'

/** How much of a file's end is fetched on opening: enough for most footers, and often for the page indexes. */
const TAIL_BYTES = 64 * 1024
/** A whole file that arrives unasked is taken when it is this small, even if the server might serve ranges. */
const SMALL_FILE_BYTES = 2 ** 20
/** A reply that breaks sooner uses up a retry, or a server that always stalls could keep a read going for days. */
const MIN_PROGRESS_BYTES = 32 * 1024
/** The ways in which servers refuse a suffix range, or a range longer than the file. */
const RANGE_REFUSALS = [400, 416, 501]

const loadDownloads = onDemand('servers without ranges', () => import('./download.ts'))
const loadRedirects = onDemand('redirects', () => import('./redirects.ts'))
const loadReplicas = onDemand('load-balanced servers', () => import('./replicas.ts'))

export interface RemoteFile extends RequestTarget {
  /** The URL that opens the same file again. It may hold secrets. */
  readonly url: string
  readonly identity: string | undefined
  /** Whether a page reads from another origin. A suffix range then needs a CORS preflight, which many servers fail. */
  readonly crossOrigin?: boolean
  /** The size that a listing gave, which may be out of date. */
  readonly listedSize?: number
  /** Whether the target of a redirect may be asked directly. It may not if each request is signed for its host. */
  readonly reusesRedirects?: boolean
}

/** A file read by GET requests alone, since a URL that is signed for GET refuses HEAD. */
export class HttpFile implements FileSource {
  readonly name: string
  readonly identity: string | undefined
  readonly remote = true
  isDownloaded = false
  isWarm = false
  byteLength = 0
  version: string | undefined
  readonly #client: HttpClient
  readonly #file: RemoteFile
  #validators: Validators = {}
  #isOpen = false
  #opening: Promise<void> | undefined
  /** Whether the server's ranges and lengths are those of a compressed copy, so that only the whole file is of use. */
  #isCompressed = false
  #redirects: Redirects | undefined
  #replicas: Replicas | undefined
  #fillKept: FillRange | undefined

  constructor(client: HttpClient, file: RemoteFile) {
    this.name = file.name
    this.identity = file.identity
    this.#client = client
    this.#file = file
  }

  get locator(): { url: string } {
    return { url: this.#file.url }
  }

  /**
   * What `resume` needs on another thread. Undefined where all threads should read through this one: it has the whole
   * file, keeps ranges, knows a redirect's target or a quota, or is a page's, whose requests must be timed together.
   */
  get validators(): Validators | undefined {
    const isWhole = this.isDownloaded || this.#isCompressed || this.#client.heldBy(this).length === this.byteLength
    return isWhole || this.#fillKept || this.#redirects || this.#client.quota || pageOrigin()
      ? undefined
      : this.#validators
  }

  /** Takes the place of `open` for a file that another thread has opened. */
  resume(byteLength: number, validators: Validators): void {
    this.byteLength = byteLength
    this.#validators = validators
    this.#isOpen = true
  }

  pinVersion(version: string): void {
    const validator = version.slice(version.indexOf('-') + 1)
    this.#validators = this.#validators.etag ? { etag: validator } : { modified: validator }
    this.version = version
    this.#fillKept = undefined
    this.#client.hold(this, new Uint8Array(0))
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
    const client = this.#client
    client.hold(this, new Uint8Array(0))
    this.#isCompressed = false
    const kept = await client.keptFile?.(this.identity)
    const tailBytes = kept?.tailBytes ?? TAIL_BYTES
    const likelySize = this.#file.listedSize || kept?.lastSize
    const sizeFromWhole = (exchange: Exchange) => this.#sizeFromWhole(exchange)
    const size = await this.#request(signal, exchange => this.#sizeFromRange(exchange, tailBytes, likelySize)).catch(
      error => {
        // Chromium fails a range of a file that is stored compressed, just as it fails a request that CORS forbids.
        if (!pageOrigin() || !error?.reason?.startsWith('The request failed')) throw error
        this.#isCompressed = true
        return client.request(this.#file, signal, sizeFromWhole, 0).catch(() => Promise.reject(signal?.reason ?? error))
      },
    )
    this.byteLength = size ?? (await this.#request(signal, sizeFromWhole))
    const length = Math.min(this.byteLength, tailBytes)
    const tail = await this.read(this.byteLength - length, length, signal)
    if (client.heldBy(this).length < length) client.hold(this, tail)
    const validator = this.#validators.etag ?? this.#validators.modified
    this.version = validator && `${this.byteLength}-${validator}`
    if (!this.#isCompressed) this.#fillKept = await kept?.attach(this, client.heldBy(this), this.#fillRange)
    this.isDownloaded = client.heldBy(this).length > Math.max(tailBytes, SMALL_FILE_BYTES)
    this.isWarm = kept?.lastSize !== undefined
    this.#isOpen = true
  }

  async read(offset: number, length: number, signal?: AbortSignal, needed?: readonly ByteRange[]): Promise<Uint8Array> {
    const held = this.#client.heldBy(this)
    const heldFrom = this.byteLength - held.length
    if (offset >= heldFrom) return held.subarray(offset - heldFrom, offset - heldFrom + length)
    const bytes = new Uint8Array(length)
    const missing = Math.min(length, heldFrom - offset)
    bytes.set(held.subarray(0, length - missing), missing)
    await (this.#fillKept ?? this.#fillRange)(bytes.subarray(0, missing), offset, signal, needed)
    return bytes
  }

  /** Checks the version by requesting one byte from the file's own URL, whatever is held and wherever it has led. */
  async checkUnchanged(signal?: AbortSignal): Promise<void> {
    await this.#fillSome(new Uint8Array(1), 0, signal, true)
  }

  readonly #fillRange: FillRange = async (bytes, offset, signal) => {
    this.isWarm = false
    for (let at = 0; at < bytes.length; ) at += await this.#fillSome(bytes.subarray(at), offset + at, signal)
  }

  /** Fills the start of `bytes` with those of the version that was opened, and says how far it got. */
  async #fillSome(bytes: Uint8Array, offset: number, signal?: AbortSignal, fromOwnUrl?: boolean): Promise<number> {
    const ask = (takes: (found: Validators, isOpened: boolean) => boolean) =>
      this.#request(signal, exchange => this.#fill(exchange, bytes, offset, takes), fromOwnUrl)
    const filled = await ask((_, isOpened) => isOpened)
    if (filled > 0) return filled
    const { Replicas } = await loadReplicas()
    this.#replicas ??= new Replicas(this.name)
    return this.#replicas.search(ask, this.#validators, signal)
  }

  #request<T>(
    signal: AbortSignal | undefined,
    attempt: (exchange: Exchange) => Promise<T>,
    fromOwnUrl?: boolean,
  ): Promise<T> {
    if (this.#redirects && !fromOwnUrl) return this.#redirects.request(signal, attempt)
    return this.#client.request(this.#file, signal, async exchange => {
      const result = await attempt(exchange)
      if (exchange.response?.redirected && this.#file.reusesRedirects) {
        const { Redirects } = await loadRedirects()
        this.#redirects ??= new Redirects(this.#client, this.#file, exchange.response.url)
      }
      return result
    })
  }

  /** The usual way to open: one range request gives the size and, where it can, the tail. */
  async #sizeFromRange(exchange: Exchange, tailBytes: number, likelySize?: number): Promise<number | undefined> {
    const from = likelySize && Math.max(0, likelySize - tailBytes)
    const range = from !== undefined ? `${from}-` : this.#file.crossOrigin ? `0-${tailBytes - 1}` : `-${tailBytes}`
    const response = await exchange.get(range, RANGE_REFUSALS)
    if (response.status >= 400) return undefined
    this.#validators = validatorsOf(response)
    const { start, end, total } = contentRange(response)
    if (response.status === 200 && start === undefined) return this.#sizeOfWhole(exchange, response, range[0] === '-')
    const sent = wholeNumber(response.headers.get('content-length'))
    const rangeLength = end === undefined ? undefined : end - (start ?? 0)
    // A part of a compressed stream is left unread: Node 20 waits for ever on one that it cannot decode.
    this.#isCompressed = isEncoded(response) && sent === rangeLength
    if (this.#isCompressed) return undefined
    const bytes = await exchange.body(Math.max(tailBytes, SMALL_FILE_BYTES))
    // CORS hides Content-Encoding, but a body that was decoded is not as long as Content-Length says.
    const wasDecoded = isEncoded(response) || (sent !== undefined && sent <= tailBytes && sent !== bytes?.length)
    this.#isCompressed = wasDecoded && (!bytes || bytes.length !== rangeLength)
    if (this.#isCompressed || !bytes) return this.#isCompressed ? undefined : total
    // A range without an end confirms the size even where Content-Range is hidden.
    const bodyEnd = (start ?? from ?? Number.NaN) + bytes.length
    const size = total ?? (bodyEnd === likelySize && start === undefined ? bodyEnd : undefined)
    if (bodyEnd === size) this.#client.hold(this, bytes)
    return size
  }

  /** Finds the size from the whole file, for when Content-Range is hidden, absent or of no use. */
  async #sizeFromWhole(exchange: Exchange): Promise<number> {
    // A page cannot ask for an uncompressed reply, except by a range.
    const response = await exchange.get(this.#isCompressed ? undefined : pageOrigin() && '0-', [416])
    if (response.status >= 400) return 0
    this.#validators = validatorsOf(response)
    this.#isCompressed ||= isEncoded(response)
    return this.#sizeOfWhole(exchange, response, true)
  }

  /** Finds the size of a whole-file reply. A large body is left unread if the server may yet serve other ranges. */
  async #sizeOfWhole(exchange: Exchange, response: Response, mayServeRanges: boolean): Promise<number> {
    const length = this.#isCompressed ? undefined : contentLength(response)
    const isWorthTrying = mayServeRanges && response.headers.get('accept-ranges') !== 'none'
    if (length !== undefined && length > (isWorthTrying ? SMALL_FILE_BYTES : MAX_DOWNLOAD_BYTES)) return length
    const bytes = await (await loadDownloads()).download(this.#client, this, exchange)
    this.#isCompressed ||= bytes.length !== (length ?? bytes.length)
    return bytes.length
  }

  /** Fills the start of `bytes` from `offset` and says how far it got: 0 only if `takes` refuses the reply's version. */
  async #fill(
    exchange: Exchange,
    bytes: Uint8Array,
    offset: number,
    takes: (found: Validators, isOpened: boolean) => boolean,
  ): Promise<number> {
    const asked = this.#isCompressed ? undefined : `${offset}-${offset + bytes.length - 1}`
    const response = await exchange.get(asked, [412, 416])
    const range = contentRange(response)
    const length = asked ? contentLength(response) : undefined
    const isWhole = response.status === 200 && range.start === undefined
    const size = (isWhole ? length : range.total) ?? this.byteLength
    if (response.status >= 400 || size !== this.byteLength) throw fileChanged(this.name)
    const found = validatorsOf(response)
    if (!takes(found, this.#isOpenedVersion(found))) return 0
    if (isWhole && size <= MAX_DOWNLOAD_BYTES) {
      const whole = await (await loadDownloads()).downloadOnce(this.#client, this, exchange)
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

  /** Compares a reply's version with the file's. If-Match is not sent: it needs a preflight, and some servers ignore it. */
  #isOpenedVersion({ etag, modified }: Validators): boolean {
    const known = this.#validators
    const comparesEtags = etag && known.etag && !known.etagsVary
    if (comparesEtags ? etag !== known.etag : modified && known.modified && modified !== known.modified) return false
    known.etag ??= etag
    known.modified ??= modified
    return true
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
