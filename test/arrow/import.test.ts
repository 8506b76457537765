import { deepStrictEqual } from 'node:assert'
import * as other from '@uwdata/flechette'
import * as arrow from 'apache-arrow'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fromArrow, fromIPC, toArrow } from '../../src/arrow/index.ts'
import { validateVector } from '../support/validate.ts'
import { forAll, samples } from '../vectors/arbitraries.ts'
import { batchOf, EXACT } from '../vectors/build.ts'

const { makeData } = arrow
const imported = data => fromArrow(new arrow.RecordBatch({ x: data })).column('x')
const interval = (...parts) => new Uint8Array(Uint32Array.from(parts).buffer)
const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) })

async function rowsOf(source, options) {
  const rows = []
  for await (const batch of fromIPC(source)) rows.push(...batch.toRows(options))
  return rows
}

function written(type, values, format = 'stream') {
  const table = other.tableFromColumns({ x: other.columnFromArray(values, type, { maxBatchRows: 2 }) })
  return other.tableToIPC(table, { format })
}

test.each([
  ['large strings', other.largeUtf8(), ['a', null, 'ü']],
  ['large lists', other.largeList(other.int16()), [[1], null, [2, null]]],
  ['fixed-size lists', other.fixedSizeList(other.float32(), 2), [[1, 2], null, [3, 4]]],
  ['dictionaries', other.dictionary(other.utf8(), other.uint8()), ['a', null, 'b', 'a']],
  ['durations', other.duration(other.TimeUnit.SECOND), [5n, null]],
  ['64-bit dates', other.dateMillisecond(), [new Date('1969-07-20'), null]],
  ['timestamps in seconds', other.timestamp(other.TimeUnit.SECOND), [new Date(-3000), null]],
  ['times in seconds', other.timeSecond(), [3, null], [3000, null]],
  ['32-bit decimals', other.decimal(5, 2, 32), [-150n, null], ['-1.50', null]],
  ['64-bit decimals', other.decimal(12, 2, 64), [-1.5, null], ['-1.50', null]],
  ['small 256-bit decimals', other.decimal(5, 2, 256), [null, -1.5], [null, '-1.50']],
  ['months', other.interval(other.IntervalUnit.YEAR_MONTH), [14], [interval(14, 0, 0)]],
  ['days', other.interval(other.IntervalUnit.DAY_TIME), [[2, 3]], [interval(0, 2, 3)]],
  ['nanoseconds', other.interval(other.IntervalUnit.MONTH_DAY_NANO), [[1, 2, 3e6]], [interval(1, 2, 3)]],
])('reads %s written by another library', async (_, type, values, expected = values) => {
  for (const format of ['stream', 'file']) {
    deepStrictEqual(
      await rowsOf(written(type, values, format)),
      expected.map(x => ({ x })),
    )
  }
})

test('reads string views, short and long, also sliced', () => {
  const strings = ['skipped', 'twelve bytes', null, 'longer than twelve bytes', '']
  const [data] = arrow.vectorFromArray(strings, new arrow.Utf8View()).slice(1).data
  expect(imported(data).toArray()).toEqual(strings.slice(1))
})

test('reads any slice of an Arrow table', () => {
  forAll(samples, fc.nat(20), fc.nat(20), ({ values, make }, start, count) => {
    const from = Math.min(start, values.length)
    const to = Math.min(from + count, values.length)
    const vector = fromArrow(toArrow(batchOf({ x: make() })).slice(from, to)).column('x')
    validateVector(vector)
    deepStrictEqual(vector.toArray(EXACT), values.slice(from, to))
  })
})

test('what lies in null slots and under null structs is cleared, and the source is left alone', () => {
  const numbers = Int32Array.of(1, 2, 3)
  const children = [
    makeData({ type: new arrow.Int32(), data: numbers }),
    makeData({ type: new arrow.Bool(), length: 3, data: Uint8Array.of(7) }),
    arrow.vectorFromArray(['a', 'junk', 'c'], new arrow.Utf8()).data[0],
    arrow.vectorFromArray([[1], [2, 2], [3]], new arrow.List(new arrow.Field('item', new arrow.Int8()))).data[0],
  ]
  const type = new arrow.Struct(children.map((child, i) => new arrow.Field(`f${i}`, child.type, false)))
  const struct = imported(makeData({ type, length: 3, children, nullBitmap: Uint8Array.of(0b101) }))
  const [integers, booleans, strings, lists] = struct.children
  expect(struct.children.map(child => child.isNull(1))).toEqual([true, true, true, true])
  expect([integers.values, booleans.values, strings.offsets, lists.child.values].map(array => [...array])).toEqual([
    [1, 0, 3],
    [5],
    [0, 1, 1, 2],
    [1, 3],
  ])
  expect([...numbers]).toEqual([1, 2, 3])
})

test('a dictionary may be chunked and hold nulls', () => {
  const chunk = values => arrow.vectorFromArray(values, new arrow.Utf8())
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8())
  const dictionary = chunk([null, 'a']).concat(chunk(['b']))
  const vector = imported(makeData({ type, dictionary, data: Int8Array.of(2, 0, 1, 99), nullBitmap: Uint8Array.of(7) }))
  validateVector(vector)
  expect(vector.toArray()).toEqual(['b', null, 'a', null])
  expect(() => imported(makeData({ type, dictionary, data: Int8Array.of(3) }))).toThrow(
    failure('CORRUPT', /index 3.*column x/),
  )
})

test('zones and durations survive the way back', () => {
  const at = makeData({ type: new arrow.TimestampMillisecond('Asia/Tokyo'), data: BigInt64Array.of(1n) })
  const took = makeData({ type: new arrow.DurationNanosecond(), data: BigInt64Array.of(2n) })
  const { schema } = toArrow(fromArrow(new arrow.RecordBatch({ at, took })))
  expect(schema.fields.map(String)).toEqual(['at: Timestamp<MILLISECOND, Asia/Tokyo>', 'took: Duration<NANOSECOND>'])
})

test('what vectors cannot hold is refused by name', async () => {
  const union = other.union(other.UnionMode.Sparse, [other.int8()], [0], () => 0)
  await expect(rowsOf(written(union, [1]))).rejects.toThrow(failure('UNSUPPORTED', /Union.*column x/))
  const negative = written(other.interval(other.IntervalUnit.YEAR_MONTH), [-1])
  await expect(rowsOf(negative)).rejects.toThrow(failure('UNSUPPORTED', /row 0.*column x/))
  expect(() => fromArrow({})).toThrow(failure('BAD_QUERY', /Arrow Table/))
})

test.each(['stream', 'file'])('reads a %s that arrives a few bytes at a time', async format => {
  const bytes = written(other.int64(), [1n, null, 3n], format)
  const chunks = Array.from({ length: Math.ceil(bytes.length / 7) }, (_, i) => bytes.slice(i * 7, i * 7 + 7))
  expect(await rowsOf(ReadableStream.from(chunks))).toEqual([{ x: 1n }, { x: null }, { x: 3n }])
})

test('leaving early cancels the source, and a failing source is an IO error', async () => {
  const bytes = written(other.int8(), [1, 2, 3])
  let cancelled = false
  const cancel = () => {
    cancelled = true
  }
  for await (const _ of fromIPC(new ReadableStream({ start: stream => stream.enqueue(bytes), cancel }))) break
  expect(cancelled).toBe(true)
  async function* failing() {
    yield bytes.subarray(0, 40)
    throw new Error('connection lost')
  }
  await expect(rowsOf(failing())).rejects.toThrow(failure('IO', /connection lost/))
})

test('bytes that are not whole IPC are an error', async () => {
  const bytes = written(other.utf8(), ['abc', 'def', 'ghi'])
  for (const bad of [new Uint8Array(0), new TextEncoder().encode('id,name\n1,a\n'), bytes.subarray(0, -12)]) {
    await expect(rowsOf(bad)).rejects.toMatchObject({ name: 'ParquetError', code: 'CORRUPT' })
  }
})

test.each(['stream', 'file'])('a %s with any one byte damaged gives rows or a ParquetError', async format => {
  const bytes = written(other.struct({ tag: other.dictionary(other.utf8()) }), [{ tag: 'a' }, null], format)
  let refused = 0
  for (let at = 0; at < bytes.length; at++) {
    await rowsOf(bytes.with(at, 0x7f)).catch(error => {
      expect(error.name).toBe('ParquetError')
      refused++
    })
  }
  expect(refused).toBeGreaterThan(100)
})
