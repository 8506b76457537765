// Downloads a file whole, from a server that ignores ranges or stores the file compressed.
import { untilAborted } from '../abort.ts'
import { fileChanged } from '../source.ts'
import { type HttpClient, MAX_DOWNLOAD_BYTES } from './client.ts'
import { type Exchange, TransientFailure } from './exchange.ts'
import { contentLength } from './reply-headers.ts'

/** A dataset starts no further download while this much is arriving. A hundred files may be opened together. */
const MAX_ARRIVING_BYTES = 2 ** 26
/** What a reply counts for if it does not give its length. */
const USUAL_BYTES = 2 ** 23

interface DownloadedFile {
  readonly name: string
  readonly byteLength: number
}

/** Each dataset's downloads that are under way, and their sizes. The promises never fail. */
const arrivingOf = /* @__PURE__ */ new WeakMap<HttpClient, Map<Promise<unknown>, number>>()
const sharedOf = /* @__PURE__ */ new WeakMap<DownloadedFile, Promise<Uint8Array>>()

/** Reads the reply's body, and has the client hold it as the file's bytes. `size` is checked if it is given. */
export async function download(
  client: HttpClient,
  file: DownloadedFile,
  exchange: Exchange,
  size?: number,
): Promise<Uint8Array> {
  const arriving = arrivingOf.get(client) ?? new Map<Promise<unknown>, number>()
  arrivingOf.set(client, arriving)
  while ([...arriving.values()].reduce((sum, bytes) => sum + bytes, 0) >= MAX_ARRIVING_BYTES) {
    await untilAborted(Promise.race(arriving.keys()), exchange.signal)
  }
  const body = exchange.body(MAX_DOWNLOAD_BYTES)
  const forget = (): unknown => arriving.delete(ended)
  const ended: Promise<unknown> = body.then(forget, forget)
  arriving.set(ended, size ?? contentLength(exchange.response as Response) ?? USUAL_BYTES)
  const bytes = await body
  if (!bytes) throw exchange.failure('The file is over 1 GiB, and the server gives it only whole or compressed')
  if (bytes.length < (size ?? 0)) throw new TransientFailure('The reply was cut short')
  if (bytes.length !== (size ?? bytes.length)) throw fileChanged(file.name)
  client.hold(file, bytes)
  return bytes
}

/** Downloads an open file, once for all the reads that were in flight together. */
export async function downloadOnce(client: HttpClient, file: DownloadedFile, exchange: Exchange): Promise<Uint8Array> {
  const held = client.heldBy(file)
  if (held.length === file.byteLength) return held
  const shared = sharedOf.get(file)
  if (shared) {
    exchange.response?.body?.cancel?.().catch(() => {})
    // The download may end because its own run was cancelled, which is no reason for this read to fail.
    const retried = shared.catch(() => Promise.reject(new TransientFailure('The download broke off')))
    return untilAborted(retried, exchange.signal)
  }
  const downloading = download(client, file, exchange, file.byteLength)
  sharedOf.set(file, downloading)
  return downloading.finally(() => sharedOf.delete(file))
}
