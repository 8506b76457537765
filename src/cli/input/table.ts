// The flags that choose a Delta or Iceberg table's state.
import type { OpenOptions } from '../../dataset/options.ts'
import type { Arguments, Flags } from '../arguments.ts'
import { UsageError } from '../failure.ts'

export const TABLE_FLAGS: Flags = {
  version: { value: 'N', help: 'Read this version of a Delta table' },
  snapshot: { value: 'ID', help: 'Read this snapshot of an Iceberg table' },
  'as-of': {
    value: 'TIME',
    help: 'Read a table as it was then, such as 2025-01-31T10:00; in UTC unless it has an offset',
  },
  'table-format': {
    choices: ['delta', 'iceberg', 'parquet'],
    help: 'Default: by what the folder holds. parquet reads every file, even those that a table has removed',
  },
  'allow-location': { value: 'FOLDER', help: "Read a table's files in this folder outside it; may be repeated" },
}

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?)?)?$/i

export function tableOptionsOf(args: Arguments): OpenOptions {
  const [snapshotId, time] = [args.text('snapshot'), args.text('as-of')]
  if (snapshotId !== undefined && !/^-?\d+$/.test(snapshotId)) {
    throw new UsageError(`--snapshot takes an id that intarsia history lists, not "${snapshotId}"`)
  }
  return {
    format: args.text('table-format') as OpenOptions['format'],
    version: args.wholeNumber('version'),
    snapshotId,
    asOf: time === undefined ? undefined : parseTime(time),
    allowedLocations: args.has('allow-location') ? args.all('allow-location') : undefined,
  }
}

function parseTime(text: string): Date {
  const [, day, clock = '00:00', hours = '+00', minutes = '00'] = TIME.exec(text.trim()) ?? []
  const time = new Date(`${day}T${clock}${hours}:${minutes}`)
  // Date takes 30 February for a day in March.
  if (!Number.isNaN(time.getTime()) && new Date(day).toISOString().startsWith(day)) return time
  throw new UsageError(`--as-of takes a time such as 2025-01-31 or 2025-01-31T10:00:00+01:00, not "${text}"`)
}
