import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { workspace } from '../cli/support.ts'
import { folderWith } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { column, list, writeParquet } from '../support/writer.ts'
import { backendOf, joined, range, signal, textOf } from './support.ts'

const ROWS = orders(3000)
const ORDERS = ordersFile(ROWS, { rowGroupRows: 700, pageRows: 100, pageIndex: true })
const inFolders = () =>
  folderWith({
    'zone=north/a.parquet': ordersFile(ROWS.slice(0, 1000), { rowGroupRows: 700 }),
    'zone=north/b.parquet': ordersFile([]),
    'zone=south/a.parquet': ordersFile(ROWS.slice(1000), { rowGroupRows: 700 }),
  })

async function csvOf(backend, query) {
  let csv = ''
  await backend.csv(query, signal, ({ text }) => {
    csv += text
  })
  return csv
}

describe.each([
  ['a file', () => ORDERS],
  ['a folder', inFolders],
])('%s, filtered and sorted by a nested field', (_, source) => {
  const query = { where: 'id >= 100', sort: { path: ['shop', 'name'], descending: true } }
  const nameOf = row => row.shop?.name ?? ''
  const ids = ROWS.slice(100)
    .sort((a, b) => Number(nameOf(a) < nameOf(b)) - Number(nameOf(a) > nameOf(b)))
    .map(({ id }) => id)

  test('has every row in its place', async () => {
    const backend = await backendOf(source())
    expect((await backend.query(query, signal)).numRows).toBe(2900)
    for (const block of range(46, 0)) {
      const { rowNumbers, columns } = await backend.block({ ...query, block, columns: [0] }, signal)
      expect(rowNumbers).toEqual(ids.slice(64 * block, 64 * block + 64))
      expect(columns[0].map(textOf)).toEqual(rowNumbers.map(String))
    }
    expect(await backend.find({ ...query, row: 2222 }, signal)).toBe(ids.indexOf(2222))
    expect(await backend.find({ ...query, row: 7 }, signal)).toBe(ids.indexOf(100))
  })

  test('is saved in that order', async () => {
    const lines = (await csvOf(await backendOf(source()), query)).split('\n').slice(1, -1)
    expect(lines.map(line => Number.parseInt(line, 10))).toEqual(ids)
  })
})

test('a folder has its partition columns, and a map of the files that a filter rules out', async () => {
  const backend = await backendOf(inFolders())
  expect(backend.overview).toMatchObject({ numRows: 3000, numFiles: 3 })
  expect(backend.overview.columns.map(({ name }) => name)).toEqual(['id', 'shop', 'items', 'counts', 'zone'])
  const { columns } = await backend.block({ where: '', block: 15, columns: [4] }, signal)
  expect(columns[0].map(textOf)).toEqual(range(64, 960).map(id => (id < 1000 ? 'north' : 'south')))
  const { rowGroups } = await backend.query({ where: "zone = 'south' AND id < 1100" }, signal)
  expect(rowGroups.map(({ firstRow, prunedBy }) => [firstRow, prunedBy])).toEqual([
    [0, 'file'],
    [700, 'file'],
    [1000, undefined],
    [1700, 'statistics'],
    [2400, 'statistics'],
  ])
})

describe('a summary', () => {
  async function summaryOf(file, path, where = '') {
    const { min, max, bars, ...rest } = await (await backendOf(file)).summarize({ where, path }, signal)
    const range = min && [joined(min), joined(max)]
    return { ...rest, range, bars: bars.map(({ label, count }) => `${joined(label)}: ${count}`) }
  }
  const ofValues = (type, values) =>
    summaryOf(
      writeParquet(
        [column('a b', type)],
        values.map(value => ({ 'a b': value })),
      ),
      ['a b'],
    )

  test('of a leaf in lists counts the items of the rows that pass', async () => {
    const tags = ROWS.slice(0, 30).flatMap(({ items }) => (items ?? []).flatMap(({ tags }) => tags ?? []))
    const summary = await summaryOf(ORDERS, ['items', 'item', 'tags', 'item'], 'id < 30')
    expect(summary).toMatchObject({
      isRepeated: true,
      count: tags.length,
      nulls: tags.length / 2,
      range: ['tag 0', 'tag 9'],
    })
    expect(summary.bars.toSorted()).toEqual(
      [...new Set(tags.filter(Boolean))].map(tag => `${tag}: ${tags.filter(other => other === tag).length}`).sort(),
    )
  })

  test("of a map's keys and of its values", async () => {
    expect(await summaryOf(ORDERS, ['counts', 'key'])).toMatchObject({ count: 2000, nulls: 0, bars: ['a: 2000'] })
    expect(await summaryOf(ORDERS, ['counts', 'value'], 'id < 4')).toMatchObject({ count: 2, bars: ['1: 1', '2: 1'] })
  })

  const big = 2n ** 62n
  test.each([
    ['int32', [-3, -3, 0, null], ['-3: 2', '-2: 0', '-1: 0', '0: 1']],
    ['int64', [big + 1n, big + 3n], [`${big + 1n}: 1`, `${big + 2n}: 0`, `${big + 3n}: 1`]],
    ['int64', [-(2n ** 63n), 2n ** 63n - 1n], ['-9223372036854775808: 1', '9223372036854775807: 1']],
    ['float64', [0.5, 0.5, null], ['0.5: 2']],
    ['float64', [-Number.MAX_VALUE, 1], ['-1.7976931348623157e+308: 1', '1: 1']],
    ['float64', [Number.NaN, Number.NaN], ['NaN: 2']],
    ['boolean', [true, false, true], ['true: 2', 'false: 1']],
    ['date', [0, 2, 2], ['1970-01-01: 1', '1970-01-02: 0', '1970-01-03: 2']],
    ['date', [-1, 40], ['1969-12: 1', '1970-01: 0', '1970-02: 1']],
    ['string', [null, null], []],
  ])('of %s has the right bars (%#)', async (type, values, bars) => {
    const nulls = values.filter(value => value === null).length
    expect(await ofValues(type, values)).toMatchObject({ count: values.length, nulls, bars })
  })

  test.each(['float32', 'float64'])('of %s keeps NaN and the infinities out of the bins', async type => {
    const { range, bars } = await ofValues(type, [0, 2.25, 9.75, Number.NaN, Number.NEGATIVE_INFINITY, null])
    expect(range).toEqual(['-Infinity', 'NaN'])
    expect(bars.filter(bar => !bar.endsWith(': 0'))).toEqual(['0: 1', '2: 1', '9.5: 1', 'NaN or infinite: 2'])
  })

  test('of more different values than can be counted is that of a sample, and says so', async () => {
    const rows = range(400_000, 0).map(row => ({ v: row % 4 ? `value ${row}` : 'common' }))
    const file = writeParquet([column('v', 'string')], rows, { encoding: 'PLAIN', rowGroupRows: 50_000 })
    const backend = await backendOf(file, undefined, { limits: { queryBytes: 12 * 2 ** 20 } })
    const { caption, count, bars } = await backend.summarize({ where: '', path: ['v'] }, signal)
    expect([caption, count, joined(bars[0].label)]).toEqual([
      'Commonest values in a sample of 100,000 rows',
      400_000,
      'common',
    ])
    expect(bars[0].count / 100_000).toBeCloseTo(0.25, 1)
  })

  test('of a list with NaN falls back on the commonest values', async () => {
    const file = writeParquet([list('v', column('element', 'float64'))], [{ v: [1, Number.NaN, 1] }, { v: [] }])
    expect(await summaryOf(file, ['v', 'item'])).toMatchObject({ count: 3, bars: ['1: 2', 'NaN: 1'] })
  })
})

describe('the CSV', () => {
  const { output, write } = workspace()
  const TEXTS = ['=1+1', ' @x', '-5', '-x', '', null, 'a,"b"\n', 'a;b', '\t', '＝A1']
  const awkward = writeParquet(
    [column('=name', 'string'), column('f', 'float32'), column('bytes', 'binary')],
    TEXTS.map((text, i) => ({
      '=name': text,
      f: [0.1, -0, Number.NEGATIVE_INFINITY][i % 3],
      bytes: Uint8Array.of(0xf8).slice(i % 2),
    })),
  )

  test.each([
    ['formulas and quotes', awkward],
    ['many types', readFileSync('fixtures/ordinary/snappy-dictionary.parquet')],
    ['no rows', ordersFile([])],
  ])('of %s is that of the command line', async (name, bytes) => {
    write(name, bytes)
    expect(await csvOf(await backendOf(bytes), { where: '' })).toBe(await output(['convert', name, '--format', 'csv']))
  })
})
