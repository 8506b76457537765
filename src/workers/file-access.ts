// The coordinator's side of a worker's reading: what the worker is told about files and keys.
import { CAN_SEND_BLOBS } from '#platform/workers/threads'
import { ParquetError } from '../common/errors.ts'
import type { DecryptionOptions } from '../crypto/options.ts'
import { referenceTo } from '../dataset/file-reference.ts'
import type { FileView } from '../dataset/file-view.ts'
import type { OpenOptions } from '../dataset/options.ts'
import { isSharedMemory } from '../handles/pack.ts'
import type { HttpFile } from '../io/http/http-file.ts'
import type { FileSource } from '../io/source.ts'
import { layoutOf } from '../tables/rows/file-layout.ts'
import type { DecodeSetup, FileAccess, FileSetup } from './protocol.ts'

export function fileSetupOf(id: number, view: FileView, options: OpenOptions): FileSetup {
  const { source, footerBytes } = view.file
  const { bytes, encrypted } = footerBytes
  const tail = new Uint8Array(bytes.length + 8)
  tail.set(bytes)
  new DataView(tail.buffer).setUint32(bytes.length, bytes.length, true)
  tail.set(new TextEncoder().encode(encrypted ? 'PARE' : 'PAR1'), bytes.length + 4)
  return {
    id,
    place: referenceTo(view),
    layout: layoutOf(view),
    remote: source.remote,
    access: accessTo(source, options),
    tail,
  }
}

/**
 * Says how a worker can read a file itself. It cannot where that takes a function: a ByteSource, `fetch`, S3 signing.
 */
function accessTo(source: FileSource, { fetch, headers, http }: OpenOptions): FileAccess | undefined {
  const { locator } = source
  if (!locator || 'path' in locator) return locator
  if ('blob' in locator) return CAN_SEND_BLOBS && locator.blob instanceof Blob ? locator : undefined
  if ('bytes' in locator) return isSharedMemory(locator.bytes.buffer) ? locator : undefined
  const { validators } = source as HttpFile
  if (fetch || !validators || !/^https?:/.test(locator.url)) return undefined
  const { retries, timeoutMs } = http ?? {}
  return { url: locator.url, validators, headers: [...new Headers(headers)], http: { retries, timeoutMs } }
}

export function decryptionSetupOf(options: DecryptionOptions | undefined): DecodeSetup['decryption'] {
  if (!options) return undefined
  const { footerKey, columnKeys, aadPrefix, keyRetriever } = options
  return {
    footerKey: copyIfBytes(footerKey),
    columnKeys: Object.fromEntries(Object.entries(columnKeys ?? {}).map(([path, key]) => [path, copyIfBytes(key)])),
    aadPrefix: copyIfBytes(aadPrefix),
    hasRetriever: keyRetriever !== undefined,
  }
}

/** Copies a view of bytes, because posting the view would clone the whole of its buffer. */
function copyIfBytes<T>(value: T): T {
  return value instanceof Uint8Array ? (new Uint8Array(value) as T) : value
}

/** Asks the user's retriever on behalf of a run's workers, once for each key. */
export function keyService(
  options: DecryptionOptions | undefined,
): (metadata: Uint8Array) => Promise<Uint8Array | undefined> {
  const keys = new Map<string, Promise<Uint8Array | undefined>>()
  const retrieve = async (metadata: Uint8Array): Promise<Uint8Array | undefined> => {
    try {
      return copyIfBytes(await options?.keyRetriever?.(metadata))
    } catch (cause) {
      throw new ParquetError('DECRYPTION', 'decryption.keyRetriever failed', {}, { cause })
    }
  }
  return metadata => {
    const id = metadata.join()
    const key = keys.get(id) ?? retrieve(metadata)
    keys.set(id, key)
    return key
  }
}
