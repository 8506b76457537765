import { inspect } from 'node:util'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { RangeReader } from '../../src/io/range-reader.ts'
import { resolveSources } from '../../src/io/resolve.ts'
import { FAULTS } from './support/faults.ts'
import { rangeReply } from './support/file-server.ts'
import { expectBytes, failureOf, noise, openSource, serverWith } from './support/helpers.ts'

const LARGE = noise(1_500_000)
const SMALL = noise(3000)
const once = { http: { retries: 0 } }

describe.each([
  ['large', LARGE],
  ['small', SMALL],
])('a %s file', (_, bytes) => {
  test.each(Object.keys(FAULTS))('is read from a server that %s', async fault => {
    const server = await serverWith({ file: bytes }, FAULTS[fault](bytes))
    const file = await openSource(server.url('file'), { http: { timeoutMs: fault.includes('stalls') ? 300 : 15_000 } })
    expect(file.byteLength).toBe(bytes.length)
    const third = bytes.length / 3
    const ranges = [
      [0, 4],
      [third, third + 1000],
      [2 * third, bytes.length],
    ]
    const parts = await Promise.all(ranges.map(([start, end]) => file.read(start, end - start)))
    for (const [i, range] of ranges.entries()) expectBytes(parts[i], bytes.subarray(...range))
    expect(server.requests.every(request => request.method === 'GET')).toBe(true)
  })
})

test('opening takes one request, and the tail is not fetched again', async () => {
  const server = await serverWith({ file: LARGE })
  const file = await openSource(server.url('file'))
  expectBytes(await file.read(LARGE.length - 8, 8), LARGE.subarray(-8))
  expectBytes(await file.read(1_400_000, 99_000), LARGE.subarray(1_400_000, 1_499_000))
  expect(server.requests.map(request => request.range)).toEqual(['bytes=-65536', 'bytes=1400000-1434463'])
})

test('a file from a server without ranges is kept once it has come', async () => {
  const server = await serverWith({ file: LARGE }, () => rangeReply(LARGE))
  const file = await openSource(server.url('file'))
  const asked = server.requests.length
  expectBytes(await file.read(5, 100), LARGE.subarray(5, 105))
  expect(server.requests).toHaveLength(asked)
})

test('runs that open a file together share one request, and one can be cancelled alone', async () => {
  const server = await serverWith({ file: SMALL })
  const [{ source: file }] = await resolveSources(server.url('file'))
  const outcomes = await Promise.allSettled([file.open(AbortSignal.abort()), file.open(), file.open()])
  expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'fulfilled', 'fulfilled'])
  expect(server.requests).toHaveLength(1)
})

test('an empty file has no bytes', async () => {
  const server = await serverWith({ file: new Uint8Array(0) })
  expect((await openSource(server.url('file'))).byteLength).toBe(0)
})

test('a broken reply is resumed where it broke', async () => {
  const server = await serverWith({ file: LARGE }, (reply, { index }) =>
    index === 1 ? { ...reply, cutAfter: 70_000 } : reply,
  )
  const file = await openSource(server.url('file'), once)
  expectBytes(await file.read(1000, 200_000), LARGE.subarray(1000, 201_000))
  expect(server.requests.at(-1).range).toBe('bytes=71000-200999')
})

describe('a file that changes is an error', () => {
  const dated = (reply, { index }) => {
    delete reply.headers.etag
    reply.headers['last-modified'] = new Date(index * 1000).toUTCString()
  }
  const unversioned = reply => void delete reply.headers.etag
  test.each([
    ['by its ETag', noise(LARGE.length, 2), undefined],
    ['by its date', noise(LARGE.length, 2), dated],
    ['by its size', noise(LARGE.length + 1, 2), unversioned],
    ['by a range past its end', SMALL, unversioned],
  ])('%s', async (_, replacement, tamper) => {
    const files = { file: LARGE }
    const file = await openSource((await serverWith(files, tamper)).url('file'))
    files.file = replacement
    expect((await failureOf(file.read(10_000, 10))).reason).toMatch(/has changed/)
  })

  test('between the two halves of a resumed reply', async () => {
    const other = noise(LARGE.length, 2)
    const replies = [undefined, reply => ({ ...reply, cutAfter: 70_000 }), (_, { range }) => rangeReply(other, range)]
    const server = await serverWith({ file: LARGE }, (reply, request) =>
      replies[Math.min(request.index, 2)]?.(reply, request),
    )
    const file = await openSource(server.url('file'))
    expect((await failureOf(file.read(0, 200_000))).reason).toMatch(/has changed/)
  })
})

describe('failures', () => {
  test.each([401, 403, 404])('%i is not retried', async status => {
    const server = await serverWith({}, () => ({ status }))
    const error = await failureOf(openSource(server.url('file')))
    expect(error).toMatchObject({ code: 'IO', location: { file: server.url('file') } })
    expect(error.reason).toContain(`HTTP ${status}`)
    expect(server.requests).toHaveLength(1)
  })

  test('retries end', async () => {
    const server = await serverWith({}, () => ({ status: 503 }))
    expect((await failureOf(openSource(server.url('file'), { http: { retries: 2 } }))).reason).toMatch(
      /503.*3 attempts/,
    )
    expect(server.requests).toHaveLength(3)
  })

  test('Retry-After is waited for, and one that is too long is reported', async () => {
    let waited = false
    const server = await serverWith({ file: SMALL }, (_, { index }) => {
      if (index > 0)
        return { status: waited ? 429 : 400, headers: { 'retry-after': new Date(Date.now() + 1e6).toUTCString() } }
      setTimeout(() => (waited = true), 900)
      return { status: 429, headers: { 'retry-after': '1' } }
    })
    expect((await failureOf(openSource(server.url('file')))).reason).toMatch(/429.*a wait of \d+ s/)
    expect(server.requests).toHaveLength(2)
  })

  test.each([-1, 0, 10])('a reply that stalls after %i bytes times out', async stallAfter => {
    const server = await serverWith({ file: LARGE }, (reply, { range }) =>
      range === 'bytes=-65536' ? reply : { ...reply, stallAfter },
    )
    const read = async () =>
      (await openSource(server.url('file'), { http: { retries: 1, timeoutMs: 60 } })).read(0, 9999)
    const error = await failureOf(read)
    expect(error.reason).toMatch(/Timed out/)
  })

  test.each([
    ['a later range', () => rangeReply(LARGE, 'bytes=200-299')],
    ['the whole file as a 206 without Content-Range', () => ({ ...rangeReply(LARGE), status: 206 })],
    ['nothing', reply => ({ ...reply, body: '' })],
  ])('a server that sends %s is refused', async (_, wrong) => {
    const server = await serverWith({ file: LARGE }, (reply, { index }) => (index > 0 ? wrong(reply) : reply))
    const file = await openSource(server.url('file'), once)
    expect((await failureOf(file.read(100, 100))).reason).toMatch(/other bytes|cut short/)
  })

  test.each([
    ['a stall', reply => ({ ...reply, stallAfter: 10 })],
    ['a wait to retry', () => ({ status: 503, headers: { 'retry-after': '50' } })],
  ])('cancelling during %s rejects with the reason', async (_, fault) => {
    const controller = new AbortController()
    const server = await serverWith({ file: SMALL }, reply => {
      setTimeout(() => controller.abort('enough'), 30)
      return fault(reply)
    })
    await expect(openSource(server.url('file'), { signal: controller.signal })).rejects.toBe('enough')
  })

  test('a fetch that ignores its signal still times out', async () => {
    const options = { fetch: () => new Promise(() => {}), http: { retries: 0, timeoutMs: 20 } }
    expect((await failureOf(openSource('http://127.0.0.1/file', options))).reason).toMatch(/Timed out/)
  })
})

describe('credentials', () => {
  test('headers, a user name and a custom fetch are used', async () => {
    const server = await serverWith({ file: SMALL })
    const asked = []
    const spy = (url, init) => asked.push(url) && fetch(url, init)
    await openSource(server.url('file?a=1').replace('//', '//ann:p%40ss@'), { fetch: spy, headers: [['X-Key', 'k']] })
    expect(asked).toEqual([server.url('file?a=1')])
    expect(server.requests[0].headers).toMatchObject({ 'x-key': 'k', authorization: `Basic ${btoa('ann:p@ss')}` })
  })

  test('appear in no error and no log', async () => {
    const server = await serverWith({ file: SMALL })
    const signed = path => server.url(`${path}?sig=SECRET1#SECRET2`).replace('//', '//ann:SECRET3@')
    const headers = { 'x-token': 'Bearer SECRET4' }
    const chatty = async (url, init) => {
      throw Object.assign(new Error(`to ${url} with ${JSON.stringify(init)}`, { cause: new Error(url) }), { init })
    }
    const file = await openSource(signed('file'), { headers })
    const shown = [
      file,
      await failureOf(openSource(signed('missing'), { headers })),
      await failureOf(openSource(signed('file'), { ...once, headers, fetch: chatty })),
      await failureOf(openSource(signed('file'), { headers: { 'x-token': 'SECRET\n5' } })),
      await failureOf(openSource('http://ann:SECRET6@[/file?SECRET7')),
      await failureOf(openSource('ftp://ann:SECRET8@127.0.0.1/file')),
    ]
    expect(inspect(shown, { depth: null }) + JSON.stringify(shown)).not.toContain('SECRET')
    expect(file.name).toBe(server.url('file'))
  })

  test('the query is part of the identity, but a signature is not', async () => {
    const server = await serverWith({ file: SMALL })
    const identity = async query => (await openSource(server.url(`file?${query}`))).identity
    expect(await identity('id=1')).not.toBe(await identity('id=2'))
    expect(await identity('id=1&X-Amz-Signature=a')).toBe(await identity('id=1&X-Amz-Signature=b'))
  })
})

test('a compressed reply is not taken for its compressed length', async () => {
  const headers = { 'content-encoding': 'gzip' }
  const server = await serverWith({}, () => ({ status: 200, headers, body: gzipSync(LARGE) }))
  expectBytes(await (await openSource(server.url('file'))).read(0, LARGE.length), LARGE)
})

test('near ranges become one request, and far ones are in flight together', async () => {
  const bothCame = []
  const server = await serverWith({ file: LARGE }, async (_, { index }) => {
    if (index > 0) await new Promise(resolve => bothCame.push(resolve) === 2 && bothCame.map(release => release()))
  })
  const counters = { bytesRead: 0, requests: 0 }
  const reader = new RangeReader(await openSource(server.url('file')), counters)
  const offsets = [900_000, 5000, 0, 50]
  const parts = await Promise.all(offsets.map(offset => reader.read(offset, 100)))
  for (const [i, offset] of offsets.entries()) expectBytes(parts[i], LARGE.subarray(offset, offset + 100))
  expect(counters).toEqual({ requests: 2, bytesRead: 5200 })
})
