import { describe, expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { failureOf } from '../../src/viewer/backend/failure.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { column, draftFile, finishFile, list, map, struct, writeParquet } from '../support/writer.ts'
import { backendOf, range, signal, textOf } from './support.ts'

const ORDERS = ordersFile(orders(6000), { rowGroupRows: 2000, pageRows: 500, pageIndex: true })

describe('the backend', () => {
  test('sums up the schema, with a filter that runs', async () => {
    const backend = await backendOf(ORDERS)
    const { numRows, columns, example } = backend.overview
    expect([numRows, ...columns.map(({ name }) => name)]).toEqual([6000, 'id', 'shop', 'items', 'counts'])
    const chunks = (await (await open(ORDERS)).files[0].metadata()).rowGroups.flatMap(group => group.columns.slice(4))
    expect(columns[3].bytes).toBe(chunks.reduce((sum, chunk) => sum + chunk.totalCompressedSize, 0))
    expect((await backend.query({ where: example }, signal)).numRows).toBe(5899)
  })

  test.each([
    ['across row groups', 31, range(64, 1984)],
    ['at the end', 93, range(48, 5952)],
  ])('reads a block %s', async (_, block, ids) => {
    const { rowNumbers, columns } = await (await backendOf(ORDERS)).block({ where: '', block, columns: [0, 3] }, signal)
    expect(rowNumbers).toEqual(ids)
    expect(columns[0].map(textOf)).toEqual(ids.map(String))
    expect(columns[1].map(textOf)).toEqual(ids.map(id => (id % 3 ? `{"a": ${id}}` : '{}')))
  })

  test('tells what a filter pruned, and where the pages lie', async () => {
    const backend = await backendOf(ORDERS)
    expect(await backend.query({ where: 'id >= 2700 AND id < 3100' }, signal)).toMatchObject({
      numRows: 400,
      filterLeaf: 0,
      rowGroups: [
        { index: 0, left: [], prunedBy: 'statistics' },
        { index: 1, firstRow: 2000, left: [500, 1500], prunedBy: 'pageIndex' },
        { index: 2, left: [], prunedBy: 'statistics' },
      ],
    })
    expect(await backend.pages({ leaf: 0, rowGroups: [1] }, signal)).toEqual([[1, range(4, 0, 500)]])
  })

  test.each([undefined, 40_000])('reaches every row that passes a filter, with a cache of %s bytes', async bytes => {
    const backend = await backendOf(ORDERS, bytes)
    const where = 'shop IS NULL'
    expect((await backend.query({ where }, signal)).numRows).toBe(1200)
    const ids = []
    for (const block of range(19, 0)) {
      ids.push(...(await backend.block({ where, block, columns: [0, 2] }, signal)).columns[0].map(textOf))
    }
    expect(ids).toEqual(range(1200, 0, 5).map(String))
    expect(await backend.find({ where, row: 4001 }, signal)).toBe(801)
  })

  test('answers a repeated query from the cache', async () => {
    const backend = await backendOf(ORDERS)
    const where = 'any(items.price > 60)'
    const ask = async () => [
      await backend.query({ where }, signal),
      await backend.block({ where, block: 2, columns: [0, 2] }, signal),
    ]
    const [first, second] = [await ask(), await ask()]
    expect(first.map(({ cost }) => cost.misses)).toEqual([1, 2])
    expect(second).toEqual(first.map((answer, i) => ({ ...answer, cost: { bytes: 0, hits: i + 1, misses: 0 } })))
  })

  test.each([
    ['a window', 2 ** 22],
    ['even a block', 2 ** 16],
  ])('shows values of which %s is too large to keep', async (_, cacheBytes) => {
    const texts = range(3000, 0).map(row => (row < 2000 ? 'short' : String(row % 7).repeat(3000)))
    const file = writeParquet(
      [column('text', 'string')],
      texts.map(text => ({ text })),
      { encoding: 'RLE_DICTIONARY' },
    )
    const backend = await backendOf(file, cacheBytes)
    const { columns } = await backend.block({ where: '', block: 40, columns: [0] }, signal)
    expect(columns[0].map(textOf)).toEqual(texts.slice(2560, 2624).map(text => `${text.slice(0, 160)}…`))
    expect(await backend.copy({ where: '', position: 2570, column: 0 }, signal)).toBe(texts[2570])
  })

  test('shows the other columns when one is damaged', async () => {
    const draft = draftFile([column('row', 'int32'), column('bad', 'int32')], [{ row: 7, bad: 2 }])
    draft.rowGroups[0].chunks[1].pages[0].values = new Uint8Array(1)
    const backend = await backendOf(finishFile(draft))
    const { columns } = await backend.block({ where: 'row = 7', block: 0, columns: [0, 1] }, signal)
    expect(columns[0].map(textOf)).toEqual(['7'])
    expect(columns[1]).toMatchObject({
      code: 'CORRUPT',
      message: expect.stringContaining('column bad is damaged in row group 0'),
    })
  })

  test('says that it takes no keys', async () => {
    const error = await backendOf('fixtures/encrypted/gcm-128.parquet.encrypted').catch(error => error)
    expect(failureOf(error).message).toMatch(/is encrypted, and the viewer takes no keys/)
  })

  test.each([
    ['id > > 3', '>', 5],
    ["id = 'open", "'open", 5],
    ['id = 1 OR nope = 2', 'nope', 10],
    ["id = 1 OR shop.nam = 'a'", 'shop.nam', 10],
    ['shop.name = 5', 'shop.name', 0],
    ['id = 1 AND items.price > 3', 'items.price', 11],
  ])('places the error of %s', async (where, text, start) => {
    const error = await (await backendOf(ORDERS)).query({ where }, signal).catch(error => error)
    expect(failureOf(error, where)).toMatchObject({ code: 'BAD_QUERY', span: [start, start + text.length] })
  })
})

describe('a value', () => {
  const address = { where: '', position: 0, column: 0 }
  const holding = (field, value) => backendOf(writeParquet([field], [{ v: value }]))

  test.each([
    ['int64', 2n ** 63n - 1n, '9223372036854775807'],
    ['float32', Math.fround(0.1), '0.1'],
    ['float64', -0, '-0'],
    ['float64', Number.NaN, 'NaN'],
    ['binary', Uint8Array.of(0, 255), '0x00ff'],
    ['timestampNs', 1n, expect.stringContaining('1970-01-01T00:00:00.000000001')],
    ['string', null, 'null'],
    ['string', 'null', '"null"'],
    ['string', '', '""'],
    ['string', 'a\n\u202eb', '"a\\n\\u{202e}b"'],
    ['string', '👩‍👧 <b>', '👩‍👧 <b>'],
  ])('of type %s loses nothing (%#)', async (type, value, expected) => {
    const backend = await holding(column('v', type), value)
    const { columns } = await backend.block({ where: '', block: 0, columns: [0] }, signal)
    expect(textOf(columns[0][0])).toEqual(expected)
  })

  test('that is a long list opens a part at a time, and is copied whole', async () => {
    const backend = await holding(list('v', column('element', 'int32')), range(250, 1000))
    const { value, entries } = await backend.inspect({ ...address, path: [], start: 200 }, signal)
    expect([value.children, textOf(value).slice(-4)]).toEqual([250, ', …]'])
    expect(entries.map(entry => `${entry.label}=${textOf(entry)}`)).toEqual(range(50, 200).map(i => `${i}=${1000 + i}`))
    expect(JSON.parse(await backend.copy(address, signal))).toEqual(range(250, 1000))
  })

  test.each([
    [
      struct('v', [column('a"\n', 'int64'), column('b', 'float64')]),
      { 'a"\n': 2n ** 60n },
      '{"a\\"\\n": "1152921504606846976", "b": null}',
    ],
    [
      list('v', column('element', 'float64')),
      [0.1 + 0.2, -0, Number.NaN, 1e21],
      '[0.30000000000000004, -0, "NaN", 1e+21]',
    ],
    [
      map('v', column('key', 'string', { required: true }), column('value', 'binary')),
      [['\u202e', Uint8Array.of(1)]],
      '{"\u202e": "0x01"}',
    ],
    [
      map('v', column('key', 'string', { required: true }), column('value', 'boolean')),
      [
        ['a', true],
        ['a', null],
      ],
      '[["a", true], ["a", null]]',
    ],
    [map('v', column('key', 'int32', { required: true }), column('value', 'string')), [[1, 'null']], '[[1, "null"]]'],
  ])('that is nested is copied as JSON that loses nothing (%#)', async (field, value, json) => {
    const text = await (await holding(field, value)).copy(address, signal)
    expect(text).toBe(json)
    expect(() => JSON.parse(text)).not.toThrow()
  })

  test('that is a long string is cut between characters', async () => {
    const text = `a${'😀'.repeat(2500)}`
    const backend = await holding(column('v', 'string'), text)
    const pieces = (await backend.inspect({ ...address, path: [], start: 0 }, signal)).entries.map(textOf)
    expect(pieces.map(piece => piece.length)).toEqual([1999, 2000, 1002])
    expect(pieces.join('')).toBe(text)
  })
})
