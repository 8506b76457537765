import { AwsV4Signer } from 'aws4fetch'
import { environment } from '#platform/io/platform'
import { badQuery, ParquetError } from '../../common/errors.ts'
import { isCrossOrigin, type RequestTarget } from '../http/exchange.ts'
import { percentEncode } from '../percent.ts'
import type { S3Credentials, S3Options } from '../source.ts'

/** The AWS partitions that have a domain of their own, by how their regions' names start. */
const DOMAINS = [
  ['cn-', 'amazonaws.com.cn'],
  ['eusc-', 'amazonaws.eu'],
  ['us-iso-', 'c2s.ic.gov'],
  ['us-isob-', 'sc2s.sgov.gov'],
  ['us-isof-', 'csp.hci.ic.gov'],
  ['eu-isoe-', 'cloud.adc-e.uk'],
]

/** Addresses and signs requests to one bucket. No host but its endpoint is contacted, not even for credentials. */
export class Bucket {
  /** The bucket's own URL, ending in a slash. */
  readonly base: string
  readonly #region: string
  readonly #credentials: S3Options['credentials']
  readonly #signingKeys = new Map<string, ArrayBuffer>()

  constructor(name: string, options: S3Options = {}) {
    const endpoint = options.endpoint ?? environment('AWS_ENDPOINT_URL_S3') ?? environment('AWS_ENDPOINT_URL')
    this.#region = options.region ?? environment('AWS_REGION') ?? environment('AWS_DEFAULT_REGION') ?? 'us-east-1'
    this.#credentials = options.credentials === undefined ? credentialsFromEnvironment() : options.credentials
    const url = parseEndpoint(endpoint ?? amazonEndpoint(this.#region))
    // Amazon's certificate covers one label in front of its host, so a name with dots goes in the path.
    const { virtualHosted = endpoint === undefined && /^[a-z0-9-]+$/.test(name) } = options
    const path = url.pathname.replace(/\/*$/, '/')
    this.base = virtualHosted ? `${url.protocol}//${name}.${url.host}${path}` : `${url.origin}${path}${name}/`
  }

  /** Whether a page can read the bucket without CORS preflights, provided that its ranges are simple ones. */
  get avoidsPreflight(): boolean {
    return !this.#credentials && isCrossOrigin(this.base)
  }

  urlOf(key: string): string {
    return this.base + key.split('/').map(percentEncode).join('/')
  }

  target(name: string, url: string): RequestTarget {
    const prepare = async (headers: Headers) => {
      await this.#sign(name, url, headers)
      return url
    }
    return { name, prepare, explain: (body, headers) => this.#explain(body, headers) }
  }

  async #sign(file: string, url: string, headers: Headers): Promise<void> {
    if (!this.#credentials) return
    let credentials: S3Credentials
    try {
      credentials = typeof this.#credentials === 'function' ? await this.#credentials() : this.#credentials
    } catch (cause) {
      throw new ParquetError('IO', 'The s3.credentials function failed', { file }, { cause })
    }
    try {
      const { accessKeyId, secretAccessKey, sessionToken } = credentials
      const signed = await new AwsV4Signer({
        url,
        // Proxies and fetch itself may change other headers, so only those that S3 insists on are signed.
        headers: [...headers].filter(([name]) => name.startsWith('x-amz-')),
        accessKeyId,
        secretAccessKey,
        sessionToken,
        service: 's3',
        region: this.#region,
        cache: this.#signingKeys,
      }).sign()
      for (const [name, value] of signed.headers) headers.set(name, value)
    } catch {
      // The error is dropped because it may quote a credential.
      const reason = 'Cannot sign: that takes an accessKeyId and a secretAccessKey in plain text and, in a page, https'
      throw new ParquetError('IO', reason, { file })
    }
  }

  /** Describes an error reply by its code alone, since the rest can repeat the access key and the session token. */
  #explain(body: string, headers: Headers): string | undefined {
    const code = /<Code>(\w{1,64})<\/Code>/.exec(body)?.[1]
    const region = headers.get('x-amz-bucket-region') ?? /<Region>([^<]*)</.exec(body)?.[1] ?? ''
    if (/^[\w-]{1,32}$/.test(region) && region !== this.#region && !code?.startsWith('NoSuch')) {
      return `${code ?? 'refusal'}: the bucket is in the region ${region}, not ${this.#region}`
    }
    if (code !== 'AccessDenied' || this.#credentials) return code
    return `${code}: the request was unsigned; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or s3.credentials`
  }
}

function amazonEndpoint(region: string): string {
  if (!/^[a-z]+(-[a-z]+)+-\d+$/.test(region)) {
    throw badQuery(`"${region}" is not an AWS region; for another store, set AWS_ENDPOINT_URL or s3.endpoint`)
  }
  const domain = DOMAINS.find(([prefix]) => region.startsWith(prefix))?.[1] ?? 'amazonaws.com'
  return `https://s3.${region}.${domain}`
}

function parseEndpoint(endpoint: string): URL {
  try {
    const url = new URL(endpoint)
    if (/^https?:$/.test(url.protocol)) return url
  } catch {
    // Refused below, like a URL of another scheme.
  }
  throw badQuery('The S3 endpoint must be an http or https URL')
}

function credentialsFromEnvironment(): S3Credentials | null {
  const accessKeyId = environment('AWS_ACCESS_KEY_ID')
  const secretAccessKey = environment('AWS_SECRET_ACCESS_KEY')
  if (accessKeyId && secretAccessKey) {
    return { accessKeyId, secretAccessKey, sessionToken: environment('AWS_SESSION_TOKEN') }
  }
  if (accessKeyId || secretAccessKey) throw badQuery('Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither')
  return null
}
