// Workers fetch a remote source's row groups long before they decode them.
import { describe, expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { rangeReply } from '../io/support/file-server.ts'
import { noise, serverWith } from '../io/support/helpers.ts'
import { column, writeParquet } from '../support/writer.ts'
import { killThreads } from './support.ts'

const FIELDS = [column('id', 'int32'), column('label', 'int32'), column('blob', 'binary')]
const fileOf = (count, blobBytes, rowGroupRows) => {
  const blob = noise(blobBytes)
  const rows = Array.from({ length: count }, (_, id) => ({ id, label: id % 7, blob }))
  const perColumn = ({ name }) => ({ statistics: name !== 'blob' })
  return writeParquet(FIELDS, rows, { codec: 'UNCOMPRESSED', rowGroupRows, perColumn })
}
/** 300 row groups, too far apart for their requests to be merged. */
const FILE = fileOf(3000, 4000, 10)
const idsOf = async scan => (await scan.toRows()).map(({ id }) => id)

/** Opens `files` over a fetch that waits for `delay()` before each answer after the opening. */
async function openDelayed(files, delay = () => undefined) {
  const traffic = { bytes: 0, waiting: 0, widest: 0 }
  let isOpen = false
  const fetch = async (url, { headers }) => {
    const { body, ...init } = rangeReply(files[Number(new URL(url).pathname.slice(1))], headers.range)
    if (isOpen) {
      traffic.bytes += body.length
      traffic.widest = Math.max(traffic.widest, ++traffic.waiting)
      await delay(traffic)
      traffic.waiting--
    }
    return new Response(body, init)
  }
  const urls = files.map((_, i) => `http://127.0.0.1/${i}`)
  const dataset = await open(urls, { fetch })
  isOpen = true
  return { dataset, traffic }
}

test.each([
  { columns: ['id'] },
  { columns: ['id'], offset: 15, limit: 2000 },
  { columns: ['id'], where: 'label < 2' },
  { columns: ['id'], where: 'label < 2', offset: 700 },
  { columns: ['id'], where: 'label < 2', limit: 1500 },
])('%j has 128 requests in flight, and no more', async options => {
  let release: () => void
  const released = new Promise<void>(resolve => {
    release = resolve
  })
  const { dataset, traffic } = await openDelayed([FILE], ({ waiting }) => {
    if (waiting === 128) setImmediate(release)
    return released
  })
  const expected = await idsOf((await open(FILE)).scan(options))
  expect(await idsOf(dataset.scan({ ...options, workers: 2 }))).toEqual(expected)
  expect(traffic.widest).toBe(128)
})

describe.each([{ limit: 25 }, { where: 'label < 5', limit: 400 }, { offset: 25, limit: 300 }])('%j', options => {
  test.each([
    ['label < 2', 0],
    ['label < 2', 1],
    ['blob IS NOT NULL', 1],
    ['id >= 100', 2],
  ])('narrowed to %s after %i batches gives the rows of one thread', async (predicate, batches) => {
    const read = async (dataset, workers) => {
      const run = dataset.scan({ ...options, columns: ['id'], batchRows: 3, workers }).run()
      const ids = []
      let taken = 0
      if (batches === 0) run.narrow(predicate)
      for await (const batch of run) {
        ids.push(...batch.column('id'))
        if (++taken === batches) run.narrow(predicate)
      }
      return ids
    }
    expect(await read((await openDelayed([FILE])).dataset, 2)).toEqual(await read(await open(FILE), 0))
  })
})

test('a narrowed filter does not fetch the waiting row groups again', async () => {
  const { dataset, traffic } = await openDelayed([FILE])
  const run = dataset.scan({ workers: 2 }).run()
  let count = 0
  for await (const batch of run) {
    if (count === 0) run.narrow('label < 7')
    count += batch.numRows
  }
  expect(count).toBe(3000)
  expect(traffic.bytes).toBeLessThan(1.1 * FILE.length)
})

test('row groups that were waiting on a killed worker are read by another', async () => {
  const { dataset } = await openDelayed([FILE])
  const ids = []
  for await (const batch of dataset.scan({ columns: ['id'], workers: 2 })) {
    if (ids.push(...batch.column('id')) === 50) await killThreads()
  }
  expect(ids).toEqual(Array.from({ length: 3000 }, (_, id) => id))
})

test('a consumer that stops has 64 MiB fetched for each worker, and only a few row groups decoded', async () => {
  const file = fileOf(50, 80_000, 50)
  const { dataset, traffic } = await openDelayed(Array(60).fill(file))
  const run = dataset.scan({ workers: 2 }).run()
  for await (const _ of run) {
    // The same threads serve a second scan, by the end of which they have done all that they may for the first.
    await (await openDelayed([FILE])).dataset.scan({ workers: 2 }).toTable()
    break
  }
  // The footers and the row group that fills the budget come on top.
  expect(traffic.bytes).toBeLessThan(1.2 * 2 ** 27)
  expect(run.metrics.pagesRead).toBeLessThanOrEqual(10 * FIELDS.length)
})

test('a host that redirects is asked once, not by each worker', async () => {
  const store = await serverWith({ file: FILE })
  const hub = await serverWith({}, () => ({ status: 302, headers: { location: store.url('file') } }))
  const dataset = await open(hub.url('file'))
  expect(await idsOf(dataset.scan({ columns: ['id'], workers: 2 }))).toHaveLength(3000)
  expect(hub.requests).toHaveLength(1)
})
