import { deepStrictEqual } from 'node:assert'
import { inspect } from 'node:util'
import fc from 'fast-check'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { createBatch } from '../../src/vectors/batch.ts'
import { createTable } from '../../src/vectors/table.ts'
import { forAll, samples } from './arbitraries.ts'
import { batchOf, build, field, listOf, mapOf, structOf } from './build.ts'

const timestamp = (unit, utc = true) => ({ kind: 'timestamp', unit, utc })
const time = unit => ({ kind: 'time', unit, utc: false })
const decimal = (precision, scale) => ({ kind: 'decimal', precision, scale })
const failure = (code, message) =>
  expect.objectContaining({ name: 'ParquetError', code, message: expect.stringMatching(message) })
const ISO = { temporal: 'iso' }
const LENIENT = { lenient: true }
const JSON_PRESET = { json: true }

test.each([
  ['int64', -(2n ** 63n), {}, -(2n ** 63n)],
  ['int64', 1n - 2n ** 53n, { int64: 'number' }, Number.MIN_SAFE_INTEGER],
  ['uint64', 2n ** 64n - 1n, { int64: 'string' }, '18446744073709551615'],
  ['float16', 0x0001, {}, 2 ** -24],
  ['float16', 0xfbff, {}, -65504],
  ['float16', 0x8000, {}, -0],
  ['float16', 0x7e00, JSON_PRESET, 'NaN'],
  ['float32', -0, JSON_PRESET, '-0'],
  ['float64', Number.NEGATIVE_INFINITY, JSON_PRESET, '-Infinity'],
  [decimal(9, 3), -5n, {}, '-0.005'],
  [decimal(9, 3), 0n, {}, '0.000'],
  [decimal(9, 0), 120n, {}, '120'],
  [decimal(9, 2), 1999n, { decimals: 'number' }, 19.99],
  [decimal(20, 2), 2n ** 53n + 1n, {}, '90071992547409.93'],
  [decimal(76, 70), 1n - 10n ** 76n, {}, `-999999.${'9'.repeat(70)}`],
  ['date', -1, {}, new Date('1969-12-31')],
  ['date', -719_529, ISO, '-000001-12-31'],
  ['date', 2 ** 31 - 1, ISO, '+5881580-07-11'],
  [time('ms'), 3_723_004, {}, 3_723_004],
  [time('us'), 5n, { int64: 'number' }, 5],
  [time('ns'), 86_399_000_000_001n, ISO, '23:59:59.000000001'],
  [timestamp('ns'), -1n, {}, new Date(-1)],
  [timestamp('ns'), -1n, ISO, '1969-12-31T23:59:59.999999999Z'],
  [timestamp('us', false), 1_700_000_000_000_001n, ISO, '2023-11-14T22:13:20.000001'],
  [timestamp('ms'), 2n ** 63n - 1n, ISO, '+292278994-08-17T07:12:55.807Z'],
  [timestamp('ms'), 5n, { json: true, temporal: 'raw' }, '5'],
  ['date', 2 ** 31 - 1, LENIENT, new Date(8.64e15)],
  ['date', 1 - 2 ** 31, LENIENT, new Date(-8.64e15)],
  [timestamp('us'), 2n ** 63n - 1n, LENIENT, new Date(8.64e15)],
  [timestamp('ms'), -(2n ** 63n), LENIENT, new Date(-8.64e15)],
  ['string', Uint8Array.of(0x61, 0xff, 0xc3, 0xa9), LENIENT, 'a\ufffdé'],
  ['string', '\ufeffmark', {}, '\ufeffmark'],
  ['binary', Uint8Array.of(0, 255, 1), JSON_PRESET, 'AP8B'],
  [
    mapOf('string', 'int8'),
    [
      ['a', 1],
      ['b', 2],
      ['a', 3],
    ],
    {},
    new Map([
      ['a', 3],
      ['b', 2],
    ]),
  ],
  [
    mapOf('binary', 'int8'),
    [
      [Uint8Array.of(1), 1],
      [Uint8Array.of(1), 2],
    ],
    {},
    new Map([[Uint8Array.of(1), 2]]),
  ],
  [
    mapOf('int64', 'int8'),
    [
      [7n, 1],
      [7n, 2],
    ],
    { maps: 'object' },
    { 7: 2 },
  ],
  [mapOf('date', 'date'), [[0, 0]], { maps: 'object' }, { '1970-01-01': new Date(0) }],
  [
    mapOf('int64', 'int8'),
    [
      [7n, 1],
      [7n, 2],
    ],
    JSON_PRESET,
    [
      ['7', 1],
      ['7', 2],
    ],
  ],
])('case %#: %j', (type, stored, options, expected) => {
  for (const dictionary of [false, true]) {
    deepStrictEqual(build(type, [null, stored], () => dictionary).toArray(options), [null, expected])
  }
})

test.each([
  ['int64', 2n ** 53n, { int64: 'number' }, /int64: 'number' cannot hold 9007199254740992/],
  ['date', 100_000_001, {}, /temporal: 'date' cannot hold \+275760-09-14.*lenient: true/],
  [timestamp('us'), 2n ** 63n - 1n, {}, /temporal: 'date' cannot hold/],
  [time('ms'), -1, ISO, /temporal: 'iso' cannot hold/],
  [
    mapOf('binary', 'int8'),
    [[Uint8Array.of(1), 1]],
    { maps: 'object' },
    /maps: 'object' cannot hold a key of type binary/,
  ],
])('a form that cannot hold a value of %j names the option and the column', (type, stored, options, message) => {
  const batch = batchOf({ x: build(type, [stored]) })
  expect(() => batch.toRows(options)).toThrow(failure('BAD_QUERY', message))
  expect(() => batch.column('x').get(0, options)).toThrow(/column x/)
})

test.each([{ int64: 'float' }, { json: 'yes' }, { decimal: 'number' }, null, 'json'])(
  'refuses the options %j',
  options => {
    expect(() => build('int8', []).toArray(options)).toThrow(failure('BAD_QUERY', /option/))
  },
)

test('dates and their ISO text agree with Date, in every unit', () => {
  const ms = fc.oneof(fc.bigInt({ min: -(10n ** 12n), max: 10n ** 12n }), fc.constantFrom(0n, -1n, 2n ** 32n))
  forAll(ms, fc.bigInt({ min: 0n, max: 999n }), fc.date({ noInvalidDate: true }), (whole, part, date) => {
    expect(
      build(timestamp('us'), [whole * 1000n + part])
        .get(0)
        .getTime(),
    ).toBe(Number(whole))
    expect(
      build(timestamp('ns'), [whole * 1_000_000n + part * 1001n])
        .get(0)
        .getTime(),
    ).toBe(Number(whole))
    expect(build(timestamp('ms'), [BigInt(date.getTime())]).get(0, ISO)).toBe(date.toISOString())
  })
})

test('decimals agree with their digits, whether or not a double holds them', () => {
  const unscaled = fc.integer({ min: 0, max: 70 }).chain(bits => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits)))
  forAll(unscaled, fc.nat(30), (value, scale) => {
    const digits = String(value < 0n ? -value : value).padStart(scale + 1, '0')
    const text = (value < 0n ? '-' : '') + (scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits)
    const vector = build(decimal(38, scale), [value, value, value])
    const forms = ['string', 'number', 'bigint'].map(decimals => vector.toArray({ decimals }))
    deepStrictEqual(
      forms,
      [text, Number(text), value].map(expected => Array(3).fill(expected)),
    )
  })
})

test('a repeated value is not mistaken for one with the same bits in another type, or the same low bits', () => {
  const thrice = values => [...values, ...values, ...values]
  for (const [type, stored, expected = stored] of [
    ['int64', [-1n, 0n, 1n, 2n ** 16n + 1n, 2n ** 32n + 1n, null]],
    ['uint64', [2n ** 64n - 1n, 0n, 1n]],
    ['float64', [0, -0, Number.MIN_VALUE, Number.NaN, null]],
    ['float32', [0, -0, 2 ** -149, null]],
    [decimal(30, 0), [1n, 2n ** 64n + 1n], ['1', '18446744073709551617']],
    [decimal(30, 1), [1n, 1n, -1n], ['0.1', '0.1', '-0.1']],
  ]) {
    deepStrictEqual(build(type, thrice(stored)).toArray(), thrice(expected))
  }
})

test('an entry that cannot be converted does no harm while no row uses it', () => {
  const vector = build('string', ['a', 'b', 'a', Uint8Array.of(0xff)], () => true)
  expect(vector.slice(0, 3).toArray()).toEqual(['a', 'b', 'a'])
})

test('json values come back the same from JSON', () => {
  forAll(samples, ({ make }) => {
    const values = make().toArray(JSON_PRESET)
    deepStrictEqual(JSON.parse(JSON.stringify(values)), values)
  })
})

describe('strings', () => {
  test('long runs of mixed scripts are cut at the right places', () => {
    const strings = Array.from({ length: 9000 }, (_, i) => (i % 1500 < 3 ? `é😀${i}\ufeff` : 'x'.repeat(i % 40)))
    const vector = build('string', strings)
    deepStrictEqual(vector.toArray(), strings)
    deepStrictEqual([...vector], strings)
  })

  test('any mixture of lengths and scripts comes back as it was', () => {
    const piece = fc.tuple(fc.constantFrom('', 'x', 'x', 'é', '語', '😀'), fc.constantFrom(1, 1, 15, 130, 2100))
    const string = fc.array(piece, { maxLength: 2 }).map(pieces => pieces.map(([text, n]) => text.repeat(n)).join(''))
    forAll(fc.array(string, { maxLength: 12 }), fc.boolean(), (strings, lenient) => {
      deepStrictEqual(build('string', strings).slice(1).toArray({ lenient }), strings.slice(1))
    })
  })

  test.each([[[[0xff], []]], [[[0xc3], [0xa9]]], [[[0xed, 0xa0, 0x80], []]]])('the bytes %j are corrupt', slots => {
    for (const dictionary of [false, true]) {
      const rows = slots.map(bytes => ({ tags: [Uint8Array.from(bytes)] }))
      const batch = batchOf({ s: build(structOf({ tags: listOf('string') }), rows, () => dictionary) })
      expect(() => batch.toRows()).toThrow(failure('CORRUPT', /UTF-8.*lenient: true.*\(column s\.tags\)/))
    }
  })

  test('a lenient read replaces bad bytes within their own rows, and does not make a strict one pass', () => {
    for (const dictionary of [false, true]) {
      const vector = build('string', ['a', Uint8Array.of(0xc3), Uint8Array.of(0xa9), null, 'é'], () => dictionary)
      expect(vector.toArray(LENIENT)).toEqual(['a', '\ufffd', '\ufffd', null, 'é'])
      expect(() => vector.toArray()).toThrow(/not valid UTF-8/)
    }
  })
})

test('no two rows share a mutable value, nor does a row with the vector', () => {
  const bytes = Uint8Array.of(1, 2)
  for (const dictionary of [false, true]) {
    const vector = build('binary', [bytes, bytes], () => dictionary)
    const [first, second] = vector.toArray()
    new Uint8Array(first.buffer).fill(9)
    expect([second, vector.get(0)]).toEqual([bytes, bytes])
  }
  const [a, b] = build('date', [1, 1], () => true).toArray()
  expect(a).not.toBe(b)
})

describe.each(['generated', 'plain'])('%s objects', mode => {
  afterEach(() => vi.unstubAllGlobals())

  test.each([
    [['__proto__', 'constructor', '', '0', '"};throw 1;//', '\\', '\u2028', '\ud800']],
    [['b', '1', 'a']],
    [Array.from({ length: 300 }, (_, i) => `c${i}`)],
  ])('are plain, and have any field name as an own property: case %#', async names => {
    vi.resetModules()
    const fresh = await import('../../src/vectors/batch.ts')
    const schema = names.map(name => field(name, listOf('int16')))
    const batch = fresh.createBatch(
      schema,
      schema.map(({ type }, i) => build(type, [[i]])),
      1,
    )
    if (mode === 'plain') vi.stubGlobal('Function', undefined)
    const [row] = batch.toRows()
    vi.unstubAllGlobals()
    expect(Object.getPrototypeOf(row)).toBe(Object.prototype)
    deepStrictEqual(row, Object.fromEntries(names.map((name, i) => [name, [i]])))
  })
})

test('a dictionary follows the options of each call', () => {
  const vector = build('int64', [5n, 5n], () => true)
  expect([{}, { int64: 'string' }, {}].map(options => vector.get(1, options))).toEqual([5n, '5', 5n])
})

test('a map key named __proto__ is an own property', () => {
  const object = build(mapOf('string', structOf({ a: 'int8' })), [[['__proto__', { a: 1 }]]]).get(0, { maps: 'object' })
  expect(Object.entries(object)).toEqual([['__proto__', { a: 1 }]])
  expect(object.a).toBeUndefined()
})

test('nested rows are whole across conversion steps', () => {
  const item = i => (i % 7 === 0 ? null : { a: i, b: i % 3 ? i / 2 : null })
  const lists = Array.from({ length: 5000 }, (_, row) =>
    row % 11 === 0 ? null : Array.from({ length: row === 2500 ? 5000 : row % 19 }, (_, i) => item(row + i)),
  )
  for (const compact of [false, true]) {
    const vector = build(
      listOf(structOf({ a: 'int32', b: 'float64' })),
      lists,
      choice => compact && choice === 'compact',
    )
    deepStrictEqual(
      batchOf({ l: vector }).toRows(),
      lists.map(l => ({ l })),
    )
  }
})

describe('batches and tables', () => {
  const batches = [[1, null], [], [3]].map(values => batchOf({ n: build('int32', values) }))
  const table = createTable(batches[0].schema, batches, {})

  test('a column reads across its chunks', () => {
    const column = table.column('n')
    expect([column.length, column.nullCount, column.chunks.length]).toEqual([3, 1, 3])
    expect([[...column], column.toArray(), [0, 1, 2].map(i => column.get(i))]).toEqual(Array(3).fill([1, null, 3]))
    expect(table.toRows()).toEqual([{ n: 1 }, { n: null }, { n: 3 }])
  })

  test('rows without columns are empty objects', () => {
    expect(createBatch([], [], 2).toRows()).toEqual([{}, {}])
  })

  test('mistakes say what there is instead', () => {
    const vector = batches[0].column('n')
    expect(() => table.column('m')).toThrow(failure('BAD_QUERY', /No column is named "m"; the columns are "n"/))
    expect(() => vector.as('list')).toThrow(failure('BAD_QUERY', /kind list.*kind int32.*column n/))
    expect(() => build('string', ['a'], () => true).as('string')).toThrow(/kind dictionary.*dictionaries: 'expand'/)
    for (const index of [-1, 2, 0.5, '0']) expect(() => vector.get(index)).toThrow(failure('BAD_QUERY', /out of range/))
  })

  test('they print their type and first values', () => {
    expect(inspect(batches[0].column('n'))).toBe('Vector<int32>(2, 1 null) [ 1, null ]')
    expect(inspect(build('boolean', Array(12).fill(true)))).toContain('... 2 more')
    expect(inspect(build('string', [Uint8Array.of(255)]))).toContain('not valid UTF-8')
    expect(inspect(table)).toBe('Table(3 rows in 3 batches) {\n  n: int32\n}')
    expect(inspect(batchOf({ '\x1b[2J': build('int8', [1]) }))).toContain('\\x1b[2J: int8')
  })
})
