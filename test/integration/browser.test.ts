// The packed package, through each bundler's production build, in Chromium.
import { gzipSync } from 'node:zlib'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { open } from '../../src/index.ts'
import { serverWith } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { column, writeParquet } from '../support/writer.ts'
import { countingDelta, countingIceberg, under } from '../tables/support/tables.ts'
import { launchBrowser, openPage, serveSite } from './support/browser.ts'
import { BUNDLERS, bundle } from './support/bundlers.ts'
import { packedProject } from './support/project.ts'

/** Gzipped bytes. */
const BUDGET = { plain: 75_000, filtered: 90_000 }
const CODECS = ['SNAPPY', 'ZSTD', 'GZIP', 'BROTLI', 'LZ4_RAW']
const ROWS = orders(300)
const FILES = Object.fromEntries(CODECS.map(codec => [`${codec}.parquet`, ordersFile(ROWS, { codec })]))
const RARE_ROWS = Array.from({ length: 300 }, (_, i) => ({ id: i, text: `row ${i}`, share: i / 8 }))
const RARE_ENCODINGS = { id: 'DELTA_BINARY_PACKED', text: 'DELTA_BYTE_ARRAY', share: 'BYTE_STREAM_SPLIT' }
const RARE = writeParquet([column('id', 'int32'), column('text', 'string'), column('share', 'float64')], RARE_ROWS, {
  perColumn: ({ path }) => ({ encoding: RARE_ENCODINGS[path[0]] }),
})
const LARGE = ordersFile(orders(40_000), { codec: 'UNCOMPRESSED', rowGroupRows: 4000 })
const APP = `
  import { open } from 'intarsia'
  globalThis.take = async (source, positions) =>
    (await (await open(source)).take(positions)).toRows({ maps: 'entries' })
  globalThis.read = async (source, scan) => {
    try {
      return await (await open(source)).scan(scan).toRows({ maps: 'entries' })
    } catch ({ name, code, message }) {
      return { name, code, message }
    }
  }`

let project: Awaited<ReturnType<typeof packedProject>>
let browser: Awaited<ReturnType<typeof launchBrowser>>
beforeAll(async () => {
  project = await packedProject()
  browser = await launchBrowser()
})
afterAll(async () => {
  await browser?.close()
  project?.remove()
})

async function visit(build, headers?) {
  const site = await serveSite({ ...build, ...FILES, 'rare.parquet': RARE }, headers)
  const { page, errors } = await openPage(browser, site)
  onTestFinished(async () => {
    await page.close()
    await site.close()
    expect(errors).toEqual([])
  })
  const loadedScripts = () =>
    site.requests.filter(({ path }) => path.endsWith('.js')).map(({ path }) => build[path.slice(1)])
  return { page, loadedScripts, read: (...args) => page.evaluate(args => read(...args), args) }
}

describe.each(BUNDLERS)('built by %s', bundler => {
  let build: Record<string, Buffer>
  beforeAll(async () => {
    build = await bundle(bundler, project, APP)
  })

  test('a page reads every codec from a relative URL', async () => {
    const { read } = await visit(build)
    for (const name of Object.keys(FILES)) expect(await read(name), name).toEqual(ROWS)
  })

  test('a page reads a Delta and an Iceberg table', async () => {
    const { table, files } = countingDelta(3).checkpoint(2, { clean: true })
    const deletionVector = table.deletionVector([0])
    table.commit([{ remove: { path: 'part-1.parquet' } }, table.add('part-1.parquet', undefined, { deletionVector })])
    const { read } = await visit({
      ...build,
      ...under('delta', files),
      ...under('iceberg', countingIceberg(3).finish()),
    })
    expect(await read('delta/')).toEqual([{ id: 2 }, { id: 3 }])
    expect(await read('iceberg', { where: 'id < 3' })).toEqual([{ id: 1 }, { id: 2 }])
  })

  test('a page reads the encodings that its first kernels lack', async () => {
    const { read } = await visit(build)
    expect(await read('SNAPPY.parquet')).toEqual(ROWS)
    expect(await read('rare.parquet', { batchRows: 70 })).toEqual(RARE_ROWS)
  })

  test('a Snappy read stays within the download budget, and loads neither the cache nor workers', async () => {
    const { read, loadedScripts } = await visit(build)
    expect(await read('SNAPPY.parquet')).toEqual(ROWS)
    const downloaded = () => loadedScripts().reduce((sum, script) => sum + gzipSync(script).length, 0)
    const size = downloaded()
    expect(await read('SNAPPY.parquet', { where: 'id < 200' })).toEqual(ROWS.slice(0, 200))
    console.log(`${bundler}: a Snappy read over HTTP downloads ${size} bytes gzipped, ${downloaded()} with a filter`)
    expect(size).toBeLessThanOrEqual(BUDGET.plain)
    expect(downloaded()).toBeLessThanOrEqual(BUDGET.filtered)
    expect(loadedScripts().join().includes('new Worker(')).toBe(false)
    expect(loadedScripts().join().includes('The rows to sort')).toBe(false)
    expect(Object.values(build).join().includes('spilledBytes')).toBe(false)
  })
})

describe('a page', () => {
  let build: Record<string, Buffer>
  beforeAll(async () => {
    build = await bundle('esbuild', project, APP)
  })

  test('reads a Blob, a blob: URL and a chosen File', async () => {
    const { page } = await visit(build)
    await page.evaluate(() => document.body.append(Object.assign(document.createElement('input'), { type: 'file' })))
    const buffer = Buffer.from(FILES['ZSTD.parquet'])
    await page.setInputFiles('input', { name: 'chosen.parquet', mimeType: 'application/octet-stream', buffer })
    const results = await page.evaluate(async () => {
      const blob = await (await fetch('SNAPPY.parquet')).blob()
      const [file] = document.querySelector('input').files
      return Promise.all([
        read(blob),
        read(URL.createObjectURL(blob)),
        read(file),
        read(file, { fileName: 'from', limit: 1 }),
      ])
    })
    expect(results).toEqual([ROWS, ROWS, ROWS, [{ ...ROWS[0], from: 'chosen.parquet' }]])
  })

  test.each([
    ['exposes its headers', { 'access-control-expose-headers': '*' }],
    ['hides Content-Range and ETag', {}],
  ])('reads from another origin that %s, without a preflight', async (_, headers) => {
    const other = await serverWith({ large: LARGE, small: FILES['SNAPPY.parquet'] }, reply => {
      Object.assign(reply.headers, { 'access-control-allow-origin': '*' }, headers)
    })
    const { read } = await visit(build)
    expect(await read(other.url('small'))).toEqual(ROWS)
    expect(await read(other.url('large'), { where: 'id = 12345' })).toEqual(orders(1, 12_345))
    expect(new Set(other.requests.map(request => request.method))).toEqual(new Set(['GET']))
  })

  test('orders, samples and takes rows as Node does, with workers and without', async () => {
    const { page, read } = await visit({ ...build, 'large.parquet': LARGE })
    const dataset = await open(LARGE)
    const scans = [
      { orderBy: 'shop.name DESC', offset: 500, limit: 5 },
      { where: "shop.name < 'Butikk nº 2'", sample: { rows: 20, seed: 1 }, orderBy: 'id DESC', fullBatches: true },
    ]
    for (const scan of scans) {
      const expected = await dataset.scan(scan).toRows({ maps: 'entries' })
      for (const workers of [0, 2]) expect(await read('large.parquet', { ...scan, workers })).toEqual(expected)
    }
    expect(await page.evaluate(() => take('large.parquet', [39_999, 3]))).toEqual([...orders(1, 39_999), ROWS[3]])
  })

  test('is told of CORS when another origin refuses it', async () => {
    const other = await serverWith(FILES)
    const error = await (await visit(build)).read(other.url('SNAPPY.parquet'))
    expect(error).toMatchObject({ name: 'ParquetError', code: 'IO', message: expect.stringContaining('CORS') })
  })

  test("needs no more than 'wasm-unsafe-eval', and is told so", async () => {
    const allowed = await visit(build, { 'content-security-policy': "script-src 'self' 'wasm-unsafe-eval'" })
    expect(await allowed.read('ZSTD.parquet')).toEqual(ROWS)
    const forbidden = await visit(build, { 'content-security-policy': "script-src 'self'" })
    const message = expect.stringContaining("'wasm-unsafe-eval'")
    expect(await forbidden.read('SNAPPY.parquet')).toMatchObject({ name: 'ParquetError', code: 'UNSUPPORTED', message })
  })
})
