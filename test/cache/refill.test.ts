// What it costs to decode evicted batches again, in bytes read and pages decoded.
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { RowGroupReader } from '../../src/dataset/row-group-reader.ts'
import { open } from '../../src/index.ts'
import { column, WRITTEN_FORM, writeParquet } from '../support/writer.ts'
import { fileOf, newCache, orders, ordersBytes, rowsOf, watchedSource } from './support.ts'

const ROWS = Array.from({ length: 20_000 }, (_, id) => ({ id, zone: (id * 7) % 13 }))
const FIELDS = [column('id', 'int32', { required: true }), column('zone', 'int32')]
const ONE_GROUP = writeParquet(FIELDS, ROWS, { pageRows: 500, statistics: true })

/** A table of 40 batches, none of which is in memory. */
async function evictedTable(options = {}) {
  const source = watchedSource(ONE_GROUP)
  const table = await newCache({ maxBytes: 0 }).import((await open(source)).scan({ batchRows: 500, ...options }))
  source.bytesRead = 0
  return { source, table }
}

describe('a scan of an evicted row group', () => {
  test.each([
    ['whole', {}, {}],
    ['imported with a filter', { where: 'zone > 2' }, {}],
    ['imported with an offset', { offset: 777, rowNumber: 'row' }, {}],
    ['scanned with a filter', {}, { where: 'zone = 3' }],
  ])('reads the file about once: %s', async (_name, imported, scanned) => {
    const { source, table } = await evictedTable(imported)
    const result = await table.scan(scanned).toTable()
    expect(source.bytesRead).toBeLessThan(1.2 * ONE_GROUP.length)
    expect(result.metrics.bytesRead).toBe(source.bytesRead)
    expect(result.toRows()).toEqual(await (await open(ONE_GROUP)).scan({ ...imported, ...scanned }).toRows())
  })

  test.each([{ orderBy: 'zone DESC', offset: 70, limit: 19_000 }, { sample: { rows: 15_000, seed: 1 } }])(
    'runs the query %j twice, not once for each batch',
    async query => {
      const { source, table } = await evictedTable(query)
      const dataset = await open(source)
      source.bytesRead = 0
      const expected = await dataset.scan(query).toRows()
      const once = source.bytesRead
      expect(await table.scan().toRows()).toEqual(expected)
      expect(source.bytesRead - once).toBeLessThan(3 * once)
      expect(await table.take([9000, 3, 12_345, 700])).toSatisfy(taken =>
        [9000, 3, 12_345, 700].every((at, i) => taken.column('id').get(i) === expected[at].id),
      )
    },
  )

  test('closes its readers when it is left', async () => {
    const table = await newCache({ maxBytes: 0 }).import((await open(fileOf(ONE_GROUP))).scan({ batchRows: 500 }))
    const [read, close] = ['read', 'close'].map(name => vi.spyOn(RowGroupReader.prototype, name))
    onTestFinished(() => void vi.restoreAllMocks())
    for await (const batch of table.scan()) if (batch.column('id').get(0) === 1500) break
    expect([read.mock.calls.length, new Set(read.mock.contexts).size]).toEqual([4, 1])
    expect(close.mock.contexts).toEqual([read.mock.contexts[0]])
  })
})

describe('callers that miss the same batches', () => {
  const lookUp = (table, signal?) => table.scan({ where: 'id = 15000', signal }).toRows()

  test('share the reading', async () => {
    const source = watchedSource(ONE_GROUP)
    const cache = newCache({ maxBytes: 20_000 })
    const table = await cache.import((await open(source)).scan({ batchRows: 500 }))
    const cost = async callers => {
      await rowsOf(table, { limit: 5000 })
      source.bytesRead = 0
      const results = await Promise.all(Array.from({ length: callers }, () => lookUp(table)))
      expect(results).toEqual(Array(callers).fill([ROWS[15_000]]))
      return source.bytesRead
    }
    const alone = await cost(1)
    expect(alone).toBeGreaterThan(0)
    expect(await cost(50)).toBe(alone)
  })

  /** Holds back the source's reads, and resolves with the function that lets them go once one has been asked for. */
  function holdReads(source) {
    return new Promise(asked => {
      const held = new Promise(release => {
        source.beforeRead = () => {
          asked(release)
          return held
        }
      })
    })
  }

  test('are not failed by the one who started the work and left', async () => {
    const { source, table } = await evictedTable()
    const controller = new AbortController()
    const held = holdReads(source)
    const [first, second] = [lookUp(table, controller.signal), lookUp(table)]
    const release = await held
    controller.abort('enough')
    await expect(first).rejects.toBe('enough')
    release()
    expect(await second).toEqual([ROWS[15_000]])
  })

  test('do not join work that all others have left', async () => {
    const { source, table } = await evictedTable()
    const controller = new AbortController()
    const held = holdReads(source)
    const first = lookUp(table, controller.signal).catch(reason => reason)
    const release = await held
    controller.abort('enough')
    const second = lookUp(table)
    expect(await first).toBe('enough')
    release()
    expect(await second).toEqual([ROWS[15_000]])
  })

  test('all get the failure of the source, which the next scan does not inherit', async () => {
    const { source, table } = await evictedTable()
    source.beforeRead = () => Promise.reject(new Error('unplugged'))
    const outcomes = await Promise.allSettled([lookUp(table), lookUp(table)])
    expect(outcomes.map(({ reason }) => reason.code)).toEqual(['IO', 'IO'])
    source.beforeRead = () => undefined
    expect(await lookUp(table)).toEqual([ROWS[15_000]])
  })
})

describe('the tiny batches of many small files', () => {
  const files = Array.from({ length: 90 }, (_, i) => ordersBytes(orders(7, i * 7)))

  test.each([
    [{}, 65],
    [{ where: 'zone != 7', fileName: 'file', structLayout: 'compact' }, 65],
    [{ batchRows: 100 }, 90],
    [{ dictionaries: 'keep' }, 90],
  ])('are joined unless that changes what was asked for: %j', async (options, count) => {
    const scan = (await open(files)).scan(options)
    for (const maxBytes of [0, 1e9]) {
      const result = await (await newCache({ maxBytes }).import(scan)).scan().toTable()
      expect(result.batches).toHaveLength(count)
      expect(result.toRows(WRITTEN_FORM)).toEqual(await scan.toRows(WRITTEN_FORM))
    }
  })
})

test('importing a filtered scan reads no more than running it', async () => {
  const bytes = ordersBytes(orders(4000), { rowGroupRows: 1000 })
  const cost = async use => {
    const source = watchedSource(bytes)
    await use((await open(source)).scan({ where: "city = 'Lima'" }))
    return source.bytesRead
  }
  expect(await cost(scan => newCache().import(scan))).toBe(await cost(scan => scan.toTable()))
})
