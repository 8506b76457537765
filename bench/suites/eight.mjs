// Eight files of one shape each, in large row groups: the kernels' speed, with little else in the way.
import { namedDataSets, writersNote } from '../files/data-sets.mjs'
import { WORKLOADS } from '../files/workloads.mjs'
import { raceEach } from '../harness/race.mjs'
import { least, meanAndWorst, summaryTargets, targets, times, withSummary } from '../harness/tables.mjs'
import * as readers from '../readers/entrants.mjs'

export const title = 'Files with large row groups'

export async function run(options) {
  const native = readers.findNativeReaders(options)
  const sets = await namedDataSets(
    Object.keys(WORKLOADS).map(name => `${name}.snappy`),
    options,
  )
  const entrantsOf = ({ file }) => [readers.intarsia({ file }), ...native.entrants({ file })]
  await raceEach(sets, entrantsOf, { ...options, seconds: options.seconds / 2 })
  const fastest = ({ result }) => least(readers.NATIVE.map(name => result(name).ms))
  const ratios = sets.map(set => fastest(set) / set.result('intarsia').ms)
  const rowOf = (set, index) => [set.name.split('.')[0], set.result('intarsia').ms, fastest(set), times(ratios[index])]
  return [
    {
      title: '`toTable()` on files with large row groups, in milliseconds',
      note: [await writersNote(sets), ...sets.flatMap(set => set.result.leftOut)].join(' '),
      sideways: true,
      columns: ['File', 'Intarsia', 'Fastest native', 'Speed-up'],
      rows: withSummary(sets.map(rowOf)),
      headline: { eight: [meanAndWorst(ratios)] },
    },
    targets(summaryTargets('Against the fastest native reader', ratios, 2.3), native.note),
  ]
}
