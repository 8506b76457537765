import { join } from 'node:path'
import { expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { folderWith } from '../io/support/helpers.ts'
import { column, writeParquet } from '../support/writer.ts'
import { openWatched, order, orders, ordersFile, range } from './support.ts'

const bytes = ordersFile()

test('a nested path fetches the footer and its own leaf, and nothing else', async () => {
  const { dataset, reads, footerReads, rowGroups } = await openWatched(bytes)
  const footerStart = bytes.length - 8 - new DataView(bytes.buffer, bytes.byteOffset).getUint32(bytes.length - 8, true)
  expect(footerReads).toEqual([
    [bytes.length - 8, bytes.length],
    [footerStart, bytes.length - 8],
  ])
  const rows = await dataset.scan({ columns: ['items.tag'] }).toRows()
  expect(rows).toEqual(orders(4000).map(({ items }) => ({ items: items?.map(({ tag }) => ({ tag })) ?? null })))
  const chunks = rowGroups.map(({ columns }) => columns[4])
  expect(reads).toEqual(chunks.map(chunk => [chunk.dataPageOffset, chunk.dataPageOffset + chunk.totalCompressedSize]))
})

test('small chunks of a local file take one read where they lie back to back, and none takes a byte more', async () => {
  const path = join(folderWith({ 'orders.parquet': bytes }), 'orders.parquet')
  const dataset = await open(path)
  const { rowGroups } = await dataset.files[0].metadata()
  const sizeOf = leaves =>
    rowGroups.flatMap(({ columns }) => leaves.map(leaf => columns[leaf].totalCompressedSize)).reduce((a, b) => a + b)
  const adjacent = await dataset.scan({ columns: ['id', 'shop'] }).toTable()
  expect(adjacent.toRows()).toEqual(orders(4000).map(({ id, shop }) => ({ id, shop })))
  expect(adjacent.metrics).toMatchObject({ requests: 4, bytesRead: sizeOf([0, 1, 2]) })
  const apart = await dataset.scan({ columns: ['id', 'shop.rank'] }).toTable()
  expect(apart.metrics).toMatchObject({ requests: 8, bytesRead: sizeOf([0, 2]) })
})

test('a point lookup fetches one page of each leaf', async () => {
  const { dataset, fetchedPages } = await openWatched(bytes)
  const table = await dataset.scan({ where: 'id = 2799', rowNumber: 'n' }).toTable()
  expect(table.toRows()).toEqual([{ ...order(2799), n: 2799n }])
  expect(fetchedPages()).toEqual(['id 2.7', 'country 2.7', 'rank 2.7', 'price 2.7', 'tag 2.7'])
  expect(table.metrics).toMatchObject({
    rowGroupsRead: 1,
    rowGroupsPruned: 3,
    pagesRead: 5,
    rowsDecoded: 100,
    rowsReturned: 1,
  })
})

test('without useful statistics, the other leaves are still fetched only where rows pass', async () => {
  const { dataset, fetchedPages } = await openWatched(bytes)
  const expected = orders(4000).filter(({ shop }) => shop?.rank === 500)
  const rows = await dataset.scan({ where: 'shop.rank = 500', columns: ['items.price'] }).toRows()
  expect(rows).toHaveLength(expected.length)
  const pageOf = ({ id }) => `price ${Math.floor(id / 1000)}.${Math.floor(id / 100) % 10}`
  expect(fetchedPages().filter(name => !name.startsWith('rank'))).toEqual(expected.map(pageOf))
})

test('a leaf that is filtered and selected is decoded once', async () => {
  const dataset = await open(bytes)
  const all = await dataset.scan().toTable()
  const filtered = await dataset
    .scan({ where: "shop.country != 'SE' OR any(items.price < 0)", pruning: false })
    .toTable()
  expect(filtered.toRows()).toEqual(orders(4000).filter(({ shop }) => shop && shop.country !== 'SE'))
  expect(filtered.metrics.pagesRead).toBe(all.metrics.pagesRead)
})

test('an offset jumps by row counts and the offset index, and a limit stops the fetching', async () => {
  const { dataset, fetchedPages } = await openWatched(bytes)
  const table = await dataset.scan({ columns: ['items.price'], offset: 2395, limit: 10, rowNumber: 'n' }).toTable()
  expect(table.column('n').toArray({ int64: 'number' })).toEqual(range(2395, 2405))
  expect(fetchedPages()).toEqual(['price 2.3', 'price 2.4'])
  expect(table.metrics).toMatchObject({ rowGroupsRead: 1, rowsDecoded: 10, rowsReturned: 10 })

  await dataset.scan({ columns: ['id'], limit: 5 }).toTable()
  expect(fetchedPages().filter(name => !/^id 0\.[0-3]$/.test(name))).toEqual([])
})

test('count decodes only the pages that statistics leave open', async () => {
  const { dataset, reads, fetchedPages } = await openWatched(bytes)
  expect(await dataset.scan().count()).toBe(4000)
  expect(await dataset.scan({ where: 'id >= 1000', offset: 2990, limit: 50 }).count()).toBe(10)
  expect(await dataset.scan({ offset: 5, limit: 0 }).count()).toBe(0)
  expect(reads).toEqual([])
  expect(await dataset.scan({ where: 'id >= 1250' }).count()).toBe(2750)
  expect(fetchedPages()).toEqual(['id 1.2'])
})

test('a dictionary rules out a value within the bounds', async () => {
  const { dataset, fetchedPages } = await openWatched(
    ordersFile({ encoding: 'PLAIN_DICTIONARY' }, { footer: declareDictionaryPages }),
  )
  const scan = dataset.scan({ where: "shop.country = 'PL'" })
  expect((await scan.toTable()).metrics).toMatchObject({ rowGroupsRead: 0, rowGroupsPruned: 4, rowsDecoded: 0 })
  expect(fetchedPages()).toEqual([])
  expect((await scan.explain()).pruned).toEqual({ dictionary: { rowGroups: 4, rows: 4000 } })
})

test('a large dictionary of numbers is read for a lookup, and not for a range', async () => {
  const rows = Array.from({ length: 10_000 }, (_, i) => ({ x: 10 * i }))
  const options = { encoding: 'PLAIN_DICTIONARY', codec: 'UNCOMPRESSED' } as const
  const dataset = await open(writeParquet([column('x', 'float64')], rows, options, { footer: declareDictionaryPages }))
  const prunedBy = async where => Object.keys((await dataset.scan({ where }).explain()).pruned)
  expect(await prunedBy('x = 15')).toEqual(['dictionary'])
  expect(await prunedBy('x BETWEEN 11 AND 19')).toEqual([])
  expect(await dataset.scan({ where: 'x BETWEEN 11 AND 29' }).toRows()).toEqual([{ x: 20 }])
})

function declareDictionaryPages(footer) {
  for (const group of footer.rowGroups)
    for (const { meta } of group.columns) meta.encodings = ['PLAIN_DICTIONARY', 'RLE']
}

test('with pruning off, false statistics do no harm', async () => {
  const lie = footer => {
    footer.rowGroups[0].columns[0].meta.statistics.maxValue = Uint8Array.of(1, 0, 0, 0)
  }
  const dataset = await open(
    writeParquet([column('id', 'int32')], [{ id: 1 }, { id: 9 }], { statistics: true }, { footer: lie }),
  )
  expect(await dataset.scan({ where: 'id = 9' }).toRows()).toEqual([])
  expect(await dataset.scan({ where: 'id = 9', pruning: false }).toRows()).toEqual([{ id: 9 }])
})
