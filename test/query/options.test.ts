// A caller may change its options as soon as a call has returned.
import { expect, test } from 'vitest'
import { BatchCache, open } from '../../src/index.ts'
import { column, writeParquet } from '../support/writer.ts'

const ROWS = [1, 2, 3].map(a => ({ a, b: -a }))
const dataset = await open(writeParquet([column('a', 'int32'), column('b', 'int32')], ROWS))

test('aggregate and explain keep the options that they were called with', async () => {
  const options = { by: { key: { op: 'column', path: ['a'] } }, limit: 2 }
  const table = dataset.scan().aggregate(options)
  const explanation = dataset.scan().explain({ aggregate: options })
  options.by.key.path[0] = 'b'
  options.limit = 1
  expect((await table).toRows()).toEqual([{ key: 1 }, { key: 2 }])
  expect((await explanation).aggregate.by).toEqual(['a'])
})

test('take keeps its columns', async () => {
  const options = { columns: ['a'] }
  const table = dataset.take([2], options)
  options.columns[0] = 'b'
  expect((await table).toRows()).toEqual([{ a: 3 }])
})

test('a scan keeps its keys and its columns, also for a later import', async () => {
  const options = { columns: ['a'], orderBy: [{ path: ['b'] }], limit: 1 }
  const scan = dataset.scan(options)
  options.columns[0] = 'b'
  options.orderBy[0].path[0] = 'a'
  expect(await scan.toRows()).toEqual([{ a: 3 }])
  const cached = await new BatchCache({ maxBytes: 1 }).import(scan)
  expect(await cached.scan().toRows()).toEqual([{ a: 3 }])
})
