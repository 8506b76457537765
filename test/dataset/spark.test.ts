// What only Spark's own schema in the footer tells.
import { expect, test } from 'vitest'
import { open, openSplit } from '../../src/index.ts'
import { folderWith } from '../io/support/helpers.ts'
import { column, list, map, struct, writeParquet } from '../support/writer.ts'

const structType = fields => ({
  type: 'struct',
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
})
const keyValuesOf = fields => ({ 'org.apache.spark.sql.parquet.row.metadata': JSON.stringify(structType(fields)) })

test.each([
  ['parquet-mr version 1.10.1 (build a89df8f9)', {}, '0001-01-01'],
  ['parquet-mr version 1.10.1 (build a89df8f9)', { rebaseLegacyDates: false }, '0000-12-30'],
  ['parquet-rs version 55.0.0', {}, '0000-12-30'],
])('without a version of Spark, an old date from %s with %j is %s', async (createdBy, options, day) => {
  const file = writeParquet([column('day', 'date')], [{ day: -719_164 }], {
    createdBy,
    keyValues: keyValuesOf({ day: 'date' }),
    statistics: true,
  })
  const scan = (await open(file, options)).scan({ where: `day = '${day}'` })
  expect(await scan.toRows({ temporal: 'iso' })).toEqual([{ day }])
})

const pair = name =>
  struct(name, [column('value', 'binary', { required: true }), column('metadata', 'binary', { required: true })])
/** The variant 7. */
const SEVEN = { value: Uint8Array.of(12, 7), metadata: Uint8Array.of(1, 0, 0) }
const VARIANTS = writeParquet(
  [
    pair('v'),
    pair('plain'),
    struct('s', [list('l', pair('element'))]),
    map('m', column('key', 'string'), pair('value')),
  ],
  [{ v: SEVEN, plain: SEVEN, s: { l: [SEVEN] }, m: [['k', SEVEN]] }],
  {
    keyValues: keyValuesOf({
      v: 'variant',
      plain: structType({ value: 'binary', metadata: 'binary' }),
      s: structType({ l: { type: 'array', elementType: 'variant' } }),
      m: { type: 'map', keyType: 'string', valueType: 'variant' },
    }),
  },
)

test('variants without their annotation are told from structs of the same shape', async () => {
  const scan = (await open(VARIANTS, { rebaseLegacyDates: false })).scan()
  expect(await scan.toRows()).toEqual([{ v: 7, plain: SEVEN, s: { l: [7] }, m: new Map([['k', 7]]) }])
})

test('a schema or an older split that has such a variant as a struct gets the struct', async () => {
  const folder = folderWith({ 'a.parquet': VARIANTS })
  const dataset = await open(folder)
  const schema = [{ ...dataset.schema[1], name: 'v' }]
  expect(await (await open(folder, { schema })).scan().toRows()).toEqual([{ v: SEVEN }])
  const [split] = await dataset.scan().splits()
  expect(await (await openSplit({ ...split, schema })).toRows()).toEqual([{ v: SEVEN }])
})
