// Turns what `open` was given into files. Each kind of source has a folder with a list-*.ts that returns a Listing of
// FileSources (see source.ts), a protocol in `protocolOf` and a branch in `list` below. To hold tables, it also needs a
// branch in tables/storage/table-folder.ts.

import { baseUrl, listLocal, objectSource } from '#platform/io/platform'
import { badQuery, locate, ParquetError } from '../common/errors.ts'
import { mapPaced } from '../common/next-task.ts'
import { onDemand } from '../common/on-demand.ts'
import type { HttpClient } from './http/client.ts'
import { percentDecode } from './percent.ts'
import { type FileSource, type Listing, type Source, type SourceOptions, singleFile } from './source.ts'

const CONCURRENT_LISTINGS = 16

const loadHttp = onDemand('HTTP', () => import('./http/list-url.ts'))
const loadS3 = onDemand('S3', () => import('./s3/list-s3.ts'))

export interface ResolvedFile {
  readonly source: FileSource
  /** The values of the `key=value` folders above the file, outermost first. */
  readonly partitionValues: ReadonlyMap<string, string | null>
}

/**
 * Lists the sources' files in order, and fails if there are none. Only an S3 object named in full is opened.
 * With `findsTables`, a folder that holds a table's log fails with TableFound.
 */
export async function resolveSources(
  source: Source | readonly Source[],
  options: SourceOptions = {},
  findsTables = false,
): Promise<ResolvedFile[]> {
  const isList = Array.isArray(source)
  const sources: readonly Source[] = isList ? source : [source]
  if (sources.length === 0) throw badQuery('The list of sources is empty')
  let client: Promise<HttpClient> | undefined
  const sharedClient = () => {
    client ??= loadHttp().then(({ HttpClient }) => new HttpClient(options))
    return client
  }
  const listings: Listing[] = []
  try {
    for (let at = 0; at < sources.length; at += CONCURRENT_LISTINGS) {
      options.signal?.throwIfAborted()
      const some = sources.slice(at, at + CONCURRENT_LISTINGS)
      listings.push(...(await Promise.all(Array.from(some, each => list(each, options, sharedClient, findsTables)))))
    }
  } catch (error) {
    options.signal?.throwIfAborted()
    throw locate(error, {}, 'IO')
  }
  const outside = foldersOutside(listings, isList)
  const files = listings.flatMap(({ root, files }) => files.map(file => ({ root, file })))
  return mapPaced(files, ({ root, file: { source, folders } }) => ({
    source,
    partitionValues: partitionValuesOf([...root.slice(outside), ...folders]),
  }))
}

async function list(
  source: Source,
  options: SourceOptions,
  client: () => Promise<HttpClient>,
  findsTables: boolean,
): Promise<Listing> {
  if (typeof source !== 'string' && !(source instanceof URL)) return singleFile(await objectSource(source))
  const text = String(source)
  const protocol = protocolOf(text)
  if (protocol === 'file') return listLocal(text, findsTables, options.signal)
  if (protocol === 'http') return (await loadHttp()).listUrl(text, baseUrl(), await client())
  // In a string the key is literal; a URL object has escaped it.
  const location = typeof source === 'string' ? text : percentDecode(text)
  return (await loadS3()).listS3(location, options, await client(), findsTables)
}

/** How a path or a URL is reached. 'http' stands for all that `fetch` takes. */
export function protocolOf(text: string): 'file' | 's3' | 'http' {
  if (text === '') throw badQuery('The path is empty')
  // fetch forgives a space in front and the slash that path.join drops. Taken for a path, the URL would be printed whole.
  const scheme = /^(?:([a-z][a-z\d+.-]+):\/\/|(file|blob|data):|\s*(https?):[/\\])/i.exec(text)
  const protocol = scheme?.slice(1).join('').toLowerCase()
  if (protocol === 'file' || (!protocol && !baseUrl())) return 'file'
  if (!protocol || /^(https?|blob|data)$/.test(protocol)) return 'http'
  if (/^s3[an]?$/.test(protocol)) return 's3'
  throw new ParquetError('UNSUPPORTED', `${protocol}:// URLs cannot be read; use https, s3 or a ByteSource`)
}

/**
 * How many leading folders are no part of the dataset. One file or directory is its own root. A glob or a list picks
 * from a table, so the `key=value` folders just above what its files share count too: the schema does not depend on
 * how much was picked.
 */
function foldersOutside(listings: readonly Listing[], isList: boolean): number {
  const [{ root, isGlob }] = listings
  let shared = root.length
  if (!isList && !isGlob) return shared
  for (const other of listings) {
    let depth = 0
    while (depth < shared && other.root[depth] === root[depth]) depth++
    shared = depth
  }
  while (shared > 0 && root[shared - 1].indexOf('=') > 0) shared--
  return shared
}

function partitionValuesOf(folders: readonly string[]): Map<string, string | null> {
  const values = new Map<string, string | null>()
  for (const folder of folders) {
    const equals = folder.indexOf('=')
    if (equals < 1) continue
    const value = percentDecode(folder.slice(equals + 1))
    values.set(percentDecode(folder.slice(0, equals)), value === '__HIVE_DEFAULT_PARTITION__' ? null : value)
  }
  return values
}
