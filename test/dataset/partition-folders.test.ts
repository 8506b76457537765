import { expect, test } from 'vitest'
import { describeType } from '../../src/common/data-type.ts'
import { partitionColumns, partitionFields } from '../../src/dataset/partition-folders.ts'
import { failureOf } from '../io/support/helpers.ts'

async function columnOf(texts, type?) {
  const files = texts.map(text => new Map(text === undefined ? [] : [['k', text]]))
  return partitionColumns(files, await partitionFields(files, type && [{ name: 'k', type, nullable: true }]))[0]
}

test.each([
  [['1', '-20', '07', null], 'int32', [1, -20, 7, null]],
  [['1', '9007199254740993'], 'int64', [1n, 9007199254740993n]],
  [['1', '99999999999999999999'], 'string'],
  [['1', '-2.5', '3.0'], 'float64', [1, -2.5, 3]],
  [['1.1', '1.10'], 'string'],
  [['00123', '5'], 'string'],
  [['1', '', '1e3', 'é'], 'string'],
  [[null], 'string'],
  [['true', 'false'], 'boolean', [true, false]],
  [['2024-02-29', '1969-12-31'], 'date', [new Date('2024-02-29'), new Date('1969-12-31')]],
  [['2023-02-29'], 'string'],
  [['2024-01-02 03:04:05.5'], 'timestamp(us)', [new Date('2024-01-02T03:04:05.5Z')]],
  [['2024-01-02 03:04:05+01'], 'timestamp(us, UTC)', [new Date('2024-01-02T02:04:05Z')]],
])('%j are %s', async (texts, type, values = texts) => {
  const column = await columnOf(texts)
  expect(describeType(column.field.type)).toBe(type)
  for (const [file, value] of values.entries())
    expect(column.constant(file, 11).toArray()).toEqual(Array(11).fill(value))
})

test.each([
  ['07', { kind: 'string' }, '07'],
  ['00123', { kind: 'uint8' }, 123],
  ['-1.5', { kind: 'decimal', precision: 5, scale: 2 }, '-1.50'],
  ['0.1', { kind: 'float32' }, Math.fround(0.1)],
])('%s is read as the given %j', async (text, type, value) => {
  expect((await columnOf([text], type)).constant(0, 2).toArray()).toEqual([value, value])
})

test.each([
  ['x', { kind: 'int32' }],
  ['1.5', { kind: 'int32' }],
  ['256', { kind: 'uint8' }],
  ['1000', { kind: 'decimal', precision: 5, scale: 2 }],
  ['1', { kind: 'struct', fields: [] }],
])('%s does not fit %j', async (text, type) => {
  expect((await failureOf(() => columnOf([text], type))).reason).toContain(`k=${text}`)
})

test('statistics give the value, or say that it is null', async () => {
  const column = await columnOf(['5', undefined])
  expect(column.statistics(0)).toMatchObject({ min: 5, max: 5, nullCount: 0 })
  expect(column.statistics(1, 9)).toEqual({ valueCount: 9, nullCount: 9 })
})
