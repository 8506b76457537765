import type { Predicate } from '../filter/predicate.ts'
import type { Path } from '../schema/resolve.ts'
import { checkOptions, oneOf, type Rule, SIGNAL, typed } from './check-options.ts'

/** How a batch gets from the worker that decoded it to its consumer. */
export type TransferMode = 'handle' | 'transfer' | 'ipc'

/** Who takes a scan's batches: the caller's own code, `BatchCache.import` or `shuffle`. */
export type Consumer = 'caller' | 'cache' | 'shuffle'

export interface ScanOptions {
  columns?: readonly Path[]
  where?: Predicate | string
  /** Counted after the filter. */
  offset?: number
  limit?: number
  /** Name of an extra int64 column: the row's 0-based position in its file, or in its cached table. */
  rowNumber?: string
  /** Name of an extra string column: the row's file. */
  fileName?: string
  /** A batch ends at whichever comes first. It holds whole rows, and at least one. Defaults: 65,536 and 32 MiB. */
  batchRows?: number
  batchBytes?: number
  /** Default 'expand': a string column is always a BytesVector. With 'keep' any batch may hold a DictionaryVector. */
  dictionaries?: 'expand' | 'keep'
  /** Default 'aligned'. */
  structLayout?: 'aligned' | 'compact'
  /** Both give the same results. */
  engine?: 'vectorized' | 'row'
  /** `false` ignores statistics, indexes and bloom filters. */
  pruning?: boolean
  /** Default 0: the caller's thread. */
  workers?: number | 'auto'
  /** How batches leave the workers. Default 'auto': the cheapest way that their consumer allows. */
  transfer?: TransferMode | 'auto'
  signal?: AbortSignal
  onProgress?(progress: Progress): void
}

export interface Progress {
  /** Returned so far. */
  rows: number
  /** Fetched so far. */
  bytes: number
  /** The stored size of the columns that are read, where it is known without reading more footers. */
  totalBytes?: number
}

const isCount = (value: unknown, least: number): boolean =>
  (Number.isInteger(value) || value === Number.POSITIVE_INFINITY) && (value as number) >= least
const count = (least: number): Rule => [`a whole number, ${least} or more`, value => isCount(value, least)]

const rules = (): Record<keyof ScanOptions, Rule> => ({
  columns: ['an array of column paths', Array.isArray],
  where: ['a predicate or filter text', value => typeof value === 'string' || typeof value === 'object'],
  offset: count(0),
  limit: count(0),
  rowNumber: typed('string'),
  fileName: typed('string'),
  batchRows: count(1),
  batchBytes: ['a number above 0', value => typeof value === 'number' && value > 0],
  dictionaries: oneOf('expand', 'keep'),
  structLayout: oneOf('aligned', 'compact'),
  engine: oneOf('vectorized', 'row'),
  pruning: typed('boolean'),
  workers: [
    "'auto' or a whole number, 0 or more",
    value => value === 'auto' || (Number.isInteger(value) && isCount(value, 0)),
  ],
  transfer: oneOf('auto', 'handle', 'transfer', 'ipc'),
  signal: SIGNAL,
  onProgress: typed('function'),
})

export function checkScanOptions(options: ScanOptions): void {
  checkOptions('scan', options, rules())
}
