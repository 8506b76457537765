// Grouping, ordering and the wider filters beside DuckDB, and rows by position beside pyarrow.
import { join } from 'node:path'
import { fieldDataSet } from '../files/data-sets.mjs'
import { footerOf } from '../files/files.mjs'
import { withScratchFolder, writeRepeated } from '../files/repeat.mjs'
import { race, raceEach } from '../harness/race.mjs'
import { formatCell } from '../harness/render.mjs'
import { atLeast, atMost, megabytes, ms, summaryTargets, targets, times, withSummary } from '../harness/tables.mjs'
import { findPythonReader, packageVersion } from '../readers/entrants.mjs'

export const title = 'Queries'

const TASKS = new URL('../readers/queries.mjs', import.meta.url)
const COUNT = { rows: 'count(*)' }
/** Each is a data set, the options of `scan` and of `aggregate`, and the same question in SQL. */
const QUERIES = {
  'Few groups': {
    set: 'trips',
    aggregate: { by: ['payment'], values: { ...COUNT, fares: 'sum(fare)', tip: 'avg(tip)' } },
    sql: 'SELECT payment, count(*), sum(fare), avg(tip) FROM t GROUP BY 1 ORDER BY 1',
  },
  'Totals by day': {
    set: 'trips',
    aggregate: { by: ['day(pickup)'], values: { total: 'sum(total)', longest: 'max(distance)' } },
    sql: "SELECT date_trunc('day', pickup), sum(total), max(distance) FROM t GROUP BY 1 ORDER BY 1",
  },
  'Many groups of two numbers': {
    set: 'trips',
    aggregate: { by: ['origin', 'destination'], values: { ...COUNT, fare: 'avg(fare)' } },
    sql: 'SELECT origin, destination, count(*), avg(fare) FROM t GROUP BY 1, 2 ORDER BY 1, 2',
  },
  'Many groups of text': {
    set: 'places',
    aggregate: { by: ['names.primary'], values: COUNT, orderBy: 'rows DESC', limit: 20 },
    sql: 'SELECT names."primary", count(*) FROM t GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20',
  },
  'Distinct counts': {
    set: 'events',
    aggregate: { by: ['geo.country'], values: { users: 'countDistinct(user)' } },
    sql: 'SELECT geo.country, count(DISTINCT "user") FROM t GROUP BY 1 ORDER BY 1',
  },
  'Sums of decimals': {
    set: 'lines',
    scan: { where: "shipped < DATE '2025-06-01'" },
    aggregate: { by: ['flag', 'mode'], values: { units: 'sum(quantity)', price: 'sum(price)', off: 'avg(discount)' } },
    sql: `SELECT flag, mode, sum(quantity), sum(price), avg(discount) FROM t WHERE shipped < DATE '2025-06-01'
      GROUP BY 1, 2 ORDER BY 1, 2`,
  },
  'Items of a list': {
    set: 'events',
    aggregate: { by: ['params.key'], values: { ...COUNT, mean: 'avg(params.value.int_value)' } },
    sql: 'SELECT p.key, count(*), avg(p.value.int_value) FROM (SELECT unnest(params) AS p FROM t) GROUP BY 1 ORDER BY 1',
  },
  'The top 20': {
    set: 'trips',
    scan: { orderBy: 'total DESC, pickup', limit: 20 },
    sql: 'FROM t ORDER BY total DESC, pickup LIMIT 20',
  },
  'A deep page': {
    set: 'lines',
    scan: { orderBy: 'price, "order", part', offset: 50_000, limit: 50 },
    sql: 'FROM t ORDER BY price, "order", part LIMIT 50 OFFSET 50000',
  },
  '`ILIKE`': {
    set: 'lines',
    scan: { where: "note ILIKE '%Tea%'" },
    aggregate: { by: ['mode'], values: COUNT },
    sql: "SELECT mode, count(*) FROM t WHERE note ILIKE '%Tea%' GROUP BY 1 ORDER BY 1",
  },
  'Column against column': {
    set: 'trips',
    scan: { where: 'tip > fare' },
    aggregate: { by: ['vendor'], values: COUNT },
    sql: 'SELECT vendor, count(*) FROM t WHERE tip > fare GROUP BY 1 ORDER BY 1',
  },
  '`any(a AND b)`': {
    set: 'events',
    scan: { where: 'len(items) > 1 AND any(items.price > 50 AND items.quantity >= 3)' },
    aggregate: { by: ['name'], values: COUNT },
    sql: `SELECT name, count(*) FROM t
      WHERE len(items) > 1 AND len(list_filter(items, lambda item: item.price > 50 AND item.quantity >= 3)) > 0
      GROUP BY 1 ORDER BY 1`,
  },
}
const TAKEN_ROWS = 1000
const TAKEN_FROM = ['trips', 'events', 'chat']
const BOUNDED = ['The top 20', 'Few groups']

async function measureQueries(options) {
  const queries = Object.entries(QUERIES).filter(([name]) => options.selects(name))
  const cases = queries.flatMap(([name, query]) =>
    [false, true].map(inMemory => ({ name: `${name}, ${inMemory ? 'cache' : 'file'}`, inMemory, ...query })),
  )
  const entrantsOf = async ({ set, inMemory, scan, aggregate, sql }) => {
    const args = { file: (await fieldDataSet(set, options)).file, inMemory, scan, aggregate, sql }
    return ['intarsia', 'duckdb'].map(name => ({ name, module: TASKS, task: name, args }))
  }
  await raceEach(cases, entrantsOf, { ...options, runs: options.runs * 3, seconds: options.seconds / 3 })
  return queries.map(([name, { set }], index) => {
    const [file, cache] = cases.slice(2 * index).map(({ result }) => {
      const [own, peer] = [result('intarsia').ms, result('duckdb').ms]
      return { own, peer, ratio: peer / own }
    })
    return { name, set, file, cache }
  })
}

async function measureTakes(pyarrow, options) {
  const cases = options.selects('take') ? TAKEN_FROM.map(set => ({ name: `take, ${set}`, set })) : []
  const entrantsOf = async ({ set }) => {
    const { file } = await fieldDataSet(set, options)
    const rows = Number((await footerOf(file)).num_rows)
    // Multiples of the golden ratio fall all over the file, in no order.
    const positions = Array.from({ length: TAKEN_ROWS }, (_, i) => Math.floor(((i * 0.618_033_988_75) % 1) * rows))
    const args = { files: [file], positions }
    return [{ name: 'intarsia', module: TASKS, task: 'take', args }, pyarrow?.(args, { task: 'pyarrow_take' })]
  }
  await raceEach(cases, entrantsOf, { ...options, seconds: options.seconds / 2 })
  return cases.map(({ set, result }) => {
    const [own, peer] = [result('intarsia').ms, result('pyarrow').ms]
    return { set, own, peer, ratio: times(peer / own) }
  })
}

/** Both sizes repeat the row groups of `trips` without their statistics, so that every row is looked at. */
function measureMemory(options) {
  return withScratchFolder(options, async folder => {
    const files = new Map([1, 10].map(copies => [copies, join(folder, `trips-${copies}.parquet`)]))
    for (const [copies, file] of files) await writeRepeated((await fieldDataSet('trips', options)).file, copies, file)
    const rows = []
    for (const name of BOUNDED) {
      const entrants = Array.from(files, ([copies, file]) => ({
        name: `intarsia ×${copies}`,
        module: TASKS,
        task: 'intarsia',
        args: { file, ...QUERIES[name] },
      }))
      const result = await race(`${name}, memory`, entrants, { ...options, runs: 1, verify: false })
      const [usual, tenfold] = entrants.map(entrant => result(entrant.name).residentBytes)
      rows.push({ name, usual, tenfold })
    }
    return rows
  })
}

export async function run(options) {
  const pyarrow = findPythonReader('pyarrow', options)
  const queries = await measureQueries(options)
  const takes = await measureTakes(pyarrow.entrant, options)
  const memory = options.selects('memory') ? await measureMemory(options) : []
  const ratios = route => queries.map(query => query[route].ratio)
  const sentences = [
    `The peer is ${packageVersion('@duckdb/node-api')}, on the file and on a table in memory.`,
    takes.length > 0 &&
      `\`take\` of ${TAKEN_ROWS.toLocaleString('en-US')} scattered rows, against the dataset \`take\` of ${pyarrow.note}: ${takes.map(({ set, ratio }) => `${formatCell(ratio)} (${set})`).join(', ')}.`,
    ...memory.map(
      ({ name, usual, tenfold }) =>
        `${name}: a peak of ${formatCell(megabytes(usual))} resident, and ${formatCell(megabytes(tenfold))} at ten times the rows.`,
    ),
  ]
  return [
    {
      title: 'Milliseconds of each query',
      detail: true,
      columns: ['Query', 'intarsia, file', 'Peer, file', 'intarsia, cache', 'Peer, in memory'],
      rows: [
        ...queries.map(({ name, file, cache }) => [name, ...[file.own, file.peer, cache.own, cache.peer].map(ms)]),
        ...takes.map(({ set, own, peer }) => [`take, ${set}`, ms(own), ms(peer), '', '']),
      ],
    },
    {
      title: 'Queries, times as fast as DuckDB',
      note: sentences.filter(Boolean).join(' '),
      columns: ['Query', 'Data set', 'From the file', 'From the cache'],
      rows: withSummary(
        queries.map(({ name, set, file, cache }) => [name, set, times(file.ratio), times(cache.ratio)]),
      ),
    },
    targets([
      ...summaryTargets('From the file', ratios('file'), 1.2, 0.6),
      ...summaryTargets('From the cache', ratios('cache'), 2, 0.8),
      ...takes.map(({ set, ratio }) => atLeast(`take, ${set}`, ratio, 1)),
      ...memory.map(({ name, usual, tenfold }) => atMost(`${name}: growth in memory`, times(tenfold / usual), 1.2)),
    ]),
  ]
}
