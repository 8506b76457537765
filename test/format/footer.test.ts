import fc from 'fast-check'
import { parquetMetadata } from 'hyparquet'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { describe, expect, test, vi } from 'vitest'
import { ParquetError } from '../../src/common/errors.ts'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { parseFooter } from '../../src/format/footer.ts'
import { Heap } from '../../src/kernels/heap.ts'
import { buildSchema } from '../../src/schema/build.ts'
import { binary, bool, double, encode, footerStart, i32, i64, list, raw, struct } from './support/thrift.ts'

const schema = list([struct({ 4: binary('root'), 5: i32(1) }), struct({ 1: i32(1), 3: i32(1), 4: binary('a') })])
const chunk = (changes = {}) =>
  struct({
    3: struct({ 1: i32(1), 2: list([i32(0)]), 4: i32(1), 5: i64(3), 6: i64(50), 7: i64(40), 9: i64(4), ...changes }),
  })
const group = (changes = {}) => struct({ 1: list([chunk()]), 2: i64(50), 3: i64(3), ...changes })
const footer = (changes = {}) => encode(struct({ 1: i32(1), 2: schema, 3: i64(0), 4: list([group()]), ...changes }))
const parse = bytes => parseFooter(bytes, DEFAULT_LIMITS)
const columnWith = changes => parse(footer({ 4: list([group({ 1: list([chunk(changes)]) })]) })).rowGroups[0].column(0)
const corruption = message => expect.objectContaining({ code: 'CORRUPT', message: expect.stringMatching(message) })

const file = parquetWriteBuffer({
  columnData: [
    { name: 'id', data: [1n, 2n, 3n], type: 'INT64' },
    { name: 'name', data: ['a', null, 'é'], type: 'STRING' },
  ],
  rowGroupSize: 2,
  kvMetadata: [{ key: 'origin', value: 'test' }],
})
const written = new Uint8Array(file).subarray(footerStart(new Uint8Array(file)), -8)

test('agrees with an independent parser', () => {
  const [ours, theirs] = [parse(written), parquetMetadata(file)]
  expect([ours.numRows, ours.createdBy, ours.byteLength]).toEqual([3, theirs.created_by, written.length])
  expect(ours.keyValues.get('origin')).toBe('test')
  expect(
    ours.rowGroups.map(({ columns }) =>
      columns.map(c => [c.physicalType, c.codec, c.dataPageOffset, c.totalCompressedSize]),
    ),
  ).toEqual(
    theirs.row_groups.map(({ columns }) =>
      columns.map(({ meta_data: c }) => [c.type, c.codec, Number(c.data_page_offset), Number(c.total_compressed_size)]),
    ),
  )
})

describe('tolerates', () => {
  test('a wrong total of rows', () => expect(parse(footer({ 4: list([group(), group()]) })).numRows).toBe(6))

  test('unknown fields of every wire type', () => {
    const unknown = struct({
      1: bool(true),
      2: double(1),
      3: list([bool(true), bool(false)]),
      40: raw(11, [2, 0x85, 1, 65, 2, 1, 66, 4]),
      41: raw(13, Array(16).fill(7)),
      42: raw(10, [0x13, 9]),
      32767: binary('x'.repeat(300)),
    })
    expect(columnWith({ 99: unknown }).dataPageOffset).toBe(4)
    expect(parse(footer({ 20: unknown })).numRows).toBe(3)
  })

  test('an optional field of another wire type', () => {
    expect(columnWith({ 14: i64(9), 15: list([struct()]) })).toMatchObject({
      bloomFilterOffset: 9,
      bloomFilterLength: undefined,
    })
  })

  test('unknown enum members', () => {
    expect(columnWith({ 2: list([i32(11)]), 4: i32(-3) })).toMatchObject({
      encodings: ['UNKNOWN(11)'],
      codec: 'UNKNOWN(-3)',
    })
  })

  test('a dictionary at position 0, and counts that cannot be', () => {
    const column = columnWith({ 11: i64(0), 12: struct({ 3: i64(-1), 9: i64(2n ** 60n), 6: binary('') }) })
    expect(column.dictionaryPageOffset).toBeUndefined()
    expect(column.statistics).toEqual({ min: new Uint8Array(0) })
  })

  test('a key without a value', () => {
    expect([...parse(footer({ 5: list([struct({ 1: binary('\ufeffk') })]) })).keyValues]).toEqual([['\ufeffk', null]])
  })

  test('positions up to the largest safe integer', () => {
    expect(columnWith({ 9: i64(Number.MAX_SAFE_INTEGER) }).dataPageOffset).toBe(Number.MAX_SAFE_INTEGER)
  })
})

test('a damaged chunk blocks only itself', () => {
  const { rowGroups } = parse(footer({ 4: list([group({ 1: list([chunk({ 5: i64(-1) })]) }), group()]) }))
  expect(() => rowGroups[0].column(0)).toThrow(corruption(/-1 as the number of values/))
  expect(rowGroups[1].column(0).numValues).toBe(3)
})

test.each([
  ['no schema', () => parse(footer({ 2: undefined })), /lacks a schema/],
  ['a schema of the wrong type', () => parse(footer({ 2: list([i32(1)]) })), /lacks a schema/],
  ['negative rows', () => parse(footer({ 4: list([group({ 3: i64(-5) })]) })), /-5/],
  [
    'more rows than can be counted',
    () => parse(footer({ 4: list(Array(2).fill(group({ 3: i64(2 ** 52) }))) })),
    /number of rows/,
  ],
  ['too many chunks', () => parse(footer({ 4: list([group({ 1: list([chunk(), chunk()]) })]) })), /2 columns/],
  [
    'a list longer than its bytes',
    () => parse(footer({ 2: raw(9, [0xfc, 0xff, 0xff, 0xff, 0xff, 7]) })),
    /ends in the middle/,
  ],
  ['endless nesting', () => parse(Buffer.alloc(100_000, 0x1c)), /nested too deeply/],
  ['an endless integer', () => parse(footer({ 3: raw(6, Array(20).fill(0xff)) })), /64 bits/],
  ['an unknown wire type', () => parse(footer({ 20: raw(15, []) })), /type 15/],
  ['a position past 2^53', () => columnWith({ 9: i64(2n ** 53n + 1n) }), /position/],
  ['a chunk of another type than its column', () => columnWith({ 1: i32(2) }), /INT64 where the schema has INT32/],
])('refuses %s', (_, run, message) => expect(run).toThrow(corruption(message)))

test.each(['footerBytes', 'schemaFields'])('names the limit %s', name => {
  const refusal = expect.objectContaining({ code: 'LIMIT', message: expect.stringContaining(`limits.${name}`) })
  expect(() => parseFooter(written, { ...DEFAULT_LIMITS, [name]: 1 })).toThrow(refusal)
})

test('refuses every prefix of a footer', () => {
  for (let end = 0; end < written.length; end++)
    expect(() => parse(written.subarray(0, end))).toThrow(corruption(/footer/))
})

test('changed bytes give metadata or a ParquetError', () => {
  const edits = fc.array(fc.tuple(fc.nat(written.length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 })
  const survives = changes => {
    const bytes = written.slice()
    for (const [at, byte] of changes) bytes[at] = byte
    try {
      const { schema, rowGroups } = parse(bytes)
      buildSchema(schema, { limits: DEFAULT_LIMITS })
      return rowGroups.every(({ columns }) => columns.every(column => Number.isSafeInteger(column.dataPageOffset)))
    } catch (error) {
      return error instanceof ParquetError
    }
  }
  fc.assert(fc.property(edits, survives), { seed: 1, numRuns: 5000 })
})

test('a footer that repeats its lists takes no more copies of itself or its keys', () => {
  const pairs = list(Array.from({ length: 500 }, (_, i) => struct({ 1: binary(`key ${i}`) })))
  // In their long form, field headers give an id outright: 5 and 4 here, each with an empty list of structs.
  const repeats = Buffer.from('090a0c09080c'.repeat(500), 'hex')
  const last = Buffer.concat([Buffer.of(9, 8), encode(list([group()])), Buffer.of(0)])
  const bytes = Buffer.concat([footer({ 5: pairs }).subarray(0, -1), repeats, last])
  const copies = [vi.spyOn(Heap.prototype, 'load'), vi.spyOn(Map.prototype, Symbol.iterator)]
  const { numRows, keyValues } = parse(bytes)
  const counts = copies.map(spy => spy.mock.calls.length)
  vi.restoreAllMocks()
  expect([numRows, keyValues.size]).toEqual([3, 500])
  expect(Math.max(...counts)).toBeLessThan(3)
})
