import fc from 'fast-check'
import { expect, test } from 'vitest'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { bindFilter } from '../../src/filter/bind.ts'
import { evaluate } from '../../src/filter/evaluate.ts'
import { filterPaths } from '../../src/filter/filter.ts'
import { judge } from '../../src/filter/judge.ts'
import { prepareFilter } from '../../src/filter/prepare.ts'
import { projectFields } from '../../src/schema/project.ts'
import { setBitIndices } from '../../src/vectors/bitmap.ts'
import { field, list, map, order, predicateOn, rowOf, struct } from './model.ts'
import { scalarOf, slotsAt, statisticsOf, vectorOf } from './model-vectors.ts'

const PLAIN_KINDS =
  'boolean int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 string binary date'
const FIELDS = [
  ...PLAIN_KINDS.split(' ').map(kind => field(kind, kind)),
  field('fixed', { kind: 'fixedBinary', byteWidth: 2 }),
  field('money', { kind: 'decimal', precision: 38, scale: 2 }),
  field('huge', { kind: 'decimal', precision: 70, scale: 5 }),
  field('at', { kind: 'timestamp', unit: 'ns', utc: true }),
  field(
    'shop',
    struct(field('name', 'string'), field('place', struct(field('lat', 'float64'), field('tags', list('int32'))))),
  ),
  field('items', list(struct(field('price', 'int64'), field('sizes', list('float32'))))),
  field('attrs', map('string', struct(field('n', 'int32'), field('more', list('string'))))),
  field('tables', list(map('int32', map('string', 'int8')))),
]

await prepareFilter(bindFilter('len(items) = 0', FIELDS, DEFAULT_LIMITS))

const cases = maxRows =>
  fc.oneof(
    ...[...FIELDS.map(each => [each]), FIELDS.slice(-4), [FIELDS[3], FIELDS[11], FIELDS[12]]].map(fields =>
      fc.record({
        fields: fc.constant(fields),
        rows: fc.array(rowOf(fields), { minLength: 1, maxLength: maxRows, size: 'max' }),
        predicates: fc.array(predicateOn(fields), { minLength: 4, maxLength: 4 }),
      }),
    ),
  )

test('evaluate agrees with a row-by-row evaluator, on text and data, in every layout', () => {
  const layouts = fc.record({ compact: fc.boolean(), dictionaries: fc.boolean() })
  const property = fc.property(cases(50), layouts, fc.nat(10), ({ fields, rows, predicates }, layout, cut) => {
    const start = Math.min(cut, rows.length - 1)
    const kept = rows.slice(start)
    for (const { data, text, holds } of predicates) {
      const expected = kept.flatMap((row, i) => (holds(row) === true ? [i] : []))
      for (const where of [text, JSON.parse(JSON.stringify(data))]) {
        const filter = structuredClone(bindFilter(where, fields, DEFAULT_LIMITS))
        const needed = projectFields(fields, filterPaths(filter))
        const column = name =>
          vectorOf(
            needed.find(each => each.name === name).type,
            rows.map(row => row[name]),
            layout,
          ).slice(start)
        const bitmap = evaluate(filter, column, kept.length)
        expect([...setBitIndices(bitmap, bitmap.length * 8)], text).toEqual(expected)
      }
    }
  })
  fc.assert(property, { seed: 1, numRuns: 500 })
})

test('judge is never wrong, whichever statistics are missing, and often decides', () => {
  const verdicts = { none: 0, some: 0, all: 0 }
  const hidden = fc.subarray(['min', 'max', 'valueCount', 'nullCount', 'nanCount'], { maxLength: 2 })
  const probing = fc.constantFrom('none', 'bloom', 'dictionary')
  const property = fc.property(cases(4), hidden, probing, ({ fields, rows, predicates }, unknown, probe) => {
    const statistics = path => {
      const known = statisticsOf(slotsAt(fields, rows, path))
      for (const name of unknown) delete known[name]
      return known
    }
    const probes = path => {
      const { type, slots } = slotsAt(fields, rows, path)
      const values = slots.filter(value => value !== null)
      if (probe === 'dictionary') return { dictionary: vectorOf(type, values) }
      if (probe === 'bloom') return { mayContain: key => values.some(value => order(scalarOf(value, type), key) === 0) }
    }
    for (const { text, holds } of predicates) {
      const verdict = judge(bindFilter(text, fields, DEFAULT_LIMITS), statistics, probes)
      verdicts[verdict]++
      const passing = rows.filter(row => holds(row) === true).length
      if (verdict !== 'some') expect(passing, `${text} was judged ${verdict}`).toBe(verdict === 'all' ? rows.length : 0)
    }
  })
  fc.assert(property, { seed: 2, numRuns: 2500 })
  expect(verdicts.none).toBeGreaterThan(1500)
  expect(verdicts.all).toBeGreaterThan(1000)
})
