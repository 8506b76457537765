// Scans over HTTP, through the public API.

import { setImmediate } from 'node:timers/promises'
import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { FAULTS } from './support/faults.ts'
import { failureOf, serverWith } from './support/helpers.ts'
import { orders, ordersFile } from './support/orders.ts'

const ROWS = orders(24_000)
const LAYOUT = { codec: 'UNCOMPRESSED', rowGroupRows: 6000, pageRows: 250, pageIndex: true }
const FILE = ordersFile(ROWS, LAYOUT)
const ENTRIES = { maps: 'entries' } as const

/**
 * Runs `read` on a dataset and counts its round trips. Requests are held until the reader has nothing left to do, and
 * are then answered together. That point is counted in turns of the event loop, so no clock has a say in it.
 */
async function roundTripsOf(read) {
  // A first read loads the code that comes on demand, after which the reader waits for nothing but replies.
  await read(await open((await serverWith({ file: FILE })).url('file')))
  const server = await serverWith({ file: FILE })
  const held = []
  const hold = (url, init) => new Promise(resolve => held.push({ url, init, resolve }))
  let settled = false
  const result = open(server.url('file'), { fetch: hold }).then(read)
  Promise.allSettled([result]).then(() => {
    settled = true
  })
  let trips = 0
  while (!settled) {
    for (let turn = 0; turn < 1000; turn++) await setImmediate()
    const requests = held.splice(0)
    if (requests.length > 0) trips++
    const replies = await Promise.all(
      requests.map(async ({ url, init }) => {
        const reply = await fetch(url, init)
        return new Response(await reply.arrayBuffer(), reply)
      }),
    )
    for (const [i, { resolve }] of requests.entries()) resolve(replies[i])
  }
  return { result: await result, trips, server }
}

test.each(Object.keys(FAULTS).filter(fault => !fault.includes('stalls')))(
  'rows come from a server that %s',
  async fault => {
    const server = await serverWith({ file: FILE }, FAULTS[fault](FILE))
    const scan = (await open(server.url('file'))).scan({ where: 'id BETWEEN 5900 AND 6099' })
    expect(await scan.toRows(ENTRIES)).toEqual(ROWS.slice(5900, 6100))
  },
)

test('a point lookup takes at most four round trips, and little of the file', async () => {
  const { result, trips, server } = await roundTripsOf(dataset => dataset.scan({ where: 'id = 7001' }).toRows(ENTRIES))
  expect(result).toEqual([ROWS[7001]])
  expect(trips).toBeLessThanOrEqual(4)
  expect(server.requests.reduce((sum, { sent }) => sum + sent, 0)).toBeLessThan(FILE.length / 4)
})

test('a full scan fetches later row groups without waiting for the earlier ones', async () => {
  const { result, trips } = await roundTripsOf(dataset => dataset.scan().toTable())
  expect(result.numRows).toBe(ROWS.length)
  expect(trips).toBeLessThanOrEqual(3)
})

test('a file that is replaced between two scans fails the second', async () => {
  const files = { file: FILE }
  const dataset = await open((await serverWith(files)).url('file'))
  expect(await dataset.scan({ limit: 1 }).toRows(ENTRIES)).toEqual([ROWS[0]])
  files.file = FILE.with(100, FILE[100] ^ 1)
  expect((await failureOf(dataset.scan().toRows())).reason).toMatch(/has changed/)
})

test('a server that fails in mid-scan gives an IO error', async () => {
  const server = await serverWith({ file: FILE }, (reply, { index }) => (index > 0 ? { status: 500 } : reply))
  const dataset = await open(server.url('file'), { http: { retries: 1 } })
  expect(await failureOf(dataset.scan().toRows())).toMatchObject({ code: 'IO', location: { file: server.url('file') } })
})

test('no secret shows in a dataset, a plan, a row or an error', async () => {
  const damaged = FILE.slice().fill(0xff, 4, 400)
  const server = await serverWith({ file: FILE, damaged })
  const signed = path => server.url(`${path}?sig=SECRET1`).replace('//', '//ann:SECRET2@')
  const options = {
    headers: { 'x-key': 'SECRET3' },
    s3: { credentials: { accessKeyId: 'a', secretAccessKey: 'SECRET4' } },
  }
  const dataset = await open(signed('file'), options)
  const scan = dataset.scan({ columns: ['id'], where: 'id = 5', fileName: 'file' })
  const plan = await scan.explain()
  const error = await failureOf(async () => (await open(signed('damaged'), options)).scan().toRows())
  const shown = [dataset, dataset.files, scan, scan.run(), plan, String(plan), await scan.toRows(), error]
  expect(inspect(shown, { depth: null }) + JSON.stringify(shown)).not.toContain('SECRET')
  expect(await scan.toRows()).toEqual([{ id: 5, file: server.url('file') }])
})

test.each([
  ['white space around it', url => ` ${url}\n`],
  ['one slash after its scheme', url => url.replace('//', '/')],
])('a URL with %s is not taken for a path, which errors would print with its query', async (_, mangle) => {
  const server = await serverWith({ file: FILE })
  const dataset = await open(mangle(server.url('file?sig=SECRET')))
  expect([dataset.files[0].name, await dataset.scan().count()]).toEqual([server.url('file'), ROWS.length])
})
