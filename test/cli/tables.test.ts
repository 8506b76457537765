import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { Arguments } from '../../src/cli/arguments.ts'
import { tableOptionsOf } from '../../src/cli/input/table.ts'
import { folderWith, serverWith } from '../io/support/helpers.ts'
import { column, writeParquet } from '../support/writer.ts'
import { countingDelta, countingIceberg, FIRST_COMMIT_MS, idFile, under } from '../tables/support/tables.ts'
import { HOSTILE, RAW_CONTROL, workspace } from './support.ts'

const { run, output } = workspace()
const json = async args => JSON.parse(await output([...args, '--json']))
const ids = async (...args) => (await json(['cat', ...args])).map(row => row.id)
const fileNames = async (...args) => (await json(args)).files.map(({ file }) => file.split(/[/\\]/).at(-1))

/** Versions 1 to 3 each add a file, and version 4 removes the second. */
function deltaFiles() {
  const { table, files } = countingDelta(3)
  table.commit([{ remove: { path: 'part-2.parquet' } }], HOSTILE)
  return files
}

describe('a Delta table', () => {
  test('is read at a version, at a time, or as its files lie', async () => {
    const folder = folderWith(deltaFiles())
    const time = new Date(FIRST_COMMIT_MS + 90_000).toISOString()
    const choices = [
      ['--version', '2'],
      ['--as-of', time],
      ['--table-format', 'parquet'],
    ]
    expect(await Promise.all(choices.map(choice => ids(folder, ...choice)))).toEqual([[1, 2], [1], [1, 2, 3]])
  })

  test('gives meta and verify its live files, beside other inputs and over HTTP too', async () => {
    const folder = folderWith({ ...under('t', deltaFiles()), 'plain.parquet': idFile([9]) })
    const server = await serverWith(under('t', deltaFiles()))
    const live = ['part-1.parquet', 'part-3.parquet']
    expect(await fileNames('meta', join(folder, 't'), join(folder, 'plain.parquet'))).toEqual([
      ...live,
      'plain.parquet',
    ])
    expect(await fileNames('verify', server.url('t'))).toEqual(live)
  })

  test('has a history, in which the version that is read is marked', async () => {
    const text = await output(['history', folderWith(deltaFiles()), '--version', '3', '-n', '2'])
    expect(text).toMatch(/^ +version +time +operation\n +4 .*\\u001b.*\n\* +3 +\S+Z +WRITE\n$/)
    expect(text).not.toMatch(RAW_CONTROL)
  })

  test('with no files has a schema and a summary', async () => {
    const folder = folderWith(countingDelta(0).files)
    expect((await json(['schema', folder])).fields).toMatchObject([{ name: 'id' }])
    expect(await json(['meta', folder, '--summary'])).toMatchObject({ table: { version: 0, numRows: 0 }, numFiles: 0 })
  })

  test('names a file outside it, which is read only if that is allowed', async () => {
    const outside = folderWith({ 'far.parquet': idFile([7]) })
    const { table, files } = countingDelta(0)
    table.commit([table.add(`file://${join(outside, 'far.parquet')}`, undefined)])
    const folder = folderWith(files)
    expect((await run(['cat', folder])).stderr).toContain('--allow-location')
    expect(await ids(folder, '--allow-location', outside)).toEqual([7])
  })
})

test('an Iceberg table is read at a snapshot that its history lists', async () => {
  const folder = folderWith(countingIceberg(3).finish())
  const { history } = await json(['history', folder])
  expect(await fileNames('verify', folder, '--snapshot', history.at(-1).snapshotId)).toEqual(['1.parquet'])
})

test('a summary adds up the files of a folder, also where their columns differ', async () => {
  const file = (fields, rows) => writeParquet(fields, rows, { statistics: true })
  const id = column('id', 'int32')
  const folder = folderWith({
    'a.parquet': file([id], [{ id: 9 }, { id: null }]),
    'b.parquet': file(
      [column('note', 'string'), id],
      [
        { id: 10, note: 'n' },
        { id: -1, note: 'm' },
      ],
    ),
  })
  expect(await json(['meta', folder, '--summary', '-c', 'id,note'])).toMatchObject({
    numFiles: 2,
    numRows: 4,
    numRowGroups: 2,
    columns: [
      { name: 'id', numFiles: 2, nullCount: 1, min: -1, max: 10 },
      { name: 'note', numFiles: 1, min: 'm', max: 'n' },
    ],
  })
})

test('--as-of is in UTC unless it has an offset, and refuses what is no time', () => {
  const asOf = text => tableOptionsOf(new Arguments([], new Map([['as-of', [text]]]))).asOf.toISOString()
  for (const text of ['2025-01-31', '2025-01-31 00:00', '2025-01-31 01:00:00+01', '2025-01-30T18:30:00.000000-05:30']) {
    expect(asOf(text)).toBe('2025-01-31T00:00:00.000Z')
  }
  for (const text of ['2025-02-30', '01/02/2025', '3', '2025-01-31 25:00'])
    expect(() => asOf(text)).toThrow('--as-of takes')
})
