import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { bindFilter } from '../../src/filter/bind.ts'
import { evaluate } from '../../src/filter/evaluate.ts'
import { describeFilter } from '../../src/filter/filter.ts'
import { judge } from '../../src/filter/judge.ts'
import { col } from '../../src/filter/predicate.ts'
import { prepareFilter } from '../../src/filter/prepare.ts'
import { setBitIndices } from '../../src/vectors/bitmap.ts'
import { field, list, order, rowOf, struct } from './model.ts'
import { slotsAt, statisticsOf, vectorOf } from './model-vectors.ts'

const bind = (where, fields) => structuredClone(bindFilter(where, fields, DEFAULT_LIMITS))
const TEXT = [field('s', 'string')]
await prepareFilter(bind("s LIKE '%a'", TEXT))

/** The rows that pass, evaluated on a slice that leaves out a copy of the first row. */
function passing(where, fields, rows, layout = {}) {
  const column = name => {
    const values = [rows[0], ...rows].map(row => row[name])
    return vectorOf(fields.find(each => each.name === name).type, values, layout).slice(1)
  }
  const bitmap = evaluate(bind(where, fields), column, rows.length)
  return [...setBitIndices(bitmap, bitmap.length * 8)]
}

const where = (rows, holds) => rows.flatMap((row, i) => (holds(row) ? [i] : []))

describe('patterns', () => {
  const matching = (filter, texts, layout?) =>
    passing(
      filter,
      TEXT,
      texts.map(s => ({ s })),
      layout,
    )

  test.each([
    ["s LIKE '%bc%'", ['ab', 'cd', '', 'abcd', null], [3]],
    ["s NOT LIKE '%bc%'", ['ab', 'abcd', null], [0]],
    ["s LIKE 'ab%ba'", ['aba', 'abba'], [1]],
    ["s LIKE '%%'", ['', null], [0]],
    ["s LIKE ''", ['', 'a'], [0]],
    ["s LIKE '%1!%!_!!%' ESCAPE '!'", ['1%_!', '1xx!'], [0]],
    [col('s').contains('%_'), ['a%_b', 'ab'], [0]],
    ["s ILIKE 'tromsø'", ['TROMSØ', 'Tromso', 'tromsøy'], [0]],
    ["s ILIKE '%[%'", ['{', '['], [1]],
    ["s ILIKE '%ik%'", ['İ\u212a', 'ık'], [0]],
    ["s ILIKE '%σ'", ['ΟΔΟΣ', 'οδοσ'], [0, 1]],
    ["s ILIKE '%𐐨%'", ['a𐐀', '𐐁'], [0]],
  ])('%j', (filter, texts, expected) => {
    expect(matching(filter, texts)).toEqual(expected)
    expect(matching(describeFilter(bind(filter, TEXT)), texts, { dictionaries: true })).toEqual(expected)
  })

  test('agree with regular expressions', () => {
    const text = maxLength => fc.string({ unit: fc.constantFrom(...'aaabAéÉȺⱥ😀'), maxLength, size: 'max' })
    const pieces = fc.array(text(2), { minLength: 1, maxLength: 4 })
    const texts = fc.array(fc.oneof(text(3), text(40)), { minLength: 1, maxLength: 30, size: 'max' })
    const property = fc.property(pieces, fc.boolean(), texts, (pieces, ignoreCase, texts) => {
      const expression = new RegExp(`^${pieces.join('.*')}$`, ignoreCase ? 'iu' : 'u')
      const filter = `s ${ignoreCase ? 'I' : ''}LIKE '${pieces.join('%')}'`
      expect(matching(filter, texts)).toEqual(where(texts, text => expression.test(text)))
    })
    fc.assert(property, { seed: 1, numRuns: 400 })
  })

  test('many values, and values longer than the kernel takes at once', () => {
    const texts = Array.from({ length: 5000 }, (_, i) => (i % 1500 === 7 ? `${'Ⱥ'.repeat(50_000)}X7` : `Row x${i}`))
    texts[4000] = `${'a'.repeat(2 ** 23)}x7`
    for (const _ of [1, 2]) expect(matching("s ILIKE '%x7%'", texts)).toEqual(where(texts, text => /x7/i.test(text)))
  })

  test('bytes that are not UTF-8 have no case, and no character spans two values', () => {
    const rows = [
      [0x41, 0xc3],
      [0x89, 0x41],
      [0xc3, 0x89],
      [0xff, 0xc3, 0x41],
    ].map(b => ({ b: Uint8Array.from(b) }))
    const fields = [field('b', 'binary')]
    expect([passing("b ILIKE '%é%'", fields, rows), passing("b ILIKE '%a'", fields, rows)]).toEqual([[2], [1, 3]])
  })
})

describe('one column against another', () => {
  const decimal = (precision, scale) => ({ kind: 'decimal', precision, scale })
  const timestamp = unit => ({ kind: 'timestamp', unit, utc: true })
  const kinds = names => names.split(' ').map(kind => ({ kind }))
  const FAMILIES = [
    [
      ...kinds('int8 int32 uint32 int64 uint64 float16 float32 float64'),
      decimal(9, 1),
      decimal(38, 2),
      decimal(70, 30),
    ],
    [{ kind: 'date' }, timestamp('ms'), timestamp('ns')],
    [...kinds('string binary'), { kind: 'fixedBinary', byteWidth: 2 }],
    kinds('boolean'),
  ]
  const SIGNS = { '=': [0], '!=': [-1, 1], '<': [-1], '<=': [-1, 0], '>': [1], '>=': [0, 1] }
  const comparable = (value, type, other) => {
    if ([type, other].some(({ kind }) => kind.startsWith('float')))
      return type.scale ? Number(`${value}e-${type.scale}`) : Number(value)
    if (typeof value !== 'bigint') return value
    return (
      value *
      (type.kind === 'date' ? 86_400_000n : 1n) *
      10n ** BigInt(type.unit === 'ns' ? 24 : 30 - (type.scale ?? 0))
    )
  }

  test('is exact across types, and is never judged wrongly', () => {
    const cases = fc
      .constantFrom(FAMILIES[0], FAMILIES[0], ...FAMILIES)
      .chain(types => fc.tuple(fc.constantFrom(...types), fc.constantFrom(...types)))
      .map(([a, b]) => [field('a', a), field('b', b)])
      .chain(fields => fc.tuple(fc.constant(fields), fc.array(rowOf(fields), { minLength: 1, maxLength: 9 })))
    let decided = 0
    const property = fc.property(cases, fc.boolean(), fc.boolean(), ([fields, rows], dictionaries, negated) => {
      const [first, second] = fields.map(({ type }) => type)
      for (const [symbol, signs] of Object.entries(SIGNS)) {
        const sign = (a, b) => order(comparable(a, first, second), comparable(b, second, first))
        const expected = where(rows, ({ a, b }) => a !== null && b !== null && signs.includes(sign(a, b)) !== negated)
        const text = `${negated ? 'NOT ' : ''}a ${symbol} b`
        expect(passing(text, fields, rows, { dictionaries }), text).toEqual(expected)
        const verdict = judge(bind(text, fields), path => statisticsOf(slotsAt(fields, rows, path)))
        if (verdict === 'some') continue
        expect(expected.length, `${text} was judged ${verdict}`).toBe(verdict === 'all' ? rows.length : 0)
        decided++
      }
    })
    fc.assert(property, { seed: 1, numRuns: 600 })
    expect(decided).toBeGreaterThan(600)
  })

  test('more rows than the kernel takes at once', () => {
    const rows = Array.from({ length: 4101 }, (_, i) => ({ a: BigInt(i % 7), b: i % 5 }))
    expect(passing('a >= b', [field('a', 'int32'), field('b', 'float64')], rows)).toEqual(
      where(rows, ({ a, b }) => a >= b),
    )
  })

  test('builders say what text says', () => {
    const fields = [field('a', list('int32')), field('b', 'int64')]
    const built = JSON.parse(JSON.stringify(col('a').at(-1).gte(col('a').length())))
    expect(bind(built, fields)).toEqual(bind('a[-1] >= len(a)', fields))
  })
})

describe('any() of several tests', () => {
  const fields = [field('n', 'int32'), field('items', list(struct(field('p', 'int32'), field('tags', list('int32')))))]
  const item = (p, ...tags) => ({ p, tags })
  const rows = [
    { n: 1n, items: [item(1n, 5n), item(2n, 6n)] },
    { n: 2n, items: [null, item(1n, 1n, 6n)] },
    { n: 1n, items: [item(1n)] },
    { n: 1n, items: [] },
    { n: null, items: null },
    { n: 6n, items: [item(null, 6n, null)] },
  ]
  test.each([
    ['any(items.p = 1 AND items.tags = 6)', [1]],
    ['any(items.p = 1) AND any(items.tags = 6)', [0, 1]],
    ['NOT any(items.p = 1 AND items.tags = 6)', [0, 2, 3, 4, 5]],
    ['any(NOT (items.p = 1 OR items.tags = 5))', [0]],
    ['any(items.p = 1 OR items.tags = 9)', [0, 1, 2]],
    ['any(items.p = 9 OR n = 1)', [0, 2]],
    ['any(items.tags = n)', [5]],
    ['any(items.tags = items.p)', [1]],
    ['any(items.p = len(items.tags) AND items.tags[-1] = 5)', [0]],
    ['any(items[0].tags > 5 AND items[0].tags < 7)', [5]],
    ['any(n = 2 OR n = 6)', [1, 5]],
  ])('%s', (filter, expected) => {
    for (const compact of [false, true])
      expect(passing(filter, fields, rows, { compact, dictionaries: compact })).toEqual(expected)
  })
})
