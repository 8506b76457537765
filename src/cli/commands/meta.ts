import { formatBytes, formatCount, plural } from '../../common/quantities.ts'
import { withRunScope } from '../../scan/run-scope.ts'
import { type Command, JSON_FLAG } from '../arguments.ts'
import { type ColumnReport, type FileReport, reportFile } from '../file-report.ts'
import { listFiles, selectNodes } from '../input/files.ts'
import { FILE_FLAGS } from '../input/open.ts'
import { COLUMNS_FLAG, scanOptionsOf } from '../input/query.ts'
import { alignRows, truncate } from '../output/align.ts'
import { print, printJson } from '../output/stdout.ts'
import { escapeControls, styleOf } from '../output/terminal.ts'

const BOUND_WIDTH = 40
const VALUE_WIDTH = 48

export const command: Command = {
  description:
    "Show each file's writer and row groups, and the size, codec, encodings and statistics of each leaf column. " +
    'Only footers are read. Long text is cut, except with --json.',
  flags: {
    Output: { 'row-groups': { help: 'Show the columns of each row group too' }, ...COLUMNS_FLAG, ...JSON_FLAG },
    Input: FILE_FLAGS,
  },
  examples: ['intarsia meta orders.parquet', 'intarsia meta orders.parquet --row-groups --columns id'],
  async run(args) {
    const { columns } = scanOptionsOf(args)
    const files: FileReport[] = []
    for (const [i, file] of (await listFiles(args)).entries()) {
      const loaded = await withRunScope(undefined, scope => file.load(scope))
      const report = await reportFile(loaded, selectNodes(loaded, columns))
      if (args.has('json')) files.push(report)
      else await print((i > 0 ? '\n' : '') + describeFile(report, args.has('row-groups')))
    }
    if (args.has('json')) await printJson({ files })
  },
}

function describeFile(report: FileReport, withRowGroups: boolean): string {
  const { bold } = styleOf(process.stdout)
  const { file, bytes, createdBy, numRows, isEncrypted, keyValues, columns, rowGroups } = report
  const facts = [
    ['File', file],
    ['Size', formatBytes(bytes) + (isEncrypted ? ', encrypted' : '')],
    ['Writer', createdBy ?? 'not recorded'],
    ['Rows', formatCount(numRows)],
    ['Row groups', describeRowGroups(rowGroups.map(group => group.numRows))],
    ...Object.entries(keyValues).map(([key, value], i) => [
      i === 0 ? 'Metadata' : '',
      value === null ? key : `${key} = ${truncate(value.slice(0, 8 * VALUE_WIDTH), VALUE_WIDTH)}`,
    ]),
  ]
  const blocks = [alignRows(facts.map(([label, text]) => [bold(label), escapeControls(text)])), ...tablesOf(columns)]
  for (const [i, group] of withRowGroups ? rowGroups.entries() : []) {
    blocks.push([bold(`Row group ${i}: ${plural(group.numRows, 'row')}`)], ...tablesOf(group.columns))
  }
  return blocks.map(lines => lines.join('\n')).join('\n\n')
}

function describeRowGroups(rows: readonly number[]): string {
  if (rows.length < 2) return String(rows.length)
  const sorted = [...rows].sort((a, b) => a - b)
  const range = new Set([sorted[0], sorted[rows.length - 1]].map(formatCount))
  return `${formatCount(rows.length)}, of ${[...range].join(' to ')} rows`
}

/** One table for storage and one for statistics, since one line for both would fit few terminals. */
function tablesOf(columns: readonly ColumnReport[]): string[][] {
  const { bold } = styleOf(process.stdout)
  const name = (column: ColumnReport): string => escapeControls(column.name)
  const bound = (value: unknown): string => truncate(escapeControls(String(value ?? '-')), BOUND_WIDTH)
  const storage = columns.map(column => [
    name(column),
    formatBytes(column.compressedBytes),
    formatBytes(column.uncompressedBytes),
    column.codecs.join(', '),
    column.encodings.join(', '),
  ])
  const statistics = columns.map(column => [
    name(column),
    column.nullCount === undefined ? '-' : formatCount(column.nullCount),
    bound(column.min),
    bound(column.max),
    [
      column.hasPageIndex && 'page index',
      column.hasBloomFilter && 'bloom filter',
      column.boundsTrusted === false && 'bounds not trusted',
    ]
      .filter(Boolean)
      .join(', '),
  ])
  return [
    alignRows([['column', 'size', 'raw size', 'codec', 'encodings'].map(bold), ...storage], [1, 2]),
    alignRows([['column', 'nulls', 'min', 'max'].map(bold), ...statistics], [1]),
  ]
}
