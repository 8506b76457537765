import * as duckdb from '@duckdb/node-api'
import { uuidBytes } from '../harness/comparable.mjs'
import { Digest, decimalValue, millisecondsOf, Struct } from '../harness/digest.mjs'

export const quoted = text => `'${text.replaceAll("'", "''")}'`

export async function connect() {
  const instance = await duckdb.DuckDBInstance.create(':memory:', {
    threads: '1',
    autoinstall_known_extensions: 'false',
  })
  return instance.connect()
}

export function unwrap(value) {
  if (value instanceof duckdb.DuckDBListValue) return value.items
  if (value instanceof duckdb.DuckDBStructValue) return value.entries
  if (value instanceof duckdb.DuckDBMapValue) return value.entries
  if (value instanceof duckdb.DuckDBBlobValue) return value.bytes
  if (value instanceof duckdb.DuckDBDateValue) return new Date(value.days * 86_400_000)
  if (value instanceof duckdb.DuckDBTimestampTZValue || value instanceof duckdb.DuckDBTimestampValue) {
    return millisecondsOf(value.micros, 'us')
  }
  if (value instanceof duckdb.DuckDBTimestampNanosecondsValue) return millisecondsOf(value.nanos, 'ns')
  if (value instanceof duckdb.DuckDBTimeValue || value instanceof duckdb.DuckDBTimeTZValue) return Number(value.micros)
  if (value instanceof duckdb.DuckDBDecimalValue) return decimalValue(Number(value.value))
  if (value instanceof duckdb.DuckDBUUIDValue) return uuidBytes(value.toString())
  return value
}

/**
 * The output is DuckDB's own decoded chunks; no JavaScript value is made in the timed part.
 * `opened` lets DuckDB keep the footer between runs, and `inMemory` queries a table loaded beforehand.
 */
export async function chunks({ file, files = [file], select = '*', where = 'true', opened, inMemory }) {
  const connection = await connect()
  const parquet = `read_parquet([${files.map(quoted)}], hive_partitioning = false)`
  if (opened) await connection.run('SET parquet_metadata_cache = true')
  if (inMemory) await connection.run(`CREATE TABLE loaded AS FROM ${parquet}`)
  const query = `SELECT ${select} FROM ${inMemory ? 'loaded' : parquet} WHERE ${where}`
  return {
    async run() {
      const result = await connection.stream(query)
      return { result, chunks: await result.fetchAllChunks() }
    },
    digest({ result, chunks }) {
      const digest = new Digest()
      const names = result.columnNames()
      for (const chunk of chunks) {
        const rowAt = row => new Struct(names.map((name, column) => [name, chunk.getColumnVector(column).getItem(row)]))
        digest.addRowsAt(chunk.rowCount, rowAt, unwrap)
      }
      return digest
    },
    release: ({ result }) => result.closeSync(),
  }
}
