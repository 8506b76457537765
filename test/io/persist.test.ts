import { execFile } from 'node:child_process'
import * as fs from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test, vi } from 'vitest'
import { open } from '../../src/index.ts'
import { RangeReader } from '../../src/io/range-reader.ts'
import { expectBytes, failureOf, folderWith, noise, openSource, serverWith } from './support/helpers.ts'
import { orders, ordersFile } from './support/orders.ts'
import { storeWith } from './support/s3-store.ts'

vi.mock('node:fs/promises', { spy: true })

const ROWS = orders(6000)
const layout = { codec: 'UNCOMPRESSED', rowGroupRows: 1000 }
const ORDERS = ordersFile(ROWS, layout)
const LARGE = noise(1_000_000)

function keptIn(more?) {
  const directory = join(folderWith({}), 'kept')
  const paths = () => fs.readdirSync(directory).map(name => join(directory, name))
  const size = () => paths().reduce((sum, path) => sum + fs.statSync(path).size, 0)
  return { directory, paths, size, options: { persist: { directory, ...more } } }
}

/** Opens and scans, and gives the rows and the requests that this took. */
async function visit(server, options, scan?, source = server.url('file')) {
  const before = server.requests.length
  const rows = await (await open(source, options)).scan(scan).toRows({ maps: 'entries' })
  return { rows, requests: server.requests.slice(before) }
}

test.each([
  ['all rows', {}, ROWS],
  ['a lookup', { where: 'id = 1234' }, [ROWS[1234]]],
  ['the first rows', { limit: 10 }, ROWS.slice(0, 10)],
  ['workers', { workers: 2 }, ROWS],
])('a second visit for %s makes one small request', async (_, scan, expected) => {
  const server = await serverWith({ file: ORDERS })
  const { options } = keptIn()
  expect((await visit(server, options, scan)).rows).toEqual(expected)
  const { rows, requests } = await visit(server, options, scan)
  expect(rows).toEqual(expected)
  expect(requests.map(({ sent }) => sent)).toEqual([1024])
})

test('a second visit does not guess ahead of a limit, as the first did', async () => {
  const rows = orders(12_000)
  const server = await serverWith({ file: ordersFile(rows, { ...layout, rowGroupRows: 500 }) }, async () => {
    await new Promise(resolve => setTimeout(resolve, 10))
  })
  const { options } = keptIn()
  const scan = { where: "shop.name = 'Butikk nº 5'", limit: 30 }
  const first = await visit(server, options, scan)
  const second = await visit(server, options, scan)
  expect(second.rows).toEqual(first.rows)
  // A cancelled request of the first visit may still arrive during the second.
  expect((await visit(server, options, scan)).requests).toHaveLength(1)
})

test('only the gaps between kept ranges are fetched', async () => {
  const server = await serverWith({ file: LARGE })
  const { options } = keptIn()
  const first = await openSource(server.url('file'), options)
  await Promise.all([first.read(100, 100), first.read(150, 100), first.read(400, 100)])
  const second = await openSource(server.url('file'), options)
  const before = server.requests.length
  expectBytes(await second.read(0, 450), LARGE.subarray(0, 450))
  const ranges = server.requests.slice(before).map(({ range }) => range)
  expect(ranges.sort()).toEqual(['bytes=0-99', 'bytes=250-399'])
})

test('a second visit that merges ranges which the first fetched apart does not fetch what lies between', async () => {
  const server = await serverWith({ file: LARGE })
  const { options } = keptIn()
  const first = await openSource(server.url('file'), options)
  for (const offset of [100, 900]) await first.read(offset, 100)
  const reader = new RangeReader(await openSource(server.url('file'), options), { bytesRead: 0, requests: 0 })
  const before = server.requests.length
  const offsets = [100, 900, 1000]
  const parts = await Promise.all(offsets.map(offset => reader.read(offset, 100)))
  for (const [i, offset] of offsets.entries()) expectBytes(parts[i], LARGE.subarray(offset, offset + 100))
  expect(server.requests.slice(before).map(({ range }) => range)).toEqual(['bytes=1000-1099'])
})

test('an S3 folder takes its listing and one request for each file, and nothing secret is stored', async () => {
  const objects = { 'SECRET/a.parquet': ORDERS, 'SECRET/b.parquet': ordersFile(orders(5, 6000)) }
  const store = await storeWith(objects)
  const kept = keptIn()
  const credentials = { accessKeyId: 'SECRET', secretAccessKey: 'SECRET', sessionToken: 'SECRET' }
  const options = { ...kept.options, headers: { 'x-key': 'SECRET' }, s3: { endpoint: store.origin, credentials } }
  await visit(store, options, {}, 's3://b/SECRET/')
  await visit(store, options, {}, store.url('b/SECRET/a.parquet?token=SECRET').replace('//', '//ann:SECRET@'))
  const second = await visit(store, options, {}, 's3://b/SECRET/')
  expect(second.rows).toEqual(orders(6005))
  expect(second.requests).toHaveLength(3)
  objects['SECRET/b.parquet'] = ordersFile(orders(9, 6000))
  expect((await visit(store, options, {}, 's3://b/SECRET/')).rows).toEqual(orders(6009))
  for (const path of kept.paths()) expect(path + fs.readFileSync(path, 'latin1')).not.toContain('SECRET')
  if (process.platform !== 'win32') expect(fs.statSync(kept.paths()[0]).mode & 0o077).toBe(0)
})

test('a signed URL finds what was kept under an older signature, but not once access is refused', async () => {
  const server = await serverWith({ file: ORDERS }, (_, { search }) =>
    search.endsWith('3') ? { status: 403 } : undefined,
  )
  const { options } = keptIn()
  const signed = n => visit(server, options, {}, server.url(`file?X-Amz-Signature=${n}`))
  await signed(1)
  expect((await signed(2)).requests).toHaveLength(1)
  expect((await failureOf(signed(3))).reason).toContain('403')
})

test.each([
  ['a longer one', noise(2_500_000, 2), undefined],
  ['a shorter one', noise(5000, 2), undefined],
  ['one that differs in a single byte', LARGE.with(500, LARGE[500] ^ 1), undefined],
  ['one of the same size and date', noise(LARGE.length, 2), { 'last-modified': 'Tue, 01 Jan 2030 00:00:00 GMT' }],
  ['one without a version', LARGE.with(500, LARGE[500] ^ 1), {}],
])('a file that is replaced by %s is read anew', async (_, replacement, instead) => {
  const files = { file: LARGE }
  const server = await serverWith(files, ({ headers }) => {
    if (instead) delete Object.assign(headers, instead).etag
  })
  const { options } = keptIn()
  for (const bytes of [LARGE, replacement]) {
    files.file = bytes
    const file = await openSource(server.url('file'), options)
    expectBytes(await file.read(0, file.byteLength), bytes)
  }
})

test.each([
  ['changed', path => fs.writeFileSync(path, fs.readFileSync(path).reverse())],
  ['cut short', path => fs.truncateSync(path, 100)],
  ['deleted', path => fs.rmSync(path)],
])('entries that are %s are fetched and kept again', async (_, damage) => {
  const server = await serverWith({ file: ORDERS })
  const { options, paths } = keptIn()
  await visit(server, options)
  const dataset = await open(server.url('file'), options)
  paths().forEach(damage)
  expect(await dataset.scan().toRows({ maps: 'entries' })).toEqual(ROWS)
  expect((await visit(server, options)).rows).toEqual(ROWS)
  expect((await visit(server, options)).requests).toHaveLength(1)
})

test('the limit holds, the oldest ranges make room, and other files in the folder stay', async () => {
  const server = await serverWith({ a: LARGE, b: LARGE })
  const { options, size, directory } = keptIn({ maxBytes: 500_000 })
  const readAll = async path => {
    const file = await openSource(server.url(path), options)
    const before = server.requests.length
    await Promise.all([0, 1, 2].map(i => file.read(i * 100_000, 100_000)))
    expect(size()).toBeLessThanOrEqual(500_000)
    return server.requests.length - before
  }
  await readAll('a')
  fs.writeFileSync(join(directory, 'notes.txt'), '')
  expect([await readAll('b'), await readAll('b')]).toEqual([3, 0])
  expect(await readAll('a')).toBeGreaterThan(0)
  expectBytes(await (await openSource(server.url('a'), options)).read(0, LARGE.length), LARGE)
  expect(size()).toBeLessThanOrEqual(500_000)
  expect(fs.existsSync(join(directory, 'notes.txt'))).toBe(true)
})

test('a full disk gives the right rows and leaves no half of an entry', async () => {
  const server = await serverWith({ file: ORDERS })
  const { options, paths } = keptIn()
  vi.mocked(writeFile).mockImplementation(async (path, bytes) => {
    fs.writeFileSync(path, bytes.subarray(0, 10))
    throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' })
  })
  try {
    expect((await visit(server, options)).rows).toEqual(ROWS)
    expect(writeFile).toHaveBeenCalled()
  } finally {
    vi.mocked(writeFile).mockReset()
  }
  expect(paths()).toEqual([])
})

test('a folder that cannot be made keeps nothing', async () => {
  const directory = join(folderWith({ file: '' }), 'file', 'kept')
  expect((await visit(await serverWith({ file: ORDERS }), { persist: { directory } })).rows).toEqual(ROWS)
})

test('processes that share a folder at once get the right rows and keep the limit', async () => {
  const server = await serverWith({ a: ORDERS, b: ORDERS })
  const maxBytes = ORDERS.length
  const { options, size } = keptIn({ maxBytes })
  const script = `import { open } from 'intarsia'
    for (const url of process.argv.slice(1)) {
      const rows = await (await open(url, ${JSON.stringify(options)})).scan().toRows({ maps: 'entries' })
      console.log(JSON.stringify(rows))
    }`
  const run = (...paths) =>
    promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, ...paths.map(server.url)], {
      maxBuffer: 2 ** 26,
    })
  for (const { stdout } of await Promise.all([run('a', 'b', 'a'), run('a', 'a', 'b')])) {
    expect(stdout === `${JSON.stringify(ROWS)}\n`.repeat(3)).toBe(true)
  }
  expect(size()).toBeLessThanOrEqual(maxBytes)
})

test.each([
  [true, /needs a folder/],
  ['folder', /true or an object/],
  [{ directory: 'x', maxBytes: '1 GB' }, /maxBytes must be/],
  [{ directry: 'x' }, /Did you mean "directory"/],
])('persist: %j is refused', async (persist, reason) => {
  const error = await failureOf(open('http://127.0.0.1/file', { persist, fetch: () => expect.unreachable() }))
  expect(error).toMatchObject({ code: 'BAD_QUERY', reason: expect.stringMatching(reason) })
})
