import { describe, expect, test } from 'vitest'
import { verifyFile } from '../../src/cli/verify/file-check.ts'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { ParquetFile } from '../../src/dataset/file.ts'
import { open } from '../../src/index.ts'
import { objectSource } from '../../src/io/object-source.ts'
import { expectRows, readRows } from '../support/read.ts'
import { column, list, writeParquet } from '../support/writer.ts'

const PROVEN = 'parquet-cpp-arrow version 20.0.0'
const UNPROVEN = 'parquet-go version latest'
const FIELDS = [column('id', 'int32'), column('url', 'string'), list('tags', column('element', 'int32'))]
const urlOf = id => `https://example.org/items/${String(id).padStart(4, '0')}`
// Only one early row has several tags, so an index that counts values stays within the row group.
const ROWS = Array.from({ length: 100 }, (_, id) => ({ id, url: urlOf(id), tags: id === 5 ? [5, 1005, 2005] : [id] }))
const QUERIES = [
  ...[0, 5, 19, 20, 21, 41, 99].flatMap(id => [
    [{ where: `id = ${id}` }, [ROWS[id]]],
    [{ where: `any(tags = ${id})` }, [ROWS[id]]],
    [{ where: `url = '${urlOf(id)}'` }, [ROWS[id]]],
    [{ offset: id, limit: 30 }, ROWS.slice(id, id + 30)],
  ]),
  [{ where: 'any(tags = 2005)' }, [ROWS[5]]],
  [{ where: `url > '${urlOf(90)}'` }, ROWS.slice(91)],
  [{ where: 'id IS NULL' }, []],
]

const eachPage = change => ({ offsetIndex: ({ pages }) => pages.forEach(change) })
const onTags = change => {
  let chunk = 0
  return { offsetIndex: ({ pages }) => ++chunk === 3 && pages.forEach(change) }
}
const cutMaxima = {
  columnIndex(index) {
    const cut = bound => (bound.length > 16 ? bound.subarray(0, 16) : bound)
    Object.assign(index, { minValues: index.minValues.map(cut), maxValues: index.maxValues.map(cut) })
  },
}
const flagNull = change => ({
  columnIndex: index => Object.assign(index, { nullPages: index.nullPages.map(() => true) }, change),
})

/** The writer's options, a maker of edits, and what `explain` and `verify` say. */
const FAULTS = {
  'first rows that are all 0': [{}, () => eachPage(page => Object.assign(page, { firstRow: 0 })), /no rows/, /no rows/],
  'sizes without the header': [
    {},
    () => eachPage(page => Object.assign(page, { size: page.size - 17 })),
    /size/,
    /size/,
  ],
  'first rows that count values': [
    { createdBy: UNPROVEN },
    () => onTags((page, i) => Object.assign(page, { firstRow: page.firstRow + (i > 0 ? 2 : 0) })),
    /not known to index/,
    /begin at row 22, not 20/,
  ],
  'pages that begin inside a row': [
    { createdBy: UNPROVEN, pageRows: undefined, pageValues: 7 },
    () => ({}),
    /not known to index/,
    /inside a row|begin at row/,
  ],
  'null pages with counts of 0': [{}, () => flagNull({}), /contradicts/, /null/],
  'null pages without counts': [{}, () => flagNull({ nullCounts: undefined }), /contradicts/, /null/],
  'maxima cut short, by an unproven writer': [{ createdBy: UNPROVEN }, () => cutMaxima, undefined, /maximum/],
  "maxima cut short, below the chunk's": [{ statistics: true }, () => cutMaxima, undefined, /maximum/],
  'V2 headers that count values for rows': [
    { version: 2 },
    () => ({ pageHeader: ({ v2 }) => v2 && Object.assign(v2, { numRows: v2.numValues }) }),
    undefined,
    /header says 22/,
  ],
}

const fileWith = (options, edits) =>
  writeParquet(FIELDS, ROWS, { createdBy: PROVEN, pageRows: 20, pageIndex: true, statistics: false, ...options }, edits)

describe.each(Object.entries(FAULTS))('a page index with %s', (_, [options, edits, explained, verified]) => {
  const bytes = fileWith(options, edits())

  test('gives the right rows', async () => {
    for (const [query, rows] of QUERIES) expectRows(await readRows(bytes, query), rows)
  })

  test.runIf(explained)('is named by explain', async () => {
    const explanation = await (await open(bytes)).scan({ where: 'id = 41' }).explain()
    expect(explanation.ignoredIndexes.at(-1)).toMatchObject({ rowGroup: 0, reason: expect.stringMatching(explained) })
    expect(String(explanation)).toMatch(/Not used +\d of the page indexes/)
  })

  test('is reported by verify', async () => {
    const { problems } = await verifyFile(new ParquetFile(objectSource(bytes), {}, DEFAULT_LIMITS), {})
    expect(problems.map(({ message }) => message).join('\n')).toMatch(verified)
  })
})

test('a true index is used, and explain names none', async () => {
  const scan = (await open(fileWith({}, {}))).scan({ where: 'id = 41' })
  expect(await scan.explain()).not.toHaveProperty('ignoredIndexes')
  expect((await scan.toTable()).metrics.pagesRead).toBe(3)
})

test('an index that only the pages show to be false is dropped, whether or not it has pruned', async () => {
  const shifted = eachPage((page, i) => Object.assign(page, { firstRow: page.firstRow + (i === 2 ? 1 : 0) }))
  const bytes = fileWith({}, shifted)
  for (const [query, rows] of QUERIES) expectRows(await readRows(bytes, query), rows)
  const dataset = await open(bytes)
  await dataset.scan({ where: 'id = 41' }).toTable()
  const { ignoredIndexes } = await dataset.scan({ where: 'id = 41' }).explain()
  expect(ignoredIndexes[0]).toMatchObject({ path: ['id'], reason: expect.stringContaining('disagrees') })
})
