import { deepStrictEqual } from 'node:assert'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { concat } from '../../src/compute/concat.ts'
import { conform } from '../../src/compute/conform.ts'
import { withLayout } from '../../src/compute/layout.ts'
import { take, takeRanges } from '../../src/compute/take.ts'
import { fromPlain, toPlain } from '../../src/handles/plain.ts'
import { variantVector } from '../../src/variant/vector.ts'
import { countBits, setBitIndices, sliceBitmap } from '../../src/vectors/bitmap.ts'
import { bytesVector, dictionaryVector, emptyOrNullVector } from '../../src/vectors/create.ts'
import { childrenOf } from '../../src/vectors/parts.ts'
import { byteLengthOf } from '../../src/vectors/size.ts'
import { trim } from '../../src/vectors/trim.ts'
import { validateVector } from '../support/validate.ts'
import { forAll, samples } from '../vectors/arbitraries.ts'
import { build, EXACT, listOf, structOf } from '../vectors/build.ts'

const nodesOf = vector => [vector, ...childrenOf(vector).flatMap(nodesOf)]
const layoutOf = vector => nodesOf(vector).map(node => [node.kind, 'structOffsets' in node])

function expectValues(vector, values) {
  validateVector(vector)
  deepStrictEqual(vector.toArray(EXACT), values)
}

function expectTrimmed(vector) {
  for (const node of nodesOf(vector).filter(node => node.offsets)) {
    expect([node.offsets[0], node.offsets.at(-1)]).toEqual([0, (node.data ?? childrenOf(node)[0]).length])
  }
}

describe('any type in any layout', () => {
  test('gives its values by toArray, get and isNull', () => {
    forAll(samples, ({ values, make }) => {
      const vector = make()
      expectValues(vector, values)
      deepStrictEqual(
        values.map((_, i) => vector.get(i, EXACT)),
        values,
      )
      deepStrictEqual(
        values.map((_, i) => vector.isNull(i)),
        values.map(value => value === null),
      )
    })
  })

  test('slices as an array does', () => {
    const bound = fc.option(fc.integer({ min: -22, max: 22 }), { nil: undefined })
    forAll(samples, bound, bound, ({ values, make }, start, end) => {
      expectValues(make().slice(start, end), values.slice(start, end))
    })
  })

  test('take picks rows and keeps the layout', () => {
    forAll(samples, fc.array(fc.nat()), ({ values, make }, picks) => {
      const indices = values.length > 0 ? picks.map(pick => pick % values.length) : []
      const vector = make()
      const taken = take(vector, Int32Array.from(indices))
      expectValues(
        taken,
        indices.map(index => values[index]),
      )
      expectTrimmed(taken)
      expect(layoutOf(taken)).toEqual(layoutOf(vector))
    })
  })

  test('concat joins different layouts, and takeRanges cuts short and long runs out again', () => {
    forAll(samples, fc.uniqueArray(fc.nat(100), { maxLength: 6 }), ({ values, make }, percents) => {
      const all = Array.from({ length: 8 }, () => values).flat()
      const joined = concat(Array.from({ length: 8 }, make))
      expectValues(joined, all)
      expectTrimmed(joined)
      const bounds = [...new Set(percents.map(percent => Math.floor((percent * all.length) / 100)))].sort(
        (a, b) => a - b,
      )
      const ranges = bounds.slice(0, bounds.length & ~1)
      const taken = takeRanges(joined, ranges)
      expectValues(
        taken,
        all.filter((_, row) => ranges.filter(bound => bound <= row).length % 2 === 1),
      )
      expectTrimmed(taken)
    })
  })

  test('withLayout gives the buffers that building in that layout gives', () => {
    forAll(samples, fc.constantFrom('aligned', 'compact'), ({ type, values, make }, structLayout) => {
      const layout = { dictionaries: 'expand', structLayout }
      const vector = withLayout(make(), layout)
      deepStrictEqual(toPlain(trim(vector)), toPlain(build(type, values, choice => choice === structLayout)))
      expect(withLayout(vector, layout)).toBe(vector)
    })
  })

  test('survives structured cloning', () => {
    forAll(samples, ({ type, values, make }) => expectValues(fromPlain(type, structuredClone(toPlain(make()))), values))
  })

  test('can be all null', () => {
    forAll(samples, fc.constantFrom('aligned', 'compact'), ({ type, values }, layout) => {
      expectValues(
        emptyOrNullVector(type, values.length, layout),
        values.map(() => null),
      )
    })
  })
})

test('a compact struct lines a field up with its rows', () => {
  const rows = [null, { a: 1, s: { b: 'x' } }, null, { a: null, s: null }, { a: 3, s: { b: null } }]
  const type = structOf({ a: 'int32', s: structOf({ b: 'string' }) })
  const struct = build(type, rows, choice => choice === 'compact')
  expect([...struct.structOffsets]).toEqual([0, 0, 1, 1, 2])
  expect([...struct.field('a').values]).toEqual([0, 1, 0, 0, 3])
  expect(struct.field('s').field('b').toArray()).toEqual([null, 'x', null, null, null])
  expect(struct.slice(2).field('a').toArray()).toEqual([null, null, 3])
})

test('variants are taken, joined and cloned with both of their parts', () => {
  const part = (...bytes) =>
    build(
      'binary',
      bytes.map(byte => Uint8Array.of(byte)),
    )
  const variant = variantVector({ kind: 'variant' }, part(1, 2, 3), part(4, 5, 6))
  const joined = concat([take(variant, Int32Array.of(2)), variant.slice(0, 2)])
  const copy = fromPlain(variant.type, toPlain(joined))
  expect([[...copy.metadata.data], [...copy.value.data]]).toEqual([
    [3, 1, 2],
    [6, 4, 5],
  ])
})

test('variants that follow an all-null vector are still decoded and projected', () => {
  const type = { kind: 'variant' }
  // No keys, and the int8 7.
  const seven = variantVector(type, build('binary', [Uint8Array.of(1, 0, 0)]), build('binary', [Uint8Array.of(12, 7)]))
  const nulls = emptyOrNullVector(type, 2)
  const joined = concat([nulls, seven])
  expect(joined.toArray()).toEqual([null, null, 7])
  const projected = { kind: 'variant', paths: [['a']] }
  expect(conform(joined, projected).toArray()).toEqual([null, null, null])
  expect(conform(nulls, projected).type).toBe(projected)
})

test('concat keeps a dictionary that all parts share', () => {
  const vector = build('string', ['a', 'b', 'a'], () => true)
  expect(concat([vector, vector.slice(1)]).dictionary).toBe(vector.dictionary)
})

test('more than 2 GiB of strings in one vector is refused before anything is allocated', () => {
  const entry = bytesVector({ kind: 'string' }, Int32Array.of(0, 2 ** 20), new Uint8Array(2 ** 20))
  const expand = () =>
    withLayout(dictionaryVector(new Int32Array(2048), entry), { dictionaries: 'expand', structLayout: 'any' })
  expect(expand).toThrow(expect.objectContaining({ code: 'LIMIT' }))
})

test('a slice counts its own bytes, and shares its values', () => {
  const whole = build(
    listOf('int64'),
    Array.from({ length: 1000 }, () => [1n, 2n]),
  )
  const slice = takeRanges(whole, [10, 13])
  expect(byteLengthOf(whole.slice(10, 13))).toBe(4 * 4 + 6 * 8)
  expect(slice.child.values.buffer).toBe(whole.child.values.buffer)
})

test.each([
  ['offsets past the data', 'string', { offsets: Int32Array.of(0, 9), values: new Uint8Array(2) }],
  ['offsets that go backwards', 'string', { offsets: Int32Array.of(2, 1), values: new Uint8Array(2) }],
  ['missing data', 'string', { offsets: Int32Array.of(0, 0) }],
  ['short values', 'int64', { values: new Uint8Array(7) }],
  ['a false null count', 'int8', { values: new Uint8Array(1), nullCount: 1, validity: Uint8Array.of(1) }],
  ['an index past the dictionary', 'int8', { values: Int32Array.of(1), dictionary: toPlain(build('int8', [5])) }],
])('a stored vector with %s is corrupt', (_, kind, members) => {
  const load = () => validateVector(fromPlain({ kind }, { length: 1, nullCount: 0, ...members }))
  expect(load).toThrow(expect.objectContaining({ code: 'CORRUPT' }))
})

test('bitmap helpers agree with reading bit by bit, and ignore bits past the length', () => {
  const bytes = fc.array(fc.oneof(fc.constantFrom(0, 255), fc.nat(255)), { maxLength: 20, size: 'max' })
  forAll(bytes, fc.nat(), fc.nat(), (source, a, b) => {
    const length = a % (source.length * 8 + 1)
    const start = b % (length + 1)
    const bitmap = Uint8Array.from(source)
    const isSet = i => i >= 0 && i < length && Boolean(source[i >> 3] & (1 << (i % 8)))
    const positions = Array.from({ length: length + 1 }, (_, i) => i)
    const set = positions.filter(isSet)
    expect(countBits(bitmap, length)).toBe(set.length)
    expect([...setBitIndices(bitmap, length)]).toEqual(set)
    const sliced = sliceBitmap(bitmap, start, length)
    expect([...setBitIndices(sliced, sliced.length * 8)]).toEqual(set.filter(i => i >= start).map(i => i - start))
  })
})
