// Whole data sets, decoded into columns by every reader: the import, the first read of a process, and a warm read.
import { dataSets, readerArguments, writersNote } from '../files/data-sets.mjs'
import { raceEach } from '../harness/race.mjs'
import { formatNumber } from '../harness/render.mjs'
import { geometricMean, least, meanAndWorst, summaryTargets, targets, times, withSummary } from '../harness/tables.mjs'
import * as readers from '../readers/entrants.mjs'

export const title = 'Reading whole data sets'

const NAMES = {
  intarsia: 'Intarsia',
  pyarrow: 'pyarrow',
  polars: 'Polars',
  duckdb: 'DuckDB',
  'parquet-wasm': 'parquet-wasm',
}

/** `measure` is ms or firstMs. */
const fastest = (peers, measure, { result }) => least(peers.map(name => result(name)[measure]))
const speedUp = (peers, measure) => set => fastest(peers, measure, set) / set.result('intarsia')[measure]
const [warmSpeedUp, firstSpeedUp] = ['ms', 'firstMs'].map(measure => speedUp(readers.NATIVE, measure))

export async function run(options) {
  const native = readers.findNativeReaders(options)
  async function entrantsOf(set) {
    const { schema, ...args } = await readerArguments(set)
    return [readers.intarsia(args), ...native.entrants(args), readers.parquetWasm(args), readers.floor(args)]
  }
  // Small files need many runs to get warm, and large ones cannot afford them.
  const turns = { starts: 3, runs: options.runs * 3, seconds: options.seconds * 0.75 }
  const sets = await raceEach(await dataSets(options), entrantsOf, { ...options, ...turns })
  const names = Object.keys(NAMES).filter(name => sets.some(set => set.result(name).runs > 0))
  const importOf = name => least(sets.map(set => set.result(name).importMs))

  const notes = [
    await writersNote(sets),
    native.note,
    `The peers' imports take ${names
      .slice(1)
      .map(name => `${formatNumber(importOf(name))} ms (${NAMES[name]})`)
      .join(', ')}.`,
    ...sets.flatMap(set => set.result.leftOut),
  ]
  return [
    everyReader('Warm read of each reader, in milliseconds', sets, names, result => result.ms),
    everyReader('First read of each reader, in milliseconds', sets, names, result => result.firstMs),
    everyReader('Peak memory above an idle process, in MB', sets, names, result => Math.round(result.extraBytes / 1e6)),
    { ...mainTable(sets), note: notes.join(' '), headline: headlineOf(sets), chart: chartOf(sets, names) },
    targets([
      ...summaryTargets('Warm, against the fastest native reader', sets.map(warmSpeedUp), 1.6, 0.7),
      ...summaryTargets('First read, against the fastest native reader', sets.map(firstSpeedUp), 0.9, 0.35),
    ]),
  ]
}

function mainTable(sets) {
  const rowOf = set => {
    const { importMs, firstMs, ms } = set.result('intarsia')
    const natives = ['firstMs', 'ms'].map(measure => fastest(readers.NATIVE, measure, set))
    const ratios = [firstSpeedUp, warmSpeedUp].map(ratioOf => times(ratioOf(set)))
    return [set.name, importMs, firstMs, ms, set.result('floor').ms, ...natives, ...ratios]
  }
  return {
    title: '`toTable()` in milliseconds, beside the fastest native reader',
    sideways: true,
    columns: [
      'Data set',
      'Import',
      'First read',
      'Warm',
      'Floor',
      'Native, first',
      'Native, warm',
      'Speed-up, first',
      'Speed-up, warm',
    ],
    rows: withSummary(sets.map(rowOf)),
  }
}

function everyReader(title, sets, names, cellOf) {
  const rows = sets.map(set => [set.name, ...names.map(name => cellOf(set.result(name)))])
  return { title, detail: true, columns: ['Data set', ...names], rows }
}

function headlineOf(sets) {
  const against = peers => ['ms', 'firstMs'].map(measure => meanAndWorst(sets.map(speedUp(peers, measure))))
  const lost = ratioOf => {
    const names = sets.filter(set => ratioOf(set) < 1).map(set => `\`${set.name}\``)
    return names.length > 0 ? new Intl.ListFormat('en-GB').format(names) : 'none'
  }
  return {
    native: against(readers.NATIVE),
    parquetWasm: against(['parquet-wasm']),
    losses: `Warm, a native reader is ahead on ${lost(warmSpeedUp)}; in a first read, on ${lost(firstSpeedUp)}.`,
  }
}

function chartOf(sets, names) {
  if (names[0] !== 'intarsia') return undefined
  const panel = (name, timeOf) => ({
    name,
    bars: names
      .map(reader => ({ name: NAMES[reader], warm: timeOf(reader, 'ms'), first: timeOf(reader, 'firstMs') }))
      .filter(bar => !Number.isNaN(bar.warm)),
  })
  return {
    title: 'Milliseconds to decode a whole data set into columns',
    subtitle:
      'Solid: warm. Pale: the first read of a process. Shorter is better. One thread; each panel has its own scale.',
    panels: [
      panel('Geometric mean', (reader, measure) => geometricMean(sets.map(set => set.result(reader)[measure]))),
      ...sets.map(set => panel(set.name, (reader, measure) => set.result(reader)[measure])),
    ],
  }
}
