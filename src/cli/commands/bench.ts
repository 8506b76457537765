import { formatBytes, formatCount, plural } from '../../common/quantities.ts'
import type { Scan } from '../../query/scan.ts'
import { type Command, JSON_FLAG } from '../arguments.ts'
import { INPUT_FLAGS, openInput } from '../input/open.ts'
import { PRUNING_FLAG, SELECTION_FLAGS, scanOptionsOf } from '../input/query.ts'
import { alignRows } from '../output/align.ts'
import { PROGRESS_FLAG, withProgress } from '../output/progress.ts'
import { print, printJson } from '../output/stdout.ts'
import { styleOf } from '../output/terminal.ts'

const MAX_RUNS = 10
/** Without --runs, an engine starts no new run after this long. */
const BUDGET_MS = 3000

interface Timing {
  readonly rows: number
  readonly bytesRead: number
  readonly runs: number
  /** The time of the fastest run. */
  readonly milliseconds: number
}

export const command: Command = {
  description:
    'Time both readers on your own file, on one thread. Each decodes the rows into vectors; the fastest run counts. ' +
    'On a large file, --limit keeps it short.',
  flags: {
    Output: {
      runs: { value: 'N', help: `Runs of each reader (default: up to ${MAX_RUNS}, within ${BUDGET_MS / 1000} s)` },
      ...JSON_FLAG,
      ...PROGRESS_FLAG,
    },
    Query: { ...SELECTION_FLAGS, ...PRUNING_FLAG },
    Input: INPUT_FLAGS,
  },
  examples: ['intarsia bench orders.parquet', 'intarsia bench orders.parquet --columns items --limit 1000000'],
  async run(args) {
    const options = scanOptionsOf(args)
    const runs = args.wholeNumber('runs', 1)
    const dataset = await openInput(args)
    const [vectorized, row] = await withProgress(args, async onProgress => [
      await time(dataset.scan({ ...options, onProgress, engine: 'vectorized' }), runs),
      await time(dataset.scan({ ...options, onProgress, engine: 'row' }), runs),
    ])
    const speedup = row.milliseconds / vectorized.milliseconds
    if (args.has('json')) return printJson({ vectorized, row, speedup })
    const heading = ['reader', 'time', 'rows/s', 'input/s', 'runs'].map(styleOf(process.stdout).bold)
    const table = alignRows([heading, cellsOf('vectorized', vectorized), cellsOf('row-based', row)], [1, 2, 3, 4])
    const verdict = `The vectorized reader is ${speedup.toFixed(1)} times as fast on ${plural(row.rows, 'row')}.`
    await print([...table, '', verdict].join('\n'))
  },
}

async function time(scan: Scan, wantedRuns: number | undefined): Promise<Timing> {
  const deadline = performance.now() + (wantedRuns ? Number.POSITIVE_INFINITY : BUDGET_MS)
  let milliseconds = Number.POSITIVE_INFINITY
  for (let runs = 1; ; runs++) {
    const started = performance.now()
    const run = scan.run()
    for await (const _ of run);
    const ended = performance.now()
    milliseconds = Math.min(milliseconds, ended - started)
    if (runs === (wantedRuns ?? MAX_RUNS) || ended > deadline) {
      return { rows: run.metrics.rowsReturned, bytesRead: run.metrics.bytesRead, runs, milliseconds }
    }
  }
}

function cellsOf(name: string, { rows, bytesRead, runs, milliseconds }: Timing): string[] {
  const perSecond = 1000 / milliseconds
  const shown = milliseconds < 100 ? milliseconds.toFixed(1) : formatCount(milliseconds)
  return [name, `${shown} ms`, formatCount(rows * perSecond), formatBytes(bytesRead * perSecond), String(runs)]
}
