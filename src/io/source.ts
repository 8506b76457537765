import { ParquetError } from '../common/errors.ts'

/** What can be opened. A string is a path, folder or glob (Node), an s3 URL, or an http(s) URL (never a glob). */
export type Source = string | URL | Blob | ArrayBuffer | Uint8Array | ByteSource

/** A file that your own code reads by ranges, for storage that has no built-in support. */
export interface ByteSource {
  /** The file's size in bytes. */
  readonly byteLength: number
  /** The file's name in errors and plans. With `version`, it identifies the file to the cache. Default `<source>`. */
  readonly name?: string
  /** A value that changes whenever the bytes do. Without one, the cache shares nothing between two opens. */
  readonly version?: string
  /** Returns exactly `length` bytes from `offset`. They are copied at once, so the buffer may be used again. */
  read(offset: number, length: number, signal?: AbortSignal): Uint8Array | Promise<Uint8Array>
}

/** How remote sources are reached. */
export interface SourceOptions {
  /** Makes the HTTP and S3 requests. Default: the global `fetch`. */
  fetch?: typeof fetch
  /** Headers to send with every request. */
  headers?: RequestInit['headers']
  /** Cancels the opening. */
  signal?: AbortSignal
  /** Retries and timeouts of HTTP and S3 requests. */
  http?: HttpOptions
  /** Endpoint, region and credentials for `s3://` URLs. */
  s3?: S3Options
  /** Keeps fetched ranges of HTTP and S3 files that have a version, for later pages and processes. Default false. */
  persist?: boolean | PersistOptions
}

/** Where fetched ranges are kept, and how many. */
export interface PersistOptions {
  /** The most that is kept, over all files. The oldest ranges make room. Default 256 MiB. */
  maxBytes?: number
  /** The folder to keep them in, which is created if need be. Node needs it; a browser uses its Cache API. */
  directory?: string
}

/** Retries and timeouts of HTTP and S3 requests. */
export interface HttpOptions {
  /** Further attempts after a 408, 429 or 5xx answer, a dropped connection or a stall. Default 4. */
  retries?: number
  /** How many milliseconds a request may go without receiving anything. Default 15,000. */
  timeoutMs?: number
  /** Fetches whole blocks of this size and keeps the latest: more bytes, but fewer requests. Default: exact ranges. */
  minRequestBytes?: number
}

/** How to reach an S3 store. What is left out comes from the AWS_* environment variables. */
export interface S3Options {
  /** The store's http(s) URL. Default: AWS_ENDPOINT_URL_S3, then AWS_ENDPOINT_URL, then Amazon's for the region. */
  endpoint?: string
  /** The region to sign for. Default: AWS_REGION, then AWS_DEFAULT_REGION, then `us-east-1`. */
  region?: string
  /** The keys, or a function called for them before every request. `null` sends unsigned requests. Default: AWS_*. */
  credentials?: S3Credentials | (() => S3Credentials | Promise<S3Credentials>) | null
  /** Puts the bucket in the host name, not the path. Default: true on Amazon's endpoint, if the name allows it. */
  virtualHosted?: boolean
}

/** The keys that sign S3 requests. */
export interface S3Credentials {
  /** The key's public ID, as in AWS_ACCESS_KEY_ID. */
  readonly accessKeyId: string
  /** The key's secret, as in AWS_SECRET_ACCESS_KEY. */
  readonly secretAccessKey: string
  /** The token that temporary credentials come with, as in AWS_SESSION_TOKEN. */
  readonly sessionToken?: string
}

/** How another thread could open the same file. A `url` is complete, signature included: never print or store it. */
type Locator = { path: string } | { url: string } | { blob: Blob } | { bytes: Uint8Array }

/** Bytes of a file. `end` is exclusive. */
export interface ByteRange {
  readonly start: number
  readonly end: number
}

/** One file, wherever it lives. */
export interface FileSource {
  /** A name that is safe to print: no credentials and no query string. */
  readonly name: string
  /** Where the file lives, without secrets. Together with `version`, equal only for the same bytes. */
  readonly identity: string | undefined
  readonly locator: Locator | undefined
  /** Whether reads are slow requests, which are worth coalescing and making ahead of need. */
  readonly remote: boolean
  /** Set if opening had to download all of a large file. */
  readonly isDownloaded?: boolean
  /** Set while all reads have been served from what an earlier visit kept. */
  readonly isWarm?: boolean
  /** The file's size. Like `version`, it is known once `open` has resolved. */
  byteLength: number
  version: string | undefined
  /** Finds the size and version. May be called again after a failure; after a success it does nothing. */
  open(signal?: AbortSignal): Promise<void>
  /**
   * Exactly `length` bytes from within the file, or an error. The result may be a view of bytes that the source
   * holds, so it must not be written to. With `needed`, the bytes outside those ranges may be anything.
   */
  read(
    offset: number,
    length: number,
    signal?: AbortSignal,
    needed?: readonly ByteRange[],
  ): Uint8Array | Promise<Uint8Array>
  /** Fills `target` at once, for a source that never waits. The caller then runs `checkUnchanged`, which does not wait either. */
  readInto?(offset: number, target: Uint8Array): void
  /** Makes an open file read the copy that has this version, where several servers each give a copy their own. */
  pinVersion?(version: string): void
  /** Fails if the version is no longer the one that was opened. Sources without versions need not have it. */
  checkUnchanged?(signal?: AbortSignal): void | Promise<void>
}

/** The files that one source stands for. */
export interface Listing {
  /** Names of the folders down to the one that was asked for, or to a glob's fixed part. */
  readonly root: readonly string[]
  readonly isGlob?: boolean
  /** `folders` lie between the root and the file. */
  readonly files: readonly { readonly source: FileSource; readonly folders: readonly string[] }[]
}

export function singleFile(source: FileSource, root: readonly string[] = []): Listing {
  return { root, files: [{ source, folders: [] }] }
}

export function fileChanged(file: string): ParquetError {
  return new ParquetError('IO', 'The file has changed since it was opened; open it again', { file })
}
