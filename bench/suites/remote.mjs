// Scans over a link with latency, where waiting matters more than decoding.
import { statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { fieldDataSet } from '../files/data-sets.mjs'
import { startNode } from '../harness/processes.mjs'
import { raceEach } from '../harness/race.mjs'
import { startSlowServer } from '../harness/slow-server.mjs'
import { atLeast, atMost, figure, least, megabytes, ms, targets, times } from '../harness/tables.mjs'
import * as readers from '../readers/entrants.mjs'

export const title = 'Over HTTP'

const LINK = { latencyMs: 50, bytesPerMs: 125_000 }
const MOST_SECONDS = 10
const NAMES = ['intarsia', 'hyparquet', 'duckdb']
const module = new URL('../readers/remote.mjs', import.meta.url)

const FEW_LABELS = { scan: { where: 'label < 3' }, filter: { label: { $lt: { bigint: '3' } } } }
const ALL_FOOTERS = { method: 'estimate' }
/**
 * `filter` is the scan's filter as hyparquet takes it. `mostWaves` gives the limit, from the waves of the `reference`
 * scan of the same data set.
 */
const SCANS = [
  { set: 'features', label: '`limit: 10`', scan: { limit: 10 }, mostWaves: () => 4 },
  { set: 'trips', label: '`limit: 10`', scan: { limit: 10 }, mostWaves: () => 4 },
  {
    set: 'features',
    label: '`f3 < 50`',
    scan: { where: 'f3 < 50' },
    filter: { f3: { $lt: 50 } },
    reference: {},
    mostWaves: waves => 3 * waves + 4,
  },
  { set: 'images', label: '`label < 3`', ...FEW_LABELS, reference: {}, mostWaves: waves => 3 * waves + 4 },
  {
    set: 'images',
    label: 'count of `label < 3`',
    ...FEW_LABELS,
    method: 'count',
    reference: { scan: { columns: ['label'] } },
    mostWaves: waves => 3 * waves + 4,
  },
  {
    set: 'firehose',
    label: '`count()`',
    method: 'count',
    reference: ALL_FOOTERS,
    mostWaves: waves => Math.floor(1.5 * waves) + 2,
  },
  {
    set: 'firehose',
    label: 'a key that is absent',
    scan: { where: '"user" = -1', limit: 1 },
    filter: { user: { $eq: { bigint: '-1' } } },
    reference: ALL_FOOTERS,
    mostWaves: waves => Math.floor(1.5 * waves) + 8,
  },
]

/** What follows DuckDB's FROM clause. */
function sqlOf({ scan: { where, limit }, method }) {
  const select = method === 'count' ? 'SELECT count(*) AS count' : 'SELECT *'
  return [select, where && `WHERE ${where}`, limit && `LIMIT ${limit}`].filter(Boolean).join(' ')
}

/** Has an entrant's runs report the server's traffic as their details, and fail when they take too long. */
function watched(entrant, server) {
  async function start() {
    const child = await (entrant.start ?? startNode)(entrant)
    async function ask(request) {
      if (request.do !== 'run') return child.ask(request)
      server.takeTraffic()
      const overdue = sleep(MOST_SECONDS * 1000, undefined, { ref: false })
      const reply = await Promise.race([child.ask(request), overdue])
      if (!reply) child.kill()
      return reply ? { ...reply, details: server.takeTraffic() } : { error: `it took over ${MOST_SECONDS} s` }
    }
    return { ...child, ask }
  }
  return entrant && { ...entrant, start }
}

export async function run(options) {
  const scans = []
  for (const scan of SCANS.filter(({ set }) => options.selects(set))) {
    const { files } = await fieldDataSet(scan.set, options)
    scans.push({ scan: {}, method: 'toTable', ...scan, name: `${scan.set}, ${scan.label}`, files })
  }
  const duckdb = readers.findPythonReader('duckdb', options)
  const server = await startSlowServer([...new Set(scans.flatMap(scan => scan.files))], LINK)
  function entrantsOf({ files, scan, method, filter, reference }) {
    const [urls, sizes] = [files.map(server.urlOf), files.map(file => statSync(file).size)]
    const referenceArgs = { urls, method: 'toTable', ...reference }
    return [
      { name: 'intarsia', module, task: 'intarsia', args: { urls, scan, method } },
      { name: 'hyparquet', module, task: 'hyparquet', args: { urls, sizes, scan, method, filter }, optional: true },
      duckdb.entrant?.({ urls, sql: sqlOf({ scan, method }) }),
      reference && {
        name: 'intarsia reference',
        module,
        task: 'intarsia',
        args: referenceArgs,
        group: 'reference',
        once: true,
      },
    ].map(entrant => watched(entrant, server))
  }
  // Waiting costs no CPU time, and a run that is mostly waiting gains nothing from a second turn.
  const turns = { cpu: false, leastRuns: 1, runs: Math.min(3, options.runs), seconds: options.seconds / 2 }
  await raceEach(scans, entrantsOf, { ...options, ...turns }).finally(server.close)

  const trafficCells = ({ ms: elapsed, details }) => [
    ms(elapsed),
    details.waves,
    details.requests,
    megabytes(details.bytes),
  ]
  const speedUp = ({ result }) => times(least(NAMES.slice(1).map(name => result(name).ms)) / result('intarsia').ms)
  const note = `The server is on loopback, with ${LINK.latencyMs} ms of latency for each request and 1 Gbit/s shared by all replies. Waves are requests that had to wait for an earlier one. Every reader has read the first footer beforehand. hyparquet makes rows, and ${duckdb.entrant ? `${duckdb.note} has eight threads` : 'DuckDB with httpfs is not installed (see `--python`)'}.`
  return [
    {
      title: 'Traffic of each reader',
      detail: true,
      columns: ['Scan', 'Reader', 'Time', 'Waves', 'Requests', 'Fetched'],
      rows: scans.flatMap(({ name, result }) =>
        [...NAMES, 'intarsia reference']
          .filter(reader => result(reader).runs > 0)
          .map(reader => [name, reader, ...trafficCells(result(reader))]),
      ),
    },
    {
      title: 'Scans over HTTP',
      note: [note, ...scans.flatMap(scan => scan.result.leftOut)].join(' '),
      columns: ['Scan', 'Intarsia', 'Waves', 'Requests', 'Fetched', 'hyparquet', 'Fetched', 'DuckDB', 'Fetched'],
      rows: scans.map(({ name, result }) => [
        name,
        ...trafficCells(result('intarsia')),
        ...NAMES.slice(1).flatMap(peer => [ms(result(peer).ms), megabytes(result(peer).details.bytes)]),
      ]),
    },
    targets(
      scans.flatMap(scan => {
        const wavesOf = reader => scan.result(reader).details.waves ?? Number.NaN
        return [
          atMost(`${scan.name}: waves`, figure(wavesOf('intarsia')), scan.mostWaves(wavesOf('intarsia reference'))),
          atLeast(`${scan.name}: against the fastest peer`, speedUp(scan), 1),
        ]
      }),
    ),
  ]
}
