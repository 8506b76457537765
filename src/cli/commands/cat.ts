// The commands that print rows as they are.
import type { Dataset } from '../../dataset/dataset.ts'
import type { ScanOptions } from '../../scan/options.ts'
import type { Arguments, Command } from '../arguments.ts'
import { TEXT_SCAN } from '../formats/text.ts'
import { INPUT_FLAGS, openInput } from '../input/open.ts'
import { EXTRA_COLUMN_FLAGS, QUERY_FLAGS, scanOptionsOf } from '../input/query.ts'
import { PROGRESS_FLAG } from '../output/progress.ts'
import { PRINT_FLAGS, printRows, withProgressBesideRows } from '../output/rows.ts'

const DEFAULT_ROWS = 10

export const cat: Command = {
  description: 'Print rows: as an aligned table on a terminal, and as one JSON object a line anywhere else.',
  flags: {
    Output: { ...PRINT_FLAGS, ...EXTRA_COLUMN_FLAGS, ...PROGRESS_FLAG },
    Query: QUERY_FLAGS,
    Input: INPUT_FLAGS,
  },
  examples: [
    'intarsia cat orders.parquet --columns id,items.price --limit 100',
    `intarsia cat orders/ --where "shop.country = 'NO'" --format csv`,
    'intarsia cat https://example.com/orders.parquet | jq .id',
  ],
  run: args => printScan(args, () => ({})),
}

export const head: Command = {
  ...cat,
  description: 'Print the first 10 rows, or as many as --limit says. In all else this is cat.',
  examples: [
    'intarsia head orders.parquet',
    'intarsia head orders.parquet -n 3 --format json',
    'intarsia head orders.parquet --sort "total DESC"',
    'intarsia head s3://bucket/orders/ --where "any(items.price > 100)"',
  ],
  run: args => printScan(args, ({ limit = DEFAULT_ROWS }) => ({ limit })),
}

export const tail: Command = {
  description: 'Print the last 10 rows that cat would print, or as many as --limit says.',
  flags: { ...cat.flags, Query: { ...QUERY_FLAGS, limit: { ...QUERY_FLAGS.limit, help: 'Print the last N rows' } } },
  examples: ['intarsia tail orders.parquet', 'intarsia tail logs/ -n 3 --where "status >= 500"'],
  run: args =>
    printScan(args, async ({ limit = DEFAULT_ROWS, offset = 0, ...options }, dataset) => {
      const rows = await dataset.scan(options).count()
      return { offset: Math.max(offset, rows - limit), limit }
    }),
}

const { offset: _, ...SAMPLE_FLAGS } = QUERY_FLAGS

export const sample: Command = {
  description:
    'Print 10 rows drawn at random from those that pass the filter, or as many as --limit says, in file order.',
  flags: {
    ...cat.flags,
    Query: {
      ...SAMPLE_FLAGS,
      limit: { ...QUERY_FLAGS.limit, help: 'Draw N rows' },
      seed: { value: 'N', help: 'Draw the same rows each time' },
    },
  },
  examples: ['intarsia sample orders.parquet', 'intarsia sample orders/ -n 1000 --seed 42 --format csv'],
  run(args) {
    const seed = args.wholeNumber('seed')
    return printScan(args, ({ limit = DEFAULT_ROWS }) => ({ sample: { rows: limit, seed }, limit: undefined }))
  },
}

/** Opens the input and prints its rows. `choose` gives the scan options that replace those of the flags. */
async function printScan(
  args: Arguments,
  choose: (given: ScanOptions, dataset: Dataset) => ScanOptions | Promise<ScanOptions>,
): Promise<void> {
  const options = scanOptionsOf(args)
  const dataset = await openInput(args)
  await withProgressBesideRows(args, async onProgress =>
    printRows(args, dataset.scan({ ...TEXT_SCAN, ...options, ...(await choose(options, dataset)), onProgress })),
  )
}
