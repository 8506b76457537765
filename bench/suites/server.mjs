// A guest in a server: many callers at once, many files, and a cache that is too small.
import { copyFileSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { cachedFile, generatedFile, workloadFile } from '../files/files.mjs'
import { race } from '../harness/race.mjs'
import { atMost, megabytes, ms, targets, times } from '../harness/tables.mjs'
import { connect, quoted } from '../readers/duckdb.mjs'

export const title = 'In a server'

const module = new URL('../readers/intarsia-server.mjs', import.meta.url)
const MIB = 2 ** 20

const time = result => ms(result.ms)
const block = result => ms(result.details.blockedMs ?? Number.NaN)
const bytes = result => megabytes(result.details.bytes)

/** A folder with a partition for each of `count` files. */
async function partitionedFolder(count, options) {
  const part = await generatedFile('ten-rows', { table: 'flat', scale: 0.000005, rowGroupRows: 10 }, options)
  function write(folder) {
    for (let day = 0; day < count * options.scale; day++) {
      mkdirSync(join(folder, `day=${day}`), { recursive: true })
      copyFileSync(part, join(folder, `day=${day}`, 'part.parquet'))
    }
  }
  return cachedFile(`days-${count}`, write, options)
}

function oneRowGroup(options) {
  const rows = Math.ceil(20e6 * options.scale)
  const select = `SELECT (hash(id) % 100)::INTEGER AS value FROM range(${rows}) AS ids(id)`
  const copy = path => `COPY (${select}) TO ${quoted(path)} (FORMAT parquet, ROW_GROUP_SIZE ${rows + 2048})`
  return cachedFile('one-row-group', async path => (await connect()).run(copy(path)), options)
}

const folders = where => async options => [
  { folder: await partitionedFolder(2000, options), where },
  { folder: await partitionedFolder(20_000, options), where },
]
const onFlat =
  (...loads) =>
  async options => {
    const file = await workloadFile('flat', 'snappy', options)
    return loads.map(load => ({ file, ...load }))
  }

/** Each case runs one task under a light and a heavy load. A measure is [label, its figure, the most it should grow]. */
const CASES = {
  scans: {
    task: 'scansAtOnce',
    loads: onFlat({ count: 1 }, { count: 20 }),
    runs: 1,
    measures: [['1 and 20 scans at once: longest block of the event loop', block, 3]],
  },
  lookups: {
    task: 'evictedScans',
    loads: onFlat(...[1, 50].map(count => ({ count, maxBytes: 16 * MIB, where: 'id = 1000' }))),
    measures: [
      ['1 and 50 equal lookups that miss the cache: bytes read', bytes, 2],
      ['The same: time', time],
    ],
  },
  evicted: {
    task: 'evictedScans',
    loads: async options => [{ file: await oneRowGroup(options) }, { file: await oneRowGroup(options), maxBytes: MIB }],
    measures: [
      ['A row group of 20 million integers, from the file and cached under 1 MiB: bytes read', bytes, 1.5],
      ['The same: time', time],
    ],
  },
  prune: {
    task: 'countFolder',
    loads: folders('day = 7'),
    measures: [
      ['2,000 and 20,000 partition folders, opened and pruned to one: time', time, 11],
      ['The same: longest block of the event loop', block],
    ],
  },
  count: {
    task: 'countFolder',
    loads: folders(),
    measures: [['The same folders, opened and counted: time', time, 11]],
  },
  or: {
    task: 'countRanges',
    loads: onFlat({ parts: 100 }, { parts: 1000 }),
    measures: [['An `or()` of 100 and 1,000 ranges: time', time, 11]],
  },
}

export async function run(options) {
  const [rows, goals] = [[], []]
  for (const [name, { task, loads, runs = options.runs, measures }] of Object.entries(CASES)) {
    if (!options.selects(name)) continue
    const entrants = (await loads(options)).map((args, heavy) => ({
      name: `intarsia ${heavy ? 'heavy' : 'light'}`,
      module,
      task,
      args,
    }))
    const result = await race(name, entrants, { ...options, runs, seconds: options.seconds / 2 })
    for (const [label, figureOf, most] of measures) {
      const [light, heavy] = entrants.map(entrant => figureOf(result(entrant.name)))
      const growth = times(heavy.value / light.value)
      rows.push([label, light, heavy, growth])
      goals.push(most && atMost(label, growth, most))
    }
  }
  return [{ title: 'Under a light and a heavy load', columns: ['', 'Light', 'Heavy', 'Growth'], rows }, targets(goals)]
}
