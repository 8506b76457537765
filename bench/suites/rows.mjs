// Whole data sets as JavaScript objects.
import { dataSets, readerArguments } from '../files/data-sets.mjs'
import { raceEach } from '../harness/race.mjs'
import { meanAndWorst, summaryTargets, targets, times, withSummary } from '../harness/tables.mjs'
import * as readers from '../readers/entrants.mjs'

export const title = 'Rows'

export async function run(options) {
  async function entrantsOf(set) {
    const args = await readerArguments(set)
    return [readers.intarsiaRows(args), readers.hyparquet(args)]
  }
  const turns = { runs: options.runs * 2, seconds: options.seconds / 2 }
  const sets = await raceEach(await dataSets(options), entrantsOf, { ...options, ...turns })
  const speedUp = measure => set => set.result('hyparquet')[measure] / set.result('intarsia')[measure]
  const rowOf = set => [set.name, set.result('intarsia').ms, set.result('hyparquet').ms, times(speedUp('ms')(set))]
  return [
    {
      title: '`toRows()` in milliseconds',
      note: [`Against ${readers.packageVersion('hyparquet')}.`, ...sets.flatMap(set => set.result.leftOut)].join(' '),
      sideways: true,
      columns: ['Data set', 'Intarsia', 'hyparquet', 'Speed-up'],
      rows: withSummary(sets.map(rowOf)),
      headline: { rows: ['ms', 'firstMs'].map(measure => meanAndWorst(sets.map(speedUp(measure)))) },
    },
    targets(summaryTargets('Against hyparquet', sets.map(speedUp('ms')), 2.5, 1.2)),
  ]
}
