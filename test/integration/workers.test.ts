// Workers from the packed package: in Chromium through each bundler, in other runtimes, and over many failures.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { folderWith } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { column, writeParquet } from '../support/writer.ts'
import { largeWhenDecoded } from '../workers/large.ts'
import { launchBrowser, openPage, serveSite } from './support/browser.ts'
import { BUNDLERS, bundle } from './support/bundlers.ts'
import { run, runtimeBinary } from './support/programs.ts'
import { packedProject } from './support/project.ts'

const ROWS = orders(4000)
const CODECS = ['SNAPPY', 'ZSTD', 'GZIP', 'BROTLI', 'UNCOMPRESSED']
const FILES = Object.fromEntries(
  CODECS.map(codec => [`${codec}.parquet`, ordersFile(ROWS, { codec, rowGroupRows: 400 })]),
)
/** Far more row groups than workers read ahead, so that some are left when the workers are terminated. */
const MANY_GROUPS = ordersFile(ROWS, { rowGroupRows: 50 })
const LARGE = largeWhenDecoded()
const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' }
const APP = `
  import { open } from 'intarsia'
  const workers = []
  globalThis.Worker = class extends Worker {
    constructor(...args) {
      super(...args)
      workers.push(this)
    }
  }
  async function terminateAll() {
    for (const worker of workers) worker.terminate()
    // Chromium lets a worker go on for a moment.
    while ((await navigator.locks.query()).held.length > 0) await new Promise(resolve => setTimeout(resolve, 20))
  }
  globalThis.countAuto = async () => {
    Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 })
    return [(await (await open('large.parquet')).scan({ workers: 'auto' }).toTable()).numRows, workers.length]
  }
  globalThis.read = async (name, { as, kill, count = 2 } = {}) => {
    const source = as ? await (await fetch(name))[as]() : name
    const rows = []
    try {
      for await (const batch of (await open(source)).scan({ workers: count })) {
        if (kill && rows.length === 1200) await terminateAll()
        rows.push(...batch.toRows({ maps: 'entries' }))
      }
    } catch ({ code, message }) {
      return { code, message }
    }
    return { rows: JSON.stringify(rows), workers: workers.length, isolated: crossOriginIsolated }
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

describe.each(BUNDLERS)('built by %s', bundler => {
  let build: Awaited<ReturnType<typeof bundle>>
  beforeAll(async () => {
    build = await bundle(bundler, project, APP)
  })

  async function visit(headers?) {
    const site = await serveSite({ ...build, ...FILES, 'large.parquet': LARGE, 'many.parquet': MANY_GROUPS }, headers)
    const { page, errors } = await openPage(browser, site)
    onTestFinished(async () => {
      await page.close()
      await site.close()
      expect(errors).toEqual([])
    })
    return { site, page, read: (...request) => page.evaluate(given => globalThis.read(...given), request) }
  }

  test.each([false, true])('two workers read every codec and source; isolated: %s', async isolated => {
    const { read } = await visit(isolated ? ISOLATED : {})
    const expected = { rows: JSON.stringify(ROWS), workers: 2, isolated }
    for (const name of Object.keys(FILES)) expect(await read(name)).toEqual(expected)
    for (const as of ['blob', 'arrayBuffer']) expect(await read('ZSTD.parquet', { as })).toEqual(expected)
  })

  test('the worker script is fetched only when workers are used', async () => {
    const { site, read } = await visit()
    const hasScript = () => site.requests.some(({ path }) => build[path.slice(1)]?.includes('intarsia-worker-'))
    await read('SNAPPY.parquet', { count: 0 })
    expect(hasScript()).toBe(false)
    await read('SNAPPY.parquet')
    expect(hasScript()).toBe(true)
  })

  test('terminated workers are replaced', async () => {
    const { read } = await visit()
    expect(await read('many.parquet', { kill: true })).toMatchObject({ rows: JSON.stringify(ROWS), workers: 4 })
  })

  test("'auto' does without them under a policy that forbids them", async () => {
    const { page } = await visit({ 'content-security-policy': "worker-src 'none'" })
    expect(await page.evaluate(() => globalThis.countAuto())).toEqual([40, 2])
  })

  test('a policy that forbids them is named', async () => {
    const { read } = await visit({ 'content-security-policy': "worker-src 'none'" })
    expect(await read('SNAPPY.parquet')).toEqual({ code: 'WORKER', message: expect.stringMatching(/worker-src/) })
  })
})

test.each([
  ['Bun', '@oven', 'bin/bun', ['--no-install']],
  ['Deno', '@deno', 'deno', ['run', '--cached-only', '--allow-read', '--allow-env']],
])('%s decodes on workers, and then exits', async (_, scope, path, flags) => {
  project.write({
    'orders.parquet': FILES['ZSTD.parquet'],
    'read.mjs': `
      import { open } from 'intarsia'
      const scan = (await open('orders.parquet')).scan({ workers: 2 })
      console.log(JSON.stringify([(await scan.explain()).workers.count, await scan.toRows({ maps: 'entries' })]))
      setTimeout(() => process.exit(3), 25_000).unref()`,
  })
  const env = { DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1', DENO_DIR: join(project.folder, 'deno') }
  expect(JSON.parse(await project.run(runtimeBinary(scope, path), [...flags, 'read.mjs'], env))).toEqual([2, ROWS])
})

test('1,000 cancelled or failed pipelines leave no port, file or memory behind', async () => {
  const rows = Array.from({ length: 600 }, (_, id) => ({ id, text: String(id).repeat(1000).slice(0, 2000) }))
  const file = writeParquet([column('id', 'int32'), column('text', 'string')], rows, { rowGroupRows: 100 })
  const folder = folderWith({ 'a.parquet': file })
  const args = ['--expose-gc', 'test/integration/support/pipelines.mjs', join(folder, 'a.parquet'), join(folder, 'out')]
  const { samples, ...left } = JSON.parse(await run(process.execPath, args))
  expect(left).toEqual({ failures: 1500, openPorts: 0, cachedBytes: 0 })
  expect(readdirSync(folder)).toEqual(['a.parquet'])
  const [before, after] = samples
  expect(after.heapUsed - before.heapUsed).toBeLessThan(1e6)
  expect(after.arrayBuffers - before.arrayBuffers).toBeLessThan(1e6)
  expect(before.workerObjects).toBeGreaterThan(1000)
  expect(after.workerObjects - before.workerObjects).toBeLessThan(500)
})
