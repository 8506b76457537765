// Manifests that the manifest list rules out are not read.
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { BatchCache, open, openSplit } from '../../src/index.ts'
import { folderWith } from '../io/support/helpers.ts'
import { hex, littleEndian, utf8 } from '../support/bytes.ts'
import { failure } from '../support/read.ts'
import { column, writeParquet } from '../support/writer.ts'
import { AVRO_CODECS } from './support/avro-codecs.ts'
import { bucketOf } from './support/s3.ts'
import { icebergField as field, IcebergWriter, idFile, idsOf, range, under, withId } from './support/tables.ts'

const DAYS = range(0, 20)
const ALL_IDS = DAYS.flatMap(day => [10 * day, 10 * day + 1, 10 * day + 2])
const int = (value: number) => littleEndian(value, 4)
const double = (value: number) => new Uint8Array(Float64Array.of(value).buffer)
const between = (lower_bound, upper_bound, more?) => ({ contains_null: false, lower_bound, upper_bound, ...more })
const manifestsOf = (files): string[] => Object.keys(files).filter(path => /^metadata\/(?!snap).*avro$/.test(path))

/** A table with a manifest of two files for each day. The ids of a day are from ten times its number. */
function daily(options?) {
  const table = new IcebergWriter([field(1, 'id', 'int'), field(2, 'day', 'int')], {
    spec: [[2, 'identity', 'int']],
    ...options,
  })
  for (const day of DAYS) {
    const file = (name: string, ids: number[]) =>
      table.file(`data/${day}${name}`, idFile(ids), ids.length, { partition: [day] })
    const files = [file('a', [10 * day, 10 * day + 1]), file('b', [10 * day + 2])]
    table.commit(files, { partitions: [between(int(day), int(day))] })
  }
  return table
}

/** Opens the table without the manifests of any day but one, so that reading another fails. */
function withOnlyDay(day: number) {
  const files = daily().finish()
  for (const [i, path] of manifestsOf(files).entries()) if (i !== day) delete files[path]
  return open(folderWith(files))
}

test('a filter reads only the manifests that it leaves, on every route', async () => {
  const dataset = await withOnlyDay(7)
  const where = 'id > 70 AND day = 7'
  const scan = dataset.scan({ where })
  expect(await idsOf(dataset, { where })).toEqual([71, 72])
  expect(await idsOf(dataset, { where, workers: 2 })).toEqual([71, 72])
  expect(await idsOf(dataset, { where, orderBy: 'id DESC', limit: 1 })).toEqual([72])
  expect(await idsOf(dataset, { where, sample: { rows: 5 } })).toEqual([71, 72])
  expect(await scan.count()).toBe(2)
  expect((await scan.aggregate({ values: { sum: 'sum(id)' } })).toRows()).toEqual([{ sum: 143n }])
  expect((await scan.explain()).files).toEqual({ total: 40, pruned: 38 })
  expect(await idsOf(await new BatchCache({ maxBytes: 2 ** 20 }).import(scan))).toEqual([71, 72])
  const [split] = await scan.splits()
  expect(await (await openSplit(split)).count()).toBe(2)
})

test('a manifest that turns out to be missing is an error that names the table and the file', async () => {
  const dataset = await withOnlyDay(7)
  const missing = failure('IO', /^Iceberg table [^:]*: A file that the table needs is missing \(.*avro\)$/)
  await expect(idsOf(dataset)).rejects.toEqual(missing)
  await expect(idsOf(dataset, { where: 'day = 7', pruning: false })).rejects.toEqual(missing)
  await expect(dataset.scan({ where: 'day = 8' }).count()).rejects.toEqual(missing)
  await expect(dataset.take([0])).rejects.toEqual(missing)
  expect(() => dataset.files).toThrow('is missing')
})

test.each(AVRO_CODECS)('the files and rows are those of a table that is read at once, with $name', async codec => {
  const files = daily({ codec }).finish()
  const folder = folderWith(files)
  const names = dataset => dataset.files.map(({ name }) => name.split(/[/\\]/).at(-1))
  const dataset = await open(folder)
  expect(await idsOf(dataset, { where: 'day = 19' })).toEqual([190, 191, 192])
  expect(names(dataset)).toEqual(names(await open('s3://lake/t', bucketOf(under('t', files)).options)))
  expect((await dataset.files[2].metadata()).numRows).toBe(2)
  expect(await idsOf(await open(folder))).toEqual(ALL_IDS)
  expect(await (await open(folder)).scan().count()).toBe(60)
  expect((await (await open(folder)).take([59, 3])).toRows().map(({ id }) => id)).toEqual([192, 10])
})

test('deletes apply to the files of a manifest that is read later', async () => {
  const table = daily()
  const deletes = table.file('data/e', idFile([71, 81]), 2, { content: 2, equality_ids: [1], partition: [7] })
  const folder = folderWith(table.commit([deletes], { partitions: [between(int(7), int(7))] }).finish())
  expect(await idsOf(await open(folder), { where: 'day IN (7, 8)' })).toEqual([70, 72, 80, 81, 82])
  expect(await (await open(folder)).scan().count()).toBe(59)
})

test('counts in the list that the snapshot does not confirm are not relied on', async () => {
  const files = daily().finish(1, ({ snapshots }) => delete snapshots.at(-1).summary['total-data-files'])
  const folder = folderWith(files)
  const dataset = await open(folder)
  for (const path of manifestsOf(files)) rmSync(join(folder, path))
  expect(await idsOf(dataset)).toEqual(ALL_IDS)
})

test('a manifest with more files than the list gives is an error', async () => {
  const table = daily()
  table.commit([table.file('data/last', idFile([0]), 1, { partition: [0] })], { partitions: [between(int(0), int(0))] })
  const files = table.finish()
  const folder = folderWith(files)
  const manifests = manifestsOf(files)
  writeFileSync(join(folder, manifests[20]), files[manifests[0]])
  await expect(idsOf(await open(folder))).rejects.toEqual(failure('CORRUPT', 'does not hold the 1 data files'))
})

describe('the summary of', () => {
  const HIGH_UUID = hex('f0000000-0000-4000-8000-000000000000')
  const LOW_UUID = hex('10000000-0000-4000-8000-000000000000')

  // The column is `x`. Each case gives one row's value, its partition value, and the summary of its manifest.
  test.each([
    ['bucket[16]', 'int', 'int32', 34, 'int', 3, between(int(2), int(3)), 'x = 34', 'x = 1'],
    ['truncate[10]', 'long', 'int64', 19n, 'long', 10, between(int(-10), int(10)), 'x = 19', 'x > 19 OR x < -10'],
    ['truncate[2]', 'string', 'string', 'bbz', 'string', 'bb', between(utf8('a'), utf8('bb')), "x > 'bby'", "x = 'bc'"],
    ['month', 'date', 'date', 89, 'int', 2, between(int(1), int(2)), "x = '1970-03-31'", "x > '1970-03-31'"],
    ['identity', 'int', 'int32', 1, 'int', 1, between(int(1), int(1)), 'x = 1', 'x IS NULL OR x != 1'],
    [
      'identity',
      'int',
      'int32',
      null,
      'int',
      null,
      between(int(1), int(1), { contains_null: true }),
      'x IS NULL',
      'x = 2',
    ],
    [
      'identity',
      'double',
      'float64',
      Number.NaN,
      'double',
      Number.NaN,
      between(double(1), double(1)),
      'x > 5',
      'x < 0',
    ],
    [
      'identity',
      'double',
      'float64',
      1,
      'double',
      1,
      between(double(1), double(1), { contains_nan: false }),
      'x = 1',
      'x > 5',
    ],
    // These rule out nothing: bounds that are absent, in Java's order of UUIDs, or of integers that wrapped round.
    ['identity', 'int', 'int32', 1, 'int', 1, { contains_null: true }, 'x = 1', undefined],
    [
      'identity',
      'uuid',
      'uuid',
      '10000000-0000-4000-8000-000000000000',
      'bytes',
      LOW_UUID,
      between(HIGH_UUID, LOW_UUID),
      "x = '10000000-0000-4000-8000-000000000000'",
      undefined,
    ],
    [
      'truncate[10]',
      'int',
      'int32',
      -(2 ** 31),
      'int',
      2 ** 31 - 2,
      between(int(0), int(2 ** 31 - 2)),
      'x < 0',
      undefined,
    ],
    ['void', 'int', 'int32', 1, 'int', null, { contains_null: true }, 'x = 1', undefined],
  ])(
    '%s of a %s keeps its rows and rules out others',
    async (transform, type, leaf, x, avro, value, summary, passes, fails) => {
      const table = new IcebergWriter([field(1, 'x', type)], { spec: [[1, transform, avro]] })
      const bytes = writeParquet([withId(1, column('x', leaf))], [{ x }])
      for (const day of DAYS) {
        table.commit([table.file(`data/${day}`, bytes, 1, { partition: [value] })], { partitions: [summary] })
      }
      const files = table.finish()
      expect(await (await open(folderWith(files))).scan({ where: passes }).count()).toBe(DAYS.length)
      if (!fails) return
      for (const path of manifestsOf(files)) delete files[path]
      expect(await (await open(folderWith(files))).scan({ where: fails }).toRows()).toEqual([])
    },
  )
})
