// Whole processes, from start to exit: the command line.
import { createReadStream, statSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { workloadFile } from '../files/files.mjs'
import { withScratchFolder, writeRepeated } from '../files/repeat.mjs'
import { commandEntrant } from '../harness/commands.mjs'
import { Digest } from '../harness/digest.mjs'
import { race } from '../harness/race.mjs'
import { atLeast, atMost, megabytes, ms, targets, times } from '../harness/tables.mjs'

export const title = 'The command line'

const pathOf = relative => fileURLToPath(new URL(relative, import.meta.url))
const CLI = pathOf('../../dist/node/cli.js')
const EMPTY = commandEntrant('node', ['-e', '0'])
const LARGE_BYTES = 1e9
/** These runs are short, so there are more of them. */
const RUNS_FACTOR = 3

export async function run(options) {
  const parts = await withScratchFolder(options, async folder => {
    const measured = []
    for (const [name, measure] of Object.entries({ head, convert })) {
      if (options.selects(name)) measured.push(await measure(folder, options))
    }
    return measured
  })
  return [
    targets(parts.flatMap(part => part.goals)),
    {
      title: 'The command line, from start to exit',
      note: 'Snappy files of `list_struct`. NDJSON goes to a file; hyparquet converts one row group at a time.',
      columns: ['Job', 'Time', 'Peak resident'],
      rows: parts.flatMap(part => part.rows),
    },
  ]
}

async function head(folder, options) {
  const source = await workloadFile('list_struct', 'snappy', options)
  const file = join(folder, 'large.parquet')
  await writeRepeated(source, Math.ceil((LARGE_BYTES * options.scale) / statSync(source).size), file)
  const entrants = [EMPTY, commandEntrant('intarsia', [CLI, 'head', file])]
  const result = await race('head', entrants, { ...options, runs: options.runs * RUNS_FACTOR })
  const share = times(result('intarsia').ms / (3 * result('node').ms + 100))
  return {
    goals: [atMost('`intarsia head` over three empty processes plus 100 ms', share, 1)],
    rows: [
      ['`node -e 0`', ms(result('node').ms), ''],
      [`\`intarsia head\` on ${(statSync(file).size / 1e9).toFixed(1)} GB`, ms(result('intarsia').ms), ''],
    ],
  }
}

async function convert(folder, options) {
  const file = await workloadFile('list_struct', 'snappy', options)
  const entrant = (name, args) =>
    commandEntrant(name, args, { output: join(folder, name), digest: digestNdjson, memory: true })
  const entrants = [
    entrant('intarsia', [CLI, 'convert', file, '--format', 'ndjson']),
    entrant('hyparquet', [pathOf('../programs/hyparquet-ndjson.mjs'), file]),
  ]
  const result = await race('convert', entrants, { ...options, leastRuns: 1 })
  const [own, peer] = [result('intarsia'), result('hyparquet')]
  return {
    goals: [
      atLeast('`intarsia convert` against hyparquet', times(peer.ms / own.ms), 3),
      atMost('`intarsia convert`: resident', megabytes(own.residentBytes), 250),
    ],
    rows: [
      ['`intarsia convert` to NDJSON', ms(own.ms), megabytes(own.residentBytes)],
      ['hyparquet with `JSON.stringify`', ms(peer.ms), megabytes(peer.residentBytes)],
    ],
  }
}

/** A 64-bit integer may be written with or without quotes. */
async function digestNdjson(path) {
  const digest = new Digest()
  for await (const line of createInterface({ input: createReadStream(path) })) {
    digest.addRowsAt(1, () => JSON.parse(line.replace(/"(\d+)"/g, '$1')))
  }
  return digest
}
