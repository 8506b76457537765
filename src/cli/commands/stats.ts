import { formatCount, plural } from '../../common/quantities.ts'
import { shortestFloat32 } from '../../vectors/values/scalars.ts'
import { type Command, JSON_FLAG } from '../arguments.ts'
import { INPUT_FLAGS, openInput } from '../input/open.ts'
import { QUERY_FLAGS, scanOptionsOf } from '../input/query.ts'
import { alignRows, truncate } from '../output/align.ts'
import { PROGRESS_FLAG, withProgress } from '../output/progress.ts'
import { LENIENT_FLAG } from '../output/rows.ts'
import { print, printJson } from '../output/stdout.ts'
import { escapeControls, styleOf } from '../output/terminal.ts'
import { type LeafProfile, profile } from '../profile.ts'

const TEXT_WIDTH = 24
const MEAN_DIGITS = 6

export const command: Command = {
  description:
    'Read the rows, and show the values, nulls, distinct values, minimum, maximum and mean of each leaf column. ' +
    'Under a list or a map, its items are counted. Long text is cut, except with --json.',
  flags: {
    Output: {
      'no-distinct': { help: 'Do not count distinct values, which takes most of the time and memory' },
      ...LENIENT_FLAG,
      ...JSON_FLAG,
      ...PROGRESS_FLAG,
    },
    Query: QUERY_FLAGS,
    Input: INPUT_FLAGS,
  },
  examples: ['intarsia stats orders.parquet', 'intarsia stats orders/ --columns items --where "total > 100"'],
  async run(args) {
    const options = scanOptionsOf(args)
    const dataset = await openInput(args)
    const { tooManyDistinct, ...report } = await withProgress(args, onProgress =>
      profile(dataset, {
        scan: { ...options, onProgress },
        countsDistinct: !args.has('no-distinct'),
        lenient: args.has('lenient'),
      }),
    )
    if (tooManyDistinct.length > 0) {
      const names = escapeControls(tooManyDistinct.join(', '))
      process.stderr.write(`intarsia: Too many distinct values to count in ${names}; raise --max queryBytes=N\n`)
    }
    if (args.has('json')) return printJson(report)
    const heading = ['column', 'type', 'values', 'nulls', 'distinct', 'min', 'max', 'mean']
    const lines = alignRows([heading.map(styleOf(process.stdout).bold), ...report.columns.map(cellsOf)], [2, 3, 4, 7])
    await print([...lines, '', plural(report.numRows, 'row')].join('\n'))
  },
}

function cellsOf({ name, type, count, nulls, distinct, min, max, mean }: LeafProfile): string[] {
  const bound = (value: unknown): string => {
    if (value === undefined) return '-'
    if (type === 'float32' && typeof value === 'number') return String(shortestFloat32(value))
    if (!/^(string|binary|fixedBinary)/.test(type)) return String(value)
    return truncate(escapeControls(String(value).slice(0, 8 * TEXT_WIDTH)), TEXT_WIDTH) || '""'
  }
  return [
    escapeControls(name),
    escapeControls(type),
    ...[count, nulls, distinct].map(number => (number === undefined ? '-' : formatCount(number))),
    bound(min),
    bound(max),
    String(typeof mean === 'number' ? rounded(mean) : (mean ?? '-')),
  ]
}

/** Shortens a mean for the table, dropping only digits after the point. */
function rounded(mean: number): number {
  return Math.abs(mean) < 10 ** MEAN_DIGITS ? Number(mean.toPrecision(MEAN_DIGITS)) : Math.round(mean)
}
