// A table with deleted rows, a partition column and a default gives the same rows on every route.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { framed, vectorData } from '../../scripts/table-writers/deletion-vectors.mjs'
import { toArrow } from '../../src/arrow/index.ts'
import { BatchCache, open, openSplit } from '../../src/index.ts'
import { folderWith, serverWith } from '../io/support/helpers.ts'
import { expectRows, failure, readRows } from '../support/read.ts'
import { column, list, struct, writeParquet } from '../support/writer.ts'
import {
  countingDelta,
  DeltaWriter,
  deltaField,
  deltaStruct,
  IcebergWriter,
  icebergField,
  idFile,
  idsOf,
  logPath,
  range,
  under,
  withId,
} from './support/tables.ts'

const FILE_ROWS = 1500
const NODES = [
  withId(1, column('id', 'int32')),
  withId(2, list('items', struct('element', [withId(4, column('name', 'string'))]))),
]
const rowOf = (id: number) => ({ id, items: id % 7 === 0 ? null : range(0, id % 3).map(i => ({ name: `n${id + i}` })) })
/** By file: scattered rows, a long run and a whole row group; none; nearly all; all. */
const DELETED = [
  row => row % 97 < 2 || (row > 150 && row < 300) || (row >= 500 && row < 1000),
  () => false,
  row => row % 10 > 0,
  () => true,
]
const FILES = DELETED.map((isDeleted, file) => ({
  part: `p${file % 2}`,
  deleted: range(0, FILE_ROWS).filter(isDeleted),
  bytes: writeParquet(
    NODES,
    range(0, FILE_ROWS).map(row => rowOf(file * FILE_ROWS + row)),
    { rowGroupRows: 500, pageRows: 50, pageIndex: true, statistics: true },
  ),
}))
const ROWS = DELETED.flatMap((isDeleted, file) =>
  range(0, FILE_ROWS).flatMap(row =>
    isDeleted(row) ? [] : { ...rowOf(file * FILE_ROWS + row), part: FILES[file].part },
  ),
)

function deltaFiles() {
  const items = { type: 'array', elementType: deltaStruct([deltaField('name', 'string')]) }
  const table = new DeltaWriter(
    [deltaField('id', 'integer'), deltaField('items', items), deltaField('part', 'string')],
    { partitionColumns: ['part'] },
  )
  const adds = FILES.map(({ part, deleted, bytes }, i) => {
    const deletionVector = deleted.length > 0 ? table.deletionVector(deleted, { inline: i === 2 }) : undefined
    return table.add(`data/${i}.parquet`, bytes, {
      partitionValues: { part },
      stats: { numRecords: FILE_ROWS },
      deletionVector,
    })
  })
  return table.commit(adds).files
}

function icebergFiles() {
  const items = {
    type: 'list',
    'element-id': 3,
    element: { type: 'struct', fields: [icebergField(4, 'name', 'string')] },
  }
  const fields = [icebergField(1, 'id', 'int'), icebergField(2, 'items', items), icebergField(5, 'part', 'string')]
  const table = new IcebergWriter(fields, { formatVersion: 3, spec: [[5, 'identity', 'string']] })
  const files = FILES.flatMap(({ part, deleted, bytes }, i) => {
    const data = table.file(`data/${i}.parquet`, bytes, FILE_ROWS, { partition: [part] })
    const blob = framed(vectorData(deleted))
    const place = { content_offset: 0, content_size_in_bytes: blob.length, referenced_data_file: data.file_path }
    return [
      data,
      table.file(`data/${i}.puffin`, blob, deleted.length, {
        content: 1,
        file_format: 'PUFFIN',
        partition: [part],
        ...place,
      }),
    ]
  })
  return table.commit(files).finish()
}

const FILTERS = [
  [undefined, () => true],
  ['id >= 120 AND id < 1400', ({ id }) => id >= 120 && id < 1400],
  [
    "part = 'p0' AND any(items.name LIKE 'n1%')",
    ({ part, items }) => part === 'p0' && items?.some(({ name }) => name.startsWith('n1')),
  ],
  ["part = 'p1' OR items IS NOT NULL", ({ part, items }) => part === 'p1' || items !== null],
]
const numbered = rows => rows.map(row => ({ ...row, row: BigInt(row.id % FILE_ROWS) }))

describe.each([
  ['Delta', deltaFiles()],
  ['Iceberg', icebergFiles()],
])('%s', (_, files) => {
  test.each([
    {},
    { engine: 'row' },
    { batchRows: 77, structLayout: 'compact', dictionaries: 'keep' },
    { batchBytes: 900, pruning: false },
    { workers: 2 },
  ])('filters, offsets, limits and row numbers allow for deleted rows with %j', async options => {
    const folder = folderWith(files)
    const dataset = await open(folder)
    for (const [where, passes] of FILTERS) {
      const expected = ROWS.filter(passes)
      expectRows(await readRows(folder, { ...options, where, rowNumber: 'row' }), numbered(expected))
      const window = { ...options, where, offset: 150, limit: 800 }
      expect(await idsOf(dataset, window)).toEqual(expected.slice(150, 950).map(row => row.id))
      expect(await dataset.scan(window).count()).toBe(expected.slice(150, 950).length)
      expect(await dataset.scan({ ...options, where }).count()).toBe(expected.length)
    }
  })

  test('ordering, take, samples, aggregates, estimates and Arrow see only the live rows', async () => {
    const dataset = await open(folderWith(files))
    expect(await dataset.scan({ orderBy: 'id DESC', limit: 3 }).toRows()).toEqual(ROWS.slice(-3).reverse())
    expect(await dataset.scan({ orderBy: 'id', limit: 2, rowNumber: 'row' }).toRows()).toEqual(
      numbered(ROWS.slice(0, 2)),
    )
    const positions = [ROWS.length - 1, 0, 400, 146, 400, 1000]
    expect((await dataset.take(positions)).toRows()).toEqual(positions.map(position => ROWS[position]))
    const sample = await idsOf(dataset, { sample: { rows: 500, seed: 1 } })
    expect(ROWS.filter(row => sample.includes(row.id))).toHaveLength(500)
    const values = { rows: 'count(*)', ids: 'count(id)', low: 'min(id)', high: 'max(id)' }
    const count = BigInt(ROWS.length)
    expect((await dataset.scan().aggregate({ values })).toRows()).toEqual([
      { rows: count, ids: count, low: 2, high: ROWS.at(-1).id },
    ])
    expect((await dataset.scan().aggregate({ by: ['part'], values: { rows: 'count(*)' } })).toRows()).toEqual([
      { part: 'p0', rows: count - 1500n },
      { part: 'p1', rows: 1500n },
    ])
    expect(await dataset.scan({ columns: ['id'] }).estimate()).toMatchObject({
      rows: ROWS.length,
      exact: true,
      columns: [{ boundsExact: false }],
    })
    expect([...toArrow(await dataset.scan().toTable()).getChild('id')]).toEqual(ROWS.map(row => row.id))
  })

  test('a cache that is too small reads the same rows again', async () => {
    const dataset = await open(folderWith(files))
    for (const [where, passes] of FILTERS) {
      const cache = new BatchCache({ maxBytes: 6000 })
      const cached = await cache.import(dataset.scan({ where, batchRows: 90, rowNumber: 'row' }))
      expectRows(await cached.scan().toRows(), numbered(ROWS.filter(passes)))
      expect(cache.usage.evictions).toBeGreaterThan(0)
    }
  })

  test('splits hold all that they need of the log', async () => {
    const served = under('t', files)
    const server = await serverWith(served)
    const splits = await (await open(server.url('t'))).scan({ rowNumber: 'row' }).splits({ targetBytes: 1 })
    for (const path of Object.keys(served)) if (!path.endsWith('.parquet')) delete served[path]
    const scans = await Promise.all(JSON.parse(JSON.stringify(splits)).map(split => openSplit(split)))
    expectRows((await Promise.all(scans.map(scan => scan.toRows()))).flat(), numbered(ROWS))
    await expect(openSplit({ ...splits[0], files: [{ ...splits[0].files[0], table: undefined }] })).rejects.toEqual(
      failure('BAD_QUERY', 'damaged'),
    )
  })

  test('a count opens no file, and a filter only those that the log leaves', async () => {
    const server = await serverWith(under('t', files))
    const dataset = await open(server.url('t'))
    const opened = () =>
      [...new Set(server.requests.flatMap(({ path }) => /data\/(\d)\.parquet/.exec(path)?.[1] ?? []))].sort()
    expect(await dataset.scan().count()).toBe(ROWS.length)
    expect(await dataset.scan({ where: "part = 'p1'" }).count()).toBe(FILE_ROWS)
    expect(opened()).toEqual([])
    const scan = dataset.scan({ where: "part = 'p0'" })
    expect(String(await scan.explain())).toContain("2 files by the table's log")
    await new BatchCache({ maxBytes: 2 ** 20 }).import(scan)
    expect(opened()).toEqual(['0', '2'])
  })
})

test('workers that divide one row group by column leave out its deleted rows', async () => {
  const table = new DeltaWriter([deltaField('id', 'integer'), deltaField('twice', 'integer')])
  const bytes = writeParquet(
    [column('id', 'int32'), column('twice', 'int32')],
    range(0, 3000).map(id => ({ id, twice: 2 * id })),
  )
  table.commit([
    table.add('a.parquet', bytes, { deletionVector: table.deletionVector(range(0, 1000).map(i => 3 * i)) }),
  ])
  const scan = (await open(folderWith(table.files))).scan({ workers: 2, rowNumber: 'row', where: 'id > 10' })
  expect((await scan.explain()).workers.dividedBy).toBe('column')
  expectRows(
    await scan.toRows(),
    range(11, 3000).flatMap(id => (id % 3 ? { id, twice: 2 * id, row: BigInt(id) } : [])),
  )
})

test("a new version never gets an old one's cached rows, and an old dataset keeps its own", async () => {
  const { table, files } = countingDelta(0)
  table.commit([table.add('a.parquet', idFile([1, 2]))])
  const folder = folderWith(files)
  const cache = new BatchCache({ maxBytes: 2 ** 20 })
  const old = await open(folder)
  const first = await cache.import(old.scan())
  const { bytes } = cache.usage
  await cache.import((await open(folder)).scan())
  expect(cache.usage.bytes).toBe(bytes)

  const deletionVector = table.deletionVector([0], { inline: true })
  table.commit([table.add('a.parquet', idFile([1, 2]), { deletionVector }), { remove: { path: 'a.parquet' } }])
  writeFileSync(join(folder, logPath(2)), files[logPath(2)])
  expect(await idsOf(await cache.import((await open(folder)).scan()))).toEqual([2])
  expect([await idsOf(first), await idsOf(old)]).toEqual([
    [1, 2],
    [1, 2],
  ])
})

test('a query opens no file that the log rules out', async () => {
  const { files } = countingDelta(4)
  const dataset = await open(folderWith({ ...files, 'part-1.parquet': Buffer.from('not Parquet') }))
  const where = 'id > 1'
  expect(await idsOf(dataset, { where, orderBy: 'id DESC' })).toEqual([4, 3, 2])
  expect(await idsOf(dataset, { where, orderBy: 'id', limit: 2 })).toEqual([2, 3])
  expect(await idsOf(dataset, { where, sample: { rows: 3, seed: 1 } })).toEqual([2, 3, 4])
  expect((await dataset.scan({ where }).aggregate({ values: { top: 'max(id)' } })).toRows()).toEqual([{ top: 4 }])
})
