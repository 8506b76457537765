import { parquetWriteBuffer } from 'hyparquet-writer'
import { describe, expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { fileOf, newCache } from '../cache/support.ts'
import { column, list, map, struct, writeParquet } from '../support/writer.ts'

test('a scan refuses a bad value option even when it finds no rows', async () => {
  const file = parquetWriteBuffer({ columnData: [{ name: 'id', type: 'INT64', data: [1n] }] })
  const scan = (await open(file)).scan({ where: 'id > 1' })
  await expect(scan.toRows({ int64: 'float' })).rejects.toThrow(/option int64/)
  await expect(scan.rows({ int64: 'float' })[Symbol.asyncIterator]().next()).rejects.toThrow(/option int64/)
})

const FIELDS = [
  column('id', 'int64'),
  struct('shop', [column('city', 'string'), column('code', 'int64')]),
  list('visits', struct('element', [column('count', 'int64')])),
  map('stock', column('key', 'string', { required: true }), column('value', 'int64')),
]
const ROWS = [
  { id: 1n, shop: { city: 'Oslo', code: 7n }, visits: [{ count: 2n }], stock: [['a', 3n]] },
  { id: 2n, shop: null, visits: [{ count: 4n }, { count: 5n }], stock: [] },
]
const AS_NUMBERS = [
  { id: 1, shop: { city: 'Oslo', code: 7 }, visits: [{ count: 2 }], stock: { a: 3 } },
  { id: 2, shop: null, visits: [{ count: 4 }, { count: 5 }], stock: {} },
]
const BYTES = writeParquet(FIELDS, ROWS, { rowGroupRows: 1 })
const values = { int64: 'number', maps: 'object' }

describe("a dataset's value defaults", () => {
  test.each([
    ['a scan', dataset => dataset.scan()],
    ['workers', dataset => dataset.scan({ workers: 2 })],
    ['a cached scan', async dataset => (await newCache().import(dataset.scan())).scan()],
    ['a cached table', async dataset => (await newCache().import(await dataset.scan().toTable())).scan()],
    ['an ordered scan', dataset => dataset.scan({ orderBy: 'id' })],
    ['full batches', dataset => dataset.scan({ fullBatches: true, batchRows: 2 })],
    ['compact structs', dataset => dataset.scan({ structLayout: 'compact' })],
  ])('reach the rows, tables and vectors of %s', async (_, scanOf) => {
    const scan = await scanOf(await open(BYTES, { values }))
    const table = await scan.toTable()
    const streamed = []
    for await (const row of scan.rows()) streamed.push(row)
    const fromBatches = table.batches.flatMap(batch => batch.toRows())
    expect([await scan.toRows(), streamed, table.toRows(), fromBatches]).toEqual(Array(4).fill(AS_NUMBERS))
    expect((await scan.toColumns()).id).toEqual(Float64Array.of(1, 2))
    const ids = table.column('id')
    expect([ids.toArray(), [...ids], ids.get(1), table.column('shop.code').get(0)]).toEqual([[1, 2], [1, 2], 2, 7])
    const visits = table.batches.at(-1).column('visits').slice(-1)
    expect(visits.child.children[0].slice(-1).toArray()).toEqual([5])
    expect(visits.items(0).slice(1).field('count').get(0)).toBe(5)
    expect(table.batches[0].column('stock').values.get(0)).toBe(3)
  })

  test('reach the result of aggregate()', async () => {
    const result = await (await open(BYTES, { values })).scan().aggregate({ values: { total: 'sum(visits.count)' } })
    expect(result.toRows()).toEqual([{ total: 11 }])
  })

  test("give way to a call's options, one by one, and to its json preset", async () => {
    const scan = (await open(BYTES, { values })).scan({ columns: ['stock'], limit: 1 })
    expect(await scan.toRows({ int64: 'bigint', maps: undefined })).toEqual([{ stock: { a: 3n } }])
    expect(await scan.toRows({ json: true })).toEqual([{ stock: [['a', '3']] }])
    const json = (await open(BYTES, { values: { json: true, maps: 'object' } })).scan({ columns: ['stock'], limit: 1 })
    expect(await json.toRows()).toEqual([{ stock: { a: '3' } }])
    expect(await json.toRows({ json: false })).toEqual([{ stock: { a: 3n } }])
  })

  test('are not shared with another dataset of the same file in one cache', async () => {
    const [path, cache] = [fileOf(BYTES), newCache()]
    const firstId = async options =>
      (await (await cache.import((await open(path, options)).scan())).scan().toRows())[0].id
    expect([await firstId({ values }), await firstId({})]).toEqual([1, 1n])
  })

  test('are checked on opening', async () => {
    await expect(open(BYTES, { values: { int64: 'float' } })).rejects.toThrow(/option int64/)
  })
})

test.each(['aligned', 'compact'])("a table's column is found by a path through %s structs", async structLayout => {
  const table = await (await open(BYTES)).scan({ structLayout }).toTable()
  for (const path of ['shop.city', '"shop".city', ['shop', 'city']]) {
    expect([table.column(path).type.kind, ...table.column(path)]).toEqual(['string', 'Oslo', null])
  }
  expect(() => table.column('shop.town')).toThrow(/No field is named "town"; the fields are "city", "code"/)
  expect(() => table.column('visits.count')).toThrow(/only pass through structs, and "count" follows list/)
})

test('a top-level name with a dot wins over the path', async () => {
  const fields = [column('a.b', 'int32'), struct('a', [column('b', 'int32')])]
  const table = await (await open(writeParquet(fields, [{ 'a.b': 1, a: { b: 2 } }]))).scan().toTable()
  expect([table.column('a.b').get(0), table.column(['a', 'b']).get(0)]).toEqual([1, 2])
})

test.each(['PLAIN', 'RLE_DICTIONARY'])(
  'toColumns() gives typed arrays for %s numbers without nulls',
  async encoding => {
    const types = {
      small: 'int16',
      long: 'int64',
      real: 'float32',
      gaps: 'int32',
      day: 'date',
      ['__proto__']: 'string',
    }
    const rows = [1, 2, 1].map(n => ({
      small: n,
      long: BigInt(n),
      real: n / 2,
      gaps: n > 1 ? n : null,
      day: n,
      ['__proto__']: `${n}`,
    }))
    const fields = Object.entries(types).map(([name, type]) => column(name, type))
    const dataset = await open(writeParquet(fields, rows, { rowGroupRows: 2, perColumn: () => ({ encoding }) }))
    expect(Object.entries(await dataset.scan().toColumns())).toStrictEqual([
      ['small', Int16Array.of(1, 2, 1)],
      ['long', BigInt64Array.of(1n, 2n, 1n)],
      ['real', Float32Array.of(0.5, 1, 0.5)],
      ['gaps', [null, 2, null]],
      ['day', [1, 2, 1].map(n => new Date(n * 86_400_000))],
      ['__proto__', ['1', '2', '1']],
    ])
    const { long, day } = await dataset.scan().toColumns({ int64: 'number', temporal: 'raw' })
    expect([long, day]).toStrictEqual([Float64Array.of(1, 2, 1), Int32Array.of(1, 2, 1)])
    expect((await dataset.scan().toColumns({ json: true })).small).toStrictEqual([1, 2, 1])
    expect((await dataset.scan({ limit: 0 }).toColumns()).real).toStrictEqual(new Float32Array(0))
  },
)
