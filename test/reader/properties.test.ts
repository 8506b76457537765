import fc from 'fast-check'
import { test } from 'vitest'
import { PIECE } from '../../src/kernels/assembly/decode/layout.ts'
import { tables, writeOptions } from '../support/arbitraries.ts'
import { ENGINES, expectRows, readRows } from '../support/read.ts'
import { leavesOf, shred } from '../support/schema.ts'
import { column, writeParquet } from '../support/writer.ts'

const written = table => writeOptions(table.fields).map(options => ({ ...table, options }))

test('random nested tables read back equal, on both engines, in both struct layouts and at any batch size', async () => {
  const property = fc.asyncProperty(tables().chain(written), async ({ fields, rows, options }) => {
    const bytes = writeParquet(fields, rows, options)
    for (const engine of ENGINES) {
      for (const structLayout of ['aligned', 'compact']) {
        for (const batchRows of [1, 2, 7, 100_000]) {
          expectRows(await readRows(bytes, { engine, structLayout, batchRows }), rows)
        }
      }
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 40, endOnFailure: true })
})

test('long columns do too, with batches bounded by bytes and dictionaries kept', async () => {
  const lengthened = tables().map(({ fields, rows }) => ({
    fields,
    rows: rows.flatMap((row, i) => (i % 8 === 0 ? Array(70).fill(row) : rows)),
  }))
  const scans = fc.record({
    batchBytes: fc.constantFrom(500, 20_000, undefined),
    dictionaries: fc.constantFrom('keep', 'expand'),
  })
  const property = fc.asyncProperty(lengthened.chain(written), scans, async ({ fields, rows, options }, scan) => {
    const perColumn = leaf => {
      const { pageRows, pageValues, ...rest } = options.perColumn(leaf)
      return { ...rest, pageRows: pageRows && pageRows * 67, pageValues: pageValues && pageValues * 67 }
    }
    const bytes = writeParquet(fields, rows, { perColumn })
    for (const engine of ENGINES) expectRows(await readRows(bytes, { engine, ...scan }), rows)
  })
  await fc.assert(property, { seed: 2, numRuns: 15, endOnFailure: true })
})

test('so do pages of several pieces, from any row on', async () => {
  const small = tables({ maxRows: 9 }).filter(({ fields, rows }) => rows.length > 2 && leavesOf(fields).length < 4)
  const property = fc.asyncProperty(small.chain(written), fc.nat(), async ({ fields, rows, options }, skipped) => {
    const entries = Math.min(...shred(fields, rows).map(leaf => leaf.length))
    const many = Array.from({ length: Math.ceil((1.2 * PIECE) / entries) }, () => rows).flat()
    const perColumn = leaf => ({ ...options.perColumn(leaf), pageRows: many.length, pageValues: undefined })
    const bytes = writeParquet(fields, many, { perColumn })
    expectRows(await readRows(bytes), many)
    const offset = skipped % many.length
    expectRows(await readRows(bytes, { offset }), many.slice(offset))
  })
  await fc.assert(property, { seed: 4, numRuns: 8, endOnFailure: true })
})

test('rows that are passed over leave the others as they were', async () => {
  const scans = fc.record({
    batchRows: fc.constantFrom(1, 3, 1000),
    batchBytes: fc.constantFrom(1, 200, undefined),
    structLayout: fc.constantFrom('aligned', 'compact'),
    pruning: fc.boolean(),
    offset: fc.nat(4),
  })
  const numbered = tables().map(({ fields, rows }) => ({
    fields: [column('n', 'int32', { required: true }), ...fields],
    rows: rows.map((row, n) => ({ n, ...row })),
  }))
  const choices = fc.uniqueArray(fc.nat(40), { minLength: 1, maxLength: 30, size: 'max' })
  const property = fc.asyncProperty(
    numbered.chain(written),
    choices,
    scans,
    async ({ fields, rows, options }, chosen, scan) => {
      const bytes = writeParquet(fields, rows, options)
      const expected = rows.filter(row => chosen.includes(row.n)).slice(scan.offset)
      for (const engine of ENGINES) {
        expectRows(await readRows(bytes, { engine, where: `n IN (${chosen})`, ...scan }), expected)
      }
    },
  )
  await fc.assert(property, { seed: 3, numRuns: 60, endOnFailure: true })
})

test('so does a mask of many scattered rows, over pages of several pieces', async () => {
  const small = tables({ maxRows: 9 }).filter(({ fields, rows }) => rows.length > 2 && leavesOf(fields).length < 5)
  const scans = fc.record({
    dictionaries: fc.constantFrom('keep', 'expand'),
    structLayout: fc.constantFrom('aligned', 'compact'),
    batchRows: fc.constantFrom(1500, 100_000),
    offset: fc.nat(40),
  })
  const property = fc.asyncProperty(
    small.chain(written),
    scans,
    fc.constantFrom(1, 4, 7),
    async ({ fields, rows, options }, scan, share) => {
      // A long stretch in the middle has no passing row.
      const mark = i => (i > 900 && i < 1600 ? 9 : Math.imul(i * i + 1, 0x9e3779b1) >>> 29)
      const many = Array.from({ length: PIECE + 300 }, (_, i) => ({ n: mark(i), ...rows[i % rows.length] }))
      const perColumn = leaf =>
        leaf.path[0] === 'n' ? {} : { ...options.perColumn(leaf), pageRows: 3000, pageValues: undefined }
      const bytes = writeParquet([...fields, column('n', 'int32', { required: true })], many, { perColumn })
      expectRows(
        await readRows(bytes, { where: `n < ${share}`, ...scan }),
        many.filter(({ n }) => n < share).slice(scan.offset),
      )
    },
  )
  await fc.assert(property, { seed: 5, numRuns: 25, endOnFailure: true })
})
