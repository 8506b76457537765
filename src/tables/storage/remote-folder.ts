import { httpStatusOf } from '../../common/http-status.ts'
import type { Limits } from '../../common/limits.ts'
import type { HttpClient } from '../../io/http/client.ts'
import { HttpFile, type RemoteFile } from '../../io/http/http-file.ts'
import { parseUrl, urlFile } from '../../io/http/list-url.ts'
import { percentDecode, percentEncode } from '../../io/percent.ts'
import { Bucket } from '../../io/s3/bucket.ts'
import { listPages } from '../../io/s3/list-objects.ts'
import { objectFile, parseS3Url } from '../../io/s3/list-s3.ts'
import type { S3Options } from '../../io/source.ts'
import { type Folder, tooLarge } from './folder.ts'

/** The folder at an http(s) URL. Its query and its user, which may grant access, go with every file's URL. */
export function httpFolder(text: string, base: string | undefined, client: HttpClient, limits: Limits): Folder {
  const url = parseUrl(text, base)
  const pathname = url.pathname.replace(/\/+$/, '')
  const fileAt = (path: string): RemoteFile => {
    const file = new URL(url)
    file.pathname = `${pathname}/${path.split('/').map(percentEncode).join('/')}`
    return urlFile(file)
  }
  const name = url.origin + pathname
  return { name, location: percentDecode(name), ...filesBy(fileAt, client, limits), list: async () => undefined }
}

export function s3Folder(text: string, options: S3Options | undefined, client: HttpClient, limits: Limits): Folder {
  const { bucketName, key } = parseS3Url(text)
  const bucket = new Bucket(bucketName, options)
  const prefix = key.replace(/[^/]$/, '$&/')
  const name = `s3://${bucketName}/${prefix}`.slice(0, -1)
  return {
    name,
    location: name,
    ...filesBy(path => objectFile(bucket, bucketName, prefix + path), client, limits),
    async list(path, signal, after) {
      const start = `${prefix}${path}/`
      const names: string[] = []
      try {
        for await (const { objects } of listPages(client, bucket, start, name, signal, after && start + after)) {
          names.push(...objects.map(({ key }) => key.slice(start.length)))
        }
      } catch (error) {
        if (names.length === 0 && isForbidden(error)) return undefined
        throw error
      }
      return names.filter(name => !name.includes('/'))
    },
  }
}

/** Stores that may not be listed answer 403 for a missing file, and for a denied one too. */
export function isForbidden(error: unknown): boolean {
  return httpStatusOf(error) === 403
}

function filesBy(
  fileAt: (path: string) => RemoteFile,
  client: HttpClient,
  limits: Limits,
): Pick<Folder, 'remote' | 'file' | 'read'> {
  return {
    remote: true,
    file: path => new HttpFile(client, fileAt(path)),
    read: (path, signal) =>
      client.request(fileAt(path), signal, async exchange => {
        const { status, headers } = await exchange.get(undefined, [404])
        if (status === 404) return undefined
        const bytes = await exchange.body(limits.footerBytes)
        if (!bytes) throw tooLarge(limits)
        return { bytes, modified: Date.parse(headers.get('last-modified') ?? '') || undefined }
      }),
  }
}
