// Some filters need code that loads on demand. Each must work as the first filter of a process.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { extension } from '../../src/filter/extension.ts'
import { BatchCache, col, open } from '../../src/index.ts'
import { leafValues } from '../support/arbitraries.ts'
import { LEAF_TYPES } from '../support/leaf-types.ts'
import { column, list, map, struct, writeParquet } from '../support/writer.ts'

function unload() {
  for (const name of Object.keys(extension)) delete extension[name]
}

/** The ids that a scan gives with nothing loaded beforehand, from the file and from a cached copy. */
async function firstUses(bytes, options) {
  const dataset = await open(bytes)
  const results = []
  for (const source of [dataset, await new BatchCache({ maxBytes: 2 ** 24 }).import(dataset.scan())]) {
    unload()
    results.push((await source.scan({ columns: ['id'], ...options }).toRows()).map(row => row.id))
  }
  return results
}

const ORDERED = Object.keys(LEAF_TYPES).filter(name => !/^(interval|float)/.test(name))

test.each(ORDERED)('a comparison and a top-k of %s', async name => {
  const [a, b] = fc.sample(fc.uniqueArray(leafValues(name), { minLength: 2, selector: String }), { seed: 2 })[0]
  const rows = [a, b, null, a, b, a].map((x, id) => ({ id, x }))
  const fields = [column('id', 'int32'), column('x', name)]
  const bytes = writeParquet(fields, rows, { rowGroupRows: 3 })
  const [{ x }] = await (await open(bytes)).scan({ limit: 1 }).toRows({ temporal: 'raw' })
  for (const ids of await firstUses(bytes, { where: col('x').eq(x) })) expect(ids).toEqual([0, 3, 5])
  const [[lowest], [cachedLowest]] = await firstUses(bytes, { orderBy: 'x', limit: 1 })
  const [[highest]] = await firstUses(bytes, { orderBy: 'x DESC', limit: 1 })
  expect([[lowest, highest].sort(), cachedLowest]).toEqual([[0, 1], lowest])
})

test.each([
  ['half > 1', [2]],
  ['id IN (1, 3, 5, 7, 9, 11, 13)', [1]],
  ["shop.name IN ('b', 'd', 'e', 'f', 'g', 'h', 'i')", [1]],
  ["shop.name LIKE '%c'", [2]],
  ["tags['k'] = 1", [1]],
  ['any(items > 1)', [2]],
  ['items[0] = 1', [1]],
  ['len(items) = 1 AND id > 1', [2]],
  ['id > half', []],
  [Array.from({ length: 20 }, (_, i) => `id = ${2 * i}`).join(' OR '), [0, 2]],
])('%s', async (where, expected) => {
  const fields = [
    column('id', 'int32'),
    column('half', 'float16'),
    struct('shop', [column('name', 'string')]),
    list('items', column('element', 'int32')),
    map('tags', column('key', 'string'), column('value', 'int32')),
  ]
  const rows = [0, 1, 2].map(id => ({ id, half: id, shop: { name: 'abc'[id] }, items: [id], tags: [['k', id]] }))
  expect(await firstUses(writeParquet(fields, rows), { where })).toEqual([expected, expected])
})
