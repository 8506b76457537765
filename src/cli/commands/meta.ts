import { formatBytes, formatCount, plural } from '../../common/quantities.ts'
import { mapFiles } from '../../dataset/file.ts'
import type { TableInfo } from '../../dataset/table-info.ts'
import { withRunScope } from '../../scan/run-scope.ts'
import { type Arguments, type Command, JSON_FLAG } from '../arguments.ts'
import { UsageError } from '../failure.ts'
import { type ColumnReport, type FileReport, reportFile, summarizeFiles } from '../file-report.ts'
import { type FileList, listFiles, selectNodes, selectWherePresent } from '../input/files.ts'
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
    Output: {
      summary: { help: 'One report for all the files of a folder or table' },
      'row-groups': { help: 'Show the columns of each row group too' },
      ...COLUMNS_FLAG,
      ...JSON_FLAG,
    },
    Input: FILE_FLAGS,
  },
  examples: [
    'intarsia meta orders.parquet',
    'intarsia meta orders.parquet --row-groups --columns id',
    'intarsia meta orders/ --summary',
  ],
  async run(args) {
    const { columns } = scanOptionsOf(args)
    if (args.has('summary') && args.has('row-groups')) throw new UsageError('--summary cannot go with --row-groups')
    const listed = await listFiles(args)
    if (args.has('summary')) return printSummary(args, listed)
    if (listed.files.length === 0 && !args.has('json')) return print('The table has no data files')
    const files: FileReport[] = []
    for (const [i, file] of listed.files.entries()) {
      const loaded = await withRunScope(undefined, scope => file.load(scope))
      const report = await reportFile({ file: loaded, nodes: selectNodes(loaded, columns) })
      if (args.has('json')) files.push(report)
      else await print((i > 0 ? '\n' : '') + describeFile(report, args.has('row-groups')))
    }
    if (args.has('json')) await printJson({ files })
  },
}

async function printSummary(args: Arguments, { files, tables }: FileList): Promise<void> {
  const { columns } = scanOptionsOf(args)
  const loaded = await withRunScope(undefined, scope => mapFiles(files, scope, file => file.load(scope)))
  const { rowGroupRows, ...report } = await summarizeFiles(selectWherePresent(loaded, columns))
  const { numFiles, bytes, writers, numRows } = report
  // A table's version and live rows are shown only if it is the one input, since the totals cover all inputs.
  const dataset = args.positionals.length === 1 ? tables[0] : undefined
  const table = dataset?.table && {
    format: dataset.table.format,
    version: dataset.table.version,
    snapshotId: dataset.table.snapshotId,
    numRows: await dataset.scan().count(),
  }
  if (args.has('json')) return printJson({ table, numRowGroups: rowGroupRows.length, ...report })

  const deleted = table ? numRows - table.numRows : 0
  const facts = [
    ...(table ? [['Table', tableTitle(table)]] : []),
    ['Files', formatCount(numFiles)],
    ['Size', formatBytes(bytes)],
    ...writers.map((writer, i) => [i > 0 ? '' : 'Writer', writer]),
    [
      'Rows',
      formatCount(numRows - deleted) + (deleted > 0 ? `, and ${formatCount(deleted)} deleted but still stored` : ''),
    ],
    ['Row groups', describeRowGroups(rowGroupRows)],
  ]
  const labelled = report.columns.map(column =>
    column.numFiles < numFiles
      ? { ...column, name: `${column.name} (${column.type} in ${plural(column.numFiles, 'file')})` }
      : column,
  )
  await print(
    [factLines(facts), ...(numFiles > 0 ? tablesOf(labelled) : [])].map(lines => lines.join('\n')).join('\n\n'),
  )
}

function tableTitle({ format, version, snapshotId = 'none' }: Omit<TableInfo, 'history'>): string {
  return format === 'delta' ? `Delta, version ${version}` : `Iceberg, snapshot ${snapshotId}`
}

function factLines(facts: readonly string[][]): string[] {
  const { bold } = styleOf(process.stdout)
  return alignRows(facts.map(([label, text]) => [bold(label), escapeControls(text)]))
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
  const blocks = [factLines(facts), ...tablesOf(columns)]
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

/** Lays the columns out as two tables, of storage and of statistics. One line for both would fit few terminals. */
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
