import { fstatSync } from 'node:fs'
import { onDemand } from '../../common/on-demand.ts'
import type { Arguments, Command } from '../arguments.ts'
import { CSV_FLAGS, encodeRows, TEXT_SCAN, type TextFormat } from '../formats/text.ts'
import { INPUT_FLAGS, openInput } from '../input/open.ts'
import { EXTRA_COLUMN_FLAGS, QUERY_FLAGS, scanOptionsOf } from '../input/query.ts'
import { PROGRESS_FLAG, type ReportProgress, withProgress } from '../output/progress.ts'
import { writeStdout } from '../output/stdout.ts'
import { styleOf, widthOf } from '../output/terminal.ts'

/** Measuring text for a terminal needs Unicode tables, which output to a pipe does without. */
const loadTable = onDemand('aligned tables', () => import('../formats/table.ts'))

export const cat: Command = {
  description: 'Print rows: as an aligned table on a terminal, and as one JSON object a line anywhere else.',
  flags: {
    Output: {
      format: { short: 'f', choices: ['table', 'ndjson', 'json', 'csv'], help: 'How to write the rows' },
      json: { help: 'The same as --format json' },
      wide: { help: 'Do not cut a table to the width of the terminal' },
      ...CSV_FLAGS,
      ...EXTRA_COLUMN_FLAGS,
      ...PROGRESS_FLAG,
    },
    Query: QUERY_FLAGS,
    Input: INPUT_FLAGS,
  },
  examples: [
    'intarsia cat orders.parquet --columns id,items.price --limit 100',
    `intarsia cat orders/ --where "shop.country = 'NO'" --format csv`,
    'intarsia cat https://example.com/orders.parquet | jq .id',
  ],
  run: args => printRows(args),
}

export const head: Command = {
  ...cat,
  description: 'Print the first 10 rows, or as many as --limit says. In all else this is cat.',
  examples: [
    'intarsia head orders.parquet',
    'intarsia head orders.parquet -n 3 --format json',
    'intarsia head s3://bucket/orders/ --where "any(items.price > 100)"',
  ],
  run: args => printRows(args, 10),
}

async function printRows(args: Arguments, defaultLimit?: number): Promise<void> {
  const { stdout } = process
  const format = args.text('format') ?? (args.has('json') ? 'json' : stdout.isTTY ? 'table' : 'ndjson')
  const options = scanOptionsOf(args)
  const dataset = await openInput(args)
  const print = async (onProgress?: ReportProgress): Promise<void> => {
    const scan = dataset.scan({ ...TEXT_SCAN, ...options, limit: options.limit ?? defaultLimit, onProgress })
    const chunks =
      format === 'table'
        ? (await loadTable()).encodeTable(scan, {
            width: args.has('wide') ? Number.POSITIVE_INFINITY : widthOf(stdout),
            style: styleOf(stdout),
          })
        : encodeRows(scan, format as TextFormat, {
            guardFormulas: !args.has('no-formula-guard'),
            isTerminal: stdout.isTTY,
          })
    for await (const chunk of chunks) await writeStdout(chunk)
  }
  // Rows on the screen, directly or through a pager, would be drawn over by a bar.
  await (fstatSync(1).isFile() ? withProgress(args, print) : print())
}
