import type { Predicate } from '../filter/predicate.ts'
import type { Path } from '../schema/resolve.ts'
import { checkOptions, count, isCount, oneOf, type Rule, SIGNAL, typed } from './check-options.ts'

/** How a batch gets from the worker that decoded it to its consumer. */
export type TransferMode = 'handle' | 'transfer' | 'ipc'

/** Who takes a scan's batches: the caller's own code, `BatchCache.import` or `shuffle`. */
export type Consumer = 'caller' | 'cache' | 'shuffle'

/** How many rows to draw at random, and from which seed. */
export interface SampleOptions {
  /** The size of the sample. Where fewer rows pass the filter, all of them are returned. */
  rows: number
  /** Any finite number. The same seed draws the same rows from the same data. Default: another for each run. */
  seed?: number
}

/** What a scan reads, and in what form it hands it out. */
export interface ScanOptions {
  /** The columns or nested fields to return, such as 'items.price'. Default: all. */
  columns?: readonly Path[]
  /** Keeps the rows that pass a filter: filter text, or a predicate built with `col`. Default: all rows. */
  where?: Predicate | string
  /** Orders the rows by columns or fields of structs, selected or not. Ties keep file order. Default: file order. */
  orderBy?: OrderBy
  /** Keeps so many of the rows that pass the filter, each equally likely, in file order. Default: all rows. */
  sample?: SampleOptions
  /** Rows to leave out at the start, counted after the filter, the sample and the order. Default 0. */
  offset?: number
  /** The most rows to return. Default: no limit. */
  limit?: number
  /** Name of an extra int64 column: the row's 0-based position in its file, or in its cached table. */
  rowNumber?: string
  /** Name of an extra string column: the row's file. */
  fileName?: string
  /** The most rows in a batch. Default 65,536. */
  batchRows?: number
  /** The most bytes in a batch, which holds whole rows and at least one. Default 32 MiB. */
  batchBytes?: number
  /** Batches run across row groups, files and filtered rows, so that only the last, or one cut by bytes, is short. */
  fullBatches?: boolean
  /** Default 'expand': a string column is always a BytesVector. With 'keep' any batch may hold a DictionaryVector. */
  dictionaries?: 'expand' | 'keep'
  /** Default 'aligned': a struct's fields have a slot for each null struct too. With 'compact' they have none. */
  structLayout?: 'aligned' | 'compact'
  /** Default 'vectorized'. 'row' assembles one record at a time, and gives the same results more slowly. */
  engine?: 'vectorized' | 'row'
  /** `false` ignores statistics, indexes and bloom filters. Default true. */
  pruning?: boolean
  /** Threads that decode; 'auto' chooses by the size of the scan and the cores. Default 0: the caller's thread. */
  workers?: number | 'auto'
  /** How batches leave the workers. Default 'auto': the cheapest way that their consumer allows. */
  transfer?: TransferMode | 'auto'
  /** Cancels the scan's runs, which then reject with the signal's reason. */
  signal?: AbortSignal
  /** Called before each batch is handed out, and once at the end. */
  onProgress?(progress: Progress): void
}

/** A column to order by. */
export interface OrderKey {
  /** The column, or a field of a struct. */
  path: Path
  /** Whether larger values come first. Default false. */
  descending?: boolean
  /** Whether nulls come before all other values. Default false, in either direction. */
  nullsFirst?: boolean
}

/** Text such as 'delay DESC, shop.name', or keys. Values order as in filters, and nulls come last. */
export type OrderBy = string | readonly OrderKey[]

/** Options of `take`: those of a scan that do not choose its rows. */
export type TakeOptions = Omit<ScanOptions, 'where' | 'orderBy' | 'sample' | 'offset' | 'limit' | 'fullBatches'>

/** How far a run has come. */
export interface Progress {
  /** Rows returned so far. */
  rows: number
  /** Bytes fetched so far. */
  bytes: number
  /** The stored size of the columns that are read, where it is known without reading more footers. */
  totalBytes?: number
}

const rules = (): Record<keyof ScanOptions, Rule> => ({
  columns: ['an array of column paths', Array.isArray],
  where: ['a predicate or filter text', value => typeof value === 'string' || typeof value === 'object'],
  orderBy: [
    'text, or an array of { path, descending }',
    value => typeof value === 'string' || (Array.isArray(value) && value.every(key => key?.path)),
  ],
  sample: ['{ rows, seed }', value => isCount((value as SampleOptions | null)?.rows, 0)],
  fullBatches: typed('boolean'),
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
