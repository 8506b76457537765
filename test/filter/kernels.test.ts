// Comparing many values: across the ends of the kernels' chunks, and among the rows that other tests have left.
import { expect, test } from 'vitest'
import { col, open } from '../../src/index.ts'
import { Random } from '../fuzz/random.ts'
import { column, struct, writeParquet } from '../support/writer.ts'

const random = new Random(1, 0)
const ROWS = 5003

async function expectSame(dataset, rows, where, holds) {
  const { n } = await dataset.scan({ columns: ['n'], where, pruning: false }).toColumns()
  expect(n.join()).toBe(rows.flatMap(row => (holds(row) ? [row.n] : [])).join())
}

test.each([0, 14, 31, 200, 1500])('text with a shared start of %i bytes compares as its bytes do', async shared => {
  const text = () =>
    'x'.repeat(shared) + Array.from({ length: random.below(5) }, () => '\0aé'[random.below(3)]).join('')
  const rows = Array.from({ length: ROWS }, (_, n) => ({ n, s: random.oneIn(9) ? text().slice(1) : text() }))
  const dataset = await open(writeParquet([column('n', 'int32'), column('s', 'string')], rows))
  for (const tail of ['', '\0', 'a', 'é', 'aa\0']) {
    const literal = 'x'.repeat(shared) + tail
    const same = (where, holds) => expectSame(dataset, rows, where, ({ s }) => holds(s))
    await same(col('s').eq(literal), s => s === literal)
    await same(col('s').lt(literal), s => s < literal)
    await same(col('s').gt(literal), s => s > literal)
    await same(col('s').startsWith(literal), s => s.startsWith(literal))
    await same(col('s').between(literal, `${literal}a`), s => s >= literal && s <= `${literal}a`)
  }
})

test.each([
  ['int32', value => value * (2 ** 30 - 1)],
  ['int64', value => BigInt(value) * 2n ** 61n + BigInt(random.below(2))],
  ['float64', value => value / 2],
])('two columns of %s compare', async (type, valueAt) => {
  const value = () => valueAt(random.below(5) - 2)
  const rows = Array.from({ length: 4 * ROWS }, (_, n) => ({ n, a: value(), b: value() }))
  const dataset = await open(writeParquet([column('n', 'int32'), column('a', type), column('b', type)], rows))
  await expectSame(dataset, rows, 'a < b', ({ a, b }) => a < b)
  await expectSame(dataset, rows, 'a = b', ({ a, b }) => a === b)
})

test('the costly parts of an AND give the same rows when few are left for them', async () => {
  const rows = Array.from({ length: ROWS }, (_, n) => ({
    n,
    k: random.below(40),
    inner: random.oneIn(7) ? null : { s: random.oneIn(5) ? null : `${random.below(100)}` },
  }))
  const fields = [column('n', 'int32'), column('k', 'int32'), struct('inner', [column('s', 'string')])]
  const dataset = await open(writeParquet(fields, rows, { encoding: 'PLAIN' }))
  const compact = { scan: options => dataset.scan({ ...options, structLayout: 'compact' }) }
  for (const source of [dataset, compact]) {
    const where = "inner.s NOT LIKE '%1%' AND k = 3 AND inner.s > '4'"
    await expectSame(source, rows, where, ({ k, inner }) => k === 3 && inner?.s > '4' && !inner.s.includes('1'))
  }
})
