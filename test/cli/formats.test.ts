import fc from 'fast-check'
import { expect, test } from 'vitest'
import { writeDouble, writeInteger } from '../../src/cli/formats/numbers.ts'
import { OutputBuffer } from '../../src/cli/formats/output-buffer.ts'
import { encodeTable } from '../../src/cli/formats/table.ts'
import { encodeRows } from '../../src/cli/formats/text.ts'
import { splitColumns } from '../../src/cli/input/query.ts'
import { NO_STYLE } from '../../src/cli/output/terminal.ts'
import { open } from '../../src/index.ts'
import { bytesVector } from '../../src/vectors/create.ts'
import { shortestFloat16 } from '../../src/vectors/values/float16-digits.ts'
import { float16FromBits, shortestFloat32 } from '../../src/vectors/values/scalars.ts'
import { tables, writeOptions } from '../support/arbitraries.ts'
import { writeParquet } from '../support/writer.ts'
import { batchOf, build, listOf } from '../vectors/build.ts'
import { HOSTILE, parseLines, RAW_CONTROL } from './support.ts'

function rowsOf(columns) {
  const batch = batchOf(columns)
  return {
    schema: batch.schema,
    async *[Symbol.asyncIterator]() {
      yield batch
    },
  }
}

async function collect(chunks) {
  const copies = []
  for await (const chunk of chunks) copies.push(Buffer.from(chunk))
  return Buffer.concat(copies).toString()
}

const encode = (rows, format, options = {}) =>
  collect(encodeRows(rows, format, { guardFormulas: true, isTerminal: false, ...options }))
const table = (columns, width = Number.POSITIVE_INFINITY) =>
  collect(encodeTable(rowsOf(columns), { width, style: NO_STYLE }))

function written(write, value) {
  const out = new OutputBuffer(1)
  write(out, value)
  return out.drain().toString()
}

/** A cell with nothing in it, not even quotes, is null. */
function parseCsv(text) {
  const rows = [[]]
  for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^",\n]*))([,\n])/gy)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? (bare || null))
    if (end === '\n') rows.push([])
  }
  return rows.slice(0, -1)
}

test('on random nested files, JSON and CSV hold the values of toRows({ json: true })', async () => {
  const files = tables().chain(table => writeOptions(table.fields).map(options => ({ ...table, options })))
  const scans = fc.record({
    dictionaries: fc.constantFrom('keep', 'expand'),
    structLayout: fc.constantFrom('aligned', 'compact'),
    batchRows: fc.constantFrom(3, 1000),
    offset: fc.nat(2),
  })
  let compared = 0
  const property = fc.asyncProperty(files, scans, async ({ fields, rows, options }, scanOptions) => {
    const scan = (await open(writeParquet(fields, rows, options))).scan(scanOptions)
    const expected = await scan.toRows({ json: true })
    const ndjson = await encode(scan, 'ndjson')
    expect(parseLines(ndjson)).toEqual(expected)
    expect(ndjson).not.toMatch(RAW_CONTROL)
    expect(JSON.parse(await encode(scan, 'json'))).toEqual(expected)

    const [header, ...cells] = parseCsv(await encode(scan, 'csv', { guardFormulas: false }))
    expect(header).toEqual(scan.schema.map(field => field.name))
    expect(cells).toHaveLength(expected.length)
    for (const [i, { name, type }] of scan.schema.entries()) {
      for (const [row, { [name]: value }] of expected.entries()) {
        const cell = cells[row][i]
        if (typeof value === 'object') expect(cell && JSON.parse(cell)).toEqual(value)
        else if (type.kind === 'float32') expect(Math.fround(cell)).toBe(Number(value))
        else if (type.kind !== 'float16') expect(cell).toBe(String(value))
      }
    }
    compared += expected.length
  })
  await fc.assert(property, { seed: 8, numRuns: 60, endOnFailure: true })
  expect(compared).toBeGreaterThan(300)
})

test('64-bit integers and timestamps keep every digit', async () => {
  const integers = fc.integer({ min: 1, max: 64 }).chain(bits => fc.bigInt().map(n => BigInt.asIntN(bits, n)))
  const types = ['int64', ...['ms', 'us', 'ns'].map(unit => ({ kind: 'timestamp', unit, utc: unit === 'us' }))]
  const values = [-(2n ** 63n), 2n ** 63n - 1n, -1n, 2n ** 53n + 1n, ...fc.sample(integers, { seed: 1, numRuns: 2000 })]
  const columns = Object.fromEntries(types.map((type, i) => [`c${i}`, build(type, values)]))
  columns.unsigned = build('uint64', values)
  expect(parseLines(await encode(rowsOf(columns), 'ndjson'))).toEqual(batchOf(columns).toRows({ json: true }))
})

test('numbers are written as String() writes them', () => {
  const short = fc
    .tuple(fc.maxSafeInteger(), fc.nat(16), fc.nat(9))
    .map(([n, cut, scale]) => (n % 10 ** cut) / 10 ** scale)
  for (const value of fc.sample(fc.oneof(fc.double(), short), { seed: 2, numRuns: 10_000 })) {
    expect(written(writeDouble, value)).toBe(Object.is(value, -0) ? '-0' : String(value))
  }
  for (let power = 1; power < 2 ** 53; power *= 10) {
    for (const value of [power - 1, power, -power - 1]) expect(written(writeInteger, value)).toBe(String(value))
  }
})

test('narrow floats get the shortest text that reads back', () => {
  const singles = [0.1, 1 / 3, 16_777_216, 1e-45, 3.4028235e38]
  expect(singles.map(Math.fround).map(shortestFloat32)).toEqual([0.1, 0.33333334, 16_777_216, 1e-45, 3.4028235e38])
  expect([0x2e66, 0x7bff, 0x8001].map(shortestFloat16)).toEqual([0.1, 65_500, -6e-8])
  const isNearest = bits => {
    const distance = other => Math.abs(float16FromBits(other) - shortestFloat16(bits))
    return distance(bits) < Math.min(distance(bits - 1), distance(bits + 1))
  }
  expect(Array.from({ length: 0x7bff }, (_, i) => i + 1).filter(bits => !isNearest(bits))).toEqual([])
})

test('a value larger than a chunk arrives whole', async () => {
  const text = 'é"\n'.repeat(200_000)
  const rows = rowsOf({ text: build('string', [text, text], () => true) })
  expect(parseLines(await encode(rows, 'ndjson'))).toEqual([{ text }, { text }])
})

test.each([
  ['a stray byte', [0, 1, 2], [0x61, 0xff]],
  ['a character split between two values', [0, 1, 2], [0xc3, 0xa9]],
])('%s is an error that names the column', async (_, offsets, data) => {
  const rows = rowsOf({ name: bytesVector({ kind: 'string' }, Int32Array.from(offsets), Uint8Array.from(data)) })
  for (const format of ['ndjson', 'csv'])
    await expect(encode(rows, format)).rejects.toThrow(/UTF-8; --lenient .* \(column name\)/)
})

test('CSV guards formulas in headers and text, and leaves negative numbers alone', async () => {
  const texts = ['=1+1', '+1', '-2+3', '@A1', '\t=1', ' =1', '＝1', 'a;=1', '-1.5', 'a=1', '', null]
  const columns = { '=name': build('string', texts), n: build('int32', Array(texts.length).fill(-1)) }
  const cells = ["'=1+1", "'+1", "'-2+3", "'@A1", '"\'\t=1"', "' =1", "'＝1", '"a;=1"', '-1.5', 'a=1', '""', '']
  expect(await encode(rowsOf(columns), 'csv')).toBe(`'=name,n\n${cells.map(cell => `${cell},-1\n`).join('')}`)
  expect(await encode(rowsOf(columns), 'csv', { guardFormulas: false })).not.toContain("'")
  expect(await encode(rowsOf({ bytes: build('binary', [[0xf8], []]) }), 'csv')).toBe('bytes\n\'+A==\n""\n')
})

test('CSV escapes control characters for a terminal only', async () => {
  const rows = rowsOf({ [HOSTILE]: build('string', [HOSTILE]) })
  expect(await encode(rows, 'csv', { isTerminal: true })).not.toMatch(RAW_CONTROL)
  expect(parseCsv(await encode(rows, 'csv'))).toEqual([[HOSTILE], [HOSTILE]])
})

test('a table aligns wide characters, and tells null from the text "null"', async () => {
  const columns = { 名前: build('string', ['東京都庁', '👩‍🚀e\u0301', 'null']), n: build('int32', [1, -20, null]) }
  expect((await table(columns)).split('\n')).toEqual([
    '名前          n',
    'string    int32',
    '────────  ─────',
    '東京都庁      1',
    '👩‍🚀e\u0301         -20',
    '"null"     null',
    '',
  ])
})

test('a narrow table cuts text, never a number, and names the columns that it leaves out', async () => {
  const columns = {
    n: build('int64', [2n ** 62n]),
    text: build('string', ['東'.repeat(50)]),
    list: build(listOf('int32'), [[1, 2, 3, 4, 5, 6, 7, 8]]),
  }
  expect((await table(columns, 42)).split('\n').slice(3)).toEqual([
    `4611686018427387904  ${'東'.repeat(10)}…`,
    '1 more column (--wide shows all): list',
    '',
  ])
})

test('a long table repeats its header only when a column has to grow', async () => {
  const values = Array.from({ length: 3000 }, (_, row) => (row < 2500 ? row : 10 ** 8))
  expect((await table({ n: build('int32', values) })).match(/int32/g)).toHaveLength(2)
})

test('--columns splits at commas outside quotes', () => {
  expect(splitColumns('a, b.c,"d,e".f,g."h"",i", "j,k",5"')).toEqual([
    'a',
    'b.c',
    '"d,e".f',
    'g."h"",i"',
    '"j,k"',
    '5"',
  ])
  expect(() => splitColumns('a,,b')).toThrow('missing')
})
