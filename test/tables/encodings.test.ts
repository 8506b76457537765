import { deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { writeAvro } from '../../scripts/table-writers/avro.mjs'
import { vectorData } from '../../scripts/table-writers/deletion-vectors.mjs'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { AvroReader } from '../../src/tables/encodings/avro.ts'
import { AvroInput, compileAvro } from '../../src/tables/encodings/avro-values.ts'
import { parseDeletionVector } from '../../src/tables/encodings/deletion-vector.ts'
import * as node from '../../src/tables/encodings/inflate.node.ts'
import * as web from '../../src/tables/encodings/inflate.web.ts'
import { parseExactJson } from '../../src/tables/encodings/json.ts'
import { LiveRows } from '../../src/tables/rows/live-rows.ts'
import { packRows, uniteRanges, unpackRanges } from '../../src/tables/rows/packed-ranges.ts'
import { failure } from '../support/read.ts'
import { AVRO_CODECS } from './support/avro-codecs.ts'
import { range } from './support/tables.ts'

const rowsOf = ranges => ranges.flatMap((start, i) => (i % 2 === 0 ? range(start, ranges[i + 1]) : []))

test('JSON keeps the digits of long numbers, and leaves strings alone', () => {
  const text = String.raw`{"id":9223372036854775807,"d":-12345678.123456789,"n":12,"s":"a\"9223372036854775807\\"}`
  expect(parseExactJson(text, 'It')).toEqual({
    id: '9223372036854775807',
    d: '-12345678.123456789',
    n: 12,
    s: 'a"9223372036854775807\\',
  })
})

test('JSON keeps a long number however much comes before it, and refuses a string that is not closed', () => {
  for (const count of [126, 127, 128, 129, 1_000_000]) {
    const text = `[${'-1.5e3,'.repeat(count)}12345678901234567e-3]`
    expect((parseExactJson(text, 'It') as unknown[]).slice(-2)).toEqual([-1500, '12345678901234567e-3'])
  }
  expect(() => parseExactJson(`["${'\\"'.repeat(100_000)}`, 'It')).toThrow('It is not valid JSON')
})

describe('a deletion vector', () => {
  const parse = (data, cardinality, limits?) =>
    unpackRanges(parseDeletionVector(data, cardinality, { ...DEFAULT_LIMITS, ...limits }))

  test('is kept in a few bytes for each range, and its decoded size obeys the limit', () => {
    const rows = range(0, 100_000).map(i => 2 * i)
    const data = vectorData(rows)
    expect(parseDeletionVector(data, rows.length, DEFAULT_LIMITS)).toHaveLength(2 * rows.length)
    expect(() => parse(data, rows.length, { footerBytes: 2 ** 20 })).toThrow(failure('LIMIT', 'decoded size'))
  })

  test.each([
    ['no rows', []],
    ['an array', [0, 7, 65_535]],
    ['runs', [...range(10, 5000), ...range(65_000, 66_000)]],
    ['a bitset', range(0, 20_000).map(i => 3 * i)],
    ['runs among many containers', [...range(0, 100), ...range(1, 10).map(i => 70_000 * i)]],
    ['rows above 2^32', [5, 2 ** 32 - 1, 2 ** 32, 2 ** 40 + 3]],
  ])('of %s gives its rows', (_, rows) => {
    expect(rowsOf(parse(vectorData(rows), rows.length))).toEqual(rows)
  })

  test('is refused when it is cut short, out of order or of another cardinality', () => {
    const data = vectorData([1, 5, 9])
    for (const length of range(0, data.length))
      expect(() => parse(data.subarray(0, length), 3)).toThrow(failure('CORRUPT'))
    expect(() => parse(vectorData([9, 5, 1]), 3)).toThrow(failure('CORRUPT', 'out of order'))
    expect(() => parse(data, 4)).toThrow(failure('CORRUPT', 'holds 3 rows, but the table says 4'))
  })
})

test('packed rows unite, in whatever order and however far apart they are', () => {
  const row = fc.oneof(fc.nat(300), fc.nat(2 ** 22), fc.integer({ min: 2 ** 52, max: 2 ** 52 + 300 }))
  const property = fc.property(fc.array(fc.array(row)), parts => {
    const united = unpackRanges(uniteRanges(parts.map(rows => packRows([...rows]))))
    expect(rowsOf(united)).toEqual([...new Set(parts.flat())].sort((a, b) => a - b))
    expect(new Set(united).size).toBe(united.length)
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test('live rows map to stored ones and back', () => {
  const bounds = fc.uniqueArray(fc.nat(40)).map(list => list.sort((a, b) => a - b).slice(list.length % 2))
  const property = fc.property(
    bounds,
    fc.nat(20),
    fc.integer({ min: 1, max: 25 }),
    bounds,
    (deleted, firstRow, numRows, asked) => {
      const gone = new Set(rowsOf(deleted))
      const stored = range(0, numRows).filter(row => !gone.has(firstRow + row))
      const live = new LiveRows(deleted, firstRow, numRows)
      expect(live.count).toBe(stored.length)
      expect(rowsOf(live.storedRanges(asked))).toEqual(rowsOf(asked).flatMap(row => stored[row] ?? []))
      expect(rowsOf(live.liveRanges(asked)).map(row => stored[row])).toEqual(
        rowsOf(asked).filter(row => stored.includes(row)),
      )
    },
  )
  fc.assert(property, { seed: 1, numRuns: 300 })
})

describe('Avro', () => {
  const read = (bytes, limits = {}) => new AvroReader(field => field.name, { ...DEFAULT_LIMITS, ...limits }).read(bytes)
  const recordOf = types => ({
    type: 'record',
    name: 'r',
    fields: Object.entries(types).map(([name, type]) => ({ name, type })),
  })
  const schema = recordOf({ n: 'long', s: ['null', 'string'], f: 'double', tags: { type: 'array', items: 'boolean' } })
  const longs = [0, -1, 64, 2 ** 48, -(2 ** 53 - 1), 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)]
  const records = longs.map((n, i) => ({ n, s: i % 2 ? 'é'.repeat(20_000 * i) : null, f: i / 4, tags: [i > 2] }))

  test.each(AVRO_CODECS)('is read with the codec $name, and within the limit', async codec => {
    const bytes = writeAvro(schema, records, { codec, blockRecords: 3 })
    expect((await read(bytes)).records).toEqual(records)
    await expect(read(bytes, { footerBytes: 400_000 })).rejects.toEqual(failure('LIMIT', 'limits.footerBytes'))
  })

  test('a string keeps a leading U+FEFF', async () => {
    expect((await read(writeAvro(recordOf({ s: 'string' }), [{ s: '\ufeffpath' }]))).records).toEqual([
      { s: '\ufeffpath' },
    ])
  })

  test('what would take unbounded work is refused', async () => {
    await expect(read(writeAvro(recordOf({ next: 'r' }), []))).rejects.toEqual(failure('LIMIT', 'schemaDepth'))
    const nulls = writeAvro(recordOf({ a: { type: 'array', items: 'null' }, s: 'string' }), [
      { a: [null, null], s: 'a long path' },
    ])
    await expect(read(nulls)).rejects.toEqual(failure('CORRUPT', 'items of no size'))
    const doubling = range(0, 40).reduce(
      (inner, i) => ({ ...recordOf({ a: inner, b: inner.name ?? 'null' }), name: `r${i}` }),
      'null',
    )
    await expect(read(writeAvro(doubling, []), { schemaFields: 1000 })).rejects.toEqual(
      failure('LIMIT', 'schemaFields'),
    )
  })

  test('an unknown codec is refused by name', async () => {
    const bytes = writeAvro(schema, records, { codec: { name: 'xz', compress: bytes => bytes } })
    await expect(read(bytes)).rejects.toEqual(failure('UNSUPPORTED', '"xz"'))
  })
})

test.each([
  ['Node', node],
  ['a browser', web],
])('data of unknown size is inflated in %s', (_, { inflate }) => {
  const plain = Buffer.from('ab'.repeat(50_000))
  // PyIceberg cuts zlib's header and one byte of its trailer, and leaves three behind the data.
  for (const raw of [deflateRawSync(plain), deflateSync(plain).subarray(2, -1)]) {
    expect(plain.equals(inflate(raw, 'raw', plain.length))).toBe(true)
    expect(inflate(raw, 'raw', plain.length - 1)).toBeUndefined()
    expect(() => inflate(raw.subarray(0, 40), 'raw', plain.length)).toThrow(failure('CORRUPT'))
  }
  expect(plain.equals(inflate(gzipSync(plain), 'gzip', 2 ** 29))).toBe(true)
})

test.each([
  ['null', 'null'],
  ['fixed', { type: 'fixed', name: 'f', size: 0 }],
  ['record', { type: 'record', name: 'r', fields: [] }],
])('an Avro schema with very many %s fields of no size is refused', (_, type) => {
  const schemaOf = count => ({ type: 'record', fields: range(0, count).map(i => ({ name: `f${i}`, type })) })
  const compile = count => compileAvro(schemaOf(count), ({ name }) => name, DEFAULT_LIMITS)
  expect(Object.keys(compile(3).read(new AvroInput(new Uint8Array(0))))).toEqual(['f0', 'f1', 'f2'])
  expect(() => compile(1000)).toThrow(failure('CORRUPT', 'fields of no size'))
})
