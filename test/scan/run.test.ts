import { getEventListeners } from 'node:events'
import { expect, test } from 'vitest'
import { col, open } from '../../src/index.ts'
import { columnsOf } from '../../src/vectors/batch.ts'
import { byteLengthOf } from '../../src/vectors/size.ts'
import { ENGINES, failure } from '../support/read.ts'
import { column, list, writeParquet } from '../support/writer.ts'
import { drain, idsOf, ORDER_FIELDS, openWatched, orders, ordersFile, range } from './support.ts'

const bytes = ordersFile()

test.each(ENGINES)('narrowing in mid-run applies to every later batch (%s)', async engine => {
  const run = (await open(bytes)).scan({ batchRows: 150, limit: 160, engine }).run()
  const ids = []
  for await (const batch of run) {
    if (ids.length === 0) run.narrow(col('id').in([3, 151, 152, 3500, 3501, 3502]))
    else run.narrow("shop.country != 'PT'")
    ids.push(...idsOf([batch]))
  }
  expect(ids).toEqual([...range(0, 150), 151, 152, 3501, 3502])
  expect(run.metrics).toMatchObject({ rowGroupsRead: 2, rowGroupsPruned: 2, rowsReturned: 154 })
})

test('narrowing while a batch is being read applies to that batch', async () => {
  let run: { narrow(text: string): void } | undefined
  const read = async (offset, length) => {
    run?.narrow('id >= 990')
    run = undefined
    return bytes.subarray(offset, offset + length)
  }
  const started = (await open({ byteLength: bytes.length, read })).scan({ limit: 20 }).run()
  run = started
  expect(idsOf(await drain(started))).toEqual(range(990, 1010))
})

test('an empty IN list reads nothing, and one of 100,000 keys finds its rows', async () => {
  const { dataset, reads } = await openWatched(bytes)
  const empty = dataset.scan().run()
  empty.narrow(col('id').in([]))
  expect(await drain(empty)).toEqual([])
  expect(reads).toEqual([])
  const large = dataset.scan().run()
  large.narrow(col('id').in(range(0, 100_000).map(i => 3000 + i * 100)))
  expect(idsOf(await drain(large))).toEqual(range(0, 10).map(i => 3000 + i * 100))
  expect(large.metrics.rowGroupsPruned).toBe(3)
})

test.each([
  ['sparse', rank => rank < 3, 'shop.rank < 3'],
  ['scattered', rank => rank < 500, 'shop.rank < 500'],
  ['almost all', rank => rank !== 3, 'shop.rank != 3'],
])('a %s selection over long pages gives its rows', async (_name, passes, where) => {
  const rows = orders(30_000)
  const expected = rows.filter(({ shop }) => shop && passes(shop.rank))
  for (const options of [
    { pageValues: 9001, encoding: 'RLE_DICTIONARY', dictionaryPages: 2 },
    { pageRows: 7001, version: 2, pageIndex: true },
  ]) {
    const dataset = await open(writeParquet(ORDER_FIELDS, rows, options))
    const found = await dataset
      .scan({ where, batchRows: 11_000, structLayout: 'compact', rowNumber: 'n' })
      .toRows({ int64: 'number' })
    expect(JSON.stringify(found)).toBe(JSON.stringify(expected.map(row => ({ ...row, n: row.id }))))
  }
})

test.each([
  {},
  { where: "text != 'short'" },
  { where: 'id >= 100 OR id < 50', rowNumber: 'n', fileName: 'file' },
  { engine: 'row' },
])('batches keep to their bytes when rows suddenly grow: %j', async options => {
  const rows = range(0, 600).map(id => ({
    id,
    text: id < 300 ? 'brief' : 'x'.repeat(id === 400 ? 30_000 : 2000),
    more: range(0, id % 9),
  }))
  const fields = [column('id', 'int32'), column('text', 'string'), list('more', column('element', 'int32'))]
  const dataset = await open(writeParquet(fields, rows, { encoding: 'RLE_DICTIONARY', pageValues: 170 }))
  const batches = await drain(dataset.scan({ batchBytes: 20_000, ...options }))
  for (const batch of batches.filter(({ numRows }) => numRows > 1)) {
    expect(columnsOf(batch).reduce((sum, vector) => sum + byteLengthOf(vector), 0)).toBeLessThanOrEqual(20_000)
  }
  expect(batches.flatMap(batch => batch.toRows())).toMatchObject(
    options.rowNumber ? rows.filter(({ id }) => id >= 100 || id < 50) : rows,
  )
})

test('runs interleave, and abandoned ones disturb nothing', async () => {
  const dataset = await open(ordersFile({ codec: 'SNAPPY', encoding: 'RLE_DICTIONARY' }))
  const runs = range(0, 30).map(offset => ({
    offset,
    rows: [],
    batches: dataset.scan({ offset, limit: 400, batchRows: 37 + offset })[Symbol.asyncIterator](),
  }))
  for (let round = 0; round < 12; round++) {
    for (const { offset, rows, batches } of runs) {
      if (offset % 3 > 0 || round < 2) rows.push(...((await batches.next()).value?.toRows() ?? []))
    }
  }
  for (const { offset, rows } of runs) {
    expect(rows).toEqual(orders(500).slice(offset, offset + (offset % 3 > 0 ? 400 : 2 * (37 + offset))))
  }
})

test("cancellation rejects with the signal's reason", async () => {
  const dataset = await open(bytes)
  const controller = new AbortController()
  const reason = new Error('enough')
  const seen = []
  const reading = (async () => {
    for await (const batch of dataset.scan({ signal: controller.signal })) {
      seen.push(batch.numRows)
      controller.abort(reason)
    }
  })()
  await expect(reading).rejects.toBe(reason)
  expect(seen).toEqual([1000])
  const scan = dataset.scan({ signal: controller.signal })
  for (const call of ['toTable', 'toRows', 'count', 'explain', 'estimate'])
    await expect(scan[call]()).rejects.toBe(reason)
})

test('progress ends at the rows returned and the bytes of the leaves', async () => {
  const reports = []
  const table = await (await open(bytes))
    .scan({ columns: ['shop'], onProgress: report => reports.push(report) })
    .toTable()
  expect(reports.slice(0, 4).map(({ rows }) => rows)).toEqual([1000, 2000, 3000, 4000])
  expect(reports.at(-1)).toEqual({ rows: 4000, bytes: table.metrics.bytesRead, totalBytes: table.metrics.bytesRead })
})

test('a stream reads only what is pulled', async () => {
  const { dataset, reads, fetchedPages } = await openWatched(bytes)
  const reader = dataset
    .scan({ columns: ['id'] })
    .stream()
    .getReader()
  await new Promise(resolve => setTimeout(resolve))
  expect(reads).toEqual([])
  expect(idsOf([(await reader.read()).value])).toEqual(range(0, 1000))
  await reader.cancel()
  expect(fetchedPages()).toEqual(range(0, 10).map(page => `id 0.${page}`))
})

test.each([0, 2])('cancelling a stream ends a read that never answers (%i workers)', async workers => {
  let onRead: ((signal: AbortSignal) => void) | undefined
  const read = (offset, length, signal) =>
    onRead ? new Promise(() => onRead(signal)) : bytes.subarray(offset, offset + length)
  const dataset = await open({ byteLength: bytes.length, read })
  const reading = new Promise<AbortSignal>(resolve => {
    onRead = resolve
  })
  const reader = dataset.scan({ workers }).stream().getReader()
  const first = reader.read()
  const signal = await reading
  await reader.cancel()
  expect([(await first).done, signal.aborted]).toEqual([true, true])
})

test('runs that share a signal share one listener, since Node warns of more than ten', async () => {
  const controller = new AbortController()
  const scan = (await open(bytes)).scan({ signal: controller.signal })
  const runs = range(0, 12).map(() => scan[Symbol.asyncIterator]())
  for (const run of runs) await run.next()
  expect(getEventListeners(controller.signal, 'abort')).toHaveLength(1)
  controller.abort('enough')
  for (const run of runs) await expect(run.next()).rejects.toBe('enough')
  expect(getEventListeners(controller.signal, 'abort')).toEqual([])
})

test('rows() gives the rows of toRows(), each time that it is iterated', async () => {
  const rows = (await open(bytes)).scan().rows()
  expect(await drain(rows)).toEqual(orders(4000))
  expect(await drain(rows)).toHaveLength(4000)
})

test.each([
  [{ wehre: 'id = 1' }, 'Did you mean "where"'],
  [{ limit: -1 }, 'limit must be a whole number'],
  [{ batchRows: 0 }, 'batchRows must be'],
  [{ columns: 'id' }, 'columns must be an array'],
  [{ columns: ['shop.contry'] }, 'shop.country'],
  [{ rowNumber: 'id' }, 'name of another column'],
  [{ engine: 'fast' }, "'vectorized' or 'row'"],
])('the options %j are refused', async (options, message) => {
  const dataset = await open(bytes)
  expect(() => dataset.scan(options)).toThrow(failure('BAD_QUERY', message))
})

test("a requested schema keeps a struct's own nulls when all of its fields are missing", async () => {
  const field = (name, type) => ({ name, type, nullable: true })
  const schema = [
    field('shop', { kind: 'struct', fields: [field('owner', { kind: 'string' })] }),
    field('note', { kind: 'int64' }),
  ]
  const dataset = await open(bytes, { schema })
  const expected = orders(4000).map(({ shop }) => ({ shop: shop && { owner: null }, note: null }))
  for (const engine of ENGINES) expect(await dataset.scan({ engine }).toRows()).toEqual(expected)
  expect(await dataset.scan({ where: 'shop IS NULL' }).count()).toBe(expected.filter(({ shop }) => !shop).length)
  expect(await dataset.scan({ where: 'shop.owner IS NULL AND note IS NULL' }).count()).toBe(4000)
  await expect(open(bytes, { schema: [field('x', { kind: 'text' })] })).rejects.toEqual(
    failure('BAD_QUERY', 'schema.x'),
  )
})

test('a count that meets its limit ends its run', async () => {
  const { signal } = new AbortController()
  expect(await (await open(bytes)).scan({ where: 'shop.rank < 500', limit: 10, signal }).count()).toBe(10)
  expect(getEventListeners(signal, 'abort')).toEqual([])
})

test('fields that are widened or missing count toward the bytes of a batch', async () => {
  const schema = ['id', 'absent', 'unknown'].map(name => ({ name, type: { kind: 'int64' }, nullable: true }))
  const batches = await drain((await open(bytes, { schema })).scan({ batchBytes: 2400 }))
  expect(Math.max(...batches.map(({ numRows }) => numRows))).toBeLessThanOrEqual(100)
  expect(idsOf(batches)).toEqual(range(0, 4000).map(BigInt))
})

test('narrowing again and again fetches no index twice', async () => {
  const { dataset, reads } = await openWatched(bytes)
  const run = dataset.scan({ columns: ['id'], batchRows: 100 }).run()
  const ids = []
  for await (const batch of run) {
    ids.push(...idsOf([batch]))
    run.narrow(col('id').lt(1000 - ids.length / 10))
  }
  expect(ids).toEqual(range(0, 910))
  const { columnIndexOffset } = (await dataset.files[0].metadata()).rowGroups[0].columns[0]
  expect(reads.filter(([start, end]) => start <= columnIndexOffset && columnIndexOffset < end)).toHaveLength(1)
})

test('two narrowings give the rows that pass both, whichever is tighter', async () => {
  const values = [Number.NaN, null, ...range(0, 8)]
  const rows = values.map((x, id) => ({ id, x, text: x === null ? null : String(x), more: [id, 9 - id] }))
  const fields = [column('id', 'int32'), column('x', 'float64'), column('text', 'string')]
  const dataset = await open(writeParquet([...fields, list('more', column('element', 'int32'))], rows))
  const tests = [
    ...['x > 2', 'x > 4', 'x < 6', 'x BETWEEN 3 AND 5', 'NOT x BETWEEN 2 AND 6', 'id > 5'],
    ...["text > '2'", "text < '5'", "text <= '5'", 'any(more > 6)', 'NOT any(more > 7)'],
  ]
  for (const where of tests) {
    for (const next of tests) {
      const run = dataset.scan({ where }).run()
      run.narrow(next)
      const [first, second] = await Promise.all([where, next].map(where => drain(dataset.scan({ where })).then(idsOf)))
      expect(idsOf(await drain(run)), `${where}, ${next}`).toEqual(first.filter(id => second.includes(id)))
    }
  }
})
