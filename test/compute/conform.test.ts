import { deepStrictEqual } from 'node:assert'
import { expect, test } from 'vitest'
import { conflictBetween } from '../../src/compute/compatibility.ts'
import { conform } from '../../src/compute/conform.ts'
import { numberConverter } from '../../src/compute/exact-cast.ts'
import { mergeVectors } from '../../src/compute/merge.ts'
import { unifyTypes } from '../../src/compute/unify.ts'
import { validateVector } from '../support/validate.ts'
import { forAll, samples } from '../vectors/arbitraries.ts'
import { build, EXACT, field, listOf, mapOf, structOf } from '../vectors/build.ts'

const decimal = (precision, scale) => ({ kind: 'decimal', precision, scale })
const timestamp = (unit, utc = true) => ({ kind: 'timestamp', unit, utc })
const time = unit => ({ kind: 'time', unit, utc: false })
const typeOf = type => field('', type).type

test.each([
  ['int8', 'int64', [-128, null, 127], [-128n, null, 127n]],
  ['uint32', 'int64', [2 ** 32 - 1], [2n ** 32n - 1n]],
  ['uint8', 'int16', [255], [255]],
  ['int32', 'float64', [-(2 ** 31)], [-(2 ** 31)]],
  ['float16', 'float32', [0x3e00], [1.5]],
  ['float32', 'float64', [0.1], [Math.fround(0.1)]],
  [decimal(5, 1), decimal(60, 3), [-12345n], [-1234500n]],
  [timestamp('ms'), timestamp('ns', false), [-2n], [-2_000_000n]],
  [timestamp('ns'), timestamp('us'), [5000n], [5n]],
  [time('ms'), time('us'), [7], [7000n]],
  [time('ns'), time('ms'), [7_000_000n], [7]],
  ['null', listOf('string'), [null], [null]],
])('conforms %j to %j', (from, to, values, expected) => {
  for (const dictionary of [false, true]) {
    const type = typeOf(to)
    const vector = conform(
      build(from, values, () => dictionary),
      type,
    )
    expect(vector.type).toBe(type)
    expect(vector.toArray(EXACT)).toEqual(expected)
  }
})

test.each([
  [timestamp('ms'), timestamp('ns'), 2n ** 60n, /overflows.*column s\.at/],
  [timestamp('ns'), timestamp('ms'), 1n, /loses digits.*column s\.at/],
  ['string', 'int32', 'x', /string cannot be read as int32.*column s\.at/],
])('refuses %j as %j, naming the field', (from, to, at, message) => {
  expect(() => conform(build(structOf({ at: from }), [{ at }]), structOf({ at: to }), ['s'])).toThrow(message)
})

test('a value outside a slice cannot make it fail', () => {
  const vector = build(listOf(timestamp('ns')), [[1n], [2000n]], () => true).slice(1)
  expect(conform(vector, listOf(timestamp('us'))).toArray(EXACT)).toEqual([[2n]])
})

test.each([false, true])('drops, reorders and adds fields and shares the rest (compact: %s)', compact => {
  const rows = [
    [
      ['k', { a: 1, b: 2, c: 3 }],
      ['l', null],
    ],
  ]
  const vector = build(
    mapOf('string', structOf({ a: 'int8', b: 'int8', c: 'int8' })),
    rows,
    c => compact && c === 'compact',
  )
  const conformed = conform(vector, mapOf('string', structOf({ c: 'int8', z: structOf({ y: 'uuid' }), a: 'int8' })))
  validateVector(conformed)
  expect(JSON.stringify(conformed.toArray(EXACT))).toBe('[[["k",{"c":3,"z":null,"a":1}],["l",null]]]')
  expect(conformed.values.children[0].values.buffer).toBe(vector.values.children[2].values.buffer)
})

test('a conflict is a type that cannot hold every value', () => {
  const nested = type => structOf({ items: listOf(structOf({ price: type })) })
  expect(conflictBetween(nested('int64'), nested('int32')).path).toEqual(['items', 'price'])
  expect(conflictBetween(nested('int32'), nested('int64'))).toBeUndefined()
  expect(conflictBetween(structOf({ a: 'int8' }), structOf({ b: 'string' }))).toBeUndefined()
  for (const [from, to] of [
    ['int8', 'uint64'],
    ['int64', 'float64'],
    ['float32', 'int64'],
    [decimal(5, 2), decimal(5, 3)],
  ]) {
    expect(conflictBetween(typeOf(from), typeOf(to))).toMatchObject({ path: [] })
  }
})

test.each([
  ['int32', 'uint32', 'int64'],
  ['int32', 'float32', 'float64'],
  ['null', 'string', 'string'],
  [decimal(5, 0), decimal(5, 4), decimal(9, 4)],
  [timestamp('ms'), timestamp('ns'), timestamp('ns')],
  ['int64', 'float32', 'float64'],
  [decimal(10, 2), 'float64', 'float64'],
  ['int64', decimal(10, 2), decimal(21, 2)],
  ['uint64', 'int8', decimal(20, 0)],
  ['string', 'int8', undefined],
  [decimal(76, 0), decimal(5, 4), undefined],
])('unifies %j and %j', (a, b, both) => {
  expect(unifyTypes(typeOf(a), typeOf(b))).toEqual(both && typeOf(both))
  expect(unifyTypes(typeOf(b), typeOf(a))).toEqual(both && typeOf(both))
})

test.each([
  ['int64', 'float64', 2n ** 60n, 2 ** 60],
  ['int64', 'float64', 2n ** 53n + 1n, undefined],
  ['int64', 'float64', 2n ** 63n - 1n, undefined],
  ['int32', 'float32', 2 ** 24 + 1, undefined],
  ['float64', 'int64', -(2 ** 63), -(2n ** 63n)],
  ['float64', 'int64', 2 ** 63, undefined],
  ['float64', 'int32', -0, 0],
  ['float64', 'uint8', -1, undefined],
  ['float64', 'int64', 1.5, undefined],
  ['float64', 'int64', Number.NaN, undefined],
  ['float64', decimal(30, 20), -0.1, -(10n ** 19n)],
  ['float32', decimal(5, 2), Math.fround(0.1), 10n],
  ['float64', decimal(5, 2), 0.001, undefined],
  ['int64', decimal(5, 2), 999n, 99900n],
  ['int64', decimal(5, 2), 1000n, undefined],
  [decimal(5, 2), 'int64', -300n, -3n],
  [decimal(5, 2), 'int64', 301n, undefined],
  [decimal(5, 2), 'float64', 110n, 1.1],
  [decimal(30, 20), 'float64', 10n ** 19n + 1n, undefined],
])('converts %j to %j only where the value stays the same', (from, to, value, expected) => {
  expect(numberConverter(typeOf(from), typeOf(to))(value)).toBe(expected)
})

/** The type with only the named field left in each of its outermost structs. */
function keepOnly(type, name) {
  if (type.kind === 'struct') return { ...type, fields: type.fields.filter(field => field.name === name) }
  const part = { list: 'item', map: 'value' }[type.kind]
  return part ? { ...type, [part]: { ...type[part], type: keepOnly(type[part].type, name) } } : { ...type }
}

test('two projections in different layouts merge into the whole', () => {
  forAll(samples, ({ type, values, make }) => {
    const merged = mergeVectors(type, conform(make(), keepOnly(type, 'b')), conform(make(), keepOnly(type, 'a')))
    validateVector(merged)
    deepStrictEqual(merged.toArray(EXACT), values)
  })
})

test('leaves that disagree about their lists are corrupt', () => {
  const a = build(listOf(structOf({ a: 'int8' })), [[{ a: 1 }], []])
  const b = build(listOf(structOf({ b: 'int8' })), [[], [{ b: 1 }]])
  expect(() => mergeVectors(listOf(structOf({ a: 'int8', b: 'int8' })), a, b)).toThrow(/disagree/)
})
