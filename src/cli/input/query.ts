import type { ScanOptions } from '../../scan/options.ts'
import type { Arguments, Flags } from '../arguments.ts'
import { UsageError } from '../failure.ts'

export const COLUMNS_FLAG: Flags = {
  columns: { short: 'c', value: 'A,B.C', help: 'Only these columns. Dots go into nested ones; "quote" odd names' },
}

export const SELECTION_FLAGS: Flags = {
  ...COLUMNS_FLAG,
  where: { short: 'w', value: 'FILTER', help: `Only rows that pass, as in "id > 9 AND shop.country = 'NO'"` },
  sort: { short: 's', value: 'KEYS', help: 'Order the rows, as in "total DESC, shop.name NULLS FIRST"' },
  offset: { value: 'N', help: 'Skip N rows, counted after the filter and the order' },
  limit: { short: 'n', value: 'N', help: 'Stop after N rows' },
}

export const ENGINE_FLAG: Flags = {
  engine: { choices: ['vectorized', 'row'], help: 'The reader to use (default: vectorized)' },
}

export const PRUNING_FLAG: Flags = { 'no-pruning': { help: 'Ignore statistics, page indexes and bloom filters' } }

export const QUERY_FLAGS: Flags = {
  ...SELECTION_FLAGS,
  ...PRUNING_FLAG,
  ...ENGINE_FLAG,
  workers: { value: 'N|auto', help: 'Decode on other threads (default: 0)' },
}

export const EXTRA_COLUMN_FLAGS: Flags = {
  'row-number': { value: 'NAME', help: "Add a column with each row's position in its file" },
  'file-name': { value: 'NAME', help: "Add a column with each row's file" },
}

export function scanOptionsOf(args: Arguments): ScanOptions {
  if (args.all('where').length > 1) throw new UsageError('--where can be given once; join conditions with AND or OR')
  return {
    columns: args.has('columns') ? args.all('columns').flatMap(splitColumns) : undefined,
    where: args.text('where'),
    orderBy: args.has('sort') ? args.all('sort').join(', ') : undefined,
    offset: args.wholeNumber('offset'),
    limit: args.wholeNumber('limit'),
    rowNumber: args.text('row-number'),
    fileName: args.text('file-name'),
    engine: args.text('engine') as ScanOptions['engine'],
    pruning: !args.has('no-pruning'),
    workers: args.text('workers') === 'auto' ? 'auto' : args.wholeNumber('workers'),
  }
}

/** Splits at the commas outside quotes. The quotes stay, for the library reads them along with the dots. */
export function splitColumns(text: string): string[] {
  const paths = ['']
  for (const [piece] of text.matchAll(/(?<=^|[,.]|,\s+)"(?:[^"]|"")*"|[\s\S]/g)) {
    if (piece === ',') paths.push('')
    else paths[paths.length - 1] += piece
  }
  if (paths.some(path => path.trim() === '')) throw new UsageError(`A column name is missing in "${text}"`)
  return paths.map(path => path.trim())
}
