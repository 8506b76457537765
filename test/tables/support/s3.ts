import { rangeReply } from '../../io/support/file-server.ts'

/** Options under which `s3://lake/` holds `files`, in listings of `pageKeys` keys. No socket is opened. */
export function bucketOf(files, { pageKeys = 1000, mayList = true } = {}) {
  const requests: string[] = []
  async function fetch(input, init) {
    const { pathname, searchParams } = new URL(input)
    const key = decodeURIComponent(pathname.slice('/lake/'.length))
    const prefix = searchParams.get('prefix')
    requests.push(prefix === null ? key : `list ${prefix}`)
    if (prefix === null && files[key]) {
      const { body, ...reply } = rangeReply(files[key], new Headers(init.headers).get('range'))
      return new Response(body, reply)
    }
    if (!mayList || prefix === null) return new Response('', { status: mayList ? 404 : 403 })
    const after = searchParams.get('continuation-token') ?? searchParams.get('start-after') ?? ''
    const keys = Object.keys(files)
      .filter(key => key.startsWith(prefix) && key > after)
      .sort()
    const page = keys
      .slice(0, pageKeys)
      .map(key => `<Contents><Key>${key}</Key><Size>${files[key].length}</Size></Contents>`)
    const next =
      keys.length > pageKeys
        ? `<IsTruncated>true</IsTruncated><NextContinuationToken>${keys[pageKeys - 1]}</NextContinuationToken>`
        : ''
    return new Response(`<ListBucketResult>${next}${page.join('')}</ListBucketResult>`)
  }
  return {
    requests,
    options: { fetch, s3: { endpoint: 'http://127.0.0.1:9', credentials: null }, http: { retries: 0 } },
  }
}
