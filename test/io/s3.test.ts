// What a real store is hard to bring to. test/integration/s3.test.ts has the rest.
import { inspect } from 'node:util'
import { afterEach, expect, test, vi } from 'vitest'
import { resolveSources } from '../../src/io/resolve.ts'
import { failureOf, noise, openSource, serverWith } from './support/helpers.ts'

const credentials = { accessKeyId: 'SECRET-ID', secretAccessKey: 'SECRET-KEY', sessionToken: 'SECRET-TOKEN' }
const listing = (keys, more = '') => {
  const contents = keys.map(key => `<Contents><Key>${key}</Key><Size>9</Size></Contents>`).join('')
  return { status: 200, body: `<?xml version="1.0"?><ListBucketResult xmlns="x">${contents}${more}</ListBucketResult>` }
}
const nextPage = token => `<IsTruncated>true</IsTruncated><NextContinuationToken>${token}</NextContinuationToken>`
const at = ({ origin }, more?) => ({
  s3: { endpoint: origin, region: 'us-east-1', credentials, ...more },
  http: { retries: 0 },
})

afterEach(() => vi.unstubAllEnvs())

test('a listing is followed through its pages, however keys are escaped', async () => {
  const pages = [
    listing(['t/a&amp;b&#x27;&#34;+%20.parquet'], nextPage('1/+=&amp;')),
    listing([], nextPage('2')),
    listing(['t/c+d%2B%C3%A9.parquet', 't/000001_0', 't/README', 't/e/'], '<EncodingType>url</EncodingType>'),
  ]
  const server = await serverWith({}, (_, { index }) => pages[index])
  const files = await resolveSources('s3://b/t/', at(server))
  expect(files.map(file => file.source.name.slice(9))).toEqual(['000001_0', 'a&b\'"+%20.parquet', 'c d+é.parquet'])
  const tokens = server.requests.map(({ search }) => new URLSearchParams(search).get('continuation-token'))
  expect(tokens).toEqual([null, '1/+=&', '2'])
})

test('an object with an unusual name is asked for its first bytes', async () => {
  const named = ['a.parquet.gzip', 'b.parquet.snappy', 'c.pqt']
  const parquet = Buffer.from(`PAR1${'x'.repeat(20)}`)
  const objects = { 'b/d.bin': parquet, 'b/e.parquet.gz': noise(24), 'b/export': parquet }
  const { body } = listing([...named, 'd.bin', 'e.parquet.gz', 'export', 'gone.dat', 'notes.csv.gz'])
  const reply = { status: 200, body: body.replaceAll('<Size>9', '<Size>24') }
  const server = await serverWith(objects, (_, { index }) => (index === 0 ? reply : undefined))
  const files = await resolveSources('s3://b', at(server))
  expect(files.map(file => file.source.name.slice(7))).toEqual([...named, 'd.bin', 'export'])
  expect(server.requests).toHaveLength(5)
})

test.each([
  [/incomplete/, listing(['a.parquet'], nextPage('again'))],
  [/incomplete/, listing(['a.parquet'], '<IsTruncated>true</IsTruncated>')],
  [/cut short/, { status: 200, body: listing(['a.parquet']).body.slice(0, -5) }],
  [/did not answer with an S3 listing/, { status: 200, body: '<html></html>' }],
  [/cannot be put in a URL/, listing([]), 's3://b/x/../a.parquet'],
  [/region eu-north-1/, { status: 301, headers: { 'x-amz-bucket-region': 'eu-north-1' } }],
])('%s', async (reason, reply, source = 's3://b') => {
  const server = await serverWith({}, () => reply)
  expect((await failureOf(resolveSources(source, at(server)))).reason).toMatch(reason)
})

test('a 404 for a prefix is an empty listing, but not for a bucket or a later page', async () => {
  const missing = code => ({ status: 404, body: `<Error><Code>${code}</Code></Error>` })
  const server = await serverWith({}, (_, { path, search }) => {
    const query = new URLSearchParams(search)
    if (path === '/gone/') return missing('NoSuchBucket')
    if (query.has('continuation-token')) return missing('NoSuchKey')
    if (query.get('prefix') === 'long/') return listing(['long/a.parquet'], nextPage('2'))
    return query.get('prefix') === 't/' ? listing(['t/a.parquet']) : missing('NoSuchKey')
  })
  expect(await resolveSources('s3://b/t/*.parquet', at(server))).toHaveLength(1)
  const reasonFor = async source => (await failureOf(resolveSources(source, at(server)))).reason
  expect(await reasonFor('s3://b/u/')).toBe('No Parquet files in the folder')
  expect(await reasonFor('s3://b/u/*.parquet')).toBe('No Parquet files match the pattern')
  expect(await reasonFor('s3://gone/t/')).toContain('NoSuchBucket')
  expect(await reasonFor('s3://b/long/')).toContain('HTTP 404')
})

test('a session token does not follow a redirect', async () => {
  const other = await serverWith({}, () => listing(['a.parquet']))
  const server = await serverWith({}, () => ({ status: 307, headers: { location: `${other.origin}/b/` } }))
  expect((await failureOf(resolveSources('s3://b', at(server)))).reason).toMatch(/HTTP 307/)
  expect(other.requests).toEqual([])
  const withoutToken = at(server, { credentials: { ...credentials, sessionToken: undefined } })
  expect(await resolveSources('s3://b', withoutToken)).toHaveLength(1)
})

test('settings come from the environment', async () => {
  const server = await serverWith({ 'b/a.parquet': noise(20) })
  const environment = {
    ENDPOINT_URL_S3: server.origin,
    REGION: 'eu-west-3',
    ACCESS_KEY_ID: 'id',
    SECRET_ACCESS_KEY: 'key',
  }
  for (const [name, value] of Object.entries({ ...environment, SESSION_TOKEN: 'token' }))
    vi.stubEnv(`AWS_${name}`, value)
  await openSource('s3://b/a.parquet')
  await openSource('s3://b/a.parquet', { s3: { credentials: null } })
  const [signed, unsigned] = server.requests.map(request => request.headers)
  expect(signed.authorization).toMatch(/Credential=id\/\d+\/eu-west-3\/s3\//)
  expect(signed['x-amz-security-token']).toBe('token')
  expect(unsigned.authorization).toBeUndefined()
})

test("without an endpoint, the address is Amazon's for the region", async () => {
  for (const name of ['AWS_ENDPOINT_URL', 'AWS_ENDPOINT_URL_S3']) vi.stubEnv(name, '')
  const fetch = vi.fn(async () => new Response(noise(20)))
  const inRegion = region => ({ fetch, s3: { region, credentials } })
  await openSource('s3://lake/a.parquet', inRegion('eu-north-1'))
  await openSource('s3://my.lake/a.parquet', inRegion('cn-north-1'))
  await openSource('s3://lake/a.parquet', inRegion('eusc-de-east-1'))
  const refusal = await failureOf(resolveSources('s3://lake/a.parquet', inRegion('example.com/')))
  expect(refusal.reason).toContain('AWS_ENDPOINT_URL')
  expect(fetch.mock.calls.map(([url]) => url)).toEqual([
    'https://lake.s3.eu-north-1.amazonaws.com/a.parquet',
    'https://s3.cn-north-1.amazonaws.com.cn/my.lake/a.parquet',
    'https://lake.s3.eusc-de-east-1.amazonaws.eu/a.parquet',
  ])
})

test('the bucket can go in the host name, and credentials can come from a function', async () => {
  const fetch = vi.fn(async () => new Response(noise(20)))
  const s3 = { endpoint: 'http://localhost:9', virtualHosted: true, credentials: async () => credentials }
  await openSource(new URL('s3://b/a b.parquet'), { fetch, s3 })
  const [[url, { headers }]] = fetch.mock.calls
  expect(url).toBe('http://b.localhost:9/a%20b.parquet')
  expect(headers.authorization).toContain('Credential=SECRET-ID/')
})

test('credentials appear in no error and no log, even when the store repeats them', async () => {
  const server = await serverWith({ 'b/a.parquet': noise(20) }, (reply, { headers }) => {
    const body = `<Error><Code>InvalidToken</Code><Message>${JSON.stringify(headers)}</Message></Error>`
    return reply.status === 404 ? { status: 400, body } : reply
  })
  const shown = [
    await failureOf(openSource('s3://b/other', at(server))),
    await failureOf(openSource('s3://id:SECRET@b/a.parquet', at(server))),
    await failureOf(openSource('s3://b/other?X-Amz-Signature=SECRET', at(server))),
    await failureOf(
      openSource('s3://b/a.parquet', at(server, { credentials: { ...credentials, sessionToken: 'SECRET\nx' } })),
    ),
    await openSource('s3://b/a.parquet', at(server)),
  ]
  expect(shown[0].reason).toContain('InvalidToken')
  expect(inspect(shown, { depth: null }) + JSON.stringify(shown)).not.toContain('SECRET')
})
