import { badQuery, ParquetError } from '../../common/errors.ts'
import { pace } from '../../common/next-task.ts'
import type { HttpClient } from '../http/client.ts'
import { HttpFile, type RemoteFile } from '../http/http-file.ts'
import { globMatcher, noFilesFound, WHOLE_FOLDER } from '../path-matcher.ts'
import { type Listing, type SourceOptions, singleFile } from '../source.ts'
import { checkForTable, TableFound } from '../table-markers.ts'
import { Bucket } from './bucket.ts'
import { judgeObject, parquetAmong } from './data-files.ts'
import { listPages } from './list-objects.ts'

/** Lists the object with that key if there is one, else the objects under that prefix or matching that glob. */
export async function listS3(
  location: string,
  options: SourceOptions,
  client: HttpClient,
  findsTables: boolean,
): Promise<Listing> {
  const { bucketName, key } = parseS3Url(location)
  const bucket = new Bucket(bucketName, options.s3)
  // A query is no part of an S3 URL, but one pasted from a signed link must not be printed.
  const name = location.replace(/\?[\w-]+=.*/s, '')
  const rootOf = (folders: string[]) => [`s3://${bucketName}`, ...folders]
  const fileAt = (key: string, listedSize?: number, name?: string) =>
    new HttpFile(client, { ...objectFile(bucket, bucketName, key, name), listedSize })

  let notAnObject: unknown
  if (key !== '' && !key.endsWith('/')) {
    const file = fileAt(key, undefined, name)
    try {
      await file.open(options.signal)
      // Some tools mark a folder by an empty object.
      if (file.byteLength > 0) return singleFile(file, rootOf(key.split('/').slice(0, -1)))
      notAnObject = new ParquetError('NOT_PARQUET', 'Not a Parquet file: it is empty (0 bytes)', { file: name })
    } catch (error) {
      // A missing key is a 403 to those who may not list the whole bucket.
      if (!/HTTP 40[34]/.test((error as ParquetError).reason)) throw error
      notAnObject = error
    }
  }

  const listObjects = async (prefix: string, stopsAtTable: boolean) => {
    const pages = (start: string) => listPages(client, bucket, start, name, options.signal)
    const check = ({ key }: { key: string }) => checkForTable(key.slice(prefix.length).split('/'), name)
    const all = []
    for await (const { objects, isLast } of pages(prefix)) {
      if (stopsAtTable) objects.forEach(check)
      // A table's data files may fill many pages before its log, so one request looks ahead to where that would be.
      const reached = stopsAtTable && !isLast && all.length === 0 ? objects.at(-1)?.key : undefined
      const ahead = ['_delta_log/', 'metadata/'].find(log => reached !== undefined && reached < prefix + log)
      if (ahead) (await pages(prefix + ahead).next()).value?.objects.forEach(check)
      all.push(...objects)
    }
    return all
  }

  const list = async (prefix: string, pattern?: string): Promise<Listing> => {
    const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1)
    const matcher = pattern === undefined ? WHOLE_FOLDER : await globMatcher(pattern.slice(folder.length))
    const named = []
    const unsure = []
    for (const { key, size } of await listObjects(prefix, findsTables && pattern === undefined)) {
      await pace(options.signal)
      const names = key.slice(folder.length).split('/')
      const folders = names.slice(0, -1)
      if (key.endsWith('/') || !folders.every((_, depth) => matcher.enters(names.slice(0, depth + 1)))) continue
      const taken = matcher.takes(names)
      const verdict = taken === 'maybe' ? judgeObject(names[folders.length], size) : taken
      if (verdict === 'no') continue
      const file = { source: fileAt(key, size), folders, order: names.join('\0') }
      if (verdict === 'yes') named.push(file)
      else unsure.push(file)
    }
    const files = named.concat(await parquetAmong(unsure, options.signal))
    // Sorted folder by folder, in the order in which a local directory is walked.
    files.sort((a, b) => (a.order < b.order ? -1 : 1))
    return { root: rootOf(folder.split('/').slice(0, -1)), isGlob: pattern !== undefined, files }
  }

  const wildcard = key.search(/[*?[{]/)
  let listing = await list(key.replace(/[^/]$/, '$&/')).catch(error => {
    if (error instanceof TableFound) throw error
    if (wildcard < 0) throw notAnObject ?? error
  })
  if (!listing?.files.length && wildcard >= 0) listing = await list(key.slice(0, wildcard), key)
  if (listing?.files.length) return listing
  throw (wildcard < 0 && notAnObject) || noFilesFound(name, wildcard >= 0)
}

export function parseS3Url(location: string): { bucketName: string; key: string } {
  const [, bucketName, key = ''] = /^s3[an]?:\/\/([\w.-]*\w)(?:\/(.*))?$/is.exec(location) ?? []
  if (!bucketName) throw badQuery('An S3 URL is s3://bucket/key; credentials go in the environment or s3.credentials')
  return { bucketName, key }
}

/** How to request an object. */
export function objectFile(
  bucket: Bucket,
  bucketName: string,
  key: string,
  name = `s3://${bucketName}/${key}`,
): RemoteFile {
  if (/(^|\/)\.\.?(\/|$)/.test(key)) {
    throw new ParquetError('UNSUPPORTED', 'A key with "." or ".." for a part cannot be put in a URL', { file: name })
  }
  const url = bucket.urlOf(key)
  return {
    ...bucket.target(name, url),
    url: `s3://${bucketName}/${key}`,
    identity: url,
    crossOrigin: bucket.avoidsPreflight,
  }
}
