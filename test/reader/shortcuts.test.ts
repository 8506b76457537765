// The kernels' shortcuts for special data must give what the general paths give.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { leafValues } from '../support/arbitraries.ts'
import { decimal, LEAF_TYPES } from '../support/leaf-types.ts'
import { expectRows, readRows } from '../support/read.ts'
import { column, list, writeParquet } from '../support/writer.ts'

const required = { required: true }

test.each(Object.keys(LEAF_TYPES).filter(name => name !== 'boolean'))('reads long runs of one %s', async name => {
  const values = fc.sample(leafValues(name), { seed: 3, numRuns: 3 })
  const rows = Array.from({ length: 900 }, (_, i) => {
    const value = values[Math.floor(i / 333)]
    return { zone: (i * 7) % 3, x: value, y: i % 5 === 0 ? null : value }
  })
  const fields = [column('zone', 'int32'), column('x', name, required), column('y', name)]
  const bytes = writeParquet(fields, rows, { encoding: 'RLE_DICTIONARY' })
  expectRows(await readRows(bytes, { batchRows: 101 }), rows)
  expectRows(
    await readRows(bytes, { batchRows: 101, where: 'zone > 0' }),
    rows.filter(row => row.zone > 0),
  )
})

test.each(['int32', 'float64', 'string'])('reads %s values among many nulls', async name => {
  const values = fc.sample(leafValues(name), { seed: 4, numRuns: 50 })
  const sparse = i => (i % 67 < 2 || i % 4096 === 4095 ? values[i % 50] : null)
  const rows = Array.from({ length: 9000 }, (_, i) => ({ x: sparse(i), items: i % 3 ? [sparse(i), null] : [] }))
  const bytes = writeParquet([column('x', name), list('items', column('element', name))], rows, { pageRows: 4501 })
  for (const batchRows of [777, 9000]) expectRows(await readRows(bytes, { batchRows }), rows)
})

test.each(Array.from({ length: 16 }, (_, i) => i + 1))('reads decimals of %i bytes, with either sign', async size => {
  const precision = Math.floor((8 * size - 1) * Math.log10(2))
  const largest = 10n ** BigInt(precision) - 1n
  const rows = [0n, 1n, -1n, largest, -largest, largest / 3n, -largest / 7n].map(x => ({ x }))
  const bytes = writeParquet([column('x', decimal('FIXED_LEN_BYTE_ARRAY', precision, 0, size))], rows)
  expect(await readRows(bytes)).toEqual(rows)
})
