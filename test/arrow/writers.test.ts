import * as arrow from 'apache-arrow'
import { expect, test } from 'vitest'
import * as bridge from '../../src/arrow/index.ts'
import * as intarsia from '../../src/index.ts'
import { failure } from '../support/read.ts'
import { column, list, writeParquet } from '../support/writer.ts'
import { FRAME, fixture, rowsOf, testWriters } from './writers.ts'

const { fromIPC, toArrow } = bridge
const { open } = intarsia

testWriters(intarsia, bridge)

test('a compressed file with view types is read', async () => {
  expect(await rowsOf(fromIPC(fixture('polars-zstd.feather')))).toEqual(FRAME)
})

test.each(['pandas-lz4.feather', 'pyarrow-zstd.arrows'])('damage to %s gives a ParquetError or rows', async name => {
  const whole = fixture(name)
  const codes = new Set()
  for (let at = 0; at < whole.length; at += 37) {
    const bytes = Uint8Array.from(whole)
    bytes[at] ^= 0x84
    await rowsOf(fromIPC(bytes)).catch(error => codes.add(error.code))
  }
  expect(codes).toContain('CORRUPT')
  expect(['CORRUPT', 'UNSUPPORTED', 'LIMIT']).toEqual(expect.arrayContaining([...codes]))
})

function keyValuesOf(fields, metadata = {}) {
  const table = new arrow.Table(new arrow.Schema(fields, new Map(Object.entries(metadata))))
  return { 'ARROW:schema': Buffer.from(arrow.tableToIPC(table)).toString('base64') }
}

test('a fixed-size list shares its items and keeps its extension type, and one of another size is refused', async () => {
  const type = new arrow.FixedSizeList(2, new arrow.Field('item', new arrow.Float32(), true))
  const extension = new Map([['ARROW:extension:name', 'arrow.fixed_shape_tensor']])
  const keyValues = keyValuesOf([new arrow.Field('x', type, true, extension)])
  const tableOf = async x =>
    (await open(writeParquet([list('x', column('element', 'float32'))], [{ x }], { keyValues }))).scan().toTable()
  const [batch] = (await tableOf([1, 2])).batches
  const exported = toArrow(batch, { fixedSizeLists: true })
  expect(exported.schema.fields[0].metadata).toEqual(extension)
  expect(exported.data.children[0].children[0].values.buffer).toBe(batch.column('x').child.values.buffer)
  const longer = await tableOf([1, 2, 3])
  expect(() => toArrow(longer, { fixedSizeLists: true })).toThrow(failure('SCHEMA_MISMATCH', /3 items.*column x/))
})

test('GeoParquet metadata names only the columns that are there', async () => {
  const geo = JSON.stringify({ primary_column: 'a', columns: { a: { encoding: 'WKB' }, b: { encoding: 'WKB' } } })
  const names = ['a', 'b', 'c']
  const keyValues = keyValuesOf(
    names.map(name => new arrow.Field(name, new arrow.Binary(), true)),
    { geo },
  )
  const fields = names.map(name => column(name, 'binary'))
  const dataset = await open(writeParquet(fields, [], { keyValues }))
  const geoOf = async columns => (await toArrow(dataset.scan({ columns }))).schema.metadata.get('geo')
  expect(JSON.parse(await geoOf(['b']))).toEqual({ primary_column: 'b', columns: { b: { encoding: 'WKB' } } })
  expect(await geoOf(['c'])).toBeUndefined()
})
