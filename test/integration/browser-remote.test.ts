// Remote files from a page in Chromium: its connection limit, CORS, and its storage.
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { noise, serverWith } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { storeWith } from '../io/support/s3-store.ts'
import { column, writeParquet } from '../support/writer.ts'
import { launchBrowser, openPage, serveSite } from './support/browser.ts'
import { ROOT } from './support/programs.ts'

const ROWS = orders(6000)
const ORDERS = ordersFile(ROWS, { codec: 'UNCOMPRESSED', rowGroupRows: 1000 })
const APP = `
  import { open } from 'intarsia'
  globalThis.read = async (source, options, scan) =>
    JSON.stringify(await (await open(source, options)).scan(scan).toRows({ maps: 'entries' }))`
/** As a bucket with the least CORS setting: a page sees neither ETag, Content-Range nor Content-Encoding. */
const allowPages = ({ headers }) =>
  void Object.assign(headers, { 'access-control-allow-origin': '*', 'last-modified': 'Tue, 01 Jan 2030 00:00:00 GMT' })
function exposeAll(reply) {
  allowPages(reply)
  reply.headers['access-control-expose-headers'] = '*'
}
const CORS = [
  ['hides its headers', allowPages],
  ['exposes its headers', exposeAll],
]

let browser: Awaited<ReturnType<typeof launchBrowser>>
let site: Awaited<ReturnType<typeof serveSite>>
beforeAll(async () => {
  const { outputFiles } = await build({
    stdin: { contents: APP, resolveDir: ROOT },
    bundle: true,
    format: 'esm',
    write: false,
    logLevel: 'error',
  })
  const html = Buffer.from('<link rel="icon" href="data:,"><script type="module" src="app.js"></script>')
  site = await serveSite({ 'index.html': html, 'app.js': outputFiles[0].contents })
  browser = await launchBrowser()
})
afterAll(async () => {
  await browser?.close()
  await site?.close()
})

/** A page with storage of its own. */
async function visit() {
  const { page, errors } = await openPage(browser, site)
  onTestFinished(async () => {
    await page.close()
    expect(errors).toEqual([])
  })
  return { page, read: async (...args) => JSON.parse(await page.evaluate(args => read(...args), args)) }
}

test.each([0, 2])('requests that wait for one of six connections do not time out, with %i workers', async workers => {
  const names = Array.from({ length: 24 }, (_, i) => `c${i}`)
  const row = id => ({
    id,
    ...Object.fromEntries(
      names.flatMap(name => [
        [name, id],
        [`${name}-gap`, noise(40_000, id + 1)],
      ]),
    ),
  })
  const fields = names.flatMap(name => [column(name, 'int32'), column(`${name}-gap`, 'binary')])
  const file = writeParquet(fields, [row(0), row(1)], { codec: 'UNCOMPRESSED', rowGroupRows: 1 })
  let active = 0
  let mostActive = 0
  const server = await serverWith({ file }, async (reply, { index }) => {
    exposeAll(reply)
    mostActive = Math.max(mostActive, ++active)
    if (index > 1) await new Promise(resolve => setTimeout(resolve, 250))
    active--
  })
  const { read } = await visit()
  const rows = await read(server.url('file'), { http: { retries: 0, timeoutMs: 1000 } }, { columns: names, workers })
  expect(rows).toEqual([0, 1].map(id => Object.fromEntries(names.map(name => [name, id]))))
  expect(mostActive).toBe(6)
  expect(server.requests.length).toBeGreaterThan(6 * 6)
})

describe.each(CORS)('another origin that %s', (_, cors) => {
  test('serves unsigned s3:// reads without a preflight', async () => {
    const store = await storeWith({ 't/a.parquet': ORDERS, 't/b.parquet': ordersFile(orders(5, 6000)) }, cors)
    const { read } = await visit()
    const options = { s3: { endpoint: store.origin }, http: { retries: 0 } }
    expect(await read('s3://b/t/a.parquet', options)).toEqual(ROWS)
    expect(await read('s3://b/t', options)).toEqual(orders(6005))
    expect(new Set(store.requests.map(request => request.method))).toEqual(new Set(['GET']))
    expect(store.requests.filter(({ path }) => path.endsWith('b.parquet'))).toHaveLength(1)
  })

  test('serves files that are stored with Content-Encoding: gzip', async () => {
    const huge = writeParquet([column('id', 'int32'), column('b', 'binary')], [{ id: 7, b: noise(1_200_000) }], {})
    const files = { large: gzipSync(ORDERS), small: gzipSync(ordersFile(orders(5))), huge: gzipSync(huge) }
    const server = await serverWith(files, reply => {
      cors(reply)
      reply.headers['content-encoding'] = 'gzip'
    })
    const { read } = await visit()
    expect(await read(server.url('large'))).toEqual(ROWS)
    expect(await read(server.url('small'))).toEqual(orders(5))
    expect(await read(server.url('huge'), {}, { columns: ['id'] })).toEqual([{ id: 7 }])
  })

  test('is asked once on a second visit with persist, and again for a replaced file', async () => {
    const files = { file: ORDERS }
    const server = await serverWith(files, cors)
    const { page, read } = await visit()
    const url = server.url('file?token=SECRET')
    expect(await read(url, { persist: true })).toEqual(ROWS)
    await page.reload()
    const before = server.requests.length
    expect(await read(url, { persist: true }, { workers: 2 })).toEqual(ROWS)
    expect(server.requests.slice(before).map(({ sent }) => sent)).toEqual([1024])
    const keys = await page.evaluate(async () => (await (await caches.open('intarsia')).keys()).map(({ url }) => url))
    expect(keys.length).toBeGreaterThan(0)
    expect(keys.join()).not.toContain('SECRET')
    files.file = ordersFile(orders(7000, 5), { codec: 'UNCOMPRESSED' })
    expect(await read(url, { persist: true })).toEqual(orders(7000, 5))
  })
})

test('a redirect to another origin is followed once', async () => {
  const store = await serverWith({ file: ORDERS }, exposeAll)
  const hub = await serverWith({}, () => ({
    status: 302,
    headers: { location: store.url('file?signed'), 'access-control-allow-origin': '*' },
  }))
  expect(await (await visit()).read(hub.url('file'))).toEqual(ROWS)
  expect(hub.requests).toHaveLength(1)
})

test('persist gives the right rows with damaged entries, a full quota, and no Cache API', async () => {
  const server = await serverWith({ file: ORDERS, other: ORDERS }, exposeAll)
  const { page, read } = await visit()
  await read(server.url('file'), { persist: true })
  await page.evaluate(async () => {
    const cache = await caches.open('intarsia')
    for (const key of await cache.keys()) {
      const bytes = new Uint8Array(await (await cache.match(key)).arrayBuffer())
      await cache.put(key, new Response(bytes.reverse()))
    }
  })
  expect(await read(server.url('file'), { persist: true })).toEqual(ROWS)

  const full = await visit()
  const session = await full.page.context().newCDPSession(full.page)
  await session.send('Storage.overrideQuotaForOrigin', { origin: site.origin, quotaSize: 20_000 })
  expect(await full.read(server.url('other'), { persist: true })).toEqual(ROWS)
  expect(await full.page.evaluate(async () => (await navigator.storage.estimate()).usage)).toBeLessThan(
    ORDERS.length / 2,
  )

  await page.evaluate(() => Object.defineProperty(globalThis, 'caches', { value: undefined }))
  expect(await read(server.url('other'), { persist: true })).toEqual(ROWS)
})
