// What `open` takes a folder for.
import { join, sep } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { open } from '../../src/index.ts'
import { folderWith } from '../io/support/helpers.ts'
import { failure } from '../support/read.ts'
import { bucketOf } from './support/s3.ts'
import { countingDelta, countingIceberg, idFile, idsOf, range, under } from './support/tables.ts'

const withDeadFile = () => ({ ...countingDelta(1).files, 'part-2.parquet': idFile([2]) })
const manyFiles = (folder: string) =>
  Object.fromEntries(range(0, 50).map(id => [`${folder}${id}.parquet`, idFile([id])]))

test("format 'parquet', a glob and a list of files read what lies there", async () => {
  const folder = folderWith(withDeadFile())
  expect(await idsOf(await open(folder))).toEqual([1])
  expect(await idsOf(await open([folder]))).toEqual([1])
  const plain = await open(folder, { format: 'parquet' })
  expect([await idsOf(plain), plain.table]).toEqual([[1, 2], undefined])
  expect(await idsOf(await open(join(folder, '*.parquet')))).toEqual([1, 2])
  expect(await idsOf(await open([1, 2].map(id => join(folder, `part-${id}.parquet`))))).toEqual([1, 2])
  await expect(open([folder, folder])).rejects.toEqual(failure('BAD_QUERY', 'is a Delta table; open it alone'))
})

test('a folder named metadata is not enough to make a table', async () => {
  expect(await idsOf(await open(folderWith({ 'metadata/a.parquet': idFile([1]), 'metadata/a.json': '{}' })))).toEqual([
    1,
  ])
})

test('a Hudi table is refused by name, unless it is a Delta table too', async () => {
  const hudi = { '.hoodie/hoodie.properties': Buffer.from('hoodie.table.name=t'), 'a.parquet': idFile([9]) }
  await expect(open(folderWith(hudi))).rejects.toEqual(failure('UNSUPPORTED', 'is a Hudi table'))
  await expect(open('s3://lake/t', bucketOf(under('t', hudi)).options)).rejects.toEqual(
    failure('UNSUPPORTED', 'is a Hudi table'),
  )
  expect(await idsOf(await open('s3://lake/t', bucketOf(under('t', { ...hudi, ...withDeadFile() })).options))).toEqual([
    1,
  ])
})

describe('a folder that is read as plain files', () => {
  const iceberg = countingIceberg(1).finish()
  const files = {
    ...under('lake/delta', { ...withDeadFile(), 'a=1/b=2/3.parquet': idFile([3]), 'exports/4.parquet': idFile([4]) }),
    ...under('ice', iceberg),
    'custom/data/1.parquet': idFile([1]),
    'custom/meta/v1.metadata.json': iceberg['metadata/v1.metadata.json'],
    'plain/data/a=1/1.parquet': idFile([1]),
    'plain/metadata/notes.txt': 'notes',
  }
  async function warningsOf(path: string, ids: number[], options?) {
    const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {})
    onTestFinished(() => emitWarning.mockRestore())
    const folder = folderWith(files)
    for (const _ of range(0, 2)) expect(await idsOf(await open(join(folder, path), options))).toEqual(ids)
    return emitWarning.mock.calls.map(([text]) =>
      String(text)
        .replaceAll(folder + sep, '')
        .replaceAll(sep, '/'),
    )
  }

  test.each([
    ['lake', 'lake/delta', [3, 4, 1, 2]],
    ['lake/delta/a=1/b=2', 'lake/delta', [3]],
    ['ice/data', 'ice', [1]],
    ['custom', 'custom', [1]],
  ])('such as %s gives them all, and one warning of the table %s', async (path, table, ids) => {
    expect(await warningsOf(path, ids)).toEqual([expect.stringContaining(`of the table ${table} come too`)])
  })

  test.each([
    ['lake', [3, 4, 1, 2], { format: 'parquet' }],
    ['lake/delta/*.parquet', [1, 2], {}],
    ['lake/delta/a=1/b=2/3.parquet', [3], {}],
    ['lake/delta/exports', [4], {}],
    ['plain', [1], {}],
    ['plain/data/a=1', [1], {}],
  ])('such as %s gives no warning', async (path, ids, options) => {
    expect(await warningsOf(path, ids, options)).toEqual([])
  })
})

describe('on S3', () => {
  const listings = async (files, pageKeys, options?) => {
    const bucket = bucketOf(under('t', files), { pageKeys })
    await open('s3://lake/t/', { ...bucket.options, ...options })
    return bucket.requests.filter(request => request.startsWith('list')).length
  }

  test.each([
    [1000, 0],
    [10, 1],
  ])('with %i keys to a page, a plain folder pays %i requests for the detection', async (pageKeys, extra) => {
    const files = manyFiles('a=1/')
    expect(await listings(files, pageKeys)).toBe((await listings(files, pageKeys, { format: 'parquet' })) + extra)
  })

  test("a table's data files are not listed to their end", async () => {
    expect(await listings({ ...manyFiles('A/'), ...countingDelta(1).files }, 10)).toBe(3)
    expect(await listings({ ...manyFiles('data/'), ...countingIceberg(1).finish() }, 10)).toBe(3)
  })

  test('a table is found even where the look ahead misses it', async () => {
    const { options } = bucketOf(under('t', { ...manyFiles('A/'), ...countingIceberg(1).finish() }), { pageKeys: 10 })
    expect(await idsOf(await open('s3://lake/t', options))).toEqual([1])
  })
})

describe("the output of Spark's streaming sink", () => {
  const batch = (...ids) =>
    Buffer.from(
      ['v1', ...ids.map(id => JSON.stringify({ path: `hdfs://old/out/day=a%20b/${id}.parquet`, action: 'add' }))].join(
        '\n',
      ),
    )
  const files = {
    ...Object.fromEntries(range(0, 5).map(id => [`day=a b/${id}.parquet`, idFile([id])])),
    ...under('_spark_metadata', { 0: batch(0), '9.compact': batch(1, 2), 10: batch(4), 11: batch() }),
  }

  test('has the committed files alone, with their partition folders', async () => {
    const expected = [1, 2, 4].map(id => ({ id, day: 'a b' }))
    expect(await (await open(folderWith(files))).scan().toRows()).toEqual(expected)
    expect(await (await open('s3://lake/t', bucketOf(under('t', files)).options)).scan().toRows()).toEqual(expected)
  })

  test.each([
    ['_spark_metadata/10', 'batch 10 is missing'],
    ['day=a b/2.parquet', '2.parquet is missing'],
  ])('without %s is an error', async (path, reason) => {
    const { [path]: _, ...rest } = files
    await expect(open(folderWith(rest))).rejects.toThrow(reason)
  })
})

test.each([
  [{ version: 1, asOf: new Date() }, 'only one of'],
  [{ version: -1 }, 'version'],
  [{ snapshotId: 12 }, 'a number would round it'],
  [{ snapshotId: '12' }, 'snapshotId is for Iceberg tables'],
  [{ asOf: '2026-01-01' }, 'a valid Date'],
  [{ format: 'iceberg' }, 'No table was found'],
  [{ format: 'parquet', version: 1 }, 'are for tables'],
  [{ allowedLocations: '/' }, 'an array'],
])('the options %o are refused for a Delta table', async (options, reason) => {
  await expect(open(folderWith(withDeadFile()), options)).rejects.toEqual(failure('BAD_QUERY', reason))
})

test('a version is refused for what is no Delta table', async () => {
  const folder = folderWith({ 'a.parquet': idFile([1]) })
  for (const source of [folder, join(folder, 'a.parquet'), idFile([1])]) {
    await expect(open(source, { version: 0 })).rejects.toEqual(
      failure('BAD_QUERY', /^A version can be chosen only in a Delta table/),
    )
  }
  await expect(open(folderWith(countingIceberg(1).finish()), { version: 0 })).rejects.toEqual(
    failure('BAD_QUERY', 'version is for Delta tables'),
  )
})
