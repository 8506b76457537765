// Finding a Delta table's version, on disk, on S3 and over plain HTTP.
import { utimesSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { folderWith, noise, serverWith } from '../io/support/helpers.ts'
import { failure } from '../support/read.ts'
import { column, writeParquet } from '../support/writer.ts'
import { bucketOf } from './support/s3.ts'
import {
  checkpointFile,
  countingDelta,
  countingIceberg,
  FIRST_COMMIT_MS,
  idsOf,
  jsonLines,
  logPath,
  range,
  under,
} from './support/tables.ts'

const PLACES = {
  disk: (files, options?) => open(folderWith(files), options),
  S3: (files, options?) => open('s3://lake/t', { ...bucketOf(under('t', files)).options, ...options }),
  HTTP: async (files, options?) => open((await serverWith(under('t', files))).url('t'), options),
}
const minute = (count: number) => new Date(FIRST_COMMIT_MS + 60_000 * count)
const part = (version, number, count) => logPath(version, `checkpoint.000000000${number}.000000000${count}.parquet`)
const hint = fields => ({ '_delta_log/_last_checkpoint': Buffer.from(JSON.stringify(fields)) })

describe.each(Object.entries(PLACES))('on %s', (place, openAt) => {
  test('commits are replayed, and a removed file is not read', async () => {
    const { table, files } = countingDelta(3)
    table.commit([{ remove: { path: 'part-2.parquet' } }, { someFutureAction: {} }], 'DELETE')
    const dataset = await openAt(files)
    expect(await idsOf(dataset)).toEqual([1, 3])
    expect(dataset.table).toMatchObject({ format: 'delta', version: 4 })
    expect(await idsOf(await openAt(files, { version: 2 }))).toEqual([1, 2])
    await expect(openAt(files, { version: 5 })).rejects.toEqual(failure('BAD_QUERY', 'no version 5; the newest is 4'))
  })

  test('a checkpoint stands in for the commits before it', async () => {
    const { files } = countingDelta(8).checkpoint(3, { clean: true }).checkpoint(6)
    expect(await idsOf(await openAt(files))).toEqual(range(1, 9))
    expect(await idsOf(await openAt(files, { version: 5 }))).toEqual(range(1, 6))
    await expect(openAt(files, { version: 2 })).rejects.toEqual(failure('BAD_QUERY', 'cleaned away'))
  })

  test('a checkpoint in parts is used only if it has all of them', async () => {
    const { files, actionsAt } = countingDelta(5)
    const first = { [part(4, 1, 2)]: checkpointFile(actionsAt(4).slice(0, 3)), ...hint({ version: 4, parts: 2 }) }
    expect(await idsOf(await openAt({ ...files, ...first }))).toEqual(range(1, 6))
    delete files[logPath(0)]
    const second = { [part(4, 2, 2)]: checkpointFile(actionsAt(4).slice(3)) }
    expect(await idsOf(await openAt({ ...files, ...first, ...second }))).toEqual(range(1, 6))
    await expect(openAt({ ...files, ...first })).rejects.toEqual(failure('CORRUPT', 'version 0 is missing'))
  })

  test('a V2 checkpoint is read with its sidecars', async () => {
    const { files, actionsAt } = countingDelta(3)
    const path = logPath(2, 'checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json')
    files[path] = jsonLines([...actionsAt(0), { sidecar: { path: 'a%20b.parquet' } }])
    files['_delta_log/_sidecars/a b.parquet'] = checkpointFile(actionsAt(2).slice(2))
    delete files[logPath(1)]
    const v2Checkpoint = { path: path.split('/')[1] }
    expect(await idsOf(await openAt({ ...files, ...hint({ version: 2, v2Checkpoint }) }))).toEqual([1, 2, 3])
  })

  test('a hint that is damaged or names nothing changes no row', async () => {
    const { files } = countingDelta(3)
    for (const wrong of [hint({ version: 2 }), hint('{')])
      expect(await idsOf(await openAt({ ...files, ...wrong }))).toEqual([1, 2, 3])
  })

  test.each([1, 2, 5])('a gap at version %i is an error, and not the end', async version => {
    const { files } = countingDelta(6)
    delete files[logPath(version)]
    await expect(openAt(files)).rejects.toEqual(
      failure('CORRUPT', new RegExp(`^Delta table .*version ${version} is missing`)),
    )
  })

  test.each([
    ['empty', ''],
    ['cut short', '{"add":{"path":"pa'],
  ])('a commit that is %s is an error', async (_, text) => {
    const { files } = countingDelta(2)
    files[logPath(2)] = Buffer.from(text)
    await expect(openAt(files)).rejects.toEqual(failure('CORRUPT', logPath(2)))
  })

  test('asOf and the history go by the times in the commits', async () => {
    const { files } = countingDelta(6).checkpoint(2, { clean: true })
    const versionAt = async asOf => (await openAt(files, { asOf })).table.version
    expect(await Promise.all([2, 3.5, 4, 99].map(minute).map(versionAt))).toEqual([2, 3, 4, 6])
    await expect(versionAt(minute(1))).rejects.toEqual(failure('BAD_QUERY', 'the first after it is 2'))
    const history = await (await openAt(files, { version: 3 })).table.history()
    expect(history).toEqual(
      [6, 5, 4, 3, 2].map(version => ({ version, timestamp: minute(version), operation: 'WRITE' })),
    )
  })

  test.skipIf(place === 'HTTP')('a compaction file changes nothing, and bridges commits that are gone', async () => {
    const { files, actionsAt } = countingDelta(4)
    files[logPath(2, `${'3'.padStart(20, '0')}.compacted.json`)] = jsonLines(actionsAt(3).slice(3))
    expect(await idsOf(await openAt(files, { version: 2 }))).toEqual([1, 2])
    delete files[logPath(2)]
    delete files[logPath(3)]
    expect(await idsOf(await openAt(files))).toEqual([1, 2, 3, 4])
  })
})

test('a file is removed under another spelling of its absolute path', async () => {
  const { table, files } = countingDelta(1)
  table.commit([table.add('/elsewhere/a.parquet')]).commit([{ remove: { path: 'file:///elsewhere/a.parquet' } }])
  expect(await idsOf(await open(folderWith(files)))).toEqual([1])
})

test("a commit's time is its in-commit timestamp, and its file's if it has none at all", async () => {
  const { files, actionsAt } = countingDelta(2)
  files[logPath(1)] = jsonLines([
    { commitInfo: { timestamp: 1, inCommitTimestamp: minute(5).getTime() } },
    actionsAt(1)[2],
  ])
  files[logPath(2)] = jsonLines([actionsAt(2)[3]])
  const folder = folderWith(files)
  utimesSync(join(folder, logPath(2)), minute(9), minute(9))
  expect((await (await open(folder)).table.history()).map(entry => entry.timestamp)).toEqual([9, 5, 0].map(minute))
})

describe('over HTTP', () => {
  const PAGE = { status: 200, body: '<!doctype html><p>Not here' }

  test.each([
    ['403', { status: 403 }, 'IO'],
    ['500', { status: 500 }, 'IO'],
    ['a dropped connection', { status: 200, cutAfter: -1 }, 'IO'],
    ['a page', PAGE, 'CORRUPT'],
  ])('%s for a commit is never taken for the end of the log', async (_, reply, code) => {
    const server = await serverWith(under('t', countingDelta(4).files), (_, { path }) =>
      path.endsWith(logPath(3)) ? reply : undefined,
    )
    const options = { http: { retries: 0 } }
    await expect(open(server.url('t/'), options)).rejects.toEqual(failure(code, /^Delta table .*3\.json/))
    expect(await idsOf(await open(server.url('t/'), { ...options, version: 2 }))).toEqual([1, 2])
  })

  test('a failed request is not taken for the absence of a log', async () => {
    const files = under('t', { ...countingDelta(2).files, ...countingIceberg(1).finish() })
    const server = await serverWith(files, (_, { path }) => (path.includes('_delta_log') ? { status: 503 } : undefined))
    await expect(open(server.url('t'), { http: { retries: 0 } })).rejects.toEqual(
      failure('IO', /HTTP 404.*Looking for a table there failed too.*HTTP 503/),
    )
  })

  test('a server that ignores ranges sends each data file once, though they do not fit in memory together', async () => {
    const rows = range(0, 80).map(id => ({ id, padding: noise(100_000) }))
    const fields = [column('id', 'int32'), column('padding', 'binary')]
    const file = writeParquet(fields, rows, { codec: 'UNCOMPRESSED', rowGroupRows: 10 })
    const { table } = countingDelta(0)
    table.commit(range(0, 40).map(i => table.add(`${i}.parquet`, file)))
    const files = under('t', table.files)
    let downloads = 0
    const fetch = async url => {
      const bytes = files[new URL(url).pathname.slice(1)]
      if (bytes === file) downloads++
      return new Response(bytes, { status: bytes ? 200 : 404 })
    }
    expect(await idsOf(await open('http://127.0.0.1/t/', { fetch }))).toHaveLength(3200)
    expect(downloads).toBe(40)
  })

  test('a URL that is neither a file nor a table keeps its own error', async () => {
    await expect(open((await serverWith({})).url('t'))).rejects.toEqual(
      failure('IO', /^The server answered HTTP 404.*Nor was a table found/),
    )
    await expect(open((await serverWith({}, () => PAGE)).url('t'))).rejects.toEqual(failure('NOT_PARQUET'))
  })

  test("a token in the table's URL goes with every request, and into no name", async () => {
    const server = await serverWith(under('a b', countingDelta(2).checkpoint(1).files))
    const dataset = await open(`${server.url('a%20b')}?token=secret`)
    expect(await idsOf(dataset)).toEqual([1, 2])
    expect(new Set(server.requests.map(request => request.search))).toEqual(new Set(['?token=secret']))
    expect(dataset.files[0].name).toBe(server.url('a%20b/part-1.parquet'))
  })
})

test('in a bucket that may not be listed, a version can be read but the newest cannot be known', async () => {
  const { options } = bucketOf(under('t', countingDelta(2).files), { mayList: false })
  expect(await idsOf(await open('s3://lake/t', { ...options, version: 2 }))).toEqual([1, 2])
  await expect(open('s3://lake/t', { ...options, format: 'delta' })).rejects.toEqual(
    failure('IO', 'allow listing, or give the version'),
  )
})
