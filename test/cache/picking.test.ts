// How a cached table picks the rows that pass: as slices, as runs, one by one, or under a mask.
import { expect, test } from 'vitest'
import { open, sendBatch } from '../../src/index.ts'
import { batchOf, build } from '../vectors/build.ts'
import { newCache, orders, ordersBytes, rowsOf } from './support.ts'

const ROWS = orders(6000)
const BYTES = ordersBytes(ROWS)

test.each([
  ['id >= 5000', row => row.id >= 5000],
  ['id < 100 OR id > 5900', row => row.id < 100 || row.id > 5900],
  ['zone = 3 AND id < 400', row => row.zone === 3 && row.id < 400],
  ['zone = 3', row => row.zone === 3],
  ['zone > 8 AND (id < 1500 OR id > 4000)', row => row.zone > 8 && (row.id < 1500 || row.id > 4000)],
])('%s gives the same rows from and to either layout', async (where, passes) => {
  const layouts = [{}, { dictionaries: 'keep', structLayout: 'compact' }]
  const dataset = await open(BYTES)
  const expected = ROWS.filter(passes)
  for (const stored of layouts) {
    const table = await newCache().import(dataset.scan(stored))
    for (const asked of layouts) {
      const [batch] = (await table.scan({ where, ...asked }).toTable()).batches
      expect(batch.column('city').kind).toBe(stored.dictionaries && asked.dictionaries ? 'dictionary' : 'string')
      expect(batch.column('buyer').structOffsets !== undefined).toBe(asked.structLayout === 'compact')
      expect(await rowsOf(table, { where, ...asked })).toEqual(expected)
    }
  }
})

test('a batch that is sent away takes nothing from the next scan', async () => {
  const table = await newCache().import([batchOf({ n: build('int32', [1, null]), none: build('null', [null, null]) })])
  const port = { postMessage: (message, transfer) => structuredClone(message, { transfer }) }
  for await (const batch of table.scan()) sendBatch(port, batch)
  const [batch] = (await table.scan().toTable()).batches
  expect([batch.column('n').toArray(), batch.column('none').validity]).toEqual([[1, null], new Uint8Array(1)])
})
