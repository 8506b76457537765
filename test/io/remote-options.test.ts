// Reading ahead changes when bytes are fetched, and never what a scan gives.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { rangeReply } from './support/file-server.ts'
import { orders, ordersFile } from './support/orders.ts'

const FILES = [
  ordersFile(orders(3000), { rowGroupRows: 700, pageRows: 90, pageIndex: true, codec: 'UNCOMPRESSED' }),
  ordersFile(orders(50, 3000)),
  ordersFile(orders(2500, 3050), { rowGroupRows: 400, pageRows: 150, codec: 'UNCOMPRESSED' }),
]
const FILTERS = [
  'id >= 650 AND id < 4100',
  "shop.name = 'Butikk nº 5'",
  "id < 300 OR shop.name > 'Butikk nº 7'",
  'any(items.price > 40) AND shop IS NOT NULL',
  'id IN (3, 699, 700, 3010, 5549)',
  'id = -1',
]
const maybe = arbitrary => fc.option(arbitrary, { nil: undefined, freq: 2 })
const scans = fc.record({
  where: maybe(fc.constantFrom(...FILTERS)),
  columns: maybe(fc.constantFrom(['id'], ['shop'], ['items.tags', 'id'], [])),
  offset: maybe(fc.integer({ min: 0, max: 4000 })),
  limit: maybe(fc.constantFrom(0, 1, 7, 500, 5000)),
  batchRows: maybe(fc.constantFrom(61, 1000)),
  batchBytes: maybe(fc.constant(6000)),
  pruning: fc.boolean(),
  rowNumber: maybe(fc.constant('row')),
})

/** The rows and the work of a run, which is narrowed after its first batch. */
async function outcomeOf(dataset, options, narrowing) {
  const run = dataset.scan(options).run()
  const rows = []
  for await (const batch of run) {
    if (narrowing && rows.length === 0) run.narrow(narrowing)
    rows.push(...batch.toRows({ maps: 'entries' }))
  }
  const { rowGroupsRead, rowsReturned } = run.metrics
  return {
    rows: JSON.stringify(rows, (_, value) => (typeof value === 'bigint' ? Number(value) : value)),
    rowGroupsRead,
    rowsReturned,
  }
}

test('a remote scan gives what a local one does, in whatever order its replies come', async () => {
  let delay = 0
  const fetch = async (url, { headers }) => {
    for (let turns = delay++ % 5; turns > 0; turns--) await new Promise(resolve => setImmediate(resolve))
    const { body, ...init } = rangeReply(FILES[url.at(-1)], headers.range)
    return new Response(body, init)
  }
  const local = await open(FILES)
  const remote = await open(
    FILES.map((_, i) => `http://127.0.0.1/${i}`),
    { fetch },
  )
  await fc.assert(
    fc.asyncProperty(scans, maybe(fc.constantFrom(...FILTERS)), async (options, narrowing) => {
      // The first batch must end at the same row on both routes.
      const given = narrowing ? { ...options, batchRows: 61, batchBytes: undefined } : options
      expect(await outcomeOf(remote, given, narrowing)).toEqual(await outcomeOf(local, given, narrowing))
      expect(await remote.scan(options).count()).toBe(await local.scan(options).count())
    }),
    { seed: 15, numRuns: 40 },
  )
})
