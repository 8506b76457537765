import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ParquetError } from '../../src/common/errors.ts'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { conform } from '../../src/compute/conform.ts'
import { bindFilter } from '../../src/filter/bind.ts'
import { evaluate } from '../../src/filter/evaluate.ts'
import { prepareFilter } from '../../src/filter/prepare.ts'
import { checkVariants } from '../../src/variant/check.ts'
import { variantVector } from '../../src/variant/vector.ts'
import { bytesVector } from '../../src/vectors/create.ts'
import { concatBytes, hex } from '../support/bytes.ts'
import { encodeMetadata, encodeValue, keysOf } from './encode.ts'

const type = { kind: 'variant' }
const binary = bytes => bytesVector({ kind: 'binary' }, Int32Array.of(0, bytes.length), bytes)
const vectorOf = (value, metadata = hex('010000')) => variantVector(type, binary(metadata), binary(value))
const bind = where => bindFilter(where, [{ name: 'v', type, nullable: true }], DEFAULT_LIMITS)
const passes = (where, vector) => evaluate(bind(where), () => vector, 1)[0] === 1
await prepareFilter(bind('v = 1'))

const RAW = { int64: 'number', decimals: 'bigint', temporal: 'raw' }
const UUID = 'f24f9b64-81fa-49d1-b74e-8c09a6e31c56'

test.each([
  ['00', null, null, null, 'v IS NOT NULL'],
  ['04', true, true, true, 'v = true'],
  ['08', false, false, false, 'v < true'],
  ['0c ff', -1, -1, -1, 'v = -1.0'],
  ['10 0080', -32768, -32768, -32768, 'v < -32767.5'],
  ['14 ffffff7f', 2147483647, 2147483647, 2147483647, 'v > 2147483646'],
  ['18 feffffffffffffff', -2n, -2, '-2', "v IN ('x', -2)"],
  ['1c 000000000000f87f', Number.NaN, Number.NaN, 'NaN', 'v > 1e308'],
  ['20 02 d2040000', '12.34', 1234n, '12.34', 'v = 12.34'],
  ['24 01 fbffffffffffffff', '-0.5', -5n, '-0.5', 'v BETWEEN -1 AND 0'],
  [
    '28 00 0000000000000000 0100000000000000',
    '18446744073709551616',
    2n ** 64n,
    '18446744073709551616',
    'v > 18446744073709551615',
  ],
  ['2c 01000000', new Date('1970-01-02'), 1, '1970-01-02', "v = '1970-01-02'"],
  ['30 e903000000000000', new Date(1), 1001, '1970-01-01T00:00:00.001001Z', "v > TIMESTAMP '1970-01-01T00:00:00.001Z'"],
  ['34 e903000000000000', new Date(1), 1001, '1970-01-01T00:00:00.001001', "v >= DATE '1970-01-01'"],
  ['38 0000c03f', 1.5, 1.5, 1.5, 'v = 1.5'],
  ['3c 02000000 00ff', Uint8Array.of(0, 255), Uint8Array.of(0, 255), 'AP8=', "v = X'00FF'"],
  ['40 02000000 c3a9', 'é', 'é', 'é', "v LIKE 'é%' AND v ILIKE '%É' AND v NOT LIKE '%É%'"],
  ['11 efbbbf61', '\ufeffa', '\ufeffa', '\ufeffa', "v != 'a'"],
  ['44 0100000000000000', 1n, 1, '00:00:00.000001', "v > TIME '00:00'"],
  ['48 ffffffffffffffff', new Date(-1), -1, '1969-12-31T23:59:59.999999999Z', "v < DATE '1970-01-01'"],
  ['4c 0100000000000000', new Date(0), 1, '1970-01-01T00:00:00.000000001', "v > DATE '1970-01-01'"],
  [`50 ${UUID}`, UUID, UUID, UUID, `v = '${UUID}'`],
  [
    '03 02 02 00 04 0c05 0c09',
    [9, 5],
    [9, 5],
    [9, 5],
    'v[0] = 9 AND any(v = 5) AND v[2] IS NULL AND v[-1] = 5 AND v[-3] IS NULL',
  ],
])('%s under each option', (bytes, byDefault, raw, json, where) => {
  const vector = vectorOf(hex(bytes))
  expect([vector.get(0), vector.get(0, RAW), vector.get(0, { json: true })]).toEqual([byDefault, raw, json])
  expect(passes(where, vector)).toBe(true)
})

test('a value of another type than the literal is unknown', () => {
  const five = vectorOf(encodeValue(5n, []))
  for (const where of ["v = '5'", "v != 'x'", "NOT v = 'x'", 'v = true', "v LIKE '5%'", "v NOT LIKE '%6'", 'v.x = 5']) {
    expect(passes(where, five), where).toBe(false)
  }
  expect(passes('v = 1', vectorOf(hex('2c 01000000')))).toBe(false)
})

test('__proto__ is an own key, and metadata may end after its count', () => {
  const value = vectorOf(hex('02 01 00 00 01 04'), encodeMetadata(['__proto__'])).get(0)
  expect(Object.entries(value)).toEqual([['__proto__', true]])
  expect(vectorOf(hex('020000'), hex('0100')).get(0)).toEqual({})
})

test.each([
  ['no bytes', '', '010000', 'CORRUPT'],
  ['a string past the end', '40 ffffffff 61', '010000', 'CORRUPT'],
  ['an array of 4 billion items', '13 ffffffff 00', '010000', 'CORRUPT'],
  ['an item outside its array', '03 01 00 01 0c 05', '010000', 'CORRUPT'],
  ['an unknown key', '02 01 00 00 01 00', '010000', 'CORRUPT'],
  ['a repeated key', '02 02 00 00 00 01 02 00 00', '01 01 00 01 61', 'CORRUPT'],
  ['bad UTF-8', '05 ff', '010000', 'CORRUPT'],
  ['a scale of 39', '20 27 00000000', '010000', 'CORRUPT'],
  ['a later type', 'fc', '010000', 'UNSUPPORTED'],
  ['a later version', '00', '020000', 'UNSUPPORTED'],
])('%s is refused', (_, value, metadata, code) => {
  expect(() => vectorOf(hex(value), hex(metadata)).get(0)).toThrow(expect.objectContaining({ code }))
})

test('entries that overlap do not multiply the work', () => {
  let bytes = hex('00')
  for (let level = 0; level < 50; level++) bytes = concatBytes([[3, 2, 0, 0, bytes.length], bytes])
  const vector = vectorOf(bytes)
  for (const use of [
    () => vector.get(0),
    () => checkVariants(vector, DEFAULT_LIMITS),
    () => passes('any(v = 1)', vector),
  ]) {
    expect(use).toThrow('overlap')
  }
})

test('damaged bytes give a value or a ParquetError', () => {
  const sample = { a: [1n, 'two', { b: null, c: [2.5, true] }], d: { b: 'x' } }
  const keys = keysOf(sample)
  const damage = bytes =>
    fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.nat(255)), { maxLength: 3 }).map(changes => {
      const copy = bytes.slice()
      for (const [at, byte] of changes) copy[at] = byte
      return copy
    })
  const uses = [
    vector => vector.get(0, RAW),
    vector => checkVariants(vector, DEFAULT_LIMITS),
    vector => conform(vector, { kind: 'variant', paths: [['d', 'b'], ['a']] }).get(0),
    vector => passes("any(v.a.c > 9) OR v.a[1] = 'two' OR v.d.b IS NULL", vector),
  ]
  let refusals = 0
  const property = fc.property(damage(encodeValue(sample, keys)), damage(encodeMetadata(keys)), (value, metadata) => {
    for (const use of uses) {
      try {
        use(vectorOf(value, metadata))
      } catch (error) {
        expect(error).toBeInstanceOf(ParquetError)
        expect(error.cause ?? error).toBeInstanceOf(ParquetError)
        refusals++
      }
    }
  })
  fc.assert(property, { seed: 1, numRuns: 1500 })
  expect(refusals).toBeGreaterThan(1000)
})
