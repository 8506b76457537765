// Decode once, query many times: what statistics cost at import, and what they save afterwards.
import { cachedFile, workloadFile } from '../files/files.mjs'
import { race } from '../harness/race.mjs'
import { formatNumber } from '../harness/render.mjs'
import { atLeast, ms, targets, times } from '../harness/tables.mjs'
import { connect, quoted } from '../readers/duckdb.mjs'

export const title = 'The cache'

const CLUSTERED_ROWS = 20_000_000
const QUERIES_IN_A_ROW = 5

const cached = (name, task, args) => ({
  name: `intarsia ${name}`,
  module: new URL('../readers/intarsia-cache.mjs', import.meta.url),
  task,
  args,
})

function clusteredFile(rows, options) {
  const select = `
    SELECT id, (hash(id, 1) % 1000)::INTEGER AS amount, (hash(id, 2) % 50)::INTEGER AS quantity,
      TIMESTAMP '2024-01-01' + to_milliseconds(id * 1000 + (hash(id, 3) % 5000)::INTEGER) AS "at",
      (hash(id, 4) % 10000000)::BIGINT AS customer, (hash(id, 5) % 1000000) / 100 AS price,
      nullif(hash(id, 6) % 20, 0)::INTEGER AS zone, hash(id, 7) % 10 < 7 AS paid,
      DATE '2024-01-01' + (hash(id, 8) % 365)::INTEGER AS due,
      ['air', 'rail', 'road', 'sea', 'courier'][1 + (hash(id, 9) % 5)::INTEGER] AS mode
    FROM range(${rows}) AS ids(id)`
  const write = async path =>
    (await connect()).run(
      `COPY (${select}) TO ${quoted(path)} (FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE 524288)`,
    )
  return cachedFile('clustered.snappy', write, options)
}

export async function run(options) {
  const count = Math.ceil(CLUSTERED_ROWS * options.scale)
  const file = await clusteredFile(count, options)
  async function compare(label, task, args, runs) {
    const entrants = [true, false].map(statistics =>
      cached(statistics ? 'on' : 'off', task, { file, statistics, ...args }),
    )
    const result = await race(label, entrants, { ...options, runs })
    const [on, off] = entrants.map(({ name }) => result(name).ms / (args.repeats ?? 1))
    return [label, ms(on), ms(off), times(off / on)]
  }
  const start = Math.floor(count * 0.31)
  const sum = (label, where) =>
    compare(label, 'sum', { where, columns: ['amount'], repeats: QUERIES_IN_A_ROW }, options.runs * 2)
  const rows = [
    await compare('Import', 'importFile', {}, options.runs),
    await sum('Sum of a column for one `id`', `id = ${start}`),
    await sum('The same for half of the rows', `id >= ${start} AND id < ${start + Math.ceil(count / 2)}`),
  ]
  const note = `The table has ${count.toLocaleString('en-US')} rows of ten columns, with \`id\` rising. ${await diskNote(options)}`
  return [
    { title: 'The cache', note, columns: ['', 'With statistics', 'Without', 'Speed-up'], rows },
    targets([atLeast('One id', rows[1][3], 20), atLeast('Half of the rows', rows[2][3], 1.6)]),
  ]
}

async function diskNote(options) {
  const file = await workloadFile('flat', 'snappy', options)
  const steps = [
    cached('import', 'importFile', { file }),
    ...['save', 'load'].map(step => cached(step, 'saveOrLoad', { file, step })),
  ]
  const result = await race('flat on disk', steps, options)
  const [imported, saved, loaded] = steps.map(({ name }) => formatNumber(result(name).ms))
  return `\`flat\` takes ${imported} ms to import, ${saved} ms to save, and ${loaded} ms to load and read.`
}
