// Orders of more rows than one chunk, one zone or one small top-k holds.
import { expect, test } from 'vitest'
import { BatchCache, open } from '../../src/index.ts'
import { createBatch } from '../../src/vectors/batch.ts'
import { fixedVector } from '../../src/vectors/create.ts'
import { column, list, struct, writeParquet } from '../support/writer.ts'

const ROWS = 150_000
const BATCH_ROWS = 30_000
const id = Int32Array.from({ length: ROWS }, (_, i) => i)
const score = id.map(i => (Math.imul(i, 0x9e3779b1) >>> 8) % 50_000)
const type = { kind: 'int32' } as const
const schema = ['id', 'score'].map(name => ({ name, type, nullable: false }))
const table = await new BatchCache({ maxBytes: 2 ** 26 }).import(
  Array.from({ length: ROWS / BATCH_ROWS }, (_, i) => {
    const part = values => fixedVector(type, BATCH_ROWS, values.slice(i * BATCH_ROWS, (i + 1) * BATCH_ROWS))
    return createBatch(schema, [part(id), part(score)], BATCH_ROWS)
  }),
)
const BY_SCORE = Array.from(id).sort((a, b) => score[b] - score[a])
const idsOf = async options => (await table.scan(options).toColumns()).id.join()

test.each([{}, { limit: 3 }, { offset: 5000, limit: 9 }, { offset: 70_000, limit: 9 }, { offset: 100, limit: 80_000 }])(
  'gives the rows of %o',
  async ({ offset = 0, limit = ROWS * 2 }) => {
    const ids = await idsOf({ orderBy: 'score DESC', offset, limit, batchRows: 50_000 })
    expect(ids).toBe(BY_SCORE.slice(offset, offset + limit).join())
  },
)

test('a top-k reads only the zones that may hold a winner', async () => {
  const { metrics } = await table.scan({ orderBy: 'id DESC', limit: 3 }).toTable()
  expect(metrics.rowsDecoded).toBeLessThanOrEqual(4096)
})

test('a top-k looks further when its filter rejects the rows of the best zones', async () => {
  const expected = Array.from(id.filter(i => score[i] < 3).reverse()).slice(0, 5)
  expect(await idsOf({ where: 'score < 3', orderBy: 'id DESC', limit: 5 })).toBe(expected.join())
})

test('take gives many rows in any order, and repeats them', async () => {
  const positions = [...BY_SCORE, 7, 7]
  expect((await table.take(positions)).column('id').toArray().join()).toBe(positions.join())
})

test('a full sort moves columns of every layout, into batches of any size', async () => {
  const fields = [
    column('key', 'int32'),
    column('small', 'int8'),
    column('flag', 'boolean'),
    struct('inner', [column('text', 'string'), column('ratio', 'float64')]),
    list('items', column('element', 'int32')),
  ]
  const rows = Array.from(score.subarray(0, 70_001), (key, i) => ({
    key,
    small: i % 7 ? (i % 256) - 128 : null,
    flag: i < 40_000 || i % 5 ? i % 3 === 0 : null,
    inner: i % 11 ? { text: i % 13 ? `${i}`.repeat(i % 17) : null, ratio: i / 4 } : null,
    items: i % 2 ? [i] : [],
  }))
  const file = await open(writeParquet(fields, rows, { rowGroupRows: 30_001 }))
  const expected = JSON.stringify(rows.toSorted((a, b) => a.key - b.key))
  for (const options of [{}, { batchRows: 9000, structLayout: 'compact' }, { batchBytes: 2 ** 20 }]) {
    const sorted = await file.scan({ orderBy: 'key', ...options }).toTable()
    expect(JSON.stringify(sorted.toRows()) === expected).toBe(true)
  }
})
