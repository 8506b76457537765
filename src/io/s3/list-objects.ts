import { ParquetError } from '../../common/errors.ts'
import type { HttpClient } from '../http/client.ts'
import { TransientFailure } from '../http/exchange.ts'
import { percentDecode, percentEncode } from '../percent.ts'
import type { Bucket } from './bucket.ts'

/** A page has at most 1,000 keys of 1,024 bytes, each of which may be escaped. */
const MAX_PAGE_BYTES = 16 * 2 ** 20
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }

interface Page {
  readonly objects: readonly { key: string; size: number }[]
  readonly isLast: boolean
}

/**
 * Lists the objects whose keys start with `prefix`, by ListObjectsV2, from the key after `startAfter` if it is given.
 * `name` is what errors call the listing.
 */
export async function* listPages(
  client: HttpClient,
  bucket: Bucket,
  prefix: string,
  name: string,
  signal: AbortSignal | undefined,
  startAfter?: string,
): AsyncGenerator<Page> {
  const tokens = new Set<string>()
  for (let position = startAfter ? `&start-after=${percentEncode(startAfter)}` : ''; ; ) {
    const url = `${bucket.base}?list-type=2&encoding-type=url&prefix=${percentEncode(prefix)}${position}`
    const page = await client.request(bucket.target(name, url), signal, async exchange => {
      // Some stores answer 404 where no key has the prefix. On a later page, that would lose objects.
      const { status } = await exchange.get(undefined, position === '' && prefix !== '' ? [404] : [])
      const text = new TextDecoder().decode(await exchange.body(MAX_PAGE_BYTES))
      if (status === 404) {
        if (textOf(text, 'Code') === 'NoSuchBucket') throw exchange.failure('The server answered HTTP 404 NoSuchBucket')
        return ''
      }
      if (!text.includes('<ListBucketResult')) throw exchange.failure('The endpoint did not answer with an S3 listing')
      if (!text.includes('</ListBucketResult>')) throw new TransientFailure('The listing was cut short')
      return text
    })
    // Not every store honours encoding-type.
    const isEncoded = textOf(page, 'EncodingType') === 'url'
    const objects = []
    for (const entry of page.split('<Contents>').slice(1)) {
      const text = textOf(entry, 'Key') ?? ''
      const key = isEncoded ? percentDecode(text.replaceAll('+', ' ')) : text
      if (key.startsWith(prefix)) objects.push({ key, size: Number(textOf(entry, 'Size')) })
    }
    const isLast = textOf(page, 'IsTruncated') !== 'true'
    yield { objects, isLast }
    if (isLast) return
    const token = textOf(page, 'NextContinuationToken')
    if (!token || tokens.has(token)) {
      throw new ParquetError('IO', 'The listing is incomplete, and the store gives no way to go on', { file: name })
    }
    tokens.add(token)
    position = `&continuation-token=${percentEncode(token)}`
  }
}

/** The text of the first element of that name. These replies have no CDATA, and no attributes below their root. */
function textOf(xml: string, element: string): string | undefined {
  const text = new RegExp(`<${element}>([^<]*)<`).exec(xml)?.[1]
  return text?.replace(/&(?:#(\d+|x[\da-f]+)|(amp|lt|gt|quot|apos));/gi, (entity, code, name) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name] ?? entity),
  )
}
