// Hosts as they really behave. What only a browser shows is in test/integration/browser-remote.test.ts.
import { gzipSync } from 'node:zlib'
import { describe, expect, test, vi } from 'vitest'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { open, openSplit } from '../../src/index.ts'
import { RangeReader } from '../../src/io/range-reader.ts'
import { readFooterBytes } from '../../src/io/read-footer.ts'
import { resolveSources } from '../../src/io/resolve.ts'
import { column, writeParquet } from '../support/writer.ts'
import { rangeReply } from './support/file-server.ts'
import { expectBytes, failureOf, noise, openSource, serverWith } from './support/helpers.ts'
import { orders, ordersFile } from './support/orders.ts'

const LARGE = noise(1_500_000)
const ROWS = orders(6000)
const ORDERS = ordersFile(ROWS, { codec: 'UNCOMPRESSED', rowGroupRows: 1000 })
const rowsOf = async (source, options?) => (await open(source, options)).scan().toRows({ maps: 'entries' })

/** Reads `count` ranges of LARGE at once, and checks them. */
async function readRanges(file, count = 10) {
  const offsets = Array.from({ length: count }, (_, i) => i * 40_000)
  const parts = await Promise.all(offsets.map(offset => file.read(offset, 1000)))
  for (const [i, offset] of offsets.entries()) expectBytes(parts[i], LARGE.subarray(offset, offset + 1000))
}

describe('a host that redirects every request to a signed URL', () => {
  /** `refuses(signed, request)` is asked with the ticket and range that the URL was signed for. */
  async function hubWith(refuses = (_signed, _request) => false) {
    const files = { file: LARGE }
    const store = await serverWith(files, (_, request) => {
      const signed = Object.fromEntries(new URLSearchParams(request.search))
      return refuses(signed, request) ? { status: 403 } : undefined
    })
    const target = { path: 'file' }
    const hub = await serverWith({}, (_, { index, range = '' }) => ({
      status: 302,
      headers: { location: store.url(`${target.path}?ticket=${index}&range=${range}`) },
    }))
    return { hub, store, files, target }
  }

  test('is asked once, and its credentials stay with it', async () => {
    const { hub, store } = await hubWith()
    const headers = { authorization: 'Bearer token', cookie: 'a=1', 'x-trace': '7' }
    await readRanges(await openSource(hub.url('file'), { headers }))
    expect(hub.requests).toHaveLength(1)
    expect(store.requests).toHaveLength(11)
    for (const { headers } of store.requests) {
      expect([headers.authorization, headers.cookie, headers['x-trace']]).toEqual([undefined, undefined, '7'])
    }
  })

  test('is asked once more when the target expires, whatever was in flight', async () => {
    let oldest = 0
    const { hub } = await hubWith(({ ticket }) => Number(ticket) < oldest)
    const file = await openSource(hub.url('file'), { http: { retries: 0 } })
    for (oldest = 0; oldest < 5; oldest++) await readRanges(file)
    expect(hub.requests).toHaveLength(5)
  })

  test('is asked without a range if it signs a target for one range', async () => {
    const { hub } = await hubWith((signed, { range }) => signed.range !== '' && signed.range !== range)
    const file = await openSource(hub.url('file'), { http: { retries: 0 } })
    await readRanges(file)
    await readRanges(file)
    expect(hub.requests.map(({ range }) => range)).toEqual(['bytes=-65536', undefined])
  })

  test('is asked every time if a target works only once', async () => {
    const used = new Set()
    const { hub, store } = await hubWith(({ ticket }) => used.size === used.add(ticket).size)
    const file = await openSource(hub.url('file'), { http: { retries: 0 } })
    for (let round = 0; round < 3; round++) await readRanges(file)
    const before = store.requests.length
    await readRanges(file)
    expect(store.requests).toHaveLength(before + 10)
  })

  test("never has another origin's URL given to the caller's fetch, which may add credentials", async () => {
    const { hub } = await hubWith()
    const spy = vi.fn(fetch)
    await readRanges(await openSource(hub.url('file'), { fetch: spy }))
    expect(new Set(spy.mock.calls.map(([url]) => url))).toEqual(new Set([hub.url('file')]))
  })

  test('gives the opened file or an error once it leads to another', async () => {
    let isExpired = false
    const { hub, files, target } = await hubWith(({ ticket }) => isExpired && ticket === '0')
    const file = await openSource(hub.url('file'))
    files.other = noise(LARGE.length, 2)
    target.path = 'other'
    await readRanges(file)
    expect((await failureOf(file.checkUnchanged())).reason).toMatch(/has changed since/)
    isExpired = true
    expect((await failureOf(file.read(0, 10))).reason).toMatch(/has changed since/)
  })
})

describe('RateLimit', () => {
  test.each([
    ['a 429', { status: 429 }],
    ['the last reply that is allowed', {}],
  ])('on %s holds back every request until the quota is renewed', async (_, refusal) => {
    let renewsAt = 0
    const early = []
    const server = await serverWith({ a: LARGE, b: LARGE }, (reply, request) => {
      if (performance.now() < renewsAt) early.push(request)
      if (request.index > 0) return reply
      renewsAt = performance.now() + 990
      return { ...reply, ...refusal, headers: { ...reply.headers, ratelimit: '"resolvers";r=0;t=1' } }
    })
    const [a, b] = await resolveSources([server.url('a'), server.url('b')])
    await a.source.open()
    await b.source.open()
    await readRanges(b.source)
    expect(early).toEqual([])
  })

  test('is kept to by requests that start together, in each period', async () => {
    const period = { endsAt: 0, left: 0 }
    let refusals = 0
    const server = await serverWith({ file: LARGE }, reply => {
      if (performance.now() >= period.endsAt) Object.assign(period, { endsAt: performance.now() + 990, left: 12 })
      if (--period.left < 0) refusals++
      const headers = { ...reply.headers, ratelimit: `"resolvers";r=${Math.max(0, period.left)};t=1` }
      return period.left < 0 ? { status: 429, headers } : { ...reply, headers }
    })
    await readRanges(await openSource(server.url('file')), 30)
    expect(refusals).toBe(0)
  })

  test('holds nothing back once replies come without it', async () => {
    const together = []
    const server = await serverWith({ file: LARGE }, async (_, { index }) => {
      if (index === 0) return { status: 429, headers: { ratelimit: '"resolvers";r=0;t=0' } }
      if (index > 1) await new Promise(resolve => together.push(resolve) === 30 && together.map(go => go()))
    })
    await readRanges(await openSource(server.url('file')), 30)
    expect(server.requests).toHaveLength(32)
  })

  test.each(['"pages";r=7;t=900, "resolvers";r=0;t=246', 'limit=100, remaining=0, reset=246'])(
    '%s is too long a wait, and is reported',
    async ratelimit => {
      const server = await serverWith({}, () => ({ status: 429, headers: { ratelimit } }))
      expect((await failureOf(openSource(server.url('file')))).reason).toMatch(/429.*a wait of 246 s/)
      expect(server.requests).toHaveLength(1)
    },
  )
})

describe('a server that is too busy for one range', () => {
  /** Refuses the first range five times. With `answersOthers`, another read succeeds before each refusal. */
  async function readFromBusy(answersOthers, options?) {
    let refusals = 0
    const server = await serverWith({ file: LARGE }, async (_, { range }) => {
      if (!range?.startsWith('bytes=0-') || refusals++ === 5) return undefined
      if (answersOthers) await file.read(5000, 10)
      return { status: 503 }
    })
    const file = await openSource(server.url('file'), options)
    return file.read(0, 10)
  }

  test('is asked more often while it answers other requests', async () => {
    expectBytes(await readFromBusy(true), LARGE.subarray(0, 10))
  })

  test('is given up on if it answers none, or when http.retries says so', async () => {
    const errors = await Promise.all([readFromBusy(false), readFromBusy(true, { http: { retries: 4 } })].map(failureOf))
    for (const { reason } of errors) expect(reason).toMatch(/503; gave up after 5 attempts/)
  })
})

describe('large files on a server that ignores ranges', () => {
  const blob = noise(100_000)
  const rows = Array.from({ length: 80 }, (_, id) => ({ id, blob }))
  const file = writeParquet([column('id', 'int32'), column('blob', 'binary')], rows, {
    codec: 'UNCOMPRESSED',
    rowGroupRows: 10,
    statistics: false,
  })
  /** 40 files of 8 MB, which is more than a dataset keeps. */
  async function openAll(options?) {
    const downloads = { count: 0, running: 0, most: 0 }
    async function* body() {
      downloads.count++
      downloads.most = Math.max(downloads.most, ++downloads.running)
      await new Promise(resolve => setTimeout(resolve, 5))
      yield file
      downloads.running--
    }
    const fetch = async () => ({ status: 200, headers: new Headers({ 'content-length': file.length }), body: body() })
    const urls = Array.from({ length: 40 }, (_, i) => `http://127.0.0.1/${i}`)
    return { dataset: await open(urls, { fetch, ...options }), downloads }
  }

  test.each([{}, { where: 'id <> 7 OR id = 7' }, { workers: 2 }])('are each downloaded once for %j', async options => {
    const { dataset, downloads } = await openAll()
    expect((await dataset.scan({ columns: ['id'], ...options }).toTable()).numRows).toBe(3200)
    expect(downloads.count).toBe(40)
  })

  test('are downloaded only a few at a time when all are opened together', async () => {
    const { downloads } = await openAll({ mergeSchemas: true })
    expect(downloads.most * file.length).toBeLessThan(2 ** 26 + file.length)
  })

  test('are not kept in memory by their footers', async () => {
    const source = await openSource((await serverWith({ file }, () => rangeReply(file))).url('file'))
    const { bytes } = await readFooterBytes(
      source,
      new RangeReader(source, { bytesRead: 0, requests: 0 }),
      DEFAULT_LIMITS,
    )
    expect(bytes.buffer.byteLength).toBe(bytes.length)
  })
})

describe('load-balanced servers', () => {
  /** Takes turns among `copies`, each of which has an ETag and a date of its own. */
  const balancer = copies =>
    serverWith({}, (_, { index, range }) => {
      const at = index % copies.length
      const reply = rangeReply(copies[at], range)
      Object.assign(reply.headers, {
        etag: `"${at}-${reply.headers.etag?.slice(1)}`,
        'last-modified': new Date(at * 1000).toUTCString(),
      })
      return reply
    })
  /** The same size and the same footer, but other names in the first rows. */
  const text = Buffer.from(ORDERS).toString('latin1')
  const EDITED = Buffer.from(text.slice(0, 50_000).replaceAll(' 5', ' 6') + text.slice(50_000), 'latin1')

  test.each([2, 5])('%i of them, with ETags of their own, serve one file', async count => {
    const server = await balancer(Array(count).fill(ORDERS))
    expect(await rowsOf(server.url('file'))).toEqual(ROWS)
  })

  test('serve a split, whichever of them answers first', async () => {
    const server = await balancer([ORDERS, ORDERS, ORDERS])
    const [split] = await (await open(server.url('file'))).scan().splits()
    expect(await (await openSplit(split)).toRows({ maps: 'entries' })).toEqual(ROWS)
  })

  test('never mix two files, even of one size and footer, while a replacement is rolled out', async () => {
    expect(await rowsOf(EDITED)).not.toEqual(ROWS)
    const copies = [ORDERS, ORDERS, ORDERS]
    const dataset = await open((await balancer(copies)).url('file'))
    copies.fill(EDITED, 1)
    expect(await dataset.scan().toRows({ maps: 'entries' })).toEqual(ROWS)
    copies.fill(EDITED)
    expect((await failureOf(dataset.scan().toRows())).reason).toMatch(/has changed since/)
  })

  test('a replaced file costs one search, not one for each range', async () => {
    const files = { file: LARGE }
    const server = await serverWith(files)
    const file = await openSource(server.url('file'))
    files.file = noise(LARGE.length, 2)
    expect((await failureOf(readRanges(file, 30))).reason).toMatch(/has changed since/)
    expect(server.requests.length).toBeLessThan(70)
  })

  test('an ETag that never repeats gives way to the date, and is an error without one', async () => {
    let date = 'Tue, 01 Jan 2030 00:00:00 GMT'
    const server = await serverWith({ dated: LARGE, bare: LARGE }, ({ headers }, { index, path }) => {
      Object.assign(headers, { etag: `"${index}"` }, path === '/dated' && { 'last-modified': date })
    })
    const file = await openSource(server.url('dated'))
    await readRanges(file)
    date = 'Wed, 02 Jan 2030 00:00:00 GMT'
    expect((await failureOf(readRanges(file))).reason).toMatch(/has changed/)
    expect((await failureOf(readRanges(await openSource(server.url('bare'))))).reason).toMatch(/with every request/)
  })
})

test('a 500 with the Content-Range of a 416, as Next.js sends it, is not retried', async () => {
  const files = { small: noise(3000), large: LARGE }
  const server = await serverWith(files, (reply, { path, range }) => {
    const { length } = files[path.slice(1)]
    const isTooLong = range?.startsWith('bytes=-') && -range.slice(6) > length
    if (reply.status !== 416 && !isTooLong) return reply
    return { status: 500, headers: { 'content-range': `bytes */${length}` }, body: 'Internal Server Error' }
  })
  expectBytes(await (await openSource(server.url('small'))).read(0, 3000), files.small)
  expect(server.requests.map(({ range }) => range)).toEqual(['bytes=-65536', undefined])
  const large = await openSource(server.url('large'))
  files.large = noise(10)
  expect((await failureOf(large.read(5000, 10))).reason).toMatch(/has changed since/)
})

describe('Content-Encoding: gzip', () => {
  const asGzip = reply => void Object.assign(reply.headers, { 'content-encoding': 'gzip' })

  test.each([
    ['a large file', ORDERS],
    ['a small file', ordersFile(orders(10))],
    ['a file of noise', LARGE],
  ])('%s that is stored compressed, so that ranges are of no use, is read whole', async (_, bytes) => {
    const server = await serverWith({ file: gzipSync(bytes) }, asGzip)
    const file = await openSource(server.url('file'), { http: { retries: 0 } })
    expectBytes(await file.read(0, file.byteLength), bytes)
    await file.checkUnchanged()
    expect(server.requests).toHaveLength(3)
  })

  test('ranges that are compressed one by one are still used', async () => {
    const server = await serverWith({ file: LARGE }, reply => {
      reply.body = gzipSync(reply.body)
      asGzip(reply)
    })
    await readRanges(await openSource(server.url('file')))
    expect(server.requests.every(({ range }) => range)).toBe(true)
  })

  test("is refused in every request, since Bun's fetch would ask for it", async () => {
    const spy = vi.fn(fetch)
    await readRanges(await openSource((await serverWith({ file: LARGE })).url('file'), { fetch: spy }))
    expect(spy.mock.calls.map(([, { headers }]) => headers['accept-encoding'])).toEqual(Array(11).fill('identity'))
  })
})

describe('a queue of requests', () => {
  /** A fetch that runs one request at a time, and hands its body over slowly. */
  function oneAtATime(stalls = _range => false) {
    let last = Promise.resolve()
    return async (_, { headers: { range } }) => {
      if (stalls(range)) return new Promise(() => {})
      const { body, ...init } = rangeReply(LARGE, range)
      last = last.then(() => new Promise(resolve => setTimeout(resolve, 40)))
      await last
      return new Response(body, init)
    }
  }

  test('does not time out while those ahead are answered', async () => {
    const options = { fetch: oneAtATime(), http: { retries: 0, timeoutMs: 400 } }
    await readRanges(await openSource('http://127.0.0.1/file', options), 20)
  })

  test('is not kept waiting for a stalled request by later ones', async () => {
    const fetch = oneAtATime(range => range === 'bytes=7-7')
    const file = await openSource('http://127.0.0.1/file', { fetch, http: { retries: 0, timeoutMs: 300 } })
    let error: Error | undefined
    file.read(7, 1).catch(reason => (error = reason))
    for (let reads = 0; !error && reads < 100; reads++) await file.read(0, 1)
    expect(error?.message).toMatch(/Timed out/)
  })
})

describe('http.minRequestBytes', () => {
  const minRequestBytes = 2 ** 17

  test('costs at most one request for each block, however the file is read', async () => {
    const server = await serverWith({ file: ORDERS })
    const dataset = await open(server.url('file'), { http: { minRequestBytes } })
    const scans = [{ columns: ['id'] }, { where: 'id = 4321' }, {}].map(options => dataset.scan(options))
    const [, one, all] = await Promise.all(scans.map(scan => scan.toRows({ maps: 'entries' })))
    expect([one, all]).toEqual([[ROWS[4321]], ROWS])
    expect(server.requests).toHaveLength(Math.ceil(ORDERS.length / minRequestBytes))
  })

  test('lets a read go on when the one that asked for its block is cancelled', async () => {
    const file = await openSource((await serverWith({ file: LARGE })).url('file'), { http: { minRequestBytes } })
    const controller = new AbortController()
    const reads = [file.read(0, 10, controller.signal), file.read(20, 10)]
    controller.abort('enough')
    await expect(reads[0]).rejects.toBe('enough')
    expectBytes(await reads[1], LARGE.subarray(20, 30))
  })

  test('is named when Cloudflare refuses more subrequests, and is checked', async () => {
    const fetch = vi.fn(() => Promise.reject(new Error('Too many subrequests.')))
    expect((await failureOf(open('http://127.0.0.1/file', { fetch }))).reason).toContain('http.minRequestBytes')
    expect(fetch).toHaveBeenCalledOnce()
    const options = { fetch, http: { minRequestBytes: '8 MB' } }
    expect(await failureOf(open('http://127.0.0.1/file', options))).toMatchObject({ code: 'BAD_QUERY' })
  })
})
