import fc from 'fast-check'
import { expect, test } from 'vitest'
import { flatten } from '../../src/cli/formats/flatten.ts'
import { encodeRows } from '../../src/cli/formats/text.ts'
import { open } from '../../src/index.ts'
import { tables } from '../support/arbitraries.ts'
import { column, list, struct, writeParquet } from '../support/writer.ts'
import { HOSTILE, parseLines, RAW_CONTROL } from './support.ts'

const scanOf = async (fields, rows) => (await open(writeParquet(fields, rows))).scan()

async function encode(rows, format, options = {}) {
  let text = ''
  for await (const chunk of encodeRows(rows, format, { guardFormulas: true, isTerminal: false, ...options }))
    text += chunk
  return text
}

test('64-bit integers and decimals as JSON numbers keep every digit', async () => {
  const fields = [list('n', column('element', 'uint64')), column('d', 'decimalFixed'), column('t', 'timestampMs')]
  const scan = await scanOf(fields, [{ n: [2n ** 64n - 1n, null], d: -(10n ** 24n) - 1n, t: 0n }])
  const time = '"t":"1970-01-01T00:00:00.000Z"'
  expect(await encode(scan, 'ndjson', { int64AsNumber: true })).toBe(
    `{"n":[18446744073709551615,null],"d":"-10000000000000000000.00001",${time}}\n`,
  )
  expect(await encode(scan, 'ndjson', { decimalAsNumber: true })).toBe(
    `{"n":["18446744073709551615",null],"d":-10000000000000000000.00001,${time}}\n`,
  )
})

test('intervals as ISO durations', async () => {
  const parts = [
    [14, 3, 3_723_004],
    [0, 0, 0],
    [1, 0, 0],
    [0, 0, 2 ** 32 - 1],
  ]
  const rows = parts.map(words => ({ i: new Uint8Array(Uint32Array.from(words).buffer) }))
  const text = await encode(await scanOf([column('i', 'interval')], rows), 'csv', { isoIntervals: true })
  expect(text).toBe('i\nP1Y2M3DT1H2M3.004S\nPT0S\nP1M\nPT1193H2M47.295S\n')
})

test('TSV quotes what would end a cell, and guards formulas and terminals', async () => {
  const rows = ['a,b', 'a\t=1', 'a\nb', '=1', '', null].map(text => ({ '@x': text, n: -1 }))
  const scan = await scanOf([column('@x', 'string'), column('n', 'int32')], rows)
  expect(await encode(scan, 'tsv')).toBe(`'@x\tn\na,b\t-1\n"a\t=1"\t-1\n"a\nb"\t-1\n'=1\t-1\n""\t-1\n\t-1\n`)
  const hostile = await scanOf([column(HOSTILE, 'string')], [{ [HOSTILE]: HOSTILE }])
  expect(await encode(hostile, 'tsv', { isTerminal: true })).not.toMatch(RAW_CONTROL)
})

test('bytes that are not UTF-8 are replaced only on request', async () => {
  const bytes = writeParquet([column('s', 'binary')], [{ s: Uint8Array.of(0x3d, 0xff, 0x22) }])
  const scan = (await open(bytes, { binaryAsString: true })).scan()
  await expect(encode(scan, 'csv')).rejects.toThrow('--lenient')
  expect(await encode(scan, 'csv', { lenient: true })).toBe(`s\n"'=\ufffd"""\n`)
  expect(parseLines(await encode(scan, 'ndjson', { lenient: true }))).toEqual([{ s: '=\ufffd"' }])
})

test('flattened columns have the values of the fields, and null where a struct is null', async () => {
  const cells = ({ name, type }, parent) =>
    type.kind === 'struct' ? type.fields.flatMap(field => cells(field, parent?.[name])) : [parent?.[name] ?? null]
  const property = fc.asyncProperty(tables({ types: ['int32', 'string', 'boolean'] }), async ({ fields, rows }) => {
    const scan = await scanOf(fields, rows)
    const flat = flatten(scan)
    const got = parseLines(await encode(flat, 'ndjson')).map(row => flat.schema.map(({ name }) => row[name]))
    expect(got).toEqual((await scan.toRows({ json: true })).map(row => scan.schema.flatMap(field => cells(field, row))))
  })
  await fc.assert(property, { seed: 1, numRuns: 40 })
})

test('flattened names that would be equal are quoted', async () => {
  const fields = [column('a.b', 'int32'), struct('a', [column('b', 'int32', { required: true })])]
  expect(await encode(flatten(await scanOf(fields, [{ 'a.b': 1, a: null }])), 'ndjson')).toBe(
    '{"\\"a.b\\"":1,"a.b":null}\n',
  )
})
