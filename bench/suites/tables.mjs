// Delta and Iceberg tables: planning on long logs, and the cost of deleted rows.
import { BASE_SNAPSHOT_ID } from '../../scripts/table-writers/iceberg.mjs'
import { longTable, tableWithDeletes } from '../files/lake-tables.mjs'
import { race } from '../harness/race.mjs'
import { atMost, megabytes, ms, targets, times } from '../harness/tables.mjs'
import { findPythonReader, packageVersion } from '../readers/entrants.mjs'

export const title = 'Delta and Iceberg tables'

const module = new URL('../readers/lake-tables.mjs', import.meta.url)
const NAMES = { delta: 'Delta', iceberg: 'Iceberg', pyiceberg: 'PyIceberg' }
const entrant = (name, task, args, more) => ({ name, module, task, args, ...more })
const count = number => number.toLocaleString('en-US')

async function lookups(format, peers, { rows, goals }, options) {
  const { folder, id, day, files } = await longTable(format, 10, options)
  const cases = [['by id', { folder, id }, Object.keys(peers)]]
  // With a partition in the filter, PyIceberg and Intarsia read one manifest in place of all.
  if (peers.pyiceberg) cases.push(['by partition and id', { folder, id, day }, ['pyiceberg']])
  let usual
  for (const [kind, args, names] of cases) {
    const label = `${NAMES[format]}: open and plan a lookup ${kind}`
    const result = await race(
      label,
      [entrant('intarsia', 'intarsia', args), ...names.map(name => peers[name]?.(args))],
      options,
    )
    usual ??= result('intarsia')
    for (const name of names) {
      const ratio = times(result('intarsia').ms / result(name).ms)
      rows.push([label, ms(result('intarsia').ms), NAMES[name] ?? name, ms(result(name).ms), ratio])
      goals.push(atMost(`${label}, against ${name}`, ratio, format === 'delta' ? 2 : 1))
    }
  }
  const large = await longTable(format, 100, options)
  const label = `${NAMES[format]}: the lookup by id among ${count(large.files)} files`
  const tenfold = (
    await race(label, [entrant('intarsia', 'intarsia', { folder: large.folder, id: large.id })], options)
  )('intarsia')
  const [time, memory] = ['ms', 'extraBytes'].map(key => times(tenfold[key] / usual[key]))
  rows.push([label, ms(tenfold.ms), `${count(files)} files`, ms(usual.ms), time])
  rows.push([
    'The same: peak memory',
    megabytes(tenfold.extraBytes),
    `${count(files)} files`,
    megabytes(usual.extraBytes),
    memory,
  ])
  goals.push(atMost(`${label}: time`, time, 11), atMost(`${label}: memory`, memory, 11))
}

async function deletes({ rows, goals }, options) {
  const { folder, rows: stored } = await tableWithDeletes(options)
  const scan = (name, group, open) => entrant(`intarsia ${name}`, 'fullScan', { folder, options: open }, { group })
  const entrants = [
    scan('delta whole', 'whole', { format: 'delta', version: 1 }),
    scan('delta', 'deleted', { format: 'delta' }),
    scan('iceberg whole', 'whole', { format: 'iceberg', snapshotId: String(BASE_SNAPSHOT_ID + 1n) }),
    scan('iceberg', 'deleted', { format: 'iceberg' }),
  ]
  const result = await race('deletes', entrants, options)
  for (const [format, means] of [
    ['delta', 'deletion vectors'],
    ['iceberg', 'position delete files'],
  ]) {
    const label = `${NAMES[format]}: read ${count(stored)} rows, 1% deleted by ${means}`
    const [deleted, whole] = [format, `${format} whole`].map(name => result(`intarsia ${name}`).ms)
    rows.push([label, ms(deleted), 'none deleted', ms(whole), times(deleted / whole)])
    goals.push(atMost(label, times(deleted / whole), 1.3))
  }
}

export async function run(options) {
  const [deltalake, pyiceberg] = ['deltalake', 'pyiceberg'].map(name => findPythonReader(name, options))
  const icebird = args => entrant('icebird', 'icebird', args, { optional: true })
  const found = { rows: [], goals: [] }
  if (options.selects('delta')) await lookups('delta', { deltalake: deltalake.entrant }, found, options)
  if (options.selects('iceberg')) await lookups('iceberg', { pyiceberg: pyiceberg.entrant, icebird }, found, options)
  if (options.selects('deletes')) await deletes(found, options)
  const note =
    'The lookups are on local tables with one partition for each commit. The Delta log has a checkpoint ten commits before its end, and ' +
    'each Iceberg commit has a manifest of its own. A ratio below 1 means that Intarsia takes less. ' +
    `Peers: ${deltalake.note}, ${pyiceberg.note}, ${packageVersion('icebird')}.`
  return [
    { title: 'Planning and deleted rows', note, columns: ['', 'Intarsia', 'Against', '', 'Ratio'], rows: found.rows },
    targets(found.goals),
  ]
}
