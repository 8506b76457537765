// Time should grow in step with the job, and the memory of a stream not at all.
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { generatedFile, workloadFile } from '../files/files.mjs'
import { withScratchFolder, writeRepeated } from '../files/repeat.mjs'
import { race } from '../harness/race.mjs'
import { atMost, megabytes, ms, targets, times } from '../harness/tables.mjs'
import { intarsiaTask } from '../readers/entrants.mjs'

export const title = 'Ten times the size'

const HUGE_BYTES = 5e9
/** For each dimension, the recipe of a job that is `size` times the usual one. Its scale multiplies that of the run. */
const DIMENSIONS = {
  Rows: size => ({ table: 'list_struct', scale: 0.2 * size }),
  'Row groups': size => ({ table: 'flat', scale: 0.05 * size, rowGroupRows: 500 }),
  Columns: size => ({ table: 'wide', scale: 1, width: 500 * size }),
  Files: size => ({ table: 'firehose', scale: size / 3 }),
}

export async function run(options) {
  const grown = []
  for (const [name, recipeAt] of Object.entries(DIMENSIONS)) {
    const label = name.toLowerCase().replace(' ', '-')
    if (!options.selects(label)) continue
    const entrants = []
    for (const size of [1, 10]) {
      const recipe = recipeAt(size)
      const file = await generatedFile(`${label}-${size}`, { ...recipe, scale: recipe.scale * options.scale }, options)
      entrants.push(intarsiaTask('stream', { file }, { name: `intarsia ×${size}` }))
    }
    const result = await race(label, entrants, { ...options, runs: options.runs * 2 })
    const [usual, tenfold] = entrants.map(entrant => result(entrant.name))
    grown.push({ name, usual, tenfold, growth: times(tenfold.ms / usual.ms) })
  }
  const huge = options.selects('huge') && (options.readers?.includes('intarsia') ?? true) && (await streamHuge(options))
  const hugeNote =
    huge &&
    `A file of ${huge.size} takes ${(huge.ms / 1000).toFixed(1)} s, with at most ${Math.round(huge.residentBytes / 1e6)} MB resident.`
  return [
    {
      title: 'Iterating over all batches, at ten times the size',
      note: `The usual jobs are 200,000 nested rows, 200 row groups, 500 columns and 200 files. ${hugeNote || ''}`,
      sideways: true,
      columns: ['Dimension', 'Usual', 'Ten times', 'Growth'],
      rows: grown.map(({ name, usual, tenfold, growth }) => [name, ms(usual.ms), ms(tenfold.ms), growth]),
    },
    targets([
      ...grown.map(({ name, growth }) => atMost(`${name}: growth in time`, growth, 11)),
      huge && atMost(`${huge.size}: resident`, megabytes(huge.residentBytes), 200),
    ]),
  ]
}

/** The file repeats the row groups of list_struct, and is deleted afterwards. */
async function streamHuge(options) {
  const source = await workloadFile('list_struct', 'snappy', options)
  return withScratchFolder(options, async folder => {
    const file = join(folder, 'huge.parquet')
    const rows = await writeRepeated(source, Math.ceil((HUGE_BYTES * options.scale) / statSync(source).size), file)
    const result = (await race('huge', [intarsiaTask('stream', { file })], { ...options, runs: 1 }))('intarsia')
    if (result.details.rows !== rows) throw new Error(`The huge file gave ${result.details.rows} rows of ${rows}`)
    return { ...result, size: `${(statSync(file).size / 1e9).toFixed(1)} GB` }
  })
}
