// The tasks of the queries suite. A query's rows are compared column by column, with floats rounded to 32 bits, since
// DuckDB's sums depend on the order of their values.
import { Digest, decimalValue } from '../harness/digest.mjs'

function digestOf(rows, isFloat) {
  const comparable = (value, column) => {
    if (value === null || typeof value === 'string') return value
    return isFloat[column] ? Math.fround(value) : decimalValue(Number(value))
  }
  return new Digest().addRowsAt(rows.length, row => rows[row].map(comparable))
}

/** From the file, opening it is timed too. */
export async function intarsia({ file, inMemory, scan, aggregate }) {
  const { BatchCache, open } = await import('intarsia')
  const cached = inMemory && (await new BatchCache({ maxBytes: Infinity }).import((await open(file)).scan()))
  return {
    async run() {
      const rows = (cached || (await open(file))).scan(scan)
      return aggregate ? rows.aggregate(aggregate) : rows.toTable()
    },
    digest: table =>
      digestOf(
        table.toRows({ decimals: 'bigint' }).map(Object.values),
        table.schema.map(({ type }) => type.kind.startsWith('float')),
      ),
    inspect: table => ({ rows: table.numRows }),
  }
}

/** `sql` reads from `t`. The output is DuckDB's own chunks. */
export async function duckdb({ file, inMemory, sql }) {
  const { connect, quoted, unwrap } = await import('./duckdb.mjs')
  const connection = await connect()
  const parquet = `FROM read_parquet(${quoted(file)})`
  if (inMemory) await connection.run(`CREATE TABLE t AS ${parquet}`)
  const query = inMemory ? sql : `WITH t AS (${parquet}) ${sql}`
  return {
    async run() {
      const result = await connection.stream(query)
      return { result, chunks: await result.fetchAllChunks() }
    },
    digest: ({ result, chunks }) =>
      digestOf(
        chunks.flatMap(chunk => chunk.getRows()).map(row => row.map(unwrap)),
        result.columnTypes().map(type => /^(DOUBLE|FLOAT)$/.test(type)),
      ),
    release: ({ result }) => result.closeSync(),
  }
}

export async function take({ files: [file], positions }) {
  const [{ open }, { digestTable }] = await Promise.all([import('intarsia'), import('./intarsia.mjs')])
  return { run: async () => (await open(file)).take(positions), digest: digestTable }
}
