// The flags that say how rows are written as text, and the printing of rows by them.
import { fstatSync } from 'node:fs'
import { onDemand } from '../../common/on-demand.ts'
import type { Arguments, Flags } from '../arguments.ts'
import { flatten } from '../formats/flatten.ts'
import { type BatchStream, encodeRows, type TextFormat } from '../formats/text.ts'
import type { ValueStyle } from '../formats/vector-writers.ts'
import { type ReportProgress, withProgress } from './progress.ts'
import { writeStdout } from './stdout.ts'
import { styleOf, widthOf } from './terminal.ts'

/** Aligned tables load on demand: measuring their text needs Unicode data, which output to a pipe does without. */
const loadTable = onDemand('aligned tables', () => import('../formats/table.ts'))

export const LENIENT_FLAG: Flags = { lenient: { help: 'Write the bytes of a string that are not UTF-8 as U+FFFD' } }

/** The flags that change the values in text output. Arrow output refuses them. */
export const VALUE_FLAGS: Flags = {
  flatten: { help: 'Give each field of a struct its own column, as in shop.name' },
  'no-header': { help: 'Leave out the column names of CSV, TSV and tables' },
  int64: { choices: ['string', 'number'], help: '64-bit integers in JSON (default: string)' },
  decimals: { choices: ['string', 'number'], help: 'Decimals in JSON (default: string)' },
  intervals: { choices: ['base64', 'iso'], help: 'iso writes durations such as P1M2DT3H (default: base64)' },
  ...LENIENT_FLAG,
}

export const TEXT_FLAGS: Flags = {
  ...VALUE_FLAGS,
  'no-formula-guard': { help: "In CSV and TSV, put no ' before text that a spreadsheet would run as a formula" },
}

export const PRINT_FLAGS: Flags = {
  format: { short: 'f', choices: ['table', 'ndjson', 'json', 'csv', 'tsv'], help: 'How to write the rows' },
  json: { help: 'The same as --format json' },
  wide: { help: 'Do not cut a table to the width of the terminal' },
  ...TEXT_FLAGS,
}

export async function printRows(args: Arguments, rows: BatchStream): Promise<void> {
  const { stdout } = process
  const format = args.text('format') ?? (args.has('json') ? 'json' : stdout.isTTY ? 'table' : 'ndjson')
  const chunks =
    format === 'table'
      ? (await loadTable()).encodeTable(shapedRows(args, rows), {
          ...textOptionsOf(args),
          width: args.has('wide') ? Number.POSITIVE_INFINITY : widthOf(stdout),
          style: styleOf(stdout),
        })
      : encodeText(args, rows, format as TextFormat, stdout.isTTY)
  for await (const chunk of chunks) await writeStdout(chunk)
}

/** Shows progress only if standard output is a file. Rows on the screen, directly or through a pager, would be drawn over. */
export function withProgressBesideRows(
  args: Arguments,
  work: (report?: ReportProgress) => Promise<void>,
): Promise<void> {
  return fstatSync(1).isFile() ? withProgress(args, work) : work()
}

export function encodeText(
  args: Arguments,
  rows: BatchStream,
  format: TextFormat,
  isTerminal: boolean,
): AsyncGenerator<Uint8Array> {
  const guardFormulas = !args.has('no-formula-guard')
  return encodeRows(shapedRows(args, rows), format, { ...textOptionsOf(args), guardFormulas, isTerminal })
}

function shapedRows(args: Arguments, rows: BatchStream): BatchStream {
  return args.has('flatten') ? flatten(rows) : rows
}

function textOptionsOf(args: Arguments): ValueStyle & { omitsHeader: boolean } {
  return {
    int64AsNumber: args.text('int64') === 'number',
    decimalAsNumber: args.text('decimals') === 'number',
    isoIntervals: args.text('intervals') === 'iso',
    lenient: args.has('lenient'),
    omitsHeader: args.has('no-header'),
  }
}
