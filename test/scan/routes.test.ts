// Every route hands out the same buffers, not only the same rows.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { concat } from '../../src/compute/concat.ts'
import { gather } from '../../src/compute/gather.ts'
import { open } from '../../src/index.ts'
import { columnsOf } from '../../src/vectors/batch.ts'
import { partsOf } from '../../src/vectors/parts.ts'
import { buffersIn, newCache, orders, ordersBytes } from '../cache/support.ts'
import { tables } from '../support/arbitraries.ts'
import { validateVector } from '../support/validate.ts'
import { column, writeParquet } from '../support/writer.ts'

const ROWS = orders(400)
const BYTES = ordersBytes(ROWS, { rowGroupRows: 150, pageRows: 20 })
const hex = view => view && Buffer.from(view.buffer, view.byteOffset, view.byteLength).toString('hex')

/** A vector's whole buffers at every depth, as a loop that ignores offsets would meet them. */
function buffersOf(vector) {
  const { length, validity, offsets, values, children } = partsOf(vector)
  return {
    length,
    validity: hex(validity),
    offsets: hex(offsets),
    values: hex(values),
    children: children?.map(buffersOf),
  }
}

/** Checks that each batch has the buffers of a fresh copy of the same rows of `whole`, which holds nothing else. */
async function expectBuffers(scan, whole) {
  let at = 0
  for await (const batch of scan) {
    for (const [i, vector] of columnsOf(batch).entries()) {
      validateVector(vector)
      const end = at + batch.numRows
      const copy = gather([{ vector: whole[i], ranges: [at, end] }])
      expect(buffersOf(vector)).toEqual(buffersOf(copy))
    }
    at += batch.numRows
  }
  expect(at).toBe(whole[0]?.length ?? 0)
}

async function expectSameOnEveryRoute(dataset, cached, query, routes) {
  const { batches, schema } = await dataset.scan({ ...query, engine: 'row', pruning: false }).toTable()
  const whole = batches.length > 0 ? schema.map(({ name }) => concat(batches.map(batch => batch.column(name)))) : []
  for (const route of routes) await expectBuffers(dataset.scan({ ...query, ...route }), whole)
  for (const table of cached) await expectBuffers(table.scan(query), whole)
}

test.each([
  {},
  { limit: 10 },
  { batchRows: 100 },
  { where: 'id < 100' },
  { where: 'id >= 70 AND id < 333', batchRows: 33, structLayout: 'compact' },
  { where: 'any(items.price > 300)', offset: 7, limit: 50 },
  { where: 'any(items.price >= 0) AND id > 200', columns: ['items.tag', 'notes'], limit: 1 },
  { offset: 160, limit: 3, columns: ['items.price'] },
])('%j gives the same buffers from the file, workers and the cache', async query => {
  const dataset = await open(BYTES)
  const cached = [
    await newCache().import(dataset.scan()),
    await newCache({ maxBytes: 700 }).import(dataset.scan({ dictionaries: 'keep', structLayout: 'compact' })),
  ]
  await expectSameOnEveryRoute(dataset, cached, query, [{}, { engine: 'row' }, { workers: 2 }])
})

test('any schema gives the same buffers on every route', async () => {
  const queries = fc.record({
    where: fc.constantFrom(undefined, 'position > 3', 'position IN (1, 2, 9, 20)'),
    offset: fc.nat(3),
    limit: fc.constantFrom(2, 11, Infinity),
    batchRows: fc.constantFrom(3, 1000),
    structLayout: fc.constantFrom('aligned', 'compact'),
  })
  const property = fc.asyncProperty(tables(), queries, async ({ fields, rows }, query) => {
    const numbered = rows.map((row, position) => ({ ...row, position }))
    const dataset = await open(writeParquet([...fields, column('position', 'int32')], numbered, { rowGroupRows: 17 }))
    await expectSameOnEveryRoute(dataset, [await newCache().import(dataset.scan())], query, [{}, { engine: 'row' }])
  })
  await fc.assert(property, { seed: 20_260_114, numRuns: 60, endOnFailure: true })
})

test("a sum over a cached list's child covers the scan's rows, and no value is copied for it", async () => {
  const table = await newCache().import((await open(BYTES)).scan({ columns: ['id', 'items.price'] }))
  const stored = buffersIn((await table.scan().toTable()).batches)
  let total = 0
  for await (const batch of table.scan({ offset: 20, limit: 200, batchRows: 64 })) {
    const { values } = batch.column('items').as('list').child.as('struct').field('price').as('int32')
    expect(stored.has(values.buffer)).toBe(true)
    for (const price of values) total += price
  }
  expect(total).toBe(
    ROWS.slice(20, 220)
      .flatMap(row => row.items ?? [])
      .reduce((sum, item) => sum + item.price, 0),
  )
})
