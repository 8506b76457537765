// Writes one generated file: node write.mjs PATH RECIPE. A process of its own, as WebAssembly memory never shrinks.
// RECIPE is JSON: `table` names one of TABLES, and `scale` multiplies its rows. The rest is optional:
//   codec, nullShare, rowGroupRows   by default Snappy, 5% nulls and four row groups
//   fileRows                         makes PATH a folder of files with that many rows
//   select                           has DuckDB write these expressions of the columns, with its defaults
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as arrow from 'apache-arrow'
import * as parquet from 'parquet-wasm'
import { columnMakers, structOf } from './columns.mjs'
import { TABLES } from './workloads.mjs'

const CODECS = { none: 'UNCOMPRESSED', snappy: 'SNAPPY', zstd: 'ZSTD' }

const [path, given] = [process.argv[2], JSON.parse(process.argv[3])]
const table = TABLES[given.table]
const recipe = { ...table.layout, ...given }
const rows = Math.max(1, Math.round(table.rows * recipe.scale))
const { codec = 'snappy', nullShare = 0.05, rowGroupRows = Math.ceil(rows / 4), fileRows, select } = recipe
const makers = Object.entries(table.columns(columnMakers(nullShare), recipe))

function writeRows(file, count) {
  const data = structOf(count, Object.fromEntries(makers.map(([name, make]) => [name, make(count)])))
  const batch = new arrow.RecordBatch(new arrow.Schema(data.type.children), data)
  const properties = new parquet.WriterPropertiesBuilder()
    .setCompression(parquet.Compression[CODECS[codec]])
    .setMaxRowGroupSize(rowGroupRows)
  const wasmTable = parquet.Table.fromIPCStream(arrow.tableToIPC(new arrow.Table(batch), 'stream'))
  writeFileSync(file, parquet.writeParquet(wasmTable, properties.build()))
}

if (fileRows) {
  mkdirSync(path)
  for (let part = 0; part * fileRows < rows; part++) {
    writeRows(join(path, `part-${String(part).padStart(5, '0')}.parquet`), Math.min(fileRows, rows - part * fileRows))
  }
} else if (select) {
  const { connect, quoted } = await import('../readers/duckdb.mjs')
  const source = `${path}.source`
  writeRows(source, rows)
  const copy = `COPY (SELECT ${select} FROM read_parquet(${quoted(source)})) TO ${quoted(path)} (FORMAT parquet)`
  await (await connect()).run(copy).finally(() => rmSync(source))
} else writeRows(path, rows)
