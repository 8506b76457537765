import { describe, expect, test, vi } from 'vitest'
import { BatchCache, open } from '../../src/index.ts'
import { WorkerExecutor } from '../../src/workers/executor.ts'
import { drain, idsOf, ORDER_FIELDS, openWatched, ordersFile, range } from '../scan/support.ts'
import { column, writeParquet } from '../support/writer.ts'
import { badQuery, ids, ORDERS, openRemote, orderRoutes, sortedBy } from './support.ts'

const routes = await orderRoutes()
const [[file], , [files]] = routes
const where = "shop.country = 'NO'"
const PASSING = ORDERS.filter(row => row.shop?.country === 'NO')
const sizes = batches => batches.map(batch => batch.numRows)

describe('take', () => {
  test.each([[[3999, 0, 700, 699, 700, 1400]], [range(0, 2000).map(i => (i * 37) % 3001)], [[]]])(
    'gives the rows in the order asked for (%#)',
    async positions => {
      for (const [source, route] of routes) {
        const table = await source.take(positions, route)
        expect(JSON.stringify(table.toRows())).toBe(JSON.stringify(positions.map(i => ORDERS[i])))
        expect(table.metrics).toMatchObject({ rowsReturned: positions.length, rowsDecoded: new Set(positions).size })
      }
    },
  )

  test('takes any iterable, bigints too, and copies it at once', async () => {
    const positions = BigInt64Array.of(701n, 5n)
    const pending = files.take(positions, { columns: ['id'], rowNumber: 'n' })
    positions.fill(0n)
    expect((await pending).toRows()).toEqual([
      { id: 701, n: 1n },
      { id: 5, n: 5n },
    ])
  })

  test('fetches only the pages that hold the rows', async () => {
    const { dataset, fetchedPages } = await openWatched(ordersFile())
    const { metrics } = await dataset.take([3950, 120], { columns: ['shop.rank'] })
    expect(fetchedPages()).toEqual(['rank 0.1', 'rank 3.9'])
    expect(metrics).toMatchObject({ rowGroupsRead: 2, rowGroupsPruned: 2 })
  })

  test('gives large values from several row groups, some of which have a dictionary', async () => {
    const rows = range(0, 12).map(id => ({ text: id === 5 ? null : String(id).padEnd(3000, '.') }))
    const write = (some, encoding) => writeParquet([column('text', 'string')], some, { encoding, rowGroupRows: 4 })
    const dataset = await open([write(rows.slice(0, 9), 'PLAIN'), write(rows.slice(9), 'RLE_DICTIONARY')])
    const positions = [11, 0, 5, 8, 0, 4, 3]
    expect((await dataset.take(positions, { dictionaries: 'keep' })).toRows()).toEqual(positions.map(i => rows[i]))
  })

  test('shares the columns of a large row group among workers', async () => {
    const divided = vi.spyOn(WorkerExecutor.prototype, 'divided')
    const rows = range(0, 300).map(id => ({ id, text: String(id).padEnd(1000, '.') }))
    const dataset = await open(writeParquet([column('id', 'int32'), column('text', 'string')], rows))
    const table = await dataset.take([299, 3, 4], { workers: 2, rowNumber: 'n' })
    expect(table.toRows()).toEqual([299, 3, 4].map(id => ({ ...rows[id], n: BigInt(id) })))
    expect(divided).toHaveBeenCalledOnce()
    expect(table.metrics.pagesRead).toBeGreaterThan(0)
  })

  test('reads many remote files in a few round trips', async () => {
    const bytes = writeParquet(ORDER_FIELDS, ORDERS, { rowGroupRows: 500, pageIndex: true })
    const { dataset, trips } = await openRemote(range(0, 12).map(() => bytes))
    const positions = range(0, 96).map(i => i * 500 + 3)
    expect(ids((await dataset.take(positions)).toRows())).toEqual(positions.map(i => i % 4000))
    expect(trips.count).toBeLessThan(15)
  })

  test.each([
    [[1, 4000], {}, /position 4,000, but the table has 4,000 rows/],
    [[-1], {}, /whole number, 0 or more, not -1/],
    [[1.5], {}, /not 1.5/],
    [['1'], {}, /not a value of type string/],
    [7, {}, /one array or other iterable/],
    [[1], { where }, /Unknown take option "where"/],
    [[1], { columns: ['idd'] }, /Did you mean "id"/],
  ])('refuses %j with %j', async (positions, options, message) => {
    await expect(files.take(positions, options)).rejects.toMatchObject(badQuery(message))
  })

  test('is cancelled by its signal', async () => {
    await expect(file.take([1], { signal: AbortSignal.abort('no') })).rejects.toBe('no')
  })
})

describe('sample', () => {
  const sample = { rows: 50, seed: 7 }

  test.each([undefined, where, 'id >= 1234'])('is the same on every route (%s)', async where => {
    const rows = await file.scan({ where, sample }).toRows()
    expect(ids(rows)).toEqual([...new Set(ids(rows))].sort((a, b) => a - b))
    expect(rows).toEqual(ids(rows).map(id => ORDERS[id]))
    const imported = await new BatchCache({ maxBytes: 2 ** 26 }).import(files.scan({ where }))
    expect(await imported.scan({ sample }).toRows()).toEqual(rows)
    for (const [source, route] of routes) {
      const scan = source.scan({ ...route, where, sample })
      expect(await scan.toRows()).toEqual(rows)
      expect(await scan.count()).toBe(50)
    }
  })

  test('gives every pair of rows the same chance', async () => {
    const rows = range(0, 6).map(id => ({ id }))
    const dataset = await open(writeParquet([column('id', 'int32')], rows))
    const counts = new Map()
    for (let seed = 0; seed < 1500; seed++) {
      const pair = String(ids(await dataset.scan({ sample: { rows: 2, seed } }).toRows()))
      counts.set(pair, (counts.get(pair) ?? 0) + 1)
    }
    expect(counts.size).toBe(15)
    // With 14 degrees of freedom, chance exceeds 36 once in a thousand.
    expect([...counts.values()].reduce((sum, count) => sum + (count - 100) ** 2 / 100, 0)).toBeLessThan(36)
  })

  test('differs from run to run without a seed, and may be all rows or none', async () => {
    const scan = file.scan({ sample: { rows: 50 } })
    expect(await scan.toRows()).not.toEqual(await scan.toRows())
    for (const rows of [5000, Number.POSITIVE_INFINITY]) {
      expect(await file.scan({ where, sample: { rows } }).toRows()).toEqual(PASSING)
    }
    expect(await file.scan({ sample: { rows: 0 } }).toRows()).toEqual([])
  })

  test('decodes only its own rows where there is no filter', async () => {
    expect((await file.scan({ sample }).toTable()).metrics.rowsDecoded).toBe(50)
  })

  test('comes before the order, the offset, the limit, narrowing and aggregation', async () => {
    const drawn = await file.scan({ where, sample }).toRows()
    for (const [source, route] of routes) {
      const scan = options => source.scan({ ...route, where, sample, ...options })
      expect(await scan({ offset: 45, limit: 20 }).toRows()).toEqual(drawn.slice(45))
      expect(await scan({ offset: 45, limit: 20 }).count()).toBe(5)
      const top = await scan({ columns: ['id'], rowNumber: 'n', orderBy: 'shop.rank', offset: 1, limit: 4 }).toRows()
      expect(ids(top)).toEqual(ids(sortedBy(drawn, row => row.shop.rank).slice(1, 5)))
      if (source === file) expect(top.map(row => Number(row.n))).toEqual(ids(top))
      const groups = await scan({}).aggregate({ values: { n: 'count(*)', last: 'max(id)' } })
      expect(groups.toRows()).toEqual([{ n: 50n, last: drawn[49].id }])

      const run = scan({ batchRows: 10, fullBatches: true }).run()
      const seen = []
      for await (const batch of run) if (seen.push(...batch.toRows()) === 10) run.narrow('shop.rank < 500')
      expect(seen).toEqual(drawn.filter((row, i) => i < 10 || row.shop.rank < 500))
    }
  })

  test('is explained and estimated, and has no splits', async () => {
    const scan = file.scan({ sample, limit: 20 })
    expect(String(await scan.explain())).toContain('Sample      50 rows, seed 7')
    expect(await scan.estimate()).toMatchObject({ rows: 20, exact: true, columns: { 0: { min: 0, max: 3999 } } })
    await expect(file.scan({ sample }).splits()).rejects.toMatchObject(badQuery(/an order or a sample/))
  })

  test('is imported once for a seed, and evicted rows of any are drawn again alike', async () => {
    const cache = new BatchCache({ maxBytes: 20_000 })
    expect(await cache.import(file.scan({ sample }))).toBe(await cache.import(file.scan({ sample })))
    const scan = file.scan({ where, sample: { rows: 900 }, batchRows: 100 })
    const table = await cache.import(scan)
    expect(await cache.import(scan)).not.toBe(table)
    const again = await table.scan().toTable()
    expect(again.metrics.pagesRead).toBeGreaterThan(0)
    const drawn = idsOf((await table.scan({ columns: ['id'] }).toTable()).batches)
    expect(again.toRows()).toEqual(drawn.map(id => ORDERS[id]))
  })

  test.each([
    [10, /must be { rows, seed }/],
    [{ rows: -1 }, /must be { rows, seed }/],
    [{ rows: 1, seed: 'a' }, /seed must be a finite number/],
    [{ rows: 1, sed: 1 }, /Did you mean "seed"/],
  ])('refuses %j', async (sample, message) => {
    await expect(async () => file.scan({ sample }).toRows()).rejects.toMatchObject(badQuery(message))
  })
})

describe('fullBatches', () => {
  const options = { where, batchRows: 256, fullBatches: true }

  test('runs across row groups, files and filtered rows', async () => {
    for (const [source, route] of routes) {
      const table = await source.scan({ ...route, ...options, offset: 3, limit: 1100 }).toTable()
      expect(sizes(table.batches)).toEqual([256, 256, 256, 256, 76])
      expect(table.toRows()).toEqual(PASSING.slice(3, 1103))
      expect(table.metrics.rowsReturned).toBe(1100)
      expect(table.batches.every(batch => batch.column('shop').structOffsets)).toBe('structLayout' in route)
    }
  })

  test('ends a batch early only for its bytes', async () => {
    const scan = files.scan({ columns: ['id'], fullBatches: true, batchBytes: 6000 })
    expect(sizes(await drain(scan))).toEqual([1500, 1500, 1000])
    expect(sizes(await drain(files.scan({ fullBatches: true, batchBytes: 1, limit: 3 })))).toEqual([1, 1, 1])
  })

  test('narrows the rows that it was holding back', async () => {
    for (const [source, route] of routes) {
      const run = source.scan({ ...route, ...options, columns: ['id'], offset: 3, limit: 700 }).run()
      const batches = []
      for await (const batch of run) run.narrow(`shop.rank >= ${batches.push(batch) * 100}`)
      const second = PASSING.slice(259).filter(row => row.shop.rank >= 100)
      const third = second.slice(256).filter(row => row.shop.rank >= 200)
      expect(sizes(batches)).toEqual([256, 256, 188])
      expect(idsOf(batches)).toEqual(ids([...PASSING.slice(3, 259), ...second.slice(0, 256), ...third.slice(0, 188)]))
    }
  })

  test('shapes the batches of an import, which are decoded again across files', async () => {
    const table = await new BatchCache({ maxBytes: 20_000 }).import(files.scan(options))
    const again = await table.scan().toTable()
    expect(sizes(again.batches)).toEqual([256, 256, 256, 256, PASSING.length - 1024])
    expect(again.metrics.pagesRead).toBeGreaterThan(0)
    expect(again.toRows()).toEqual(PASSING)
  })
})
