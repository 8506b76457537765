import { runInNewContext } from 'node:vm'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ParquetError } from '../../src/common/errors.ts'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { bindFilter } from '../../src/filter/bind.ts'
import { evaluate } from '../../src/filter/evaluate.ts'
import { conjoin, describeFilter, filterPaths } from '../../src/filter/filter.ts'
import { judge, probedPaths } from '../../src/filter/judge.ts'
import { and, any, col, not, or } from '../../src/filter/predicate.ts'
import { prepareFilter } from '../../src/filter/prepare.ts'
import { setBitIndices } from '../../src/vectors/bitmap.ts'
import { fixedVector } from '../../src/vectors/create.ts'
import { field, list, map, struct } from './model.ts'
import { vectorOf } from './model-vectors.ts'

const SCHEMA = [
  field('id', 'int32'),
  field('big', 'int64'),
  field('ratio', 'float64'),
  field('name', 'string'),
  field('price', { kind: 'decimal', precision: 10, scale: 2 }),
  field('date', 'date'),
  field('clock', { kind: 'time', unit: 'us', utc: false }),
  field('at', { kind: 'timestamp', unit: 'ns', utc: true }),
  field('key', 'uuid'),
  field('a.b', 'int32'),
  field('a', struct(field('tags', list('int8')), field('text', 'string'), field('b', 'int32'))),
  field('items', list(struct(field('price', 'float64')))),
  field('attrs', map('string', 'string')),
]

const bind = (where, limits = {}) => bindFilter(where, SCHEMA, { ...DEFAULT_LIMITS, ...limits })
await prepareFilter(bind('id < big'))

function passing(where, values) {
  const column = name => vectorOf(SCHEMA.find(each => each.name === name).type, values)
  return [...setBitIndices(evaluate(bind(where), column, values.length), values.length)]
}

function refusal(where, limits) {
  try {
    bind(where, limits)
  } catch (error) {
    expect(error).toBeInstanceOf(ParquetError)
    return error
  }
  throw new Error('The filter was accepted')
}

describe('literals', () => {
  const noon = 1_706_702_400n * 10n ** 9n
  const uuid = '123e4567-e89b-12d3-a456-426614174000'
  const uuids = [Buffer.from(uuid.replaceAll('-', ''), 'hex'), Buffer.alloc(16, 0xff)]
  test.each([
    ['big = 9007199254740993', [2n ** 53n, 2n ** 53n + 1n], [1]],
    [col('big').eq(2 ** 62), [2n ** 62n, 2n ** 62n + 96n], [0]],
    ['id < 1e999999999 AND id > 1e-999999999', [0n, 1n], [1]],
    [col('id').lt(Infinity), [2n ** 31n - 1n], [0]],
    [col('id').gt(-Infinity), [-(2n ** 31n)], [0]],
    [col('id').gte(Number.NaN), [2n ** 31n - 1n], []],
    [col('price').eq(19.99), [1998n, 1999n], [1]],
    [col('price').gt('19.989'), [1998n, 1999n], [1]],
    ["date = '2024-01-31'", [19_753n, 19_754n], [0]],
    ["date >= DATE '-000001-03-01'", [-719_835n, -719_834n], [1]],
    ["date = DATE '+5000000-01-01'", [1_825_492_972n, 0n], [0]],
    ["clock > TIME '10:00'", [36_000_000_000n, 36_000_000_001n], [1]],
    ["clock = '10:00:00.000001'", [36_000_000_000n, 36_000_000_001n], [1]],
    [col('at').gt(new Date('2024-01-31T12:00:00Z')), [noon, noon + 1n], [1]],
    [col('at').eq(runInNewContext('new Date(0)')), [0n, 1n], [0]],
    [col('name').eq(runInNewContext('Uint8Array.of(97)')), ['a', 'b'], [0]],
    ["at = '2024-01-31 12:00'", [noon, noon + 1n], [0]],
    ["at = '2024-01-31T17:30:00.000000001+05:30'", [noon, noon + 1n], [1]],
    ["at >= DATE '2024-02-01'", [noon, noon + 43_200n * 10n ** 9n], [1]],
    ["at = TIMESTAMP '1969-12-31T23:59:59.999999999Z'", [-1n, 0n], [0]],
    [col('key').eq(uuid.toUpperCase()), uuids, [0]],
    ["key LIKE '123e4567-e%'", uuids, [0]],
    ["name like 'a_%' or name == 'x'", ['a_b', 'abb', 'x'], [0, 2]],
    ['id not between 1 and 2 AND id <> 4', [0n, 1n, 4n, null], [0]],
  ])('%j', (where, values, expected) => expect(passing(where, values)).toEqual(expected))
})

describe('errors', () => {
  test.each([
    ['NOT ', 4, 'Expected a column name, but the text ends'],
    ['id = ', 5, 'Expected a value'],
    ['id 5', 3, 'Expected a comparison'],
    ['id = 5 name = 1', 7, 'Expected AND, OR or the end'],
    ["name = 'abc", 7, 'never closed'],
    ['name = "abc"', 7, 'single quotes'],
    ['(id = 1', 7, 'Expected ")"'],
    ['id = NULL', 5, 'IS NULL'],
    ["name LIKE '%a_%'", 10, "'%a!_b%' ESCAPE '!'"],
    ["name ILIKE 'a_%'", 11, 'wildcard _'],
    ["name LIKE 'a!' ESCAPE '!'", 10, 'ends with its escape character'],
    ["name LIKE 'a' ESCAPE '!!'", 21, 'one character'],
    ['name LIKE key', 10, 'a pattern such as'],
    ['id < bgi', 5, 'no column "bgi". Did you mean "big"?'],
    ['lenn(items) > 1', 0, 'no function "lenn". Did you mean "len"?'],
    ["date = DATE '2023-02-29'", 12, 'a date such as'],
    ["name = X'abc'", 8, 'hex digits'],
    ['id = 1 && id = 2', 7, 'Expected AND'],
  ])('points at the fault in %j', (text, position, message) => {
    const error = refusal(text)
    expect(error).toMatchObject({ code: 'BAD_QUERY', location: { position } })
    expect(error.message).toContain(message)
    expect(error.message.split('\n').at(-1)).toBe(`${' '.repeat(2 + position)}^`)
  })

  test.each([
    ['items.price > 1', 'Write any(items.price > 1)'],
    ["attrs.os = 'linux'", "attrs['os']"],
    ["nmae = 'x'", 'Did you mean "name"?'],
    ["a.txet = 'x'", 'Did you mean "text"?'],
    ["id = 'x'", "id, which is int32: it cannot be compared with 'x'"],
    ["name IN ('x', 5)", 'cannot be compared with 5'],
    ["key = 'nonsense'", '123e4567'],
    ['a = 1', 'name one of its fields'],
    ["id LIKE '1%'", 'strings or bytes'],
    ["attrs[1] = 'x'", 'the keys of attrs are string'],
    ["id['x'] = 1", 'not a map'],
    ['id.x = 1', 'has no fields'],
    ['any(items.price = 1 AND a.tags = 2)', 'items.price = 1 and a.tags = 2 cannot share an any()'],
    ['any(items.price > a.tags)', 'unrelated lists'],
    ['any(id = 1 AND any(a.tags = 2))', 'another any()'],
    ['id < items.price', 'Write any(id < items.price)'],
    ['id = name', 'id, which is int32: it cannot be compared with name, which is string'],
    ['clock < at', 'cannot be compared with at'],
    ['a = a', 'cannot be compared with a'],
    ['len(name) = 1', 'name is string, not a list or map'],
    ["len(items) = 'x'", 'len(items), which is int32'],
    ['items[0.5].price = 1', 'whole numbers'],
    ['items[0].prize = 1', 'Did you mean "price"?'],
    ["id ILIKE '%1%'", 'strings or bytes'],
    [col('attrs').at(0).isNull(), 'no positions'],
    [col('items').at(Number.NaN).isNull(), 'whole numbers'],
    [col('items').length().field('x').isNull(), 'a length has no parts'],
    [col('name').contains(5), 'strings to look for'],
    [{ op: 'eq', path: 'id', other: null }, 'column path'],
    [{ op: 'in', path: 'id', other: { path: 'big' } }, 'not a column'],
    [null, 'found null'],
    [col('id'), 'without "op"'],
    [and(col('id').eq(1), null), 'found null'],
    [not(undefined), 'found undefined'],
    [{ op: 'xor' }, 'no operation "xor"'],
    [{ op: 'and' }, 'array of parts'],
    [{ op: 'eq', value: 1 }, 'column path'],
    [{ op: 'eq', path: 'id', value: null }, 'IS NULL'],
    [{ op: 'eq', path: 'id', value: { number: '1x' } }, 'tagged literals'],
    [{ op: 'in', path: 'id', values: 5 }, 'array of values'],
    [{ op: 'isNull', path: 'attrs', accessors: [null] }, 'tagged literals'],
  ])('explains %j', (where, message) => {
    expect(refusal(where)).toMatchObject({ code: 'BAD_QUERY', message: expect.stringContaining(message) })
  })

  test('builders refuse what is no literal', () => {
    for (const value of [null, undefined, {}, new Date(Number.NaN)])
      expect(() => col('id').eq(value)).toThrow(ParquetError)
    expect(() => col('name').in('abc')).toThrow('one array')
  })

  test('any text or JSON is either bound or refused with a ParquetError', () => {
    const words =
      "id name a . items price attrs [ ] ( ) , = < 1 -2.5e3 'x' ' \" X DATE '2024-01-31' NOT AND OR IN IS NULL any len 0 LIKE ILIKE ESCAPE BETWEEN INTERSECTS BBOX 😀"
    const text = fc.array(fc.constantFrom(...words.split(' ')), { maxLength: 9 }).map(tokens => tokens.join(' '))
    const member = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom(
        'id',
        'name',
        ['attrs'],
        [{ key: 'x' }],
        [{ index: 0 }],
        [{ length: true }],
        { path: 'big' },
        [1, 2, 3, 4],
      ),
    )
    const members = 'path accessors value values low high box edges part parts other pieces'
      .split(' ')
      .map(name => [name, member])
    const op = fc.constantFrom(...'eq in between like startsWith isNull intersects and not any'.split(' '))
    const data = fc.record({ op, ...Object.fromEntries(members) }, { requiredKeys: ['op', 'path'] })
    const property = fc.property(fc.oneof(text, data), where => {
      try {
        bind(where)
      } catch (error) {
        expect(error.code).toBe('BAD_QUERY')
      }
    })
    fc.assert(property, { seed: 3, numRuns: 4000 })
  })
})

describe('size', () => {
  test('nesting is limited, in text and in data', () => {
    const cyclic = { op: 'not' }
    cyclic.part = cyclic
    for (const where of [`${'('.repeat(100_000)}id = 1`, `${'NOT '.repeat(100_000)}id = 1`, cyclic]) {
      for (const predicateDepth of [256, Infinity]) {
        expect(refusal(where, { predicateDepth })).toMatchObject({
          code: 'LIMIT',
          message: expect.stringContaining('limits.predicateDepth'),
        })
      }
    }
    expect(describeFilter(bind(not(not(col('id').eq(1))), { predicateDepth: 2 }))).toBe('id = 1')
    expect(refusal(not(not(col('id').eq(1))), { predicateDepth: 1 }).code).toBe('LIMIT')
  })

  test('long chains are flat', () => {
    const ids = Array.from({ length: 2000 }, (_, i) => i * 2)
    for (const where of [
      ids.map(id => `id = ${id}`).join(' OR '),
      ids.map(id => col('id').eq(id)).reduce((a, b) => or(a, b)),
    ]) {
      expect(passing(where, [1n, 3998n, 4000n])).toEqual([1])
      expect(describeFilter(bind(where))).toMatch(/id = 38 OR \.\.\. 1980 more$/)
    }
  })

  test('a chain of 100,000 parts, grown at either end, is plain flat data', () => {
    let chain = or()
    for (let id = 0; id < 100_000; id++) chain = id % 2 ? or(chain, col('id').eq(id)) : or(col('id').eq(id), chain)
    const { parts } = JSON.parse(JSON.stringify(chain))
    expect([parts.length, ...[0, 49_999, 50_000, 99_999].map(at => parts[at].value)]).toEqual([
      100_000, 99_998, 0, 1, 99_999,
    ])
    expect(structuredClone(and(chain, undefined)).parts[0].parts).toHaveLength(100_000)
    expect(passing(chain, [-1n, 7n, null, 100_000n])).toEqual([1])
    expect(passing(not(chain), [-1n, 7n, null, 100_000n])).toEqual([0, 3])
  })

  test('an IN list of 100,000 keys', () => {
    const keys = Array.from({ length: 100_000 }, (_, i) => ((i * 7919) % 100_000) * 3)
    const values = Array.from({ length: 3000 }, (_, i) => 299_000 + i)
    const expected = values.flatMap((value, i) => (value % 3 === 0 && value < 300_000 ? [i] : []))
    expect(passing(col('big').in(keys), values.map(BigInt))).toEqual(expected)
    expect(passing(col('name').in(keys.map(String)), values.map(String))).toEqual(expected)
    const filter = bind(`id IN (${keys})`)
    expect(describeFilter(filter)).toMatch(/^id IN \(0, 23757, .{0,80}\.\.\. 99992 more\)$/)
    expect(judge(filter, () => ({ min: 150_001, max: 150_002 }))).toBe('none')
    expect(judge(filter, () => ({ min: 150_001, max: 150_003 }))).toBe('some')
  })

  test('a vector longer than the kernel can take at once', () => {
    const values = Int32Array.from({ length: 600_001 }, (_, i) => i % 1000)
    const bitmap = evaluate(bind('id = 0'), () => fixedVector({ kind: 'int32' }, values.length, values), values.length)
    expect([...setBitIndices(bitmap, values.length)]).toEqual(Array.from({ length: 601 }, (_, i) => i * 1000))
  })
})

test('long bitmaps combine by words, also when a slice starts at an odd byte', () => {
  const values = Array.from({ length: 3003 }, (_, i) => (i % 7 === 0 ? null : BigInt(i % 10)))
  for (const start of [0, 8]) {
    const vector = vectorOf({ kind: 'int32' }, values).slice(start, 3000)
    const bitmap = evaluate(bind('(id != 3 AND id < 5) OR id = 9'), () => vector, vector.length)
    const expected = values.slice(start, 3000).flatMap((value, i) => ([0n, 1n, 2n, 4n, 9n].includes(value) ? [i] : []))
    expect([...setBitIndices(bitmap, vector.length)]).toEqual(expected)
  }
})

describe('judge', () => {
  const counted = { valueCount: 10, nullCount: 0 }
  test.each([
    ['id IN ()', undefined, 'none'],
    ['id = 1.5', undefined, 'none'],
    [and(), undefined, 'all'],
    ['id > 4', { min: 5, max: 9, ...counted }, 'all'],
    ['id > 4', { min: 5, max: 9 }, 'some'],
    ['id != 5', { min: 5, max: 5 }, 'none'],
    ['id IS NULL', counted, 'none'],
    ['id > 0', { valueCount: 10, nullCount: 10 }, 'none'],
    ['ratio > 9', { min: 5, max: 9, ...counted }, 'some'],
    ['ratio > 9', { min: 5, max: 9, nanCount: 0 }, 'none'],
    ['ratio < 5', { min: 5, max: 9 }, 'none'],
    ['ratio < 10', { min: 5, max: 9, ...counted }, 'some'],
    ['ratio = 0', { min: -1, max: -0, nanCount: 0 }, 'some'],
    ["name LIKE 'b%'", { min: Buffer.from('ba'), max: Buffer.from('bz'), ...counted }, 'all'],
    ['any(items.price < 5)', { min: 5, max: 9 }, 'none'],
    ['NOT any(items.price < 5)', { min: 5, max: 9 }, 'all'],
    ['any(items.price >= 5)', { min: 5, max: 9, ...counted }, 'some'],
    ["attrs['os'] IS NULL", { min: Buffer.from('a'), max: Buffer.from('b') }, 'all'],
    ['items IS NULL', counted, 'some'],
    ['a IS NULL', counted, 'none'],
    ["name LIKE 'c%x'", { min: Buffer.from('ba'), max: Buffer.from('bz') }, 'none'],
    ["name ILIKE 'B%'", { min: Buffer.from('ba'), max: Buffer.from('bz'), ...counted }, 'some'],
    ['items[0].price < 5', { min: 5, max: 9 }, 'none'],
    ['items[0].price IS NULL', counted, 'some'],
    ['len(a.tags) = 2', { min: 5, max: 9, ...counted }, 'some'],
    ['any(items.price < 5 AND items.price > 1)', { min: 5, max: 9 }, 'none'],
    ['id = a.b', { min: 5, max: 5, ...counted }, 'all'],
    ['id < a.b', { min: 5, max: 5 }, 'none'],
    ['id < a.b', { min: 5, max: 6, ...counted }, 'some'],
  ])('%j with %j is %s', (where, known, verdict) => expect(judge(bind(where), () => known)).toBe(verdict))
})

test('the leaves that a filter needs, and those worth probing', () => {
  const filter = bind("a IS NULL AND attrs['os'] > 'l' AND (id = 1 OR id = 2) AND any(items.price IN (1, 'NaN'))")
  const [keys, values, prices] = [
    ['attrs', 'key'],
    ['attrs', 'value'],
    ['items', 'item', 'price'],
  ]
  expect(filterPaths(filter)).toEqual([['a', 'b'], keys, values, ['id'], prices])
  expect(probedPaths(filter)).toEqual({ equality: [keys, ['id']], any: [keys, values, ['id'], prices] })
  expect(conjoin(filter, bind('NOT (id = 3 OR id = 4)'))).toMatchObject({ kind: 'and', parts: { length: 6 } })
  expect(describeFilter(['id > 1', 'id < 90', 'id > 5', 'id < 80'].map(text => bind(text)).reduce(conjoin))).toBe(
    'id > 5 AND id < 80',
  )
})

test('empty text and parts that are undefined leave rows alone', () => {
  const one = col('id').eq(1)
  for (const text of ['', ' \n']) expect(bind(text)).toEqual(bind(and(undefined)))
  expect([and(undefined, one), or(one, undefined)]).toEqual([and(one), or(one)])
  expect([passing('', [1n, null]), passing(or(undefined), [1n])]).toEqual([[0, 1], []])
})

test('a word is a column on the right of a comparison unless it starts a literal', () => {
  expect(filterPaths(bind("at > date AND date > DATE '2024-01-31' AND id = len(items)"))).toEqual([
    ['at'],
    ['date'],
    ['id'],
    ['items', 'item', 'price'],
  ])
})

test('inside any(), a key that the items of a list can look up is no position', () => {
  const schema = [field('byNumber', list(map('int32', 'int8'))), field('byName', list(map('string', 'int8')))]
  const steps = where => bindFilter(where, schema, DEFAULT_LIMITS).route.map(step => step.kind)
  expect(steps('any(byNumber[1] = 5)')).toEqual(['each', 'lookup'])
  expect(steps('byNumber[0][1] = 5')).toEqual(['item', 'lookup'])
  expect(steps(any(col('byNumber').at(1).eq(5)))).toEqual(['item', 'each'])
  expect(steps('any(byName[1] = 5)')).toEqual(['item', 'each'])
})

test('a dot in a name', () => {
  expect(filterPaths(bind('a.b = 1 AND "a.b" = 1'))).toEqual([['a', 'b'], ['a.b']])
  expect(filterPaths(bind(and(col('a.b').eq(1), any(col(['a', 'tags']).eq(1)))))).toEqual([
    ['a.b'],
    ['a', 'tags', 'item'],
  ])
})
