// Decoding on two workers, what it costs to pass a batch between threads, and the shuffle in each transfer mode.
import { namedDataSets } from '../files/data-sets.mjs'
import { withScratchFolder } from '../files/repeat.mjs'
import { race, raceEach } from '../harness/race.mjs'
import { formatNumber } from '../harness/render.mjs'
import { atLeast, atMost, ms, summaryTargets, targets, times, withSummary } from '../harness/tables.mjs'

export const title = 'Workers, handles and the shuffle'

const TASKS = new URL('../readers/intarsia-workers.mjs', import.meta.url)
const entrant = (label, task, args) => ({ name: `intarsia ${label}`, module: TASKS, task, args })

const BATCH_BYTES = 16e6
/** Even, so that every run starts with the batch in the same worker. */
const PASSES = 20
const PARTITIONS = 8

export async function run(options) {
  const sets = await namedDataSets(['places', 'events', 'trips', 'list_struct.zstd'], options)
  const entrantsOf = ({ file }) => [0, 2].map(workers => entrant(workers, 'decode', { file, workers }))
  await raceEach(sets, entrantsOf, { ...options, runs: options.runs * 2, seconds: options.seconds * 0.75 })
  const decoded = sets.map(({ name, result }) => {
    const [one, two] = [result('intarsia 0'), result('intarsia 2')]
    return { name: name.split('.')[0], one, two, speedUp: one.ms / two.ms }
  })
  const nested = sets.find(set => set.name === 'list_struct.zstd')?.file
  const passing = nested ? await passBatch(nested, options) : []
  const shuffled = nested ? await shuffleFile(nested, options) : []
  const listed = parts => parts.map(part => `${formatNumber(part.ms)} ms (${part.mode})`).join(', ')
  const notes = [
    "One thread leaves the second core to V8's compiler and collector, which two workers must share theirs with.",
    nested && `Passing a batch of ${BATCH_BYTES / 1e6} MB between workers takes ${listed(passing)}.`,
    nested && `Shuffling \`list_struct\` into ${PARTITIONS} Arrow files takes ${listed(shuffled)}.`,
  ]
  return [
    {
      title: 'First scans, which start the workers, and the longest wait of the event loop',
      detail: true,
      columns: ['Data set', 'One thread', 'Two workers', 'Longest wait'],
      rows: decoded.map(({ name, one, two }) => [
        name,
        ...[one.details.firstMs, two.details.firstMs, two.details.blockedMs].map(ms),
      ]),
    },
    {
      title: 'Two workers on zstd files, in milliseconds',
      note: notes.filter(Boolean).join(' '),
      sideways: true,
      columns: ['Data set', 'One thread', 'Two workers', 'Speed-up'],
      rows: withSummary(decoded.map(({ name, one, two, speedUp }) => [name, one.ms, two.ms, times(speedUp)])),
    },
    targets([
      ...summaryTargets(
        'Two workers against one thread',
        decoded.map(row => row.speedUp),
        1.6,
      ),
      atMost('Longest wait of the event loop', ms(Math.max(...decoded.map(row => row.two.details.blockedMs))), 16),
      atLeast('Passing a batch by handle against Arrow IPC', times(passing[1]?.ms / passing[0]?.ms), 20),
    ]),
  ]
}

async function passBatch(file, options) {
  const modes = ['handle', 'ipc']
  const entrants = modes.map(mode => entrant(mode, 'passBatch', { file, mode, bytes: BATCH_BYTES, passes: PASSES }))
  const result = await race('passing a batch', entrants, options)
  return modes.map(mode => ({ mode, ms: result(`intarsia ${mode}`).ms / PASSES }))
}

function shuffleFile(file, options) {
  const scans = [
    ['one thread', {}],
    ...['handle', 'transfer', 'ipc'].map(transfer => [transfer, { workers: 2, transfer }]),
  ]
  return withScratchFolder(options, async folder => {
    const entrants = scans.map(([mode, scan]) =>
      entrant(mode, 'shuffleFile', { file, scan, folder, partitions: PARTITIONS }),
    )
    const result = await race('shuffle', entrants, { ...options, seconds: options.seconds / 2 })
    return scans.map(([mode]) => ({ mode, ms: result(`intarsia ${mode}`).ms }))
  })
}
