// What must hold of the files of fixtures/make-arrow.py with every supported version of apache-arrow.
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { buffersOf } from '../../src/vectors/shared-buffers.ts'
import { decimal } from '../support/leaf-types.ts'
import { failure } from '../support/read.ts'
import { column, list, map, struct, writeParquet } from '../support/writer.ts'

export const fixture = name => readFileSync(new URL(`../../fixtures/arrow/${name}`, import.meta.url))

export const FRAME = Array.from({ length: 300 }, (_, i) => ({
  id: BigInt(i),
  name: i % 7 === 0 ? null : `n${i % 5}`,
  size: 'SML'[i % 3],
  scores: Array(i % 3).fill(0.5),
}))

export async function rowsOf(batches) {
  const rows = []
  for await (const batch of batches) rows.push(...batch.toRows())
  return rows
}

const typesOf = table => table.schema.fields.map(({ type }) => String(type))

export function testWriters({ open }, { fromArrow, fromIPC, toArrow, toIPC }) {
  test.each(['pandas-lz4.feather', 'pyarrow-zstd.arrows'])('%s is read', async name => {
    expect(await rowsOf(fromIPC(fixture(name)))).toEqual(FRAME)
  })

  test.each(['stream', 'file'])('an IPC %s is written and read back', async format => {
    const scan = (await open(fixture('polars.parquet'))).scan({ batchRows: 2 })
    expect(await rowsOf(fromIPC(toIPC(scan, { format, fixedSizeLists: true })))).toEqual(await scan.toRows())
  })

  test('the buffers of every type are shared, in both directions', async () => {
    const values = { boolean: true, int64: 1n, float16: 1, string: 'a', date: 1, timeUs: 1n, timestampNs: 1n }
    const leaves = Object.keys(values).map(name => column(name, name))
    const fields = [
      list('l', struct('element', [...leaves, column('price', decimal('INT32', 5, 2))])),
      map('m', column('key', 'string'), column('value', 'int8')),
    ]
    const file = writeParquet(fields, [{ l: [{ ...values, price: 1n }, null], m: [['k', 1]] }, {}])
    const [batch] = (await (await open(file)).scan().toTable()).batches
    const viewsOf = data => [data.values, data.valueOffsets, data.nullBitmap, ...data.children.flatMap(viewsOf)]
    const exported = toArrow(batch)
    const theirs = new Set(viewsOf(exported.data).flatMap(view => (view?.length > 0 ? [view.buffer] : [])))
    for (const ours of [batch, fromArrow(exported)]) {
      const buffers = new Set()
      for (const name of ['l', 'm']) buffersOf(ours.column(name), buffers)
      expect([buffers.size, [...buffers].every(buffer => theirs.has(buffer))]).toEqual([theirs.size, true])
    }
  })

  test('the schema that Polars stores is restored', async () => {
    const scan = (await open(fixture('polars.parquet'))).scan()
    const types = ['List<Utf8>', 'Duration<MICROSECOND>', 'Timestamp<MICROSECOND, Asia/Tokyo>']
    expect(typesOf(await toArrow(scan))).toEqual([...types, 'List<Float32>'])
    const fixed = await toArrow(scan, { fixedSizeLists: true })
    expect(typesOf(fixed)).toEqual([...types, 'FixedSizeList[2]<Float32>'])
    expect([...fixed.getChild('embedding')].map(items => items && [...items])).toEqual([[1, 2], null, [3, 4]])
  })

  test('pandas metadata names only the columns that are there as pandas wrote them', async () => {
    const dataset = await open(fixture('pandas.parquet'))
    const named = async (columns, options?) => {
      const pandas = JSON.parse((await toArrow(dataset.scan({ columns }), options)).schema.metadata.get('pandas'))
      return [pandas.index_columns, pandas.columns.map(({ field_name }) => field_name)]
    }
    expect(await named(undefined)).toEqual([['name'], ['id', 'size', 'scores', 'name']])
    expect(await named(['id'])).toEqual([[], ['id']])
    expect(await named(['id', 'name'], { int64: 'number' })).toEqual([['name'], ['name']])
  })

  test('options make doubles of 64-bit integers and decimals, and milliseconds of timestamps', async () => {
    const fields = [
      list('ids', column('element', 'int64')),
      column('price', decimal('BYTE_ARRAY', 50, 2)),
      column('at', 'timestampUs'),
    ]
    const file = writeParquet(fields, [
      { ids: [1n - 2n ** 53n, null, 2n ** 32n], price: -1999n, at: -1n },
      { ids: null, price: 10n ** 40n + 1n, at: 1999n },
      { ids: [], price: null, at: null },
    ])
    const options = { int64: 'number', decimals: 'number', timestamps: 'ms' }
    const table = await toArrow((await open(file)).scan({ dictionaries: 'keep' }), options)
    expect(typesOf(table)).toEqual(['List<Float64>', 'Float64', 'Timestamp<MILLISECOND, UTC>'])
    expect(fromArrow(table).toRows({ temporal: 'raw' })).toEqual([
      { ids: [1 - 2 ** 53, null, 2 ** 32], price: -19.99, at: -1n },
      { ids: null, price: 1e38, at: 1n },
      { ids: [], price: null, at: null },
    ])
  })

  test.each([
    ['int64', 2n ** 53n],
    ['uint64', 2n ** 64n - 1n],
  ])('the %s %s is refused as a double', async (type, id) => {
    const scan = (await open(writeParquet([column('id', type)], [{ id }]))).scan()
    await expect(toArrow(scan, { int64: 'number' })).rejects.toEqual(
      failure('BAD_QUERY', new RegExp(`${id}.*column id`)),
    )
  })
}
