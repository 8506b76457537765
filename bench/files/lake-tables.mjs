// Delta and Iceberg tables for the `tables` suite.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DeltaWriter, deltaField, jsonLines, logPath } from '../../scripts/table-writers/delta.mjs'
import { IcebergWriter, icebergField } from '../../scripts/table-writers/iceberg.mjs'
import { connect, quoted } from '../readers/duckdb.mjs'
import { cachedFile } from './files.mjs'

const FILE_ROWS = 1000
const COMMITS_AFTER_CHECKPOINT = 10
const SCAN_FILES = 4

/** Name, type in both formats, and the value in SQL for the row `id`. Field ids count from 1. */
const COLUMNS = [
  ['id', 'long', 'id'],
  ['user', 'long', '(hash(id) % 1000000)::BIGINT'],
  ['price', 'double', '(hash(id + 1) % 100000) / 100'],
  ['country', 'string', "'c' || hash(id + 2) % 200"],
  ['note', 'string', "'order ' || hash(id + 3) % 1000000000"],
]
const DELTA_FIELDS = COLUMNS.map(([name, type]) => deltaField(name, type))
const ICEBERG_FIELDS = COLUMNS.map(([name, type], i) => icebergField(i + 1, name, type))
const DAY_ID = COLUMNS.length + 1
/** Relative locations let peers read a table wherever it is kept. */
const LOCATION = '.'

const range = (start, end) => Array.from({ length: end - start }, (_, i) => start + i)

function save(folder, files) {
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), bytes)
  }
}

/** The bytes of a Parquet file with the result of a query. It passes through `folder`. */
async function parquetOf(folder, select, fieldIds = {}) {
  const path = join(folder, 'scratch.parquet')
  const ids = Object.entries(fieldIds).map(([name, id]) => `"${name}": ${id}`)
  mkdirSync(folder, { recursive: true })
  await (await connect()).run(
    `COPY (${select}) TO ${quoted(path)} (FORMAT parquet${ids.length > 0 ? `, FIELD_IDS {${ids}}` : ''})`,
  )
  const bytes = readFileSync(path)
  rmSync(path)
  return bytes
}

function rowsFrom(folder, firstId, count) {
  const select = `SELECT ${COLUMNS.map(([name, , sql]) => `${sql} AS "${name}"`)} FROM range(${firstId}, ${firstId + count}) AS ids(id)`
  return parquetOf(folder, select, Object.fromEntries(COLUMNS.map(([name], i) => [name, i + 1])))
}

/**
 * A table of 1,000 commits, each of which adds a partition `day` of `filesPerCommit` files, and the row to look up.
 * Planning needs no data, so only the file that holds that row is written.
 */
export async function longTable(format, filesPerCommit, options) {
  const commits = Math.max(2 * COMMITS_AFTER_CHECKPOINT, Math.ceil(1000 * options.scale))
  const day = Math.floor(0.6 * commits)
  const firstId = day * filesPerCommit * FILE_ROWS
  async function write(folder) {
    const wanted = await rowsFrom(folder, firstId, FILE_ROWS)
    const filesOf = day =>
      range(day * filesPerCommit, (day + 1) * filesPerCommit).map(number => ({
        path: `data/day=${day}/part-${String(number).padStart(8, '0')}-5f0c1d0e-7c3b-4d6a-9a51-3e2f8b7c6d54.parquet`,
        bytes: number * FILE_ROWS === firstId ? wanted : undefined,
        min: { id: number * FILE_ROWS, user: 0, price: 0, country: 'c0', note: 'order 0' },
        max: {
          id: (number + 1) * FILE_ROWS - 1,
          user: 999_999,
          price: 999.99,
          country: 'c99',
          note: 'order 999999999',
        },
      }))
    save(folder, await (format === 'delta' ? longDelta : longIceberg)(range(0, commits).map(filesOf), folder))
  }
  const folder = await cachedFile(`${format}-${commits * filesPerCommit}-files`, write, options)
  return { folder, id: firstId + 7, day, files: commits * filesPerCommit, commits }
}

const ACTION_TYPES = {
  protocol: 'STRUCT(minReaderVersion INT, minWriterVersion INT)',
  metaData:
    'STRUCT(id TEXT, format STRUCT(provider TEXT, options MAP(TEXT, TEXT)), schemaString TEXT, partitionColumns TEXT[], configuration MAP(TEXT, TEXT))',
  add: 'STRUCT(path TEXT, partitionValues MAP(TEXT, TEXT), size BIGINT, modificationTime BIGINT, dataChange BOOLEAN, stats TEXT)',
}

async function longDelta(commits, folder) {
  const table = new DeltaWriter([...DELTA_FIELDS, deltaField('day', 'integer')], { partitionColumns: ['day'] })
  const nullCount = Object.fromEntries(COLUMNS.map(([name]) => [name, 0]))
  const adds = commits.map((files, day) =>
    files.map(({ path, bytes, min, max }) => {
      const stats = { numRecords: FILE_ROWS, minValues: min, maxValues: max, nullCount }
      return table.add(path, bytes, { partitionValues: { day: String(day) }, stats })
    }),
  )
  for (const actions of adds) table.commit(actions)
  const version = commits.length - COMMITS_AFTER_CHECKPOINT
  const actions = [{ protocol: table.protocol }, { metaData: table.metaData }, ...adds.slice(0, version).flat()]
  const json = join(folder, 'actions.json')
  writeFileSync(json, jsonLines(actions))
  const columns = Object.entries(ACTION_TYPES).map(([name, type]) => `"${name}": '${type}'`)
  const checkpoint = await parquetOf(folder, `FROM read_ndjson(${quoted(json)}, columns = {${columns}})`)
  rmSync(json)
  const hint = JSON.stringify({ version, size: actions.length })
  return { ...table.files, [logPath(version, 'checkpoint.parquet')]: checkpoint, '_delta_log/_last_checkpoint': hint }
}

const BOUND_BYTES = {
  long: value => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
  double: value => Buffer.from(Float64Array.of(value).buffer),
  string: value => Buffer.from(value),
}

/** Each commit adds a manifest and merges none, as PyIceberg and Flink do. */
function longIceberg(commits) {
  const fields = [...ICEBERG_FIELDS, icebergField(DAY_ID, 'day', 'int')]
  const table = new IcebergWriter(fields, { location: LOCATION, spec: [[DAY_ID, 'identity', 'int']] })
  const byId = value => Object.fromEntries(COLUMNS.map(([name, type], i) => [i + 1, value(name, type)]))
  const counts = {
    column_sizes: byId(() => 8000),
    value_counts: byId(() => FILE_ROWS),
    null_value_counts: byId(() => 0),
  }
  const bounds = values => byId((name, type) => BOUND_BYTES[type](values[name]))
  for (const [day, files] of commits.entries()) {
    const dayBytes = Buffer.from(Int32Array.of(day).buffer)
    table.commit(
      files.map(({ path, bytes, min, max }) =>
        table.file(path, bytes, FILE_ROWS, {
          partition: [day],
          ...counts,
          lower_bounds: bounds(min),
          upper_bounds: bounds(max),
        }),
      ),
      {
        partitions: [{ contains_null: false, contains_nan: false, lower_bound: dayBytes, upper_bound: dayBytes }],
        withList: day === commits.length - 1,
      },
    )
  }
  return table.finish()
}

/**
 * Data files that are both a Delta and an Iceberg table. In version 1 and snapshot 1 they are whole. Version 2 deletes
 * 1% of the rows by deletion vectors, and snapshot 2 the same rows by position delete files.
 */
export async function tableWithDeletes(options) {
  const fileRows = Math.ceil(1_000_000 * options.scale)
  async function write(folder) {
    const delta = new DeltaWriter(DELTA_FIELDS, { features: ['deletionVectors'] })
    const iceberg = new IcebergWriter(ICEBERG_FIELDS, { location: LOCATION })
    const commits = { adds: [], vectors: [], data: [], positions: [] }
    for (const number of range(0, SCAN_FILES)) {
      const path = `data/${number}.parquet`
      const bytes = await rowsFrom(folder, number * fileRows, fileRows)
      const select = `SELECT '${LOCATION}/${path}' AS file_path, pos FROM range(${fileRows}) AS rows(pos) WHERE hash(pos, ${number}) % 100 = 0 ORDER BY pos`
      const deleted = (await (await connect()).runAndReadAll(select)).getRows().map(([, pos]) => Number(pos))
      const stats = { numRecords: fileRows }
      commits.adds.push(delta.add(path, bytes, { stats }))
      commits.vectors.push(
        { remove: { path, dataChange: true } },
        delta.add(path, bytes, { stats, deletionVector: delta.deletionVector(deleted) }),
      )
      commits.data.push(iceberg.file(path, bytes, fileRows))
      const positions = await parquetOf(folder, select, { file_path: 2147483546, pos: 2147483545 })
      const target = { content: 1, referenced_data_file: commits.data.at(-1).file_path }
      commits.positions.push(iceberg.file(`data/${number}-deletes.parquet`, positions, deleted.length, target))
    }
    save(folder, delta.commit(commits.adds).commit(commits.vectors, 'DELETE').files)
    save(folder, iceberg.commit(commits.data).commit(commits.positions).finish())
  }
  return { folder: await cachedFile('table-with-deletes', write, options), rows: SCAN_FILES * fileRows }
}
