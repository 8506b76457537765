// Filters on a file that is open already and on a cached table, as a service would ask them.
import { fieldDataSet } from '../files/data-sets.mjs'
import { footerOf, generatedFile, workloadFile } from '../files/files.mjs'
import { race } from '../harness/race.mjs'
import { summaryTargets, targets, times, withSummary } from '../harness/tables.mjs'
import { connect, quoted } from '../readers/duckdb.mjs'
import * as readers from '../readers/entrants.mjs'

export const title = 'Filters'

const field = name => async options => (await fieldDataSet(name, options)).file
/** For each data set: its file, a filter that passes rows all over it, and the column to look a row up by. */
const CASES = {
  flat: [options => workloadFile('flat', 'snappy', options), 'zone = 7', 'id'],
  orders: [options => generatedFile('orders.snappy', { table: 'orders' }, options), 'head.zone = 7', 'head.id'],
  places: [field('places'), 'confidence < 0.2', 'id'],
  events: [field('events'), '"user" < 5000', '"at"'],
  trips: [field('trips'), 'origin < 13', 'pickup'],
  lines: [field('lines'), 'part < 10000', '"order"'],
}
/** The measures, with the least that their geometric means should reach. */
const MEASURES = [
  { name: 'Scattered rows, file', query: 'scattered', inMemory: false, target: 1.5 },
  { name: 'Scattered rows, cache', query: 'scattered', inMemory: true, target: 2 },
  { name: 'One key, file', query: 'lookup', inMemory: false, target: 2 },
  { name: 'One key, cache', query: 'lookup', inMemory: true, target: 3 },
]

/** A filter for the key of a row about three fifths into the file. */
async function lookupOf(file, key) {
  const offset = Math.floor(Number((await footerOf(file)).num_rows) * 0.617)
  const keys = `SELECT ${key} AS key FROM read_parquet(${quoted(file)}) WHERE ${key} IS NOT NULL LIMIT ${offset}`
  const found = await (await connect()).runAndReadAll(`SELECT last(key)::VARCHAR FROM (${keys})`)
  const [[value]] = found.getRows()
  return `${key} = ${/^\d+$/.test(value) ? value : quoted(value)}`
}

async function measure(name, [fileOf, scattered, key], options) {
  const file = await fileOf(options)
  const filters = { scattered, lookup: await lookupOf(file, key) }
  const results = []
  for (const { name: label, query, inMemory } of MEASURES) {
    const where = filters[query]
    const own = inMemory
      ? readers.intarsia({ file, where }, { module: new URL('../readers/intarsia-cache.mjs', import.meta.url) })
      : readers.intarsia({ file, opened: true, scan: { where } })
    const entrants = [own, readers.duckdb({ file, where, opened: true, inMemory })]
    const turns = { runs: options.runs * 4, seconds: options.seconds / 5 }
    const result = await race(`${name}: ${label}`, entrants, { ...options, ...turns })
    const [{ ms, details }, peer] = [result('intarsia'), result('duckdb')]
    results.push({ where, rows: details.rows, ms, peerMs: peer.ms, ratio: peer.ms / ms })
  }
  return { name, results }
}

export async function run(options) {
  const sets = []
  for (const [name, each] of Object.entries(CASES))
    if (options.selects(name)) sets.push(await measure(name, each, options))
  const shares = sets.map(({ name, results }) => `\`${results[0].where.replaceAll('"', '')}\` (${name})`)
  return [
    {
      title: 'Milliseconds of each query',
      detail: true,
      columns: ['Data set', 'Query', 'Filter', 'Rows', 'intarsia', 'duckdb'],
      rows: sets.flatMap(({ name, results }) =>
        results.map(({ where, rows, ms, peerMs }, index) => [name, MEASURES[index].name, where, rows, ms, peerMs]),
      ),
    },
    {
      title: 'Filters, times as fast as DuckDB',
      note: `All columns are returned. Both have parsed the footer, or loaded the table into memory, beforehand. The scattered rows are those of ${shares.join(', ')}.`,
      sideways: true,
      columns: ['Data set', ...MEASURES.map(({ name }) => name)],
      rows: withSummary(sets.map(({ name, results }) => [name, ...results.map(({ ratio }) => times(ratio))])),
    },
    targets(
      MEASURES.flatMap(({ name, target }, index) =>
        summaryTargets(
          name,
          sets.map(({ results }) => results[index].ratio),
          target,
        ),
      ),
    ),
  ]
}
