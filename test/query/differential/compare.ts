// Runs seeded random queries over random tables on every route, and compares the answers with DuckDB's.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { inspect, isDeepStrictEqual } from 'node:util'
import * as duckdb from '@duckdb/node-api'
import fc from 'fast-check'
import { expect } from 'vitest'
import { BatchCache, open, type Scannable, type ScanOptions } from '../../../src/index.ts'
import { Random } from '../../fuzz/random.ts'
import { writeParquet } from '../../support/writer.ts'
import { EXACT_BOUNDS } from '../exact-bounds.ts'
import { type RandomTable, randomTable } from './random-table.ts'

export interface RandomQuery {
  /** Over the table `t`, with an order that leaves no tie. Its columns are compared with ours by position. */
  sql: string
  /** What `run` asks, for the message of a failure. */
  shown: unknown
  /** Our rows in WRITTEN_FORM. `route` must be among the options of the scan. */
  run(source: Scannable, route: ScanOptions): Promise<object[]>
  /** The columns that DuckDB may round otherwise. They must still be the same on all of our routes. */
  rounded?: number[]
}

/** Tries `queries` queries on each of `tables` tables. `npm run test:properties` tries more, from other seeds. */
export async function compareWithDuckDb(
  { tables, queries }: { tables: number; queries: number },
  randomQuery: (table: RandomTable, random: Random) => RandomQuery,
): Promise<void> {
  const instance = await duckdb.DuckDBInstance.create(':memory:', { threads: '1' })
  const database = await instance.connect()
  const root = mkdtempSync(join(tmpdir(), 'intarsia-'))
  let rowsCompared = 0
  const tryTable = async (seed: number) => {
    const random = new Random(seed, 0)
    const table = randomTable(random)
    const folder = mkdtempSync(join(root, 'table-'))
    const routes = await routesTo(table, random, folder)
    await database.run(`CREATE OR REPLACE TABLE t AS FROM read_parquet('${join(folder, 'plain.parquet')}')`)
    for (let i = 0; i < queries; i++) {
      const { sql, shown, run, rounded = [] } = randomQuery(table, random)
      const context = route => `${route}: ${inspect(shown, { depth: 5, breakLength: 200 })}\n${sql}\n`
      const theirs = await database.runAndReadAll(sql).catch(error => expect.fail(context('DuckDB') + error.message))
      const expected = theirs.getRows().map(row => row.map(comparable))
      rowsCompared += expected.length
      let first: unknown[][] | undefined
      for (const [name, source, options] of routes) {
        const rows = await run(source, options).catch(error => expect.fail(context(name) + error.stack))
        const actual = rows.map(row => Object.values(row).map(comparable))
        const wanted =
          first ?? expected.map((row, r) => row.map((value, c) => closest(value, actual[r]?.[c], rounded.includes(c))))
        if (!isDeepStrictEqual(actual, wanted)) expect(actual, context(name)).toStrictEqual(wanted)
        first ??= actual
      }
    }
  }
  try {
    await fc.assert(fc.asyncProperty(fc.noBias(fc.noShrink(fc.nat())), tryTable), { seed: 1, numRuns: tables })
    expect(rowsCompared).toBeGreaterThan(tables * queries)
  } finally {
    database.closeSync()
    instance.closeSync()
    rmSync(root, { recursive: true })
  }
}

async function routesTo({ fields, rows }: RandomTable, random: Random, folder: string) {
  const write = (name: string, bytes: Uint8Array) => {
    writeFileSync(join(folder, name), bytes)
    return join(folder, name)
  }
  const share = (parts: number) => Math.ceil(rows.length / parts)
  const layout = (rowGroupRows: number) => {
    const columns = Array.from({ length: 7 }, () => ({
      encoding: random.pick(['PLAIN', 'RLE_DICTIONARY', 'RLE_DICTIONARY'] as const),
      dictionaryPages: random.pick([undefined, undefined, 1]),
      pageRows: share(random.pick([1, 9, 20])),
      statistics: !random.oneIn(8),
      pageIndex: random.oneIn(2),
    }))
    return { rowGroupRows, perColumn: leaf => columns[leaf.index % columns.length] }
  }
  const plain = await open(write('plain.parquet', writeParquet(fields, rows)))
  const file = await open(
    write('file.parquet', writeParquet(fields, rows, layout(share(random.pick([2, 5]))), EXACT_BOUNDS)),
  )
  mkdirSync(join(folder, 'parts'))
  for (let part = 0; part * share(3) < rows.length; part++) {
    const some = rows.slice(part * share(3), (part + 1) * share(3))
    write(`parts/${part}.parquet`, writeParquet(fields, some, layout(share(random.pick([1, 6]))), EXACT_BOUNDS))
  }
  const parts = await open(join(folder, 'parts'))
  const cache = new BatchCache({ maxBytes: 2 ** 28 })
  const cached = await cache.import(plain.scan())
  const kept = await cache.import(parts.scan({ dictionaries: 'keep', structLayout: 'compact', batchRows: share(11) }))
  return [
    ['file', file, {}],
    ['file, pruning off', file, { pruning: false, batchRows: share(7) }],
    ['file, row engine', file, { engine: 'row' }],
    ['file, workers', file, { workers: 2 }],
    ['one row group, workers', plain, { workers: 2 }],
    ['folder', parts, {}],
    ['folder, workers, pruning off', parts, { workers: 2, pruning: false }],
    ['cache', cached, { batchRows: random.pick([share(3), 65_536]) }],
    ['cache of dictionaries and compact structs', kept, {}],
  ] as [string, Scannable, ScanOptions][]
}

/** A value of either side in one form. Integers are bigints, and -0 is 0, since either may stand for the two. */
function comparable(value: unknown): unknown {
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value
  if (typeof value !== 'object' || value === null) return value
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex')
  if (Array.isArray(value)) return value.map(comparable)
  if (value instanceof duckdb.DuckDBBlobValue) return comparable(value.bytes)
  if (value instanceof duckdb.DuckDBUUIDValue) return value.toString()
  if (value instanceof duckdb.DuckDBDecimalValue) return value.value
  if (value instanceof duckdb.DuckDBListValue) return comparable(value.items)
  if (value instanceof duckdb.DuckDBMapValue) return comparable(value.entries.map(entry => [entry.key, entry.value]))
  if (value instanceof duckdb.DuckDBStructValue) return comparable(value.entries)
  // A struct of ours, or a date or time of DuckDB's, which has its integer as its only member.
  const members = Object.values(value).map(comparable)
  return Object.getPrototypeOf(value) === Object.prototype ? members : members[0]
}

/** DuckDB's value, or ours where the two differ only by rounding. */
function closest(theirs: unknown, ours: unknown, isRounded: boolean): unknown {
  if (!isRounded || theirs === null || ours === null) return theirs
  return Math.abs(Number(theirs) - Number(ours)) <= 1e-6 + 1e-11 * Math.abs(Number(theirs)) ? ours : theirs
}

/** The SQL of a leaf's value in our unit: DuckDB holds timestamps in milliseconds as microseconds. */
export function inOurUnit(sql: string, type: { kind: string; unit?: unknown }): string {
  return type.kind === 'timestamp' && type.unit === 'ms' ? `epoch_ms(${sql})` : sql
}
