import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { BatchCache, open } from '../../src/index.ts'
import { shuffle } from '../../src/shuffle/index.node.ts'
import { drain, idsOf, ORDER_FIELDS, openWatched, ordersFile, range } from '../scan/support.ts'
import { column, writeParquet } from '../support/writer.ts'
import { badQuery, ids, ORDERS, openRemote, orderRoutes, sortedBy } from './support.ts'

const routes = await orderRoutes()
const [[file]] = routes
const rankOf = row => row.shop?.rank
const BY_RANK = sortedBy(ORDERS, rankOf, true)
const declaredSorted = (descending = false) => ({
  footer({ rowGroups }) {
    for (const group of rowGroups) group.sortingColumns = [{ column: 0, descending, nullsFirst: true }]
  },
})

function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'intarsia-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

describe('the rows', () => {
  test.each([{}, { limit: 7 }, { offset: 3990 }, { offset: 1500, limit: 30 }, { offset: 4000 }, { limit: 0 }])(
    'are whole and in order with %o',
    async ({ offset = 0, limit = Number.POSITIVE_INFINITY }) => {
      for (const [source, route] of routes) {
        const scan = source.scan({ ...route, orderBy: 'shop.rank DESC', offset, limit })
        const expected = BY_RANK.slice(offset, offset + limit)
        expect(JSON.stringify(await scan.toRows())).toBe(JSON.stringify(expected))
        expect(await scan.count()).toBe(expected.length)
        expect(await scan.estimate()).toMatchObject({ rows: expected.length, exact: true })
      }
    },
  )

  test('of pages do not overlap, however many tie', async () => {
    const expected = ids(sortedBy(ORDERS, row => row.shop?.country))
    for (const [source, route] of routes) {
      const pages = range(0, 4).map(page =>
        source.scan({ ...route, columns: ['id'], orderBy: 'shop.country', offset: page * 1100, limit: 1100 }).toRows(),
      )
      expect(ids((await Promise.all(pages)).flat())).toEqual(expected)
    }
  })

  test.each([undefined, 5])('keep their numbers and files, and only the selected fields (limit %s)', async limit => {
    const options = { columns: ['shop.country'], rowNumber: 'n', fileName: 'f', orderBy: 'shop.rank DESC', limit }
    const expected = BY_RANK.slice(0, limit).map(({ id, shop }) => ({
      shop: shop && { country: shop.country },
      n: BigInt(id),
      f: file.files[0].name,
    }))
    expect(await file.scan(options).toRows()).toEqual(expected)
    const last = await file.scan({ ...options, orderBy: 'f, n DESC' }).toRows()
    expect(last.slice(0, 2).map(row => row.n)).toEqual([3999n, 3998n])
  })

  test('come in batches of the size and layout asked for', async () => {
    const options = { orderBy: 'shop.rank', batchRows: 700, structLayout: 'compact' } as const
    const batches = await drain(file.scan(options))
    expect(batches.map(batch => batch.numRows)).toEqual([700, 700, 700, 700, 700, 500])
    expect(batches[5].column('shop').structOffsets).toBeDefined()
    expect(batches[0].column('shop').field('country').kind).toBe('string')
    const small = await drain(file.scan({ columns: ['id'], orderBy: 'id DESC', batchBytes: 400 }))
    expect(Math.max(...small.map(batch => batch.numRows))).toBeLessThanOrEqual(100)
    expect(idsOf(small)).toEqual(range(0, 4000).reverse())
  })

  test('that are narrowed come from the rest of the order, up to the limit', async () => {
    for (const [source, route] of routes) {
      const options = { columns: ['id'], orderBy: 'shop.rank DESC', offset: 3, limit: 40, batchRows: 10 }
      const run = source.scan({ ...route, ...options }).run()
      const seen = []
      for await (const batch of run) {
        seen.push(...idsOf([batch]))
        if (seen.length === 10) run.narrow("shop.country = 'NO'")
        if (seen.length === 20) run.narrow('id < 2000')
      }
      const second = BY_RANK.slice(13).filter(row => row.shop?.country === 'NO')
      const third = second.slice(10).filter(row => row.id < 2000)
      expect(seen).toEqual(ids([...BY_RANK.slice(3, 13), ...second.slice(0, 10), ...third.slice(0, 20)]))
    }
  })

  test('may be narrowed again while they are being sorted anew', async () => {
    const later = []
    const onProgress = () => later.length > 0 && run.narrow(later.pop())
    const run = file.scan({ columns: ['id'], orderBy: 'id DESC', limit: 6, batchRows: 2, onProgress }).run()
    const seen = []
    for await (const batch of run) {
      if (seen.push(...idsOf([batch])) > 2) continue
      run.narrow('id < 3000')
      later.push('id < 2000')
    }
    expect(seen).toEqual([3999, 3998, 1999, 1998, 1997, 1996])
  })
})

describe('what is read', () => {
  test('a top-k starts with the best row group, and reads other columns for the winners alone', async () => {
    const { dataset, fetchedPages } = await openWatched(ordersFile())
    const table = await dataset.scan({ columns: ['id', 'shop.rank'], orderBy: 'id DESC', limit: 5 }).toTable()
    expect(idsOf(table.batches)).toEqual([3999, 3998, 3997, 3996, 3995])
    expect(table.metrics).toMatchObject({ rowGroupsRead: 1, rowGroupsPruned: 3, rowsReturned: 5 })
    expect(fetchedPages().filter(page => !page.startsWith('id 3.'))).toEqual(['rank 3.9'])
  })

  test('a top-k does not open the files that their folders rule out', async () => {
    const folder = temporaryFolder()
    for (const day of [1, 2, 3]) {
      mkdirSync(join(folder, `day=${day}`))
      writeFileSync(join(folder, `day=${day}`, 'part.parquet'), day === 2 ? 'not a Parquet file' : ordersFile())
    }
    const scan = (await open(folder)).scan({ columns: ['day', 'id'], orderBy: 'day DESC, id DESC', limit: 1 })
    expect(await scan.toRows({ int64: 'number' })).toEqual([{ day: 3, id: 3999 }])
  })

  test('data that is declared to be in order is only scanned', async () => {
    const sorted = await open(ordersFile({}, declaredSorted()), { limits: { queryBytes: 0 } })
    expect(ids(await sorted.scan({ orderBy: 'id' }).toRows())).toEqual(range(0, 4000))
    const page = sorted.scan({ orderBy: 'id', offset: 2500, limit: 3 })
    expect((await page.toTable()).metrics).toMatchObject({ rowsDecoded: 3, rowGroupsRead: 1 })
    expect((await page.explain()).orderBy).toEqual({ keys: ['id'], method: 'none' })
    expect((await sorted.scan({ orderBy: 'id DESC' }).explain()).orderBy.method).toBe('sort')
  })

  test('a declared order does not place NaN', async () => {
    const rows = [2, 1, Number.NaN].map(x => ({ x }))
    const bytes = writeParquet([column('x', 'float64', { required: true })], rows, {}, declaredSorted(true))
    expect(await (await open(bytes)).scan({ orderBy: 'x DESC' }).toRows()).toEqual([rows[2], rows[0], rows[1]])
  })

  test('row groups that do not overlap are sorted one by one, and a deep page passes over them', async () => {
    const small = await open(ordersFile(), { limits: { queryBytes: 30_000 } })
    expect(ids(await small.scan({ columns: ['id'], orderBy: 'id DESC' }).toRows())).toEqual(range(0, 4000).reverse())
    const { metrics, batches } = await file.scan({ orderBy: 'id DESC', offset: 3500 }).toTable()
    expect(idsOf(batches)).toEqual(range(0, 500).reverse())
    expect(metrics).toMatchObject({ rowGroupsRead: 1, rowGroupsPruned: 3 })
  })

  test('winners from many remote row groups come in a few round trips', async () => {
    const bytes = writeParquet(ORDER_FIELDS, ORDERS, { rowGroupRows: 80, statistics: true, pageIndex: true })
    const { dataset, trips } = await openRemote([bytes, bytes, bytes].map(copy => copy.slice()))
    const table = await dataset.scan({ orderBy: 'shop.rank DESC', limit: 300 }).toTable()
    expect(idsOf(table.batches)).toEqual(ids(sortedBy([ORDERS, ORDERS, ORDERS].flat(), rankOf, true).slice(0, 300)))
    expect(table.metrics.rowGroupsRead).toBeGreaterThan(100)
    expect(trips.count).toBeLessThan(30)
  })
})

describe('with the rest of a scan', () => {
  test('explain, estimate and ordering', async () => {
    const scan = file.scan({ columns: ['id', 'shop.rank'], where: 'id >= 1000', orderBy: 'shop.rank DESC', limit: 5 })
    const explanation = await scan.explain()
    expect(explanation).toMatchObject({
      orderBy: { keys: ['shop.rank DESC'], method: 'top-k', firstLeaves: ['id', 'shop.rank'] },
      limit: 5,
      rows: { total: 4000, candidates: 3000 },
    })
    expect(String(explanation)).toContain('Order by    shop.rank DESC (top-k)')
    expect((await scan.estimate()).columns[0]).toMatchObject({ min: 1000, max: 3999, boundsExact: false })
    const orderBy = [{ path: 'shop.rank', nullsFirst: true }, { path: ['shop', 'country'] }, { path: 'id' }]
    expect(await file.scan({ columns: ['id', 'shop.rank'], orderBy }).ordering()).toEqual([
      { path: ['shop', 'rank'], descending: false, nullsFirst: true },
    ])
  })

  test('aggregate and shuffle take the chosen rows', async () => {
    const total = ids(BY_RANK.slice(0, 9)).reduce((a, b) => a + b)
    for (const [source, route] of routes) {
      const scan = source.scan({ ...route, orderBy: 'shop.rank DESC', limit: 9 })
      expect((await scan.aggregate({ values: { total: 'sum(id)' } })).toRows()).toEqual([{ total: BigInt(total) }])
    }
    const scan = file.scan({ orderBy: 'id DESC', limit: 9, workers: 2 })
    const written = await shuffle(scan, { by: ['id'], partitions: 2, directory: temporaryFolder() })
    expect(written.numRows).toBe(9)
  })

  test('an import is known by its order, keeps it, and decodes evicted rows again', async () => {
    const cache = new BatchCache({ maxBytes: 40_000 })
    const options = { where: 'id >= 100', orderBy: 'shop.rank DESC', offset: 2, batchRows: 500 }
    const table = await cache.import(file.scan(options))
    expect(await cache.import(file.scan(options))).toBe(table)
    expect(await cache.import(file.scan({ ...options, orderBy: 'shop.rank' }))).not.toBe(table)
    const again = await table.scan().toTable()
    expect(again.metrics.pagesRead).toBeGreaterThan(0)
    expect(again.toRows()).toEqual(BY_RANK.filter(row => row.id >= 100).slice(2))
    expect((await table.scan({ orderBy: 'shop.rank DESC' }).explain()).orderBy.method).toBe('none')
  })

  test('progress is reported while sorting, and a signal or the consumer ends it', async () => {
    const controller = new AbortController()
    const reports = []
    await file.scan({ orderBy: 'shop.rank', onProgress: progress => reports.push(progress) }).toTable()
    expect(reports[0]).toEqual({ rows: 0, bytes: expect.any(Number), totalBytes: expect.any(Number) })
    expect(reports.at(-1).rows).toBe(4000)
    const options = { orderBy: 'shop.rank', signal: controller.signal, onProgress: () => controller.abort('enough') }
    await expect(file.scan(options).toRows()).rejects.toBe('enough')

    const mine = new Error('Mine')
    const onProgress = () => {
      throw mine
    }
    await expect(file.scan({ orderBy: 'shop.rank', onProgress }).toRows()).rejects.toBe(mine)

    const { dataset } = await openRemote([ordersFile(), ordersFile()])
    const batches = dataset.scan({ orderBy: 'shop.rank' })[Symbol.asyncIterator]()
    const pending = batches.next()
    await batches.return()
    expect(await pending).toEqual({ done: true, value: undefined })
  })
})

describe('refusals', () => {
  test.each([
    ['shop.rnak', /Did you mean "shop.rank"/],
    ['shop', /Cannot order by shop: it is a struct. Name one of its fields/],
    ['items.price DESC', /Cannot order by items.price: items is a list/],
    [[{ path: 'id', desc: true }], /Unknown sort key option "desc"/],
    [['id'], /orderBy must be text, or an array of/],
  ])('of the order %j', async (orderBy, message) => {
    for (const method of ['toRows', 'count', 'explain']) {
      await expect(async () => file.scan({ orderBy })[method]()).rejects.toMatchObject(badQuery(message))
    }
  })

  test('of splits', async () => {
    await expect(file.scan({ orderBy: 'id' }).splits()).rejects.toMatchObject(badQuery(/an order or a sample/))
  })

  test('of a sort above the memory limit, which a top-k stays under', async () => {
    const small = await open(ordersFile(), { limits: { queryBytes: 40_000 } })
    await expect(small.scan({ orderBy: 'shop.rank DESC' }).toRows()).rejects.toMatchObject({
      code: 'LIMIT',
      message: expect.stringMatching(/limits.queryBytes. Add a limit/),
    })
    expect(await small.scan({ orderBy: 'shop.rank DESC', limit: 50 }).toRows()).toEqual(BY_RANK.slice(0, 50))
  })
})
