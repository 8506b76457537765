import { deepStrictEqual } from 'node:assert'
import { tableFromIPC as readIndependently } from '@uwdata/flechette'
import * as arrow from 'apache-arrow'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fromArrow, fromIPC, toArrow, toArrowSchema, toIPC } from '../../src/arrow/index.ts'
import { withArrowHint } from '../../src/schema/arrow-hint.ts'
import { projectFields } from '../../src/schema/project.ts'
import { variantVector } from '../../src/variant/vector.ts'
import { createBatch } from '../../src/vectors/batch.ts'
import { createTable } from '../../src/vectors/table.ts'
import { validateVector } from '../support/validate.ts'
import { samples } from '../vectors/arbitraries.ts'
import { batchOf, build, EXACT, field, listOf, mapOf, structOf } from '../vectors/build.ts'

async function collect(iterable) {
  const items = []
  for await (const item of iterable) items.push(item)
  return items
}
const ipcBytes = async (source, options) => new Uint8Array(Buffer.concat(await collect(toIPC(source, options))))
const MODES = [{}, { format: 'file' }, { dictionaries: 'keep' }]

function expectNoNullsInRequiredFields(data) {
  data.type.children?.forEach((child, i) => {
    if (!child.nullable) expect(data.children[i].nullCount).toBe(0)
    expectNoNullsInRequiredFields(data.children[i])
  })
}

test('any type in any mixture of layouts goes through Arrow and IPC unchanged', async () => {
  const property = fc.asyncProperty(samples, fc.constantFrom(...MODES), async ({ type, values, make }, options) => {
    const schema = [field('x', type)]
    const table = createTable(
      schema,
      [make(), make()].map(x => createBatch(schema, [x], values.length)),
      {},
    )
    const exported = toArrow(table, options)
    for (const batch of exported.batches) expectNoNullsInRequiredFields(batch.data)
    for (const batches of [fromArrow(exported).batches, await collect(fromIPC(await ipcBytes(table, options)))]) {
      for (const batch of batches) validateVector(batch.column('x'))
      expect(batches.map(batch => batch.schema)).toEqual(batches.map(() => schema))
      deepStrictEqual(
        batches.flatMap(batch => batch.column('x').toArray(EXACT)),
        [...values, ...values],
      )
    }
  })
  await fc.assert(property, { seed: 7, numRuns: 150 })
})

test.each(MODES)('another Arrow library reads sliced, compact and dictionary batches (%j)', async options => {
  const type = structOf({ tags: listOf('string'), counts: mapOf('string', 'int64'), ok: 'boolean' })
  const rows = [
    { tags: ['dropped'], counts: [['z', 0n]], ok: false },
    { tags: ['a', null, 'é'], counts: [['k', 2n ** 60n]], ok: true },
    null,
    { tags: [], counts: null, ok: null },
  ]
  const batches = [false, true].map(special => batchOf({ s: build(type, rows, () => special).slice(1) }))
  const table = readIndependently(await ipcBytes(batches, options), { useBigInt: true })
  const plain = JSON.stringify(table.toArray(), (_, value) => (typeof value === 'bigint' ? `${value}n` : value))
  const one =
    '{"s":{"tags":["a",null,"é"],"counts":[["k","1152921504606846976n"]],"ok":true}},{"s":null},{"s":{"tags":[],"counts":null,"ok":null}}'
  expect(plain).toBe(`[${one},${one}]`)
})

test('buffers are shared in both directions', () => {
  const list = build(listOf('float64'), [[1, null], null, [3]])
  const exported = toArrow(batchOf({ list }))
  const [data] = exported.data.children
  expect(data.valueOffsets.buffer).toBe(list.offsets.buffer)
  expect(data.nullBitmap.buffer).toBe(list.validity.buffer)
  expect(fromArrow(exported).column('list').child.values.buffer).toBe(list.child.values.buffer)
})

test.each(['stream', 'file'])('a %s is written as its batches arrive', async format => {
  let made = 0
  function* batches() {
    while (made < 3) yield batchOf({ n: build('int32', [made++]) })
  }
  const progress = []
  for await (const _ of toIPC(batches(), { format })) progress.push(made)
  expect(progress).toEqual([1, 2, 3, 3])
})

test('a file holds a whole stream after its magic', async () => {
  const bytes = await ipcBytes(batchOf({ n: build('int32', [5]) }), { format: 'file' })
  expect(new arrow.MessageReader(bytes.subarray(8)).readSchema().names).toEqual(['n'])
})

test.each(['stream', 'file'])('a %s without rows keeps its schema', async format => {
  const schema = [field('s', structOf({ tags: listOf('string') }))]
  const empty = createTable(schema, [], {})
  const batches = await collect(fromIPC(await ipcBytes(empty, { format })))
  expect(batches.map(batch => [batch.numRows, batch.schema])).toEqual([[0, schema]])
  expect(fromArrow(toArrow(empty)).schema).toEqual(schema)
})

test('an empty field name survives IPC', async () => {
  const [batch] = await collect(fromIPC(await ipcBytes(batchOf({ '': build(structOf({ '': 'int8' }), [{ '': 1 }]) }))))
  expect(batch.toRows()).toEqual([{ '': { '': 1 } }])
})

test('refuses what cannot be one Arrow table', async () => {
  const mixed = ['int32', 'int64'].map(kind => batchOf({ n: build(kind, [null]) }))
  await expect(toArrow(mixed)).rejects.toThrow(/struct<n: int64> came among batches of struct<n: int32>/)
  for (const source of [null, 'a.parquet', [{ n: 1 }]]) {
    await expect(toArrow(source)).rejects.toMatchObject({ code: 'BAD_QUERY' })
  }
  await expect(ipcBytes(mixed[0], { format: 'file', dictionaries: 'keep' })).rejects.toThrow(/needs format: 'stream'/)
})

function hinted(fields, ...originals) {
  const message = arrow.tableToIPC(new arrow.Table(new arrow.Schema(originals, new Map([['made', 'here']]))))
  return withArrowHint(fields, new Map([['ARROW:schema', Buffer.from(message).toString('base64')]]))
}

test('zones, durations and metadata come back from ARROW:schema, also after a projection', () => {
  const at = { kind: 'timestamp', unit: 'ms', utc: true }
  const original = new arrow.Struct([
    new arrow.Field('at', new arrow.TimestampSecond('Europe/Oslo')),
    new arrow.Field('other', new arrow.Int32()),
    new arrow.Field('took', new arrow.DurationMicrosecond(), true, new Map([['unit', 'wall']])),
  ])
  const make = () => [field('s', structOf({ at, other: 'int32', took: 'int64' }))]
  const fields = hinted(make(), new arrow.Field('s', original, true, new Map([['note', 'x']])))
  expect(fields).toStrictEqual(make())
  const schema = toArrowSchema(
    projectFields(fields, [
      ['s', 'took'],
      ['s', 'at'],
    ]),
  )
  const [s] = schema.fields
  expect(String(s.type)).toBe('Struct<{took:Duration<MICROSECOND>, at:Timestamp<MILLISECOND, Europe/Oslo>}>')
  expect([schema, s, s.type.children[0]].map(owner => [...owner.metadata])).toEqual([
    [['made', 'here']],
    [['note', 'x']],
    [['unit', 'wall']],
  ])
})

test('a hint that does not fit or cannot be read changes nothing', () => {
  const tensor = new arrow.FixedSizeList(2, new arrow.Field('item', new arrow.Float32()))
  const extension = new Map([['ARROW:extension:name', 'arrow.fixed_shape_tensor']])
  const fields = hinted(
    [field('v', listOf('float32')), field('n', 'string')],
    new arrow.Field('v', tensor, true, extension),
    new arrow.Field('n', new arrow.DurationSecond()),
  )
  const summary = schema => toArrowSchema(schema).fields.map(({ type, metadata }) => [String(type), metadata.size])
  expect(summary(fields)).toEqual([
    ['List<Float32>', 0],
    ['Utf8', 0],
  ])
  for (const text of ['!', 'AAAA', '/////xAAAAABAgMEBQYHCAkKCwwNDg8Q']) {
    expect(summary(withArrowHint([field('n', 'int64')], new Map([['ARROW:schema', text]])))).toEqual([['Int64', 0]])
  }
})

test.each([
  [{ kind: 'uuid' }, 'arrow.uuid', ''],
  [{ kind: 'variant' }, 'arrow.parquet.variant', ''],
  [{ kind: 'geometry' }, 'geoarrow.wkb', '{"crs":"OGC:CRS84","crs_type":"authority_code"}'],
  [{ kind: 'geometry', crs: '{"id":1}' }, 'geoarrow.wkb', '{"crs":{"id":1},"crs_type":"projjson"}'],
  [{ kind: 'geography', crs: 'srid:4326' }, 'geoarrow.wkb', '{"crs":"4326","crs_type":"srid","edges":"spherical"}'],
  [{ kind: 'geography', crs: 'x', algorithm: 'KARNEY' }, 'geoarrow.wkb', '{"crs":"x","edges":"karney"}'],
])('%j is the extension %s', (type, name, metadata) => {
  const exported = toArrow(createTable([field('x', type)], [], {}))
  expect([...exported.schema.fields[0].metadata.values()]).toEqual([name, metadata])
  expect(fromArrow(exported).schema[0].type).toEqual(type)
})

test('no damaged byte in ARROW:schema stops a column from being exported', () => {
  const original = new arrow.Field('n', new arrow.DurationSecond(), true, new Map([['k', 'v']]))
  const message = arrow.tableToIPC(new arrow.Table(new arrow.Schema([original])))
  const types = Array.from(message, (_, at) => {
    const hint = new Map([['ARROW:schema', Buffer.from(message.with(at, 0x7f)).toString('base64')]])
    return String(toArrowSchema(withArrowHint([field('n', 'int64')], hint)).fields[0].type)
  })
  expect(new Set(types)).toEqual(new Set(['Duration<SECOND>', 'Duration<MILLISECOND>', 'Int64']))
})

test('a CRS that points into the footer is looked up there', () => {
  const fields = withArrowHint(
    [field('g', { kind: 'geometry', crs: 'projjson:mine' })],
    new Map([['mine', '{"id":2}']]),
  )
  expect(JSON.parse(toArrowSchema(fields).fields[0].metadata.get('ARROW:extension:metadata')).crs).toEqual({ id: 2 })
})

test('a variant keeps its bytes and its nulls', () => {
  const metadata = build('binary', [Uint8Array.of(1, 0, 0), null], () => true)
  const value = build('binary', [Uint8Array.of(12, 7), null])
  const variant = variantVector({ kind: 'variant' }, metadata, value, { validity: value.validity, nullCount: 1 })
  const back = fromArrow(toArrow(batchOf({ variant }))).column('variant')
  expect([back.metadata.toArray(), back.value.toArray()]).toEqual([metadata.toArray(), value.toArray()])
})
