import { type Command, JSON_FLAG } from '../arguments.ts'
import { UsageError } from '../failure.ts'
import { FILE_FLAGS, openInput } from '../input/open.ts'
import { alignRows } from '../output/align.ts'
import { print, printJson } from '../output/stdout.ts'
import { escapeControls, styleOf } from '../output/terminal.ts'

export const command: Command = {
  usage: ['TABLE [OPTIONS]'],
  description:
    'List the versions of a Delta table or the snapshots of an Iceberg table, newest first. ' +
    'A * marks the one that other commands read, given the same options.',
  flags: {
    Output: { limit: { short: 'n', value: 'N', help: 'Only the newest N' }, ...JSON_FLAG },
    Input: FILE_FLAGS,
  },
  examples: ['intarsia history s3://lake/orders', 'intarsia history orders/ --as-of 2025-01-31'],
  async run(args) {
    const limit = args.wholeNumber('limit')
    const { table } = await openInput(args)
    if (!table) throw new UsageError('Only a Delta or Iceberg table has a history, and this is plain Parquet')
    const { format, version, snapshotId } = table
    const history = (await table.history()).slice(0, limit)
    if (args.has('json')) return printJson({ format, version, snapshotId, history })
    const heading = ['', format === 'delta' ? 'version' : 'snapshot', 'time', 'operation']
    const rows = history.map(entry => [
      entry.version === version && entry.snapshotId === snapshotId ? '*' : '',
      String(entry.version ?? entry.snapshotId),
      entry.timestamp?.toJSON() ?? '-',
      escapeControls(entry.operation ?? '-'),
    ])
    await print(alignRows([heading.map(styleOf(process.stdout).bold), ...rows], [1]).join('\n'))
  },
}
