// Round trips do not grow with the number of columns, and grow with row groups and files only in waves.
import { beforeAll, describe, expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { column, writeParquet } from '../support/writer.ts'
import { failureOf, noise } from './support/helpers.ts'
import { openInWaves } from './support/waves.ts'

const FIELDS = [column('id', 'int32'), column('label', 'int32'), column('blob', 'binary')]
const BLOBS = noise(100_000)
/** Labels repeat every 7 rows, and ids are scattered so that no statistics rule a row group out. */
const rowsOf = (count, blobBytes, first = 0) =>
  Array.from({ length: count }, (_, i) => ({
    id: (2 * (first + i) * 7919) % 1_000_000,
    label: (first + i) % 7,
    blob: BLOBS.subarray(i % 1000, (i % 1000) + blobBytes),
  }))
const fileOf = (rows, options) => writeParquet(FIELDS, rows, { codec: 'UNCOMPRESSED', statistics: true, ...options })

const GROUPS = 60
const ROWS = rowsOf(10 * GROUPS, 4000)
const LAYOUTS = {
  'one page to a chunk': fileOf(ROWS, { rowGroupRows: 10 }),
  'pages without an index': fileOf(ROWS, { rowGroupRows: 10, pageRows: 2 }),
  'pages with an index': fileOf(ROWS, { rowGroupRows: 10, pageRows: 2, pageIndex: true }),
}
const idsOf = async scan => (await scan.toRows()).map(({ id, blob }) => [id, blob?.[0]])

// Code that loads on first use would split a wave.
beforeAll(async () => {
  const dataset = await open(LAYOUTS['pages with an index'])
  const scan = dataset.scan({ where: 'label = 1', orderBy: 'id', limit: 1, engine: 'row' })
  await Promise.all([
    scan.toRows(),
    scan.explain(),
    scan.estimate(),
    scan.aggregate({ by: ['label'] }),
    dataset.take([1]),
  ])
})

describe.each(Object.entries(LAYOUTS))(`${GROUPS} row groups of %s`, (_, file) => {
  test.each([
    [{}, 1],
    [{ limit: 5 }, 1],
    [{ offset: 305, limit: 100 }, 4],
    [{ where: 'label < 2' }, 4],
    [{ where: 'label < 2', batchRows: 3 }, 4],
    [{ where: 'label < 2', offset: 100 }, 5],
    [{ where: 'label < 2', offset: 50, limit: 100 }, 12],
    [{ where: 'label < 2', columns: ['label'] }, 2],
    [{ where: 'id = 77777', limit: 1 }, 18],
    [{ where: 'label < 2', engine: 'row' }, 3],
    [{ where: 'label < 2', orderBy: 'id', limit: 20 }, 12],
  ])('%j takes at most %i', async (options, most) => {
    const { dataset, traffic } = await openInWaves([file])
    expect(await idsOf(dataset.scan(options))).toEqual(await idsOf((await open(file)).scan(options)))
    expect(traffic.waves).toBeLessThanOrEqual(most)
  })

  test.each([
    ['count()', dataset => dataset.scan({ where: 'label < 2' }).count(), 2],
    ['explain()', async dataset => (await dataset.scan({ where: 'label < 2' }).explain()).rows, 2],
    [
      'aggregate()',
      async dataset => (await dataset.scan({ where: 'id > 5' }).aggregate({ by: ['label'] })).toRows(),
      3,
    ],
    ['take()', async dataset => idsOf(await dataset.take(ROWS.flatMap((_, i) => (i % 11 === 0 ? [i] : [])))), 4],
  ])('%s takes a few', async (_, query, most) => {
    const { dataset, traffic } = await openInWaves([file])
    expect(await query(dataset)).toEqual(await query(await open(file)))
    expect(traffic.waves).toBeLessThanOrEqual(most)
  })

  test('a filter that is narrowed on the way fetches no page twice', async () => {
    const { dataset, traffic } = await openInWaves([file])
    const run = dataset.scan().run()
    const ids = []
    for await (const batch of run) {
      if (ids.length === 0) run.narrow('label < 2')
      ids.push(...batch.column('id'))
    }
    expect(ids).toEqual(ROWS.filter(({ label }, i) => i < 10 || label < 2).map(({ id }) => id))
    expect(traffic.waves).toBeLessThanOrEqual(3)
    expect(traffic.bytes).toBeLessThan(1.02 * file.length)
  })
})

test.each([{ limit: 10 }, { where: 'c3 < 50' }])('%j takes as many for 200 columns as for 20', async options => {
  const wavesFor = async count => {
    const names = Array.from({ length: count }, (_, i) => `c${i}`)
    const rows = Array.from({ length: 400 }, (_, i) => Object.fromEntries(names.map(name => [name, i % 100])))
    const fields = [...names.map(name => column(name, 'int32')), column('last', 'binary')]
    rows.at(-1).last = BLOBS
    const file = writeParquet(fields, rows, { codec: 'UNCOMPRESSED', rowGroupRows: 200, pageRows: 50 })
    const { dataset, traffic } = await openInWaves([file])
    expect((await dataset.scan({ ...options, columns: names }).toRows()).at(-1).c9).toBe(options.limit ? 9 : 49)
    return traffic.waves
  }
  expect(await wavesFor(200)).toBeLessThanOrEqual(Math.min(4, await wavesFor(20)))
})

describe('200 small files', () => {
  const files = Array.from({ length: 200 }, (_, i) => fileOf(rowsOf(10, 1, 10 * i), {}))

  test.each([
    ['estimate()', async dataset => (await dataset.scan().estimate()).rows, 2000, 4],
    ['count()', dataset => dataset.scan().count(), 2000, 2],
    ['a lookup that finds nothing', dataset => dataset.scan({ where: 'id = 77777', limit: 1 }).count(), 0, 5],
    ['top-k', async dataset => (await dataset.scan({ orderBy: 'id', limit: 3 }).toTable()).numRows, 3, 4],
  ])('%s opens them in waves', async (_, query, expected, most) => {
    const { dataset, traffic } = await openInWaves(files)
    expect(await query(dataset)).toBe(expected)
    expect(traffic.requests).toBe(199)
    expect(traffic.widest).toBeLessThanOrEqual(128)
    expect(traffic.waves).toBeLessThanOrEqual(most)
  })

  test('mergeSchemas opens them in waves', async () => {
    const { opening } = await openInWaves(files, { mergeSchemas: true })
    expect(opening).toMatchObject({ requests: 200, widest: 128 })
  })

  test('a limit that the first file meets opens no other', async () => {
    const { dataset, traffic, settled } = await openInWaves(files)
    expect(await dataset.scan({ limit: 10 }).toRows()).toHaveLength(10)
    expect(await dataset.scan({ where: 'label = 3', limit: 1 }).toRows()).toHaveLength(1)
    await settled()
    expect(traffic.requests).toBe(0)
  })
})

test('a small filter column comes with its dictionary, unless the filter is a lookup', async () => {
  const file = fileOf(ROWS, { rowGroupRows: 10, statistics: false, encoding: 'RLE_DICTIONARY' })
  const trafficOf = async where => {
    const { dataset, traffic } = await openInWaves([file])
    expect(await dataset.scan({ where }).count()).toBe(await (await open(file)).scan({ where }).count())
    return traffic
  }
  const [range, lookup] = [await trafficOf('label < 2'), await trafficOf('label = 9')]
  expect([range.waves, lookup.waves]).toEqual([1, 1])
  expect(lookup.bytes).toBeLessThan(range.bytes)
})

test('a lookup fetches the indexes, its key and one page of each other column', async () => {
  const rows = rowsOf(2000, 1000).map((row, id) => ({ ...row, id }))
  const { dataset, traffic } = await openInWaves([fileOf(rows, { rowGroupRows: 500, pageRows: 50, pageIndex: true })])
  expect(await dataset.scan({ where: 'id = 777' }).toRows()).toMatchObject([{ id: 777 }])
  expect(traffic.waves).toBe(3)
  expect(traffic.bytes).toBeLessThan(52_000)
})

describe('400 MB in files of 4 MB', () => {
  const file = fileOf(rowsOf(50, 80_000), { statistics: false })
  const files = Array(100).fill(file)

  test.each([{}, { where: 'label < 6' }])('%j fetches under 100 MB ahead of a slow consumer', async options => {
    const { dataset, traffic, settled } = await openInWaves(files)
    for await (const _ of dataset.scan(options)) {
      await settled()
      break
    }
    expect(traffic.bytes).toBeGreaterThan(30e6)
    expect(traffic.bytes).toBeLessThan(100e6)
  })

  test('a filter that is narrowed by a large column keeps to the budget', async () => {
    const { dataset, traffic, settled } = await openInWaves(files)
    const run = dataset.scan({ columns: ['id'] }).run()
    for await (const _ of run) {
      await settled()
      run.narrow('blob IS NOT NULL')
      await settled()
      break
    }
    expect(traffic.bytes).toBeGreaterThan(30e6)
    expect(traffic.bytes).toBeLessThan(100e6)
  })

  test('leaving the loop cancels what is in flight, and starts nothing more', async () => {
    const { dataset, traffic, settled, isWaiting } = await openInWaves(files)
    for await (const _ of dataset.scan()) if (isWaiting()) break
    const { requests } = traffic
    await settled()
    expect(traffic.cancelled).toBeGreaterThan(0)
    expect(traffic.requests).toBe(requests)
  })
})

test('the requests of row groups that a narrowed filter rules out are dropped', async () => {
  const rows = rowsOf(600, 80_000).map((row, id) => ({ ...row, id }))
  const file = fileOf(rows, { rowGroupRows: 50, perColumn: ({ name }) => ({ statistics: name !== 'blob' }) })
  const { dataset, traffic } = await openInWaves([file])
  const run = dataset.scan().run()
  let count = 0
  for await (const batch of run) {
    if (count === 0) run.narrow('id >= 590')
    count += batch.numRows
  }
  expect(count).toBe(60)
  expect(traffic.cancelled > 0 || traffic.bytes < 0.95 * file.length).toBe(true)
})

test('a damaged page that is read ahead fails the scan only in its turn', async () => {
  const file = LAYOUTS['pages without an index'].slice()
  const { rowGroups } = await (await open(file)).files[0].metadata()
  const { dataPageOffset } = rowGroups[30].columns[1]
  file.fill(0xff, dataPageOffset, dataPageOffset + 8)
  const { dataset } = await openInWaves([file])
  let count = 0
  const error = await failureOf(async () => {
    for await (const batch of dataset.scan({ where: 'label < 2' })) count += batch.numRows
  })
  expect(error).toMatchObject({ code: 'CORRUPT', location: { rowGroup: 30, path: ['label'] } })
  expect(count).toBe(ROWS.slice(0, 300).filter(({ label }) => label < 2).length)
})

test.each([true, false])('a row group with damaged metadata is not left out (pruning: %s)', async pruning => {
  const footer = ({ rowGroups }) => {
    rowGroups[2].columns[1].meta.totalCompressedSize = -1
  }
  const file = writeParquet(FIELDS, ROWS.slice(0, 50), { rowGroupRows: 10 }, { footer })
  const { dataset } = await openInWaves([file])
  const error = await failureOf(dataset.scan({ where: 'id > 5 OR label < 2', pruning }).toRows())
  expect(error).toMatchObject({ code: 'CORRUPT', location: { file: 'http://127.0.0.1/0' } })
})
