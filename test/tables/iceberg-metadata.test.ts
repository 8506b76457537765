// Finding an Iceberg table's snapshot and files.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { gzipSync } from 'node:zlib'
import { describe, expect, onTestFinished, test } from 'vitest'
import { open } from '../../src/index.ts'
import { folderWith, serverWith } from '../io/support/helpers.ts'
import { failure } from '../support/read.ts'
import { AVRO_CODECS } from './support/avro-codecs.ts'
import { bucketOf } from './support/s3.ts'
import { BASE_SNAPSHOT_ID, CREATED_MS, countingIceberg, icebergField, idFile, idsOf, under } from './support/tables.ts'

const HINT = 'metadata/version-hint.text'
const PLACES = {
  disk: (files, path = '', options?) => open(join(folderWith(files), path), options),
  S3: (files, path = '', options?) =>
    open(`s3://lake/t/${path}`, { ...bucketOf(under('t', files)).options, ...options }),
  HTTP: async (files, path = '', options?) => open((await serverWith(under('t', files))).url(`t/${path}`), options),
}
const minute = (count: number) => new Date(CREATED_MS + 60_000 * count)
const snapshot = (number: number) => BASE_SNAPSHOT_ID + BigInt(number)
const metadataAt = (snapshots: number) => countingIceberg(snapshots).finish()['metadata/v1.metadata.json']

describe.each(Object.entries(PLACES))('on %s', (_, openAt) => {
  test('the newest metadata is found behind a hint that lags, and any is a source', async () => {
    const files = countingIceberg(3).finish(9)
    Object.assign(files, {
      'metadata/v9.metadata.json': metadataAt(1),
      'metadata/v10.gz.metadata.json': gzipSync(metadataAt(3)),
    })
    expect(await idsOf(await openAt(files))).toEqual([1, 2, 3])
    expect(await idsOf(await openAt(files, 'metadata/v9.metadata.json'))).toEqual([1])
  })

  test.each(['v1', 'v1.metadata.json'])('the hint %s may lag too', async hint => {
    const files = { ...countingIceberg(2).finish(2), 'metadata/v1.metadata.json': metadataAt(1) }
    expect(await idsOf(await openAt({ ...files, [HINT]: Buffer.from(hint) }))).toEqual([1, 2])
  })

  test('a hint may name a file, and one that names nothing is an error', async () => {
    const files = { ...countingIceberg(2).files, 'metadata/00002-ab.metadata.json': metadataAt(2) }
    expect(await idsOf(await openAt({ ...files, [HINT]: Buffer.from('00002-ab\n') }))).toEqual([1, 2])
    await expect(openAt({ ...files, [HINT]: Buffer.from('3') })).rejects.toEqual(
      failure('IO', 'names the metadata file 3'),
    )
  })

  test('a missing manifest is an error that names the table and the file', async () => {
    const files = countingIceberg(2).finish()
    delete files['metadata/1-m0.avro']
    await expect(openAt(files)).rejects.toEqual(failure('IO', /^Iceberg table .*missing.*1-m0\.avro/))
  })
})

test('a metadata file is a source as a URL object too', async () => {
  const folder = folderWith(under('a b', countingIceberg(1).finish()))
  expect(await idsOf(await open(pathToFileURL(join(folder, 'a b/metadata/v1.metadata.json'))))).toEqual([1])
})

test.each([
  ['t/metadata', 'v1.metadata.json'],
  ['t/metadata', './v1.metadata.json'],
  ['t/metadata/below', '../v1.metadata.json'],
  ['t', 'metadata/v1.metadata.json'],
  ['t', 'copy.metadata.json'],
])('from the folder %s, the metadata file %s is a source', async (workingFolder, path) => {
  const files = { ...countingIceberg(1).finish(), 'copy.metadata.json': metadataAt(1), 'metadata/below/a': '' }
  const before = process.cwd()
  process.chdir(join(folderWith(under('t', files)), workingFolder))
  onTestFinished(() => process.chdir(before))
  expect(await idsOf(await open(path))).toEqual([1])
})

test('over HTTP, a failed request is not taken for the last metadata file', async () => {
  const server = await serverWith(under('t', countingIceberg(1).finish()), (_, { path }) =>
    path.includes('/v2.') ? { status: 403 } : undefined,
  )
  await expect(open(server.url('t'))).rejects.toEqual(failure('IO', /^Iceberg table .*HTTP 403/))
})

test('of two metadata files with one number, neither is guessed at', async () => {
  const files = { 'metadata/00001-a.metadata.json': metadataAt(0), 'metadata/00001-b.metadata.json': metadataAt(0) }
  await expect(open(folderWith(files))).rejects.toEqual(failure('BAD_QUERY', 'open the one that the catalog names'))
})

test('snapshots are chosen by id or by what was current at a time, with the schema of that time', async () => {
  const table = countingIceberg(3).setSchema([icebergField(1, 'renamed', 'long')])
  const folder = folderWith(
    table.finish(1, metadata => {
      metadata['current-snapshot-id'] = snapshot(1)
      metadata['snapshot-log'].push({ 'snapshot-id': snapshot(1), 'timestamp-ms': minute(10).getTime() })
    }),
  )
  const current = await open(folder)
  expect(await current.scan().toRows()).toEqual([{ renamed: 1n }])
  expect(current.table).toMatchObject({ format: 'iceberg', snapshotId: String(snapshot(1)) })
  expect(await current.table.history()).toEqual(
    [3, 2, 1].map(n => ({ snapshotId: String(snapshot(n)), timestamp: minute(n), operation: 'append' })),
  )
  expect(await idsOf(await open(folder, { snapshotId: snapshot(2) }))).toEqual([1, 2])
  expect(await idsOf(await open(folder, { asOf: minute(9) }))).toEqual([1, 2, 3])
  expect(await idsOf(await open(folder, { asOf: minute(10) }))).toEqual([1])
  await expect(open(folder, { asOf: minute(0) })).rejects.toEqual(failure('BAD_QUERY', 'no snapshot as of'))
  await expect(open(folder, { snapshotId: '4' })).rejects.toEqual(failure('BAD_QUERY', 'no snapshot 4'))
})

test.each(AVRO_CODECS)('manifests are read with the codec $name', async codec => {
  expect(await idsOf(await open(folderWith(countingIceberg(2, { codec }).finish())))).toEqual([1, 2])
})

test('a manifest or its list that is cut anywhere is an error', async () => {
  const files = countingIceberg(1).finish()
  for (const path of ['metadata/1-m0.avro', 'metadata/snap-1.avro']) {
    const headerBytes = files[path].indexOf('0123456789abcdef') + 16
    for (const length of [0, 100, headerBytes, headerBytes + 5, files[path].length - 1]) {
      const failed = await open(folderWith({ ...files, [path]: files[path].subarray(0, length) })).catch(error => error)
      expect(failed).toMatchObject({
        code: length === headerBytes ? 'TRUNCATED' : 'CORRUPT',
        message: expect.stringContaining(path),
      })
    }
  }
})

test.each([
  ['ORC data', { file_format: 'ORC' }, 'is an ORC file'],
  ['Avro data', { file_format: 'avro' }, 'is an AVRO file'],
  ['an encrypted file', { key_metadata: Uint8Array.of(1) }, 'encrypted'],
  ['a file elsewhere', { file_path: 's3://warehouse/table2/a.parquet' }, 'lies outside the table'],
  ['a path that climbs out', { file_path: 's3://warehouse/table/../a.parquet' }, 'lies outside the table'],
])('a table with %s is refused', async (_, changes, reason) => {
  const table = countingIceberg(0)
  table.commit([table.file('data/a', idFile([1]), 1, changes)])
  await expect(open(folderWith(table.finish()))).rejects.toEqual(
    failure('UNSUPPORTED', new RegExp(`^Iceberg table /.*${reason}`)),
  )
})

describe('with write.metadata.path', () => {
  /** A table that was written to s3://lake/t, with its metadata at `metadata` in that bucket. */
  function bucketWith(metadata: string, moved = (path: string) => path) {
    const properties = { 'write.metadata.path': `s3://lake/${metadata}` }
    const files = countingIceberg(2, { location: 's3://lake/t', properties }).finish()
    const keyOf = (path: string) => (path.startsWith('data/') ? `t/${path}` : path.replace('metadata', metadata))
    return bucketOf(Object.fromEntries(Object.entries(files).map(([path, bytes]) => [moved(keyOf(path)), bytes])))
  }

  test.each(['t/meta', 't/a/metadata', 'other', 'other/metadata'])(
    'at %s, the metadata file is a source once the table is allowed',
    async metadata => {
      const { options } = bucketWith(metadata)
      const source = `s3://lake/${metadata}/v1.metadata.json`
      await expect(open(source, options)).rejects.toEqual(
        failure('UNSUPPORTED', 's3://lake/t/data/1.parquet lies outside'),
      )
      expect(await idsOf(await open(source, { ...options, allowedLocations: ['s3://lake/t'] }))).toEqual([1, 2])
    },
  )

  test('within the table, it moves with the table', async () => {
    const { options } = bucketWith('t/meta', path => `copy/${path}`)
    const allowedLocations = ['s3://lake/copy/t']
    expect(await idsOf(await open('s3://lake/copy/t/meta/v1.metadata.json', { ...options, allowedLocations }))).toEqual(
      [1, 2],
    )
  })
})

test('format 4 is refused', async () => {
  await expect(open(folderWith(countingIceberg(0, { formatVersion: 4 }).finish()))).rejects.toEqual(
    failure('UNSUPPORTED', 'Format version 4'),
  )
})

test('imported files are read from an allowed location, and their paths are not decoded', async () => {
  const table = countingIceberg(0)
  table.commit([table.file('', undefined, 1, { file_path: 's3a://lake/imported/100%25.parquet' })])
  const { options } = bucketOf({ ...under('t', table.finish()), 'imported/100%25.parquet': idFile([7]) })
  expect(await idsOf(await open('s3://lake/t', { ...options, allowedLocations: ['s3://lake/imported'] }))).toEqual([7])
})
