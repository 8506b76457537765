import fc from 'fast-check'
import { expect, test } from 'vitest'
import { verifyFile } from '../../src/cli/verify/file-check.ts'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { ParquetFile } from '../../src/dataset/file.ts'
import { resolveSources } from '../../src/io/resolve.ts'
import { tables } from '../support/arbitraries.ts'
import { concatBytes, littleEndian, utf8 } from '../support/bytes.ts'
import { decimal } from '../support/leaf-types.ts'
import { readRows } from '../support/read.ts'
import { column, writeParquet } from '../support/writer.ts'
import { hostileFile, orders, RAW_CONTROL, workspace } from './support.ts'

const { run, write } = workspace()
const INDEXED = { statistics: true, pageIndex: true, pageRows: 10, checksums: true }

async function verify(bytes, options = {}) {
  const [{ source }] = await resolveSources(bytes)
  return verifyFile(new ParquetFile(source, {}, DEFAULT_LIMITS), options)
}

const metaOf = (footer, leaf) => footer.rowGroups[0].columns[leaf].meta
const stating = (leaf, statistics) => ({ footer: footer => Object.assign(metaOf(footer, leaf).statistics, statistics) })
/** Edits only the first leaf's structure. */
function onFirst(edit) {
  let calls = 0
  return value => calls++ === 0 && edit(value)
}

test('random files with true statistics raise no alarm', async () => {
  const property = fc.asyncProperty(
    tables(),
    fc.constantFrom('vectorized', 'row'),
    async ({ fields, rows }, engine) => {
      const verdict = await verify(writeParquet(fields, rows, { ...INDEXED, pageRows: 3, rowGroupRows: 11 }), {
        engine,
      })
      expect(verdict).toMatchObject({ numRows: rows.length, problems: [], notes: [] })
    },
  )
  await fc.assert(property, { seed: 5, numRuns: 60, endOnFailure: true })
})

test.each([
  ['truncated bounds', stating(1, { minValue: utf8('sh'), maxValue: utf8('t') })],
  ['a null count that leaves out empty lists', stating(3, { nullCount: 10 })],
  ['a null count that takes them in', stating(3, { nullCount: 20 })],
])('%s raise no alarm', async (_, edits) => {
  expect(await verify(orders(30, INDEXED, edits).bytes)).toMatchObject({ problems: [], notes: [] })
})

test.each(['PLAIN', 'RLE_DICTIONARY'])('a decimal of no bytes is 0 in %s values and in bounds', async encoding => {
  const usual = decimal('BYTE_ARRAY', 9, 2)
  const type = { ...usual, store: value => (value === 0n ? new Uint8Array(0) : usual.store(value)) }
  const rows = [-5n, 0n, 0n, 0n, 0n, 7n].map(x => ({ x }))
  const file = writeParquet([column('x', type)], rows, { ...INDEXED, pageRows: 2, rowGroupRows: 4, encoding })
  expect(await verify(file)).toMatchObject({ problems: [], notes: [] })
  expect(await readRows(file, { where: 'x = 0' })).toEqual(rows.slice(1, 5))
  expect(await readRows(file, { where: 'x <> 0' })).toEqual([rows[0], rows[5]])
})

test('deprecated bounds on text are judged in signed order', async () => {
  const legacy = (min, max) => ({
    footer: footer => Object.assign(metaOf(footer, 0), { statistics: { min: utf8(min), max: utf8(max) } }),
  })
  const file = edits => writeParquet([column('s', 'string')], [{ s: 'a' }, { s: 'é' }], {}, edits)
  expect((await verify(file(legacy('é', 'a')))).problems).toEqual([])
  expect((await verify(file(legacy('b', 'c')))).problems).toHaveLength(2)
})

test.each([
  ['the maximum is given as 28, but is 29', stating(0, { maxValue: littleEndian(28, 4) })],
  ['the maximum is given as exactly 30, but is 29', stating(0, { maxValue: littleEndian(30, 4), isMaxExact: true })],
  ["the minimum is not a value of the column's type", stating(0, { minValue: utf8('x') })],
  ['the null count is given as 7, but is 8', stating(2, { nullCount: 7 })],
  ['the null count is given as 0, but is 10, or 20 with null and empty lists', stating(3, { nullCount: 0 })],
  [
    'the minimum is given as 11, but is 10',
    { columnIndex: onFirst(i => i.minValues.splice(1, 1, littleEndian(11, 4))) },
  ],
  ['it is marked as all null, but has values', { columnIndex: onFirst(index => index.nullPages.splice(2, 1, true)) }],
  ['the column index does not have one entry for each page', { columnIndex: onFirst(index => index.nullPages.pop()) }],
  [
    "the pages' bounds are said to be descending, but are not",
    { columnIndex: onFirst(index => Object.assign(index, { boundaryOrder: 2 })) },
  ],
  [
    'the offset index gives page 0 11 rows, but it has 10',
    { offsetIndex: onFirst(index => index.pages[1].firstRow++) },
  ],
])('finds that %s', async (message, edits) => {
  expect((await verify(orders(30, INDEXED, edits).bytes)).problems).toMatchObject([{ message, rowGroup: 0 }])
})

test('finds a bloom filter that lacks a value', async () => {
  // numBytes 32, then the block algorithm, XXH64 and no compression; then a block with every bit set, or none.
  const header = Uint8Array.of(0x15, 0x40, 0x1c, 0x1c, 0, 0, 0x1c, 0x1c, 0, 0, 0x1c, 0x1c, 0, 0, 0)
  const withFilter = byte => {
    const filter = concatBytes([header, new Uint8Array(32).fill(byte)])
    const fields = [column('id', 'int32'), column('carrier', 'binary')]
    const file = edits => writeParquet(fields, [{ id: 7, carrier: filter }], {}, edits)
    const bloomFilterOffset = Buffer.from(file({})).indexOf(filter)
    return file({ footer: footer => Object.assign(metaOf(footer, 0), { bloomFilterOffset }) })
  }
  expect((await verify(withFilter(0xff))).problems).toEqual([])
  expect((await verify(withFilter(0))).problems).toMatchObject([{ message: 'the bloom filter lacks 7' }])
})

test('an odd null count under a list, which no reader can act on, is only a note', async () => {
  const verdict = await verify(orders(30, INDEXED, stating(3, { nullCount: 25 })).bytes)
  expect(verdict).toMatchObject({ problems: [], notes: [{ kind: 'nullCount', path: ['tags', 'element'] }] })
})

test('the command goes on after a bad checksum and a bad file, and exits with 1', async () => {
  const { bytes } = orders(30, INDEXED)
  write('good.parquet', bytes)
  write('flipped.parquet', bytes.with(Buffer.from(bytes).indexOf('shop 1'), 0x53))
  write('cut.parquet', bytes.subarray(0, 99))
  write('hostile.parquet', hostileFile(stating(0, { maxValue: utf8('\x1b') })))
  const { code, stdout, stderr } = await run('verify flipped.parquet cut.parquet hostile.parquet good.parquet')
  expect(code).toBe(1)
  expect(stdout).toMatch(/^flipped.parquet: 1 problem\n {2}column shop.name, row group 0, byte \d+: .*CRC/)
  expect(stdout).toContain('good.parquet: ok (30 rows, 1 row group, checksums match)')
  expect(stdout).not.toMatch(RAW_CONTROL)
  expect(stderr).toMatch(/^intarsia: 3 of 4 files failed.*\n$/)
})
