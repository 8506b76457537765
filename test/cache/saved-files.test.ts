import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { toArrow } from '../../src/arrow/index.ts'
import { crc32 as checksumOf, crc32ByTable } from '../../src/format/checksum.ts'
import { open, UNTRUSTED_LIMITS } from '../../src/index.ts'
import { failureOf } from '../io/support/helpers.ts'
import { littleEndian, utf8 } from '../support/bytes.ts'
import { crc32 } from '../support/compressors.ts'
import { batchOf, build, field, listOf, structOf } from '../vectors/build.ts'
import { buffersIn, fileOf, newCache, newFolder, orders, ordersBytes, rowsOf, totalBytes } from './support.ts'
import { LONG_COLUMN, ROWS, SCHEMA } from './version-1-table.ts'

async function savedBytes(batches) {
  const path = join(newFolder(), 'saved')
  await (await newCache().import(batches)).save(path)
  return readFileSync(path)
}

const readAll = async (path, options?) => rowsOf(await newCache().load(path, options))

describe('files of format version 1', () => {
  test('give their schema and rows', async () => {
    const table = await newCache().load('fixtures/cache/version-1.intarsia')
    expect(table.schema).toEqual(SCHEMA)
    expect(await rowsOf(table)).toEqual(ROWS)
  })

  test('give their bounds', async () => {
    const table = await newCache().load('fixtures/cache/version-1.intarsia')
    const filters = [
      'uint64 > 9223372036854775807',
      'decimal256 > 0',
      "float64 = 'NaN'",
      "string > 'é'",
      "binary > X'FFFF'",
      'int64 > 0',
      'struct.a = 5',
    ]
    for (const where of filters) {
      const result = await table.scan({ where, columns: ['row'] }).toTable()
      expect([where, result.column('row').toArray(), result.metrics.batchesPruned]).toEqual([
        where,
        [2, 3, 6, 8, 12],
        1,
      ])
    }
  })

  test('give cut variants, keys that break ties, and what their Parquet footer said of the columns', async () => {
    const table = await newCache().load('fixtures/cache/version-1-parquet.intarsia')
    expect(await table.scan().toRows({ temporal: 'raw' })).toEqual([
      { day: 1, at: 5n, shape: null, v: { user: { id: 1n } } },
      { day: 1, at: 9n, shape: null, v: {} },
      { day: 2, at: 7n, shape: null, v: null },
    ])
    expect(table.schema[3].type).toEqual({ kind: 'variant', paths: [['user', 'id']] })
    expect((await table.scan().ordering()).map(key => key.path)).toEqual([['day'], ['at']])
    expect(await table.scan({ columns: ['at'] }).ordering()).toEqual([])
    const [, at, shape] = (await toArrow(table.scan())).schema.fields
    expect(String(at.type)).toBe('Timestamp<MICROSECOND, Asia/Tokyo>')
    expect(JSON.parse(shape.metadata.get('ARROW:extension:metadata')).crs).toEqual({ name: 'Grid' })
  })

  test('give back the types and extensions that came from Arrow', async () => {
    const table = await newCache().load('fixtures/cache/version-1-arrow.intarsia')
    expect(await table.scan().toRows()).toEqual([{ took: 5n, shape: null }])
    const [took, shape] = (await toArrow(table.scan())).schema.fields
    expect([String(took.type), shape.metadata.get('ARROW:extension:metadata')]).toEqual(['Duration<SECOND>', '{}'])
  })

  test('are the very files that were first saved', () => {
    const names = ['', '-zones', '-parquet', '-arrow'].map(name => `fixtures/cache/version-1${name}.intarsia`)
    expect(names.map(name => crc32(readFileSync(name)) >>> 0)).toEqual([0xfcd561c3, 0x5eebe050, 0xc4d81580, 0xe77c8baa])
  })

  test('give their zones and order', async () => {
    const table = await newCache().load('fixtures/cache/version-1-zones.intarsia')
    expect((await rowsOf(table)).map(row => row.n)).toEqual(LONG_COLUMN)
    expect((await table.scan({ where: 'n = 12' }).toTable()).metrics).toMatchObject({
      rowsDecoded: 808,
      rowsReturned: 100,
    })
    expect(await table.scan().ordering()).toEqual([{ path: ['n'], descending: true, nullsFirst: true }])
  })
})

const u32 = value => littleEndian(value, 4)
const u64 = value => littleEndian(value, 8)
const joined = (...parts) => Buffer.concat(parts.flat().map(part => Uint8Array.from(part)))
const block = body => joined(u64(body.length), u32(crc32(body)), body)
const int32s = (...values) => joined(values.map(u32))

test('metadata written as documented is read, and must name each column at most once', async () => {
  const load = columns => {
    const schema = [{ name: 'g', type: { kind: 'geometry', crs: 'projjson:grid' }, nullable: true }]
    const metadata = [{ columns, values: { grid: '{"name":"Grid"}' } }]
    const table = utf8(JSON.stringify({ schema, batches: 0, ordering: [], metadata }))
    return newCache().load(fileOf(joined(utf8('INTARSIA'), u32(1), block(table))))
  }
  const [{ metadata }] = (await toArrow((await load([0])).scan())).schema.fields
  expect(JSON.parse(metadata.get('ARROW:extension:metadata')).crs).toEqual({ name: 'Grid' })
  for (const columns of [[1], [0, 0]]) expect((await failureOf(load(columns))).code).toBe('CORRUPT')
})

/** One batch, laid out as docs/cache-format.md says. A node is [form, slots, nulls, value bytes, section, dictionary?]. */
function handMade(fields, rows, nodes, { zones = [u32(0)], ordering = [] } = {}) {
  const entry = ([form, slots, nulls, valueBytes, section, dictionary]) => [
    Uint8Array.of(form),
    u32(slots),
    u32(nulls),
    u64(valueBytes),
    u32(crc32(section)),
    ...(form === 1 ? [Uint8Array.of(dictionary ? 1 : 0)] : []),
    ...(dictionary ? entry(dictionary) : []),
  ]
  const payload = joined(nodes.flatMap(node => (node[5] ? [node[4], node[5][4]] : [node[4]])))
  const description = utf8(JSON.stringify({ schema: fields, batches: 1, ordering }))
  return joined(
    utf8('INTARSIA'),
    u32(1),
    block(description),
    block(joined(u32(rows), nodes.flatMap(entry), zones)),
    u64(payload.length),
    payload,
  )
}

test('a saved file has exactly the documented layout', async () => {
  const f64 = value => new Uint8Array(Float64Array.of(value).buffer)
  const zones = [u32(4096), Uint8Array.of(7), u32(3), u32(1), u32(0), f64(4), f64(9)]
  const ordering = [{ leaf: 0, descending: true, nullsFirst: false, alone: true }]
  const expected = handMade([field('n', 'int32')], 3, [[0, 3, 1, 12, joined(int32s(9, 4, 0), Uint8Array.of(0b011))]], {
    zones,
    ordering,
  })
  expect(await savedBytes([batchOf({ n: build('int32', [9, 4, null]) })])).toEqual(expected)
})

test('both ways to the checksum give CRC-32', () => {
  const parts = [utf8('1234'), new Uint8Array(0), utf8('56789')]
  const byTable = parts.reduce((crc, part) => crc32ByTable(part, crc), 0)
  expect([checksumOf(...parts), byTable, checksumOf()]).toEqual([0xcbf43926, 0xcbf43926, 0])
})

test('a loaded table prunes before it reads, reads single leaves, and keeps each dictionary once', async () => {
  const layout = { dictionaries: 'keep', structLayout: 'compact' }
  const live = await newCache().import((await open(ordersBytes(orders(1000)))).scan({ ...layout, batchRows: 100 }))
  const path = join(newFolder(), 'saved')
  await live.save(path)
  const cache = newCache()
  const table = await cache.load(path)
  expect([table.numRows, table.byteLength, cache.usage.bytes]).toEqual([1000, live.byteLength, 0])
  const result = await table.scan({ where: 'id = 555', columns: ['id'] }).toTable()
  expect([result.metrics.bytesRead, cache.usage.bytes]).toEqual([400, 400])
  const { batches } = await table.scan(layout).toTable()
  expect(batches[9].column('city').dictionary).toBe(batches[0].column('city').dictionary)
  expect([cache.usage.bytes, totalBytes(buffersIn(batches))]).toEqual([live.byteLength, live.byteLength])
})

test('a loaded table can be saved over its own file, and is not disturbed when another is', async () => {
  const cache = newCache({ maxBytes: 0 })
  const path = fileOf(await savedBytes([batchOf({ n: build('int32', [1, 2]) })]))
  const table = await cache.load(path)
  await table.save(path)
  expect(await readAll(path)).toEqual([{ n: 1 }, { n: 2 }])
  await (await newCache().import([])).save(path)
  expect([await rowsOf(table), await readAll(path)]).toEqual([[{ n: 1 }, { n: 2 }], []])
})

describe('refusals', () => {
  const small = () =>
    savedBytes([[['a', null], null], [['a']]].map(lists => batchOf({ l: build(listOf('string'), lists, () => true) })))

  test('every cut and every changed byte is noticed', async () => {
    const bytes = await small()
    const path = fileOf(bytes)
    expect(await readAll(path)).toHaveLength(3)
    for (let at = 0; at < bytes.length; at++) {
      writeFileSync(path, bytes.subarray(0, at))
      expect(await failureOf(newCache().load(path))).toMatchObject({ code: 'TRUNCATED', location: { file: path } })
      writeFileSync(path, bytes.with(at, bytes[at] ^ (1 << (at % 8))))
      expect((await failureOf(readAll(path))).location.file).toBe(path)
    }
  })

  test('other files, newer versions and other schemas get plain messages', async () => {
    const bytes = await small()
    const refusal = (contents, options?) => failureOf(readAll(fileOf(contents), options))
    expect((await refusal(ordersBytes(orders(1)))).message).toMatch(/looks like Parquet/)
    expect(await refusal(bytes.with(8, 2))).toMatchObject({
      code: 'UNSUPPORTED',
      message: expect.stringContaining('version 2'),
    })
    expect((await refusal(joined(bytes, u32(0)))).message).toMatch(/after its last batch/)
    expect((await refusal(bytes, { schema: [field('l', listOf('int32'))] })).message).toMatch(
      /list<string>.*list<int32>/,
    )
    expect(await readAll(fileOf(bytes), { schema: [field('l', listOf('string'))] })).toHaveLength(3)
    expect((await failureOf(readAll(join(newFolder(), 'absent')))).code).toBe('IO')
    expect((await failureOf(readAll(newFolder()))).code).toBe('IO')
  })

  test('a length past 4 GiB is not wrapped', async () => {
    const bytes = await small()
    expect((await failureOf(readAll(fileOf(bytes.with(16, 1))))).code).toBe('TRUNCATED')
    const huge = handMade([field('n', 'int64')], 2 ** 29 + 1, [[0, 2 ** 29 + 1, 0, 2 ** 32 + 8, u64(1)]])
    expect((await failureOf(readAll(fileOf(huge)))).message).toMatch(/4 GiB/)
  })

  const text = [field('s', 'string')]
  const entries = [0, 1, 0, 1, joined(int32s(0, 1), utf8('a'))]
  const nothing = new Uint8Array(0)
  test.each([
    ['a type of another width', [field('n', 'int64')], [[0, 2, 0, 8, int32s(1, 2)]], /schema's type/],
    ['more columns than the schema', [field('n', 'int32')], Array(2).fill([0, 2, 0, 8, int32s(1, 2)]), /statistics/],
    ['too few slots', [field('n', 'int32')], [[0, 1, 0, 4, int32s(1)]], /slots/],
    ['a false null count', [field('n', 'int32')], [[0, 2, 1, 8, joined(int32s(1, 2), Uint8Array.of(3))]], /null count/],
    ['offsets that fall', text, [[0, 2, 0, 2, joined(int32s(0, 3, 2), utf8('ab'))]], /offsets/],
    [
      'offsets past the child',
      [field('l', listOf('int32'))],
      [
        [0, 2, 0, 0, int32s(0, 1, 2)],
        [0, 1, 0, 4, int32s(1)],
      ],
      /offsets/,
    ],
    [
      'false struct offsets',
      [field('s', structOf({ a: 'int32' }))],
      [
        [2, 2, 0, 0, int32s(0, 5)],
        [0, 2, 0, 8, int32s(1, 2)],
      ],
      /struct offsets/,
    ],
    ['an index past the dictionary', text, [[1, 2, 0, 8, int32s(0, -1), entries]], /index/],
    ['indices without a dictionary', text, [[1, 2, 0, 8, int32s(0, 0)]], /dictionary/],
    ['an unknown type', [field('n', 'int128')], [], /int128/],
    [
      'a billion values in no bytes',
      [field('l', listOf('null'))],
      [
        [0, 2, 0, 0, int32s(0, 0, 1e9)],
        [0, 1e9, 1e9, 0, nothing],
      ],
      /rowValues/,
    ],
  ])('right checksums do not get %s through', async (_name, fields, nodes, message) => {
    const path = fileOf(handMade(fields, 2, nodes))
    expect((await failureOf(readAll(path, { limits: UNTRUSTED_LIMITS }))).message).toMatch(message)
  })

  test('saving into a folder that does not exist', async () => {
    const path = join(newFolder(), 'absent', 'saved')
    expect(await failureOf((await newCache().import([])).save(path))).toMatchObject({
      code: 'IO',
      location: { file: path },
    })
    expect(statSync(path, { throwIfNoEntry: false })).toBeUndefined()
  })
})
