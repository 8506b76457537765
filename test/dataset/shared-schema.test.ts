// Files whose footers describe their columns in the same bytes share one schema tree. No others may.
import { expect, test } from 'vitest'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { ParquetFile } from '../../src/dataset/file.ts'
import { open } from '../../src/index.ts'
import { objectSource } from '../../src/io/object-source.ts'
import { column, list, WRITTEN_FORM, writeParquet } from '../support/writer.ts'

const fields = [column('id', 'int32'), column('day', 'date'), list('tags', column('element', 'string'))]
const rowsFrom = id => [
  { id, day: -200_000, tags: [`tag ${id}`, null] },
  { id: id + 1, day: id, tags: [] },
]
const keyValues = { origin: 'a' }
const fileOf = (id, options = {}, schema = fields) => writeParquet(schema, rowsFrom(id), { keyValues, ...options })
const first = fileOf(0)
const legacy = { 'org.apache.spark.version': '3.1.0', 'org.apache.spark.legacyDateTime': '' }

const OTHERS = {
  'other rows': [true, fileOf(10)],
  'other pages and row groups': [true, fileOf(20, { codec: 'SNAPPY', version: 2, rowGroupRows: 1 })],
  'a required column': [false, fileOf(30, {}, [column('id', 'int32', { required: true }), ...fields.slice(1)])],
  'its columns in another order': [false, fileOf(40, {}, fields.toReversed())],
  'another writer': [false, fileOf(50, { createdBy: 'parquet-mr version 1.15.1 (build intarsia-test)' })],
  'another value under a key': [false, fileOf(60, { keyValues: { origin: 'b' } })],
  'no keys': [false, fileOf(70, { keyValues: undefined })],
  "Spark's legacy calendar": [false, fileOf(80, { keyValues: legacy })],
}

test.each(Object.entries(OTHERS))('a file with %s', async (_, [shares, bytes]) => {
  const context = { counters: { bytesRead: 0, requests: 0 }, signal: new AbortController().signal }
  const model = new ParquetFile(objectSource(first), {}, DEFAULT_LIMITS)
  const { root } = await model.load(context)
  const loaded = await new ParquetFile(objectSource(bytes), {}, DEFAULT_LIMITS, model).load(context)
  const alone = await new ParquetFile(objectSource(bytes), {}, DEFAULT_LIMITS).load(context)
  expect(loaded.root === root).toBe(shares)
  expect(loaded.root).toEqual(alone.root)
  expect(loaded.footer.keyValues).toEqual(alone.footer.keyValues)
  expect(loaded.footer.createdBy).toBe(alone.footer.createdBy)
})

test('together, the files give the rows that each gives alone', async () => {
  const files = [first, ...Object.values(OTHERS).map(([, bytes]) => bytes), first]
  const read = async source =>
    (await open(source)).scan({ columns: ['id', 'day', 'tags'], where: 'id != 41' }).toRows(WRITTEN_FORM)
  const rows = await read(files)
  expect(rows).toEqual((await Promise.all(files.map(read))).flat())
  expect(rows.filter(({ id, day }) => id % 10 === 0 && day !== -200_000).map(({ id }) => id)).toEqual([80])
})
