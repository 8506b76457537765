import { readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { BatchCache, open, ParquetError } from '../../src/index.ts'
import { failureOf, folderWith, serverWith } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { tables } from '../support/arbitraries.ts'
import { column, WRITTEN_FORM, writeParquet } from '../support/writer.ts'
import { largeWhenDecoded } from './large.ts'
import {
  DIVISIONS,
  ENTRIES,
  killThreads,
  MANY_GROUPS,
  ONE_GROUP,
  openAsFile,
  pathOf,
  postedMessages,
  ROWS,
  threads,
} from './support.ts'

const QUERIES = [
  {},
  { columns: ['items.price', 'id'], rowNumber: 'row', fileName: 'file' },
  { where: 'id >= 700 AND id < 1900', batchRows: 200 },
  { where: "shop.name = 'Butikk nº 3'", dictionaries: 'keep', structLayout: 'compact' },
  { where: 'any(items.price > 30)', offset: 300, limit: 700 },
  { where: 'id < 0' },
  { offset: 1010, limit: 900 },
  { limit: 3 },
  { engine: 'row', where: 'id > 2500', pruning: false },
]

describe.each(DIVISIONS)('divided by %s', (dividedBy, bytes) => {
  test('explain() says so', async () => {
    const explanation = await (await open(bytes)).scan({ workers: 2 }).explain()
    expect(explanation.workers).toEqual({ count: 2, dividedBy, transfer: 'transfer' })
    expect(String(explanation)).toMatch(/Workers +2, by .*\nTransfer +transfer/)
  })

  test.each(QUERIES)('%j gives the rows, counts and progress of one thread', async query => {
    const dataset = await openAsFile(bytes)
    const read = async workers => {
      const progress = []
      const scan = dataset.scan({
        ...query,
        workers,
        onProgress: ({ rows, totalBytes }) => progress.push([rows, totalBytes]),
      })
      const table = await scan.toTable()
      const { bytesRead, requests, pagesRead, ...counts } = table.metrics
      // A filter's column may be read by two workers, each with the chunk's dictionary and index.
      const reads = dividedBy === 'rowGroup' || !query.where ? { bytesRead, pagesRead } : {}
      return { rows: table.toRows(ENTRIES), progress, ...counts, ...reads, count: await scan.count() }
    }
    expect(await read(3)).toEqual(await read(0))
  })

  test('batchBytes bounds the whole batch', async () => {
    const table = await (await open(bytes)).scan({ workers: 2, batchBytes: 8000 }).toTable()
    expect(table.toRows(ENTRIES)).toEqual(ROWS)
    expect(Math.max(...table.batches.map(batch => batch.numRows))).toBeLessThan(200)
  })

  test('batches of one chunk share a kept dictionary', async () => {
    const table = await (await open(bytes)).scan({ workers: 2, dictionaries: 'keep', batchRows: 125 }).toTable()
    const [first, second] = table.batches.map(batch => batch.column('shop').as('struct').children[0].as('dictionary'))
    expect(first.dictionary).toBe(second.dictionary)
    expect(table.toRows(ENTRIES)).toEqual(ROWS)
  })

  test('narrow() applies to batches that were decoded ahead', async () => {
    const run = (await open(bytes)).scan({ workers: 2, batchRows: 100, limit: 1500 }).run()
    const rows = []
    for await (const batch of run) {
      rows.push(...batch.toRows(ENTRIES))
      if (rows.length === 100) run.narrow('shop.name IS NOT NULL')
    }
    expect(rows).toEqual([...ROWS.slice(0, 100), ...ROWS.slice(100).filter(row => row.shop)].slice(0, 1500))
  })

  test('the work of a killed worker is done again, each row once', async () => {
    const rows = []
    for await (const batch of (await open(bytes)).scan({ workers: 2, batchRows: 100 })) {
      rows.push(...batch.toRows(ENTRIES))
      if (rows.length === 100 || rows.length === 1600) await killThreads()
    }
    expect(rows).toEqual(ROWS)
  })

  test('workers that die during every read give an error', async () => {
    let isDeadly = false
    const read = async (offset, length) => {
      if (isDeadly) await killThreads()
      return bytes.subarray(offset, offset + length)
    }
    const dataset = await open({ byteLength: bytes.length, name: 'orders', read })
    isDeadly = true
    const error = await failureOf(dataset.scan({ workers: 2 }).toTable())
    expect(error).toMatchObject({ code: 'WORKER', location: { file: 'orders', rowGroup: 0 } })
    isDeadly = false
    await killThreads()
    expect(await dataset.scan({ workers: 2 }).toRows(ENTRIES)).toEqual(ROWS)
  })

  test('cancelling ends a run whose source never answers', async () => {
    const controller = new AbortController()
    let isStuck = false
    const read = (offset, length) => {
      if (!isStuck) return bytes.subarray(offset, offset + length)
      controller.abort('enough')
      return new Promise(() => {})
    }
    const dataset = await open({ byteLength: bytes.length, read })
    isStuck = true
    await expect(dataset.scan({ workers: 2, signal: controller.signal }).toTable()).rejects.toBe('enough')
  })

  test('damage gives the error of one thread', async () => {
    const damaged = bytes.slice().fill(0xff, 4, 40)
    const dataset = await openAsFile(damaged)
    const [here, there] = await Promise.all([0, 2].map(workers => failureOf(dataset.scan({ workers }).toTable())))
    expect(there).toBeInstanceOf(ParquetError)
    expect([there.code, there.message, there.location]).toEqual([here.code, here.message, here.location])
  })

  test('limits hold', async () => {
    const dataset = await open(bytes, { limits: { scanBytes: 50_000 } })
    expect((await failureOf(dataset.scan({ workers: 2 }).toTable())).message).toMatch(/limits.scanBytes/)
  })
})

test('tables of any shape come back as they were written', async () => {
  const layouts = fc.record({
    rowGroupRows: fc.constantFrom(undefined, 5),
    structLayout: fc.constantFrom('aligned', 'compact'),
  })
  await fc.assert(
    fc.asyncProperty(tables(), layouts, async ({ fields, rows }, { rowGroupRows, structLayout }) => {
      const dataset = await open(writeParquet(fields, rows, { rowGroupRows }))
      expect(await dataset.scan({ workers: 3, structLayout }).toRows(WRITTEN_FORM)).toEqual(rows)
    }),
    { seed: 61, numRuns: 40 },
  )
})

describe('sources', () => {
  const LARGE_ROWS = Array.from({ length: 40_000 }, (_, id) => ({ id }))
  const LARGE = writeParquet([column('id', 'int32')], LARGE_ROWS, { rowGroupRows: 10_000 })
  const answers = messages => messages().filter(message => message?.value instanceof Uint8Array).length

  test('a path, a URL and shared memory are read by the workers themselves', async () => {
    const server = await serverWith({ a: LARGE })
    const shared = new Uint8Array(new SharedArrayBuffer(LARGE.length))
    shared.set(LARGE)
    const messages = postedMessages()
    for (const source of [pathOf(LARGE), server.url('a'), shared]) {
      const dataset = await open(source, { headers: { 'x-token': 'yes' } })
      expect(await dataset.scan({ workers: 2 }).toRows()).toEqual(LARGE_ROWS)
    }
    expect(answers(messages)).toBe(0)
    expect(new Set(server.requests.map(({ headers }) => headers['x-token']))).toEqual(new Set(['yes']))
  })

  test('bytes, a Blob and a custom fetch are read through the coordinator', async () => {
    const server = await serverWith({ a: LARGE })
    let fetches = 0
    const countingFetch = (...request) => ++fetches && fetch(...request)
    const messages = postedMessages()
    for (const source of [LARGE, new Blob([LARGE]), server.url('a')]) {
      const before = answers(messages)
      expect(await (await open(source, { fetch: countingFetch })).scan({ workers: 2 }).toRows()).toEqual(LARGE_ROWS)
      expect(answers(messages)).toBeGreaterThan(before)
    }
    expect(fetches).toBe(server.requests.length)
  })

  test("a source's own error is the cause", async () => {
    const cause = new Error('disk on fire')
    const read = (offset, length) =>
      offset < 100 ? Promise.reject(cause) : MANY_GROUPS.subarray(offset, offset + length)
    const error = await failureOf((await open({ byteLength: MANY_GROUPS.length, read })).scan({ workers: 2 }).toTable())
    expect(error.code).toBe('IO')
    expect(error.cause).toBe(cause)
  })

  test('a file that has changed since it was opened is an error', async () => {
    const files = { a: LARGE }
    const path = pathOf(LARGE)
    const datasets = [await open(path), await open((await serverWith(files)).url('a'))]
    files.a = LARGE.slice().fill(1, 100, 104)
    writeFileSync(path, ONE_GROUP)
    for (const dataset of datasets) {
      expect((await failureOf(dataset.scan({ workers: 2 }).toTable())).message).toMatch(/has changed/)
    }
  })

  test('many files keep their order and their folder columns, and a bad one fails in its turn', async () => {
    const names = Array.from({ length: 40 }, (_, i) => `day=${10 + i}/part.parquet`)
    const files = Object.fromEntries(names.map((name, i) => [name, ordersFile(orders(5, 5 * i))]))
    const rows = []
    const scan = (await open(folderWith({ ...files, 'day=99/part.parquet': 'junk' }))).scan({ workers: 2 })
    const error = await failureOf(async () => {
      for await (const batch of scan) rows.push(...batch.toRows(ENTRIES))
    })
    expect(rows).toEqual(orders(200).map(row => ({ ...row, day: 10 + Math.floor(row.id / 5) })))
    expect(error.location.file).toMatch(/day=99/)
  })

  test.each([
    ['gcm-128', { footerKey: Uint8Array.from({ length: 16 }, (_, i) => i + 1) }],
    ['column-keys', { keyRetriever: key => Buffer.from(JSON.parse(Buffer.from(key).toString()).wrappedDEK, 'base64') }],
  ])('the encrypted file %s', async (name, decryption) => {
    const dataset = await open(readFileSync(`fixtures/encrypted/${name}.parquet.encrypted`), { decryption })
    for (const query of [{ workers: 1 }, { workers: 2 }, { workers: 2, where: 'id = 7' }]) {
      const rows = await dataset.scan(query).toRows()
      expect(rows).toHaveLength(query.where ? 1 : 60)
      expect(rows).toEqual(await dataset.scan({ ...query, workers: 0 }).toRows())
    }
  })
})

describe('a consumer that stops taking batches', () => {
  /** Takes one batch, then lets the same threads finish the whole scan for a second consumer. */
  async function metricsAtRest(scan) {
    await killThreads()
    const run = scan.run()
    const batches = run[Symbol.asyncIterator]()
    onTestFinished(() => batches.return())
    await batches.next()
    await scan.toTable()
    return run.metrics
  }

  test('stops the workers a few row groups ahead', async () => {
    const scan = (await open(MANY_GROUPS)).scan({ workers: 2, columns: ['id'] })
    expect((await metricsAtRest(scan)).pagesRead).toBeLessThanOrEqual(4 * 3)
  })

  test('stops a worker within a row group', async () => {
    const scan = (await open(ONE_GROUP)).scan({ workers: 1, columns: ['id'], batchRows: 1 })
    expect((await metricsAtRest(scan)).pagesRead).toBeLessThanOrEqual(3)
  })
})

test("threads are used again, and 'auto' starts none for a small file", async () => {
  const dataset = await open(MANY_GROUPS)
  await killThreads()
  expect((await dataset.scan({ workers: 'auto' }).toTable()).numRows).toBe(3000)
  expect((await dataset.scan({ workers: 'auto' }).explain()).workers).toBeUndefined()
  expect(threads.size).toBe(0)
  await Promise.all([1, 2, 3].map(() => dataset.scan({ workers: 2 }).toTable()))
  expect(threads.size).toBe(2)
})

test("'auto' uses the cores for a large scan, but not for its first rows", async () => {
  const dataset = await open(largeWhenDecoded())
  const countFor = async options => (await dataset.scan({ workers: 'auto', ...options }).explain()).workers?.count ?? 1
  expect([await countFor({}), await countFor({ limit: 3 })]).toEqual([Math.min(4, availableParallelism()), 1])
  expect((await dataset.scan({ workers: 'auto' }).toTable()).column('blank').nullCount).toBe(40)
})

describe('the transfer mode', () => {
  test.each([
    ['caller', 'auto', 'transfer', undefined],
    ['caller', 'handle', 'transfer', "the caller's code takes no handles"],
    ['cache', 'auto', 'handle', undefined],
    ['cache', 'transfer', 'transfer', undefined],
    ['cache', 'ipc', 'handle', 'only the shuffle writer reads Arrow IPC'],
    ['shuffle', 'ipc', 'ipc', undefined],
  ])('to the %s, asked to be %s, is %s', async (consumer, asked, transfer, fallback) => {
    const { workers } = await (await open(MANY_GROUPS)).scan({ workers: 2, transfer: asked }).explain({ consumer })
    expect(workers).toEqual({ count: 2, dividedBy: 'rowGroup', transfer, fallback })
  })

  test('an import by handles outlives its workers', async () => {
    const onProgress = ({ rows }) => rows === 500 && killThreads()
    const scan = (await open(MANY_GROUPS)).scan({ workers: 2, batchRows: 50, dictionaries: 'keep', onProgress })
    const before = [...threads]
    const table = await new BatchCache({ maxBytes: 2 ** 26 }).import(scan)
    expect(await table.scan().toRows(ENTRIES)).toEqual(ROWS)
    expect(before.filter(thread => threads.has(thread))).toEqual([])
  })

  test('a cache is fed by handles, and its own scans stay on this thread', async () => {
    const messages = postedMessages()
    const scan = (await open(MANY_GROUPS)).scan({
      workers: 2,
      where: 'id >= 100',
      dictionaries: 'keep',
      batchRows: 100,
    })
    const table = await new BatchCache({ maxBytes: 2 ** 26 }).import(scan)
    expect(messages().find(message => message?.method === 'decode').value.transfer).toBe('handle')
    expect(await table.scan({ workers: 2 }).toRows(ENTRIES)).toEqual(ROWS.slice(100))
    expect((await table.scan({ workers: 2 }).explain()).workers).toBeUndefined()
  })
})
