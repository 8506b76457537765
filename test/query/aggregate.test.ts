import { describe, expect, test } from 'vitest'
import { BatchCache, open } from '../../src/index.ts'
import { failureOf, folderWith } from '../io/support/helpers.ts'
import { failure } from '../support/read.ts'
import { column, list, map, struct, WRITTEN_FORM, writeParquet } from '../support/writer.ts'
import { DeltaWriter, deltaField } from '../tables/support/tables.ts'
import { killThreads } from '../workers/support.ts'
import { EXACT_BOUNDS } from './exact-bounds.ts'

const valuesOf = table => table.toRows(WRITTEN_FORM).map(Object.values)

/** Aggregates one column named x. */
async function over(type, values, options, writeOptions = {}) {
  const rows = values.map(x => ({ x }))
  const dataset = await open(writeParquet([column('x', type)], rows, writeOptions))
  return valuesOf(await dataset.scan().aggregate(options))
}

const FIELDS = [
  column('id', 'int32'),
  column('placed', 'timestampMs'),
  struct('shop', [column('city', 'string')]),
  list('items', struct('element', [column('price', 'decimalInt32'), list('codes', column('element', 'int8'))])),
  map('attrs', column('key', 'string', { required: true }), column('value', 'float64')),
]
const ROWS = [
  {
    id: 1,
    placed: 0n,
    shop: { city: 'Oslo' },
    items: [
      { price: 150n, codes: [1, 2] },
      { price: null, codes: [3] },
    ],
    attrs: [['kg', 2]],
  },
  { id: 2, placed: 86_400_000n, shop: null, items: [], attrs: null },
  { id: 3, placed: -1n, shop: { city: 'Oslo' }, items: [null, { price: 25n, codes: null }], attrs: [['kg', 0.5]] },
  { id: 4, placed: null, shop: { city: 'Bergen' }, items: null, attrs: [['m', null]] },
]
const orders = await open(writeParquet(FIELDS, ROWS))
const ask = async (options, scan = {}) => valuesOf(await orders.scan(scan).aggregate(options))

describe('terms', () => {
  test('the result has the keys and then the values, with their types', async () => {
    const { schema } = await orders.scan().aggregate({
      by: ['shop.city', 'day(placed)'],
      values: { n: 'count(*)', ids: 'sum(id)', total: 'sum(items.price)', mean: 'avg(id)', top: 'max(items.price)' },
    })
    expect(schema.map(({ name, type, nullable }) => [name, type, nullable])).toEqual([
      ['shop.city', { kind: 'string' }, true],
      ['day(placed)', { kind: 'timestamp', unit: 'ms', utc: true }, true],
      ['n', { kind: 'int64' }, false],
      ['ids', { kind: 'int64' }, true],
      ['total', { kind: 'decimal', precision: 38, scale: 2 }, true],
      ['mean', { kind: 'float64' }, true],
      ['top', { kind: 'decimal', precision: 9, scale: 2 }, true],
    ])
  })

  test('items are counted as after UNNEST, and other columns repeat', async () => {
    const values = { n: 'count(*)', items: 'count(items)', prices: 'count(items.price)', ids: 'sum(id)' }
    expect(await ask({ by: ['shop.city'], values })).toEqual([['Oslo', 4n, 3n, 2n, 8n]])
    expect(await ask({ values: { codes: 'sum(items.codes)', prices: 'sum(items.price)' } })).toEqual([[6n, 300n]])
    expect(await ask({ by: ['key(attrs)'], values: { sum: 'sum(attrs)' } })).toEqual([
      ['kg', 2.5],
      ['m', null],
    ])
  })

  test('no rows give one row without keys, and none with them', async () => {
    const values = { n: 'count(*)', d: 'countDistinct(id)', s: 'sum(id)', a: 'avg(id)', m: 'min(shop.city)' }
    expect(await ask({ values }, { where: 'id > 9' })).toEqual([[0n, 0n, null, null, null]])
    expect(await ask({ by: ['id'], values }, { where: 'id > 9' })).toEqual([])
  })

  test('terms may be data, or be written as in SQL', async () => {
    const by = { city: { op: 'column', path: ['shop', 'city'] }, bin: { op: 'bin', path: 'id', width: 4 } }
    const values = { n: { op: 'count' }, d: ' COUNT( DISTINCT "id" ) ', e: 'count_distinct(id)' }
    expect(await ask({ by, values, orderBy: [{ path: 'n', descending: true }], limit: 1 })).toEqual([
      ['Oslo', 0, 2n, 2n, 2n],
    ])
  })

  test('a nested key is ordered by its path as data', async () => {
    const cities = await ask({ by: ['shop.city'], orderBy: [{ path: ['shop', 'city'], descending: true }] })
    expect(cities).toEqual([['Oslo'], ['Bergen'], [null]])
  })

  test('count(1) counts rows, unless a column has that name', async () => {
    const options = { values: { n: 'count(1)' } }
    expect(await ask(options)).toEqual([[4n]])
    const dataset = await open(writeParquet([column('1', 'int32')], [{ 1: 5 }, { 1: null }]))
    expect(valuesOf(await dataset.scan().aggregate(options))).toEqual([[1n]])
  })

  test('a column whose name looks like a call, or needs quotes, is found', async () => {
    const rows = [{ 'day(x)': 1, 'net, (€)': 7 }]
    const dataset = await open(writeParquet([column('day(x)', 'int32'), column('net, (€)', 'int32')], rows))
    const options = { by: ['day(x)', 'bin("net, (€)", 5)'], values: { s: 'sum(net, (€))' }, orderBy: 'day(x) DESC' }
    expect(valuesOf(await dataset.scan().aggregate(options))).toEqual([[1, 5, 7n]])
  })

  test('the file name, the row number and folder columns are columns too', async () => {
    const part = writeParquet(FIELDS, ROWS)
    const dataset = await open(folderWith({ 'year=2020/a.parquet': part, 'year=2021/b.parquet': part }))
    const table = await dataset
      .scan({ fileName: 'file', rowNumber: 'row' })
      .aggregate({ by: ['year', 'file'], values: { last: 'max(row)' } })
    expect(valuesOf(table).map(([year, file, last]) => [Number(year), file.slice(-9), last])).toEqual([
      [2020, 'a.parquet', 3n],
      [2021, 'b.parquet', 3n],
    ])
  })

  test.each([
    [{ by: ['shop.cty'] }, 'Unknown column "shop.cty". Did you mean "shop.city"?'],
    [{ values: { a: 'summ(id)' } }, 'Unknown function "summ" in summ(id). Did you mean "sum"?'],
    [{ values: { a: 'mean(id)' } }, 'Did you mean "avg"?'],
    [{ values: { a: { op: 'constructor', path: 'id' } } }, 'Unknown function "constructor"'],
    [{ values: { a: 'sum(shop.city)' } }, 'sum(shop.city) needs numbers, but its column holds string'],
    [{ by: ['key(attrs)'], values: { a: 'sum(items.price)' } }, 'two unrelated lists, attrs and items'],
    [{ by: ['sum(id)'] }, 'sum(id) cannot be a key'],
    [{ values: { a: 'id' } }, 'id is no aggregate'],
    [{ by: ['shop'] }, 'such as shop.city'],
    [{ by: ['day(id)'] }, 'day(id) needs a date or a timestamp'],
    [{ by: ['key(items)'] }, 'key(items) needs a map'],
    [{ by: ['bin(id)'] }, 'a width above 0'],
    [{ by: ['bin(id, -1)'] }, 'a width above 0'],
    [{ values: { a: 'sum(*)' } }, 'sum(*) needs a column'],
    [{ values: { a: 'sum(id' } }, 'must end with a )'],
    [{ values: { a: 'sum(id)/count(id)' } }, 'it has no arithmetic'],
    [{ by: ["attrs['kg']"] }, 'it has no arithmetic, lookups'],
    [{ values: { a: null } }, 'A term must be text'],
    [{ by: ['id'], values: { id: 'count(*)' } }, 'Two columns of the result are named "id"'],
    [{ values: { total: 'count(*)' }, orderBy: 'totl' }, 'Did you mean "total"?'],
    [{ by: ['id'], orderBy: ['id'] }, "orderBy must be text such as 'price DESC, id', or an array of { path"],
    [{ values: { a: 'median(id)' } }, 'The functions are: year'],
    [{ by: 'id' }, 'by must be an array'],
    [{ valeus: {} }, 'Did you mean "values"?'],
    [{ by: ['id'], limit: -1 }, 'limit must be a whole number'],
    [{}, 'needs by, values or both'],
    [undefined, 'must be an object'],
  ])('%j is refused', async (options, message) => {
    await expect(ask(options)).rejects.toEqual(failure('BAD_QUERY', message))
  })

  test('a column that the scan leaves out is refused as such', async () => {
    await expect(ask({ by: ['shop.city'] }, { columns: ['id'] })).rejects.toEqual(
      failure('BAD_QUERY', "shop.city is not among the scan's columns"),
    )
  })
})

describe('keys', () => {
  const counts = { by: ['x'], values: { n: 'count(*)' } }

  test.each(['float16', 'float32', 'float64'])('%s has one NaN and one zero', async type => {
    const values = [0, Number.NaN, -0, null, -1.5, Number.NaN, Number.POSITIVE_INFINITY, 2 ** -24]
    expect(await over(type, values, counts)).toEqual([
      [-1.5, 1n],
      [0, 2n],
      [2 ** -24, 1n],
      [Number.POSITIVE_INFINITY, 1n],
      [Number.NaN, 2n],
      [null, 1n],
    ])
    const extremes = { values: { min: 'min(x)', max: 'max(x)', sum: 'sum(x)', n: 'countDistinct(x)' } }
    expect(await over(type, values, extremes)).toEqual([[-1.5, Number.NaN, Number.NaN, 5n]])
  })

  test('names of the prototype are plain keys and plain columns', async () => {
    const values = ['__proto__', '', null, '\ufeff', 'constructor', '__proto__']
    const dataset = await open(
      writeParquet(
        [column('__proto__', 'string')],
        values.map(value => ({ ['__proto__']: value })),
      ),
    )
    const rows = (await dataset.scan().aggregate({ by: ['__proto__'], values: { toString: 'count(*)' } })).toRows()
    expect(Object.keys(rows[0])).toEqual(['__proto__', 'toString'])
    expect(rows.map(Object.values)).toEqual([
      ['', 1n],
      ['__proto__', 2n],
      ['constructor', 1n],
      ['\ufeff', 1n],
      [null, 1n],
    ])
  })

  test('bins floor, and are exact for 64-bit integers and decimals', async () => {
    const bins = async (type, values, width) => (await over(type, values, { by: [`bin(x, ${width})`] })).flat()
    expect(await bins('int8', [-128, -1, 0, 99], 100)).toEqual([-200, -100, 0])
    expect(await bins('int64', [2n ** 63n - 1n, -1n], 10)).toEqual([-10n, 2n ** 63n - 8n])
    expect(await bins('uint64', [2n ** 64n - 1n, 3n], 10)).toEqual([0n, 2n ** 64n - 6n])
    expect(await bins('int64', [1n, 3n], 2.5)).toEqual([0, 2.5])
    expect(await bins('decimalInt32', [30n, 29n, -1n], 0.1)).toEqual([-10n, 20n, 30n])
    expect(await bins('decimalFixed256', [-1n, 10n ** 70n + 1n, null], 1)).toEqual([-(10n ** 10n), 10n ** 70n, null])
    expect(await bins('decimalFixed128', [1n, 3n, null], 2.5)).toEqual([0, 2.5, null])
    expect(await bins('float64', [-0, 1e300, Number.NaN, -1e-9, -(2 ** 40)], 2)).toEqual([
      -(2 ** 40),
      -2,
      0,
      1e300,
      Number.NaN,
    ])
    await expect(bins('int64', [-(2n ** 63n)], 10)).rejects.toEqual(failure('LIMIT', 'bin(x, 10) overflows'))
  })

  test('months and years agree with Date over eight centuries', async () => {
    const days = Array.from({ length: 3000 }, (_, i) => i * 97 - 146_097)
    const firstDay = (year, month) => Date.UTC(year, month) / 86_400_000
    const expected = days.map(day => {
      const date = new Date(day * 86_400_000)
      return [day, firstDay(date.getUTCFullYear(), date.getUTCMonth()), firstDay(date.getUTCFullYear(), 0)]
    })
    expect(await over('date', days, { by: ['x', 'month(x)', 'year(x)'] })).toEqual(expected)
    expect(await over('timeMs', [3_599_999, 3_600_000], { by: ['hour(x)'] })).toEqual([[0], [3_600_000]])
  })

  test('tables give the same groups while they grow and change their form', async () => {
    // The keys start close together, and then spread too far to index a table directly.
    const keyOf = row => (row < 30_000 ? row >> 1 : Math.imul(row >> 1, 0x9e3779b1))
    const rows = Array.from({ length: 150_000 }, (_, row) => ({ n: keyOf(row), s: `key ${keyOf(row)}`, odd: row & 1 }))
    const fields = [column('n', 'int32'), column('s', 'string'), column('odd', 'int32')]
    const cached = await new BatchCache({ maxBytes: 2 ** 28 }).import((await open(writeParquet(fields, rows))).scan())
    const keys = rows.filter(row => row.odd).sort((a, b) => a.n - b.n)
    const values = { n2: 'count(*)', d: 'countDistinct(odd)', e: 'countDistinct(s)' }
    const groups = valuesOf(await cached.scan().aggregate({ by: ['n', 's'], values }))
    expect(groups.join()).toBe(keys.map(({ n, s }) => [n, s, 2, 2, 1]).join())
    const picked = cached.scan({ where: 'odd = 1' })
    expect(valuesOf(await picked.aggregate({ by: ['odd'], values: { n: 'countDistinct(n)', s: 'max(s)' } }))).toEqual([
      [
        1,
        75_000n,
        keys
          .map(({ s }) => s)
          .sort()
          .at(-1),
      ],
    ])
  })

  test('groups that share their keys are ordered by them in either direction', async () => {
    const [texts, numbers] = [
      ['a', 'b', 'c', 'd', null],
      [-1, 0, 5, 7, null],
    ]
    const rows = numbers.toReversed().flatMap(n => texts.map(s => ({ s, n })))
    const dataset = await open(writeParquet([column('s', 'string'), column('n', 'int32')], rows))
    const table = await dataset.scan().aggregate({ by: ['n', 's'], orderBy: 's DESC NULLS FIRST' })
    expect(valuesOf(table)).toEqual(texts.toReversed().flatMap(s => numbers.map(n => [n, s])))
  })

  test('a list may be longer than a chunk', async () => {
    const rows = [9000, 0, 1, 5000].map((length, id) => ({ id, xs: Array.from({ length }, (_, i) => i % 2) }))
    const dataset = await open(writeParquet([column('id', 'int32'), list('xs', column('element', 'int32'))], rows))
    expect(valuesOf(await dataset.scan().aggregate({ by: ['id'], values: { n: 'sum(xs)', ids: 'sum(id)' } }))).toEqual([
      [0, 4500n, 0n],
      [2, 0n, 2n],
      [3, 2500n, 15_000n],
    ])
  })
})

describe('sums', () => {
  const sum = { values: { sum: 'sum(x)' } }
  const [MAX, MIN] = [2n ** 63n - 1n, -(2n ** 63n)]

  test('only the result can overflow, not the way to it', async () => {
    expect(await over('int64', [MAX, MAX, MIN, MIN, 7n], sum)).toEqual([[5n]])
    expect(await over('int64', [MAX, MAX, MIN], { by: ['bin(x, 1e30)'], values: { n: 'avg(x)' } })).toEqual([
      [-1e30, -(2 ** 63)],
      [0, 2 ** 63],
    ])
    expect(await over('uint64', [2n ** 63n, MAX], sum)).toEqual([[2n ** 64n - 1n]])
    expect(await over('decimalInt64', Array(20).fill(10n ** 18n - 1n), sum)).toEqual([[20n * 10n ** 18n - 20n]])
    const most = 10n ** 76n - 1n
    expect(await over('decimalFixed256', [...Array(9).fill(most), ...Array(10).fill(-most)], sum)).toEqual([[-most]])
  })

  test.each([
    ['int64', [MAX, 1n]],
    ['int64', [MIN, -1n]],
    ['uint64', [2n ** 64n - 1n, 1n]],
    ['decimalFixed128', [10n ** 38n - 1n, 1n]],
  ])('an overflow of %s is an error', async (type, values) => {
    await expect(over(type, values, sum)).rejects.toEqual(failure('LIMIT', 'sum(x) overflows'))
  })

  test('floats keep what rounding would lose, and booleans count as 0 and 1', async () => {
    expect(await over('float64', [1e100, 1, 1, 1, 1, -1e100], sum)).toEqual([[4]])
    expect(await over('float64', [Number.POSITIVE_INFINITY, 1], sum)).toEqual([[Number.POSITIVE_INFINITY]])
    expect(await over('boolean', [true, false, null, true, true], { values: { s: 'sum(x)', a: 'avg(x)' } })).toEqual([
      [3n, 0.75],
    ])
  })
})

describe('runs', () => {
  const rows = Array.from({ length: 20_000 }, (_, id) => ({ id, day: Math.floor(id / 5000), f: id % 7 || Number.NaN }))
  const fields = [column('id', 'int32'), column('day', 'date'), column('f', 'float64')]
  const bytes = writeParquet(fields, rows, { rowGroupRows: 2000, statistics: true }, EXACT_BOUNDS)
  const values = { n: 'count(*)', ids: 'count(id)', min: 'min(id)', max: 'max(id)' }

  test('statistics answer for the row groups that they can, as explain says', async () => {
    const dataset = await open(bytes)
    for (const [scan, by, expected, answered, read] of [
      [{}, [], [[20_000n, 20_000n, 0, 19_999]], 10, 0],
      [{ pruning: false }, [], [[20_000n, 20_000n, 0, 19_999]], 0, 10],
      [{ where: 'id >= 15000', workers: 2 }, [], [[5000n, 5000n, 15_000, 19_999]], 2, 1],
      [{}, ['year(day)'], [[0, 20_000n, 20_000n, 0, 19_999]], 10, 0],
      [{}, ['day'], [0, 1, 2, 3].map(day => [day, 5000n, 5000n, day * 5000, day * 5000 + 4999]), 8, 2],
    ]) {
      const table = await dataset.scan(scan).aggregate({ by, values })
      expect([valuesOf(table), table.metrics.rowGroupsRead]).toEqual([expected, read])
      const { aggregate } = await dataset.scan(scan).explain({ aggregate: { by, values } })
      expect(aggregate.rowGroupsFromStatistics).toBe(answered)
    }
    expect(valuesOf(await dataset.scan().aggregate({ values: { f: 'max(f)' } }))).toEqual([[Number.NaN]])
  })

  test('the items of deleted rows are not counted, though statistics count them', async () => {
    const edits = {
      footer({ rowGroups }) {
        rowGroups[0].columns[0].meta.sizeStatistics = { definitionLevelHistogram: [0, 1, 2, 0] }
      },
    }
    const bytes = writeParquet([list('x', column('element', 'int32'))], [{ x: [] }, { x: [null, null] }], {}, edits)
    const delta = new DeltaWriter([deltaField('x', { type: 'array', elementType: 'integer', containsNull: true })])
    delta.commit([delta.add('a.parquet', bytes, { deletionVector: delta.deletionVector([0]) })])
    const table = await open(folderWith(delta.files))
    expect(valuesOf(await table.scan().aggregate({ by: ['x'], values: { n: 'count(*)' } }))).toEqual([[null, 2n]])
  })

  test('explain names the terms, and only their leaves', async () => {
    const aggregate = { by: ['shop.city'], values: { total: 'sum(items.price)' } }
    expect(String(await orders.scan().explain({ aggregate }))).toMatch(
      /Leaves +shop.city, items.price\n.*Group by +shop.city\nValues +sum\(items.price\)\nItems of +items$/s,
    )
  })

  test.each([0, 2])('with %i workers there is progress, a signal and a limit on memory', async workers => {
    const options = { by: ['id'], values: { f: 'sum(f)' } }
    const progress = []
    const dataset = await open(bytes)
    const { metrics } = await dataset
      .scan({ workers, onProgress: ({ rows }) => progress.push(rows) })
      .aggregate(options)
    expect([progress[0], progress.at(-1), metrics.rowsDecoded, metrics.pagesRead]).toEqual([2000, 20_000, 20_000, 20])

    const controller = new AbortController()
    const scan = dataset.scan({ workers, signal: controller.signal, onProgress: () => controller.abort('enough') })
    await expect(scan.aggregate(options)).rejects.toBe('enough')

    const limited = (await open(bytes, { limits: { queryBytes: 50_000 } })).scan({ workers })
    expect(await failureOf(limited.aggregate(options))).toEqual(failure('LIMIT', /limits.queryBytes. Filter the rows/))
    expect((await limited.aggregate({ ...options, by: ['day'] })).numRows).toBe(4)
  })

  test('the row group of a killed worker is counted once', async () => {
    let reads = Number.NEGATIVE_INFINITY
    const read = async (offset, length) => {
      if (++reads === 3) await killThreads()
      return bytes.subarray(offset, offset + length)
    }
    const dataset = await open({ byteLength: bytes.length, read })
    reads = 0
    const table = await dataset.scan({ workers: 2, batchRows: 500 }).aggregate({ values: { s: 'sum(id)' } })
    expect([valuesOf(table), reads > 3]).toEqual([[[199_990_000n]], true])
  })

  test('aggregations that run at once, and earlier results, do not disturb each other', async () => {
    const dataset = await open(bytes)
    const sums = from => dataset.scan({ where: `id >= ${from}` }).aggregate({ by: ['day'], values: { s: 'sum(id)' } })
    const first = await sums(19_999)
    const others = await Promise.all([sums(19_998), sums(19_997)])
    expect([first, ...others].map(valuesOf)).toEqual([[[3, 19_999n]], [[3, 39_997n]], [[3, 59_994n]]])
  })
})
