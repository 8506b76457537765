// A table's folder, and the guard that keeps the locations in its log inside it.
import { baseUrl } from '#platform/io/platform'
import { localFolder } from '#platform/tables/storage/local-folder'
import { locate, ParquetError } from '../../common/errors.ts'
import { httpStatusOf } from '../../common/http-status.ts'
import type { Limits } from '../../common/limits.ts'
import type { OpenOptions } from '../../dataset/options.ts'
import { HttpClient } from '../../io/http/client.ts'
import { percentDecode } from '../../io/percent.ts'
import { protocolOf } from '../../io/resolve.ts'
import type { FileSource } from '../../io/source.ts'
import type { Folder, WholeFile } from './folder.ts'
import { httpFolder, isForbidden, s3Folder } from './remote-folder.ts'

const ABSOLUTE = /^(\/|[a-z][a-z\d+.-]*:\/)/i
const DOT_SEGMENT = /(^|[/\\])\.\.?([/\\]|$)/

/** Where a file is: a path in a folder that may be read. */
export interface Place {
  readonly folder: Folder
  readonly path: string
}

export class TableFolder {
  readonly root: Folder
  /** Whether a file of a log has been read and understood, which proves that there is a table. */
  hasLog = false
  /** The root, then the folders of `allowedLocations`. */
  readonly #readable: readonly Folder[]
  readonly #shared = new Map<string, FileSource>()

  constructor(location: string | URL, options: OpenOptions, limits: Limits) {
    // A local table needs no client, and making one loads all of Node's fetch.
    let client: HttpClient | undefined
    const open = (source: string | URL): Folder => {
      const text = String(source)
      const protocol = protocolOf(text)
      if (protocol === 'file') return localFolder(text, limits)
      client ??= new HttpClient(options)
      if (protocol !== 's3') return httpFolder(text, baseUrl(), client, limits)
      // In a string the key is literal; a URL object has escaped it.
      return s3Folder(typeof source === 'string' ? text : percentDecode(text), options.s3, client, limits)
    }
    this.root = open(location)
    this.#readable = [this.root, ...(options.allowedLocations ?? []).map(open)]
  }

  /** Finds a location that the log gives, which is not escaped. A relative one starts at the root. */
  placeOf(location: string): Place {
    const isRelative = !isAbsolute(location)
    if (isRelative && !DOT_SEGMENT.test(location)) return { folder: this.root, path: location }
    const absolute = withoutDotSegments(isRelative ? `${this.root.location}/${location}` : canonical(location))
    const folder = this.#readable.find(folder => absolute.startsWith(`${folder.location}/`))
    const path = absolute.slice((folder?.location.length ?? 0) + 1)
    if (folder && !DOT_SEGMENT.test(path)) return { folder, path }
    throw outsideTable(location)
  }

  file(location: string): FileSource {
    const { folder, path } = this.placeOf(location)
    return this.#shared.get(location) ?? folder.file(path)
  }

  /** A file that is opened only once, however often it is asked for. One file may hold many deletion vectors. */
  sharedFile(location: string): FileSource {
    const file = this.file(location)
    this.#shared.set(location, file)
    return file
  }

  /** Whether a remote file is there. The end of it, which this fetches, is kept for `file`. */
  async exists(location: string, signal: AbortSignal): Promise<boolean> {
    try {
      await this.sharedFile(location).open(signal)
    } catch (error) {
      if (httpStatusOf(error) === 404) return false
      throw error
    }
    this.hasLog = true
    return true
  }

  /** Reads a whole file and gives it to `parse`, whose errors then name the file. Undefined if there is no such file. */
  async readIfPresent<T>(
    location: string,
    signal: AbortSignal,
    parse: (file: WholeFile) => T | Promise<T>,
  ): Promise<T | undefined> {
    const { folder, path } = this.placeOf(location)
    try {
      const file = await folder.read(path, signal)
      const result = file && (await parse(file))
      this.hasLog ||= result !== undefined
      return result
    } catch (error) {
      signal.throwIfAborted()
      throw locate(error, { file: `${folder.name}/${path}` })
    }
  }

  /** The same for a file that must be there. */
  async read<T>(location: string, signal: AbortSignal, parse: (file: WholeFile) => T | Promise<T>): Promise<T> {
    const result = await this.readIfPresent(location, signal, async file => ({ value: await parse(file) }))
    if (result) return result.value
    const { folder, path } = this.placeOf(location)
    throw missingFile(`${folder.name}/${path}`)
  }

  /** Whether `readSync` can read a location. */
  isOnDisk(location: string): boolean {
    return this.placeOf(location).folder.readSync !== undefined
  }

  /** The same as `read`, without waiting. */
  readSync<T>(location: string, parse: (file: WholeFile) => T): T {
    const { folder, path } = this.placeOf(location)
    const name = `${folder.name}/${path}`
    try {
      const file = folder.readSync?.(path)
      if (!file) throw missingFile(name)
      return parse(file)
    } catch (error) {
      throw locate(error, { file: name })
    }
  }

  /** Reads a file that only saves work, so that a refusal is as good as its absence. */
  async readHint(path: string, signal: AbortSignal): Promise<string | undefined> {
    try {
      const file = await this.root.read(path, signal)
      return file && new TextDecoder().decode(file.bytes)
    } catch (error) {
      if (isForbidden(error)) return undefined
      throw error
    }
  }
}

function missingFile(file: string): ParquetError {
  return new ParquetError('IO', 'A file that the table needs is missing', { file })
}

export function outsideTable(location: string): ParquetError {
  // A URL in a log may be signed.
  const shown = location.replace(/^(https?:\/\/)(?:[^/@]*@)?([^?]*).*/is, '$1$2')
  return new ParquetError(
    'UNSUPPORTED',
    `${shown} lies outside the table; to read it, add its folder to allowedLocations`,
  )
}

export function isAbsolute(location: string): boolean {
  return ABSOLUTE.test(location)
}

/** One spelling for `file:/a`, `file:///a` and `/a`, and one for the schemes of S3. */
export function canonical(location: string): string {
  return location.replace(/^file:(\/\/(localhost)?(?=\/))?(\/(?=[a-z]:\/))?/i, '').replace(/^s3[an]?:/i, 's3:')
}

function withoutDotSegments(location: string): string {
  if (!DOT_SEGMENT.test(location)) return location
  const parts: string[] = []
  for (const part of location.split('/')) {
    if (part === '..') parts.pop()
    else if (part !== '.') parts.push(part)
  }
  return parts.join('/')
}
