import { badQuery } from '../../common/errors.ts'
import { percentDecode } from '../percent.ts'
import { type Listing, singleFile } from '../source.ts'
import { HttpClient } from './client.ts'
import { isCrossOrigin } from './exchange.ts'
import { HttpFile, type RemoteFile } from './http-file.ts'

// HttpClient is exported here so that one import loads all of HTTP.
export { HttpClient }

/** Parameters by which S3, Google Cloud Storage and CloudFront grant access. They do not choose what is served. */
const SIGNING_PARAMETER = /^(x-amz-|x-goog-|(signature|expires|policy|key-pair-id|awsaccesskeyid|googleaccessid)=)/i

export function listUrl(text: string, base: string | undefined, client: HttpClient): Listing {
  const url = parseUrl(text, base)
  const root = url.protocol === 'data:' ? [] : [url.origin, ...url.pathname.split('/').slice(1, -1).map(percentDecode)]
  return singleFile(new HttpFile(client, urlFile(url)), root)
}

export function parseUrl(text: string, base: string | undefined): URL {
  try {
    return new URL(text, base)
  } catch {
    // Neither the text nor the platform's error is passed on: there is no telling which part is secret.
    throw badQuery('The URL is not valid')
  }
}

/** How to request the file at a URL, and what to call it without showing a secret. */
export function urlFile({ href: locator }: URL): RemoteFile {
  const url = new URL(locator)
  const authorization = url.username || url.password ? basicAuthorization(url) : undefined
  url.username = url.password = url.hash = ''
  const isData = url.protocol === 'data:'
  const name = isData ? '<data URL>' : url.href.replace(/\?.*/s, '')
  const prepare = (headers: Headers) => {
    if (authorization && !headers.has('authorization')) headers.set('authorization', authorization)
    return url.href
  }
  return {
    name,
    prepare,
    url: locator,
    identity: isData ? undefined : name + queryDigest(url.search),
    crossOrigin: isCrossOrigin(url.href),
    reusesRedirects: true,
  }
}

/** Turns a URL's user name and password into an Authorization header, since fetch refuses a URL that has them. */
function basicAuthorization({ username, password }: URL): string {
  const bytes = new TextEncoder().encode(`${percentDecode(username)}:${percentDecode(password)}`)
  return `Basic ${btoa(String.fromCharCode(...bytes))}`
}

/** Tells `?id=1` from `?id=2` by a 64-bit FNV-1a hash, since the query itself may hold a token. */
function queryDigest(search: string): string {
  const parameters = search.slice(1).split('&')
  const query = parameters.filter(parameter => !SIGNING_PARAMETER.test(parameter)).join('&')
  let hash = 0xcbf29ce484222325n
  for (const byte of new TextEncoder().encode(query)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n)
  return query ? `#${hash.toString(16)}` : ''
}
