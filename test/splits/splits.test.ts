import { writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { BatchCache, col, open, openSplit } from '../../src/index.ts'
import { failureOf, folderWith, serverWith } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { ENTRIES, MANY_GROUPS, ONE_GROUP, openAsFile, pathOf, ROWS } from '../workers/support.ts'

async function rowsOf(splits, options?) {
  const scans = await Promise.all(JSON.parse(JSON.stringify(splits)).map(split => openSplit(split, options)))
  return (await Promise.all(scans.map(scan => scan.toRows(ENTRIES)))).flat()
}

const partitioned = () =>
  folderWith(
    Object.fromEntries(
      ['1', '2', '__HIVE_DEFAULT_PARTITION__'].map((zone, i) => [
        `zone=${zone}/a.parquet`,
        ordersFile(orders(300, 300 * i), { rowGroupRows: 100 }),
      ]),
    ),
  )

test.each([
  [1, 6],
  [Number.POSITIVE_INFINITY, 1],
])('with targetBytes %d, the pruned splits give each row once', async (targetBytes, count) => {
  const where = col('id').between(150n, 650n)
  const options = { where, columns: ['zone', 'items.price'], rowNumber: 'row', fileName: 'file' }
  const scan = (await open(partitioned())).scan({ ...options, batchBytes: Number.POSITIVE_INFINITY, workers: 2 })
  const splits = await scan.splits({ targetBytes })
  expect(splits).toHaveLength(count)
  expect(JSON.parse(JSON.stringify(splits))).toStrictEqual(splits)
  const rows = await rowsOf(splits)
  expect(rows).toHaveLength(501)
  expect(rows).toEqual(await scan.toRows(ENTRIES))
})

test('folders prune, and a scan of nothing has no splits', async () => {
  const dataset = await open(partitioned())
  const splits = await dataset.scan({ where: 'zone = 2' }).splits()
  expect(JSON.stringify(splits.map(split => split.files.map(file => file.location)))).not.toContain('zone=1')
  expect(await (await openSplit(splits[0])).count()).toBe(300)
  expect(await dataset.scan({ where: 'id < 0' }).splits()).toEqual([])
})

test('splits stay within the target', async () => {
  const splits = await (await openAsFile(MANY_GROUPS)).scan().splits({ targetBytes: MANY_GROUPS.length / 3 })
  expect(splits.length).toBeLessThanOrEqual(4)
  expect(Math.max(...splits.map(split => split.bytes))).toBeLessThanOrEqual(MANY_GROUPS.length / 3)
})

test('two splits of one file are different tables to a cache', async () => {
  const splits = await (await openAsFile(MANY_GROUPS)).scan().splits({ targetBytes: 1 })
  const cache = new BatchCache({ maxBytes: 2 ** 26 })
  await cache.import(await openSplit(splits[0]))
  expect(await (await cache.import(await openSplit(splits[1]))).scan().toRows(ENTRIES)).toEqual(ROWS.slice(250, 500))
})

test('a split holds no secret of its URL, and is given them where it runs', async () => {
  const server = await serverWith({ a: MANY_GROUPS }, (_, { search }) =>
    search === '?sig=secret-1' ? undefined : { status: 403 },
  )
  const url = `${server.url('a').replace('//', '//me:secret-2@')}?sig=secret-1`
  const splits = await (await open(url, { headers: { 'x-key': 'secret-3' } })).scan().splits()
  expect(JSON.stringify(splits)).not.toContain('secret')
  expect((await failureOf(openSplit(splits[0]))).message).toMatch(/403/)
  expect(await rowsOf(splits, { resolve: location => `${location}?sig=secret-1` })).toEqual(ROWS)
})

test('a split holds no key', async () => {
  const decryption = { footerKey: Buffer.from(Array.from({ length: 16 }, (_, i) => i + 1)), aadPrefix: 'part-7' }
  const splits = await (await open('fixtures/encrypted/prefix-128.parquet.encrypted', { decryption })).scan().splits()
  expect(JSON.stringify(splits)).not.toMatch(/part-7|footerKey|1,2,3,4/)
  expect((await failureOf(openSplit(splits[0]))).code).toBe('DECRYPTION')
  expect(await rowsOf(splits, { decryption })).toHaveLength(60)
})

test('a changed file is refused, and an unchanged copy is not', async () => {
  const path = pathOf(MANY_GROUPS)
  const [split] = await (await open(path)).scan().splits()
  writeFileSync(path, ONE_GROUP)
  expect((await failureOf(openSplit(split))).message).toMatch(/has changed since the split/)
  const other = MANY_GROUPS.slice()
  other[Buffer.from(other).lastIndexOf('intarsia-test')]++
  expect((await failureOf(openSplit(split, { resolve: () => other }))).message).toMatch(/has changed since the split/)
  expect(await rowsOf([split], { resolve: () => pathOf(MANY_GROUPS) })).toEqual(ROWS)
})

test('what cannot be split, or is no split, is refused', async () => {
  const dataset = await openAsFile(MANY_GROUPS)
  const cached = await new BatchCache({ maxBytes: 2 ** 26 }).import(dataset.scan())
  const [split] = await dataset.scan().splits()
  const attempts = [
    [() => dataset.scan({ limit: 5 }).splits(), /offset or a limit/],
    [() => dataset.scan({ offset: 5 }).splits(), /offset or a limit/],
    [() => dataset.scan().splits({ targetBytes: 0 }), /above 0/],
    [async () => (await open(MANY_GROUPS)).scan().splits(), /no other process/],
    [() => cached.scan().splits(), /cached table/],
    [() => openSplit(JSON.stringify(split)), /parse it first/],
    [() => openSplit({ ...split, files: [null] }), /scan.splits/],
    [() => openSplit({ ...split, version: 2 }), /version 2/],
    [() => openSplit({ ...split, files: [{ ...split.files[0], rowGroups: [99] }] }), /lacks/],
  ]
  for (const [attempt, message] of attempts) expect((await failureOf(attempt)).message).toMatch(message)
})
