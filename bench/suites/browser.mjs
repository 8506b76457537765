// Whole data sets in Chromium: the first read of a page, and a warm one.
import { fileURLToPath } from 'node:url'
import { dataSets } from '../files/data-sets.mjs'
import { launchChromium } from '../harness/chromium.mjs'
import { raceEach } from '../harness/race.mjs'
import { meanAndWorst, summaryTargets, targets, times, withSummary } from '../harness/tables.mjs'
import * as readers from '../readers/entrants.mjs'

export const title = 'In Chromium'

const module = new URL('../readers/page.mjs', import.meta.url)
const binary = fileURLToPath(import.meta.resolve('parquet-wasm/esm/parquet_wasm_bg.wasm'))

export async function run(options) {
  const sets = await dataSets(options)
  const browser = await launchChromium(module, [binary, ...sets.flatMap(set => set.files)])
  if (!browser) throw new Error('Chromium is not on the PATH')
  const inPage = task => ({ module, task, start: browser.start })
  const entrantsOf = ({ files }) => [
    readers.intarsia({ files }, inPage('intarsia')),
    readers.parquetWasm({ files, binary }, inPage('parquetWasm')),
  ]
  const turns = { starts: 2, runs: options.runs * 2, seconds: options.seconds / 4 }
  await raceEach(sets, entrantsOf, { ...options, ...turns }).finally(browser.close)

  const [warm, first] = ['ms', 'firstMs'].map(measure =>
    sets.map(({ result }) => result('parquet-wasm')[measure] / result('intarsia')[measure]),
  )
  const rowOf = ({ name, result }, index) => {
    const { firstMs, ms } = result('intarsia')
    return [name, firstMs, ms, times(first[index]), times(warm[index])]
  }
  const note = `Against ${readers.packageVersion('parquet-wasm')}. The files are in memory beforehand, and so is parquet-wasm's compiled module; Intarsia's first read includes loading and compiling its kernels and codecs.`
  return [
    {
      title: `\`toTable()\` in Chromium ${browser.version.split('.')[0]}, in milliseconds`,
      note: [note, ...sets.flatMap(set => set.result.leftOut)].join(' '),
      sideways: true,
      columns: ['Data set', 'First read', 'Warm', 'Speed-up, first', 'Speed-up, warm'],
      rows: withSummary(sets.map(rowOf)),
      headline: { browser: [warm, first].map(meanAndWorst) },
    },
    targets([...summaryTargets('Warm', warm, 4), ...summaryTargets('First read', first, 2)]),
  ]
}
