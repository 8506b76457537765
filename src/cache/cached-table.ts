import { saveTable } from '#platform/cache/disk'
import type { Field } from '../common/data-type.ts'
import { createScan, type Scan, takeFrom } from '../query/scan.ts'
import type { ScanOptions, TakeOptions } from '../scan/options.ts'
import type { Table } from '../vectors/table.ts'
import { checkPath } from './options.ts'
import { providerOf } from './provider.ts'
import type { StoredTable } from './stored-table.ts'

/** A table in a `BatchCache`, from `import` or `load`. */
export interface CachedTable {
  /** The table's columns. */
  readonly schema: readonly Field[]
  /** The number of rows in all of its batches. */
  readonly numRows: number
  /** Size of its buffers when all of them are in memory, each dictionary counted once. */
  readonly byteLength: number
  /** Scans the table. The batches may share the cache's buffers, so they must not be written to. */
  scan<Row = Record<string, unknown>>(options?: ScanOptions): Scan<Row>
  /** The rows at these 0-based positions, in the order given. Repeats are allowed. */
  take<Row = Record<string, unknown>>(positions: Iterable<number | bigint>, options?: TakeOptions): Promise<Table<Row>>
  /** Writes the table for `BatchCache.load` (Node), replacing `path` in one step. The file is never encrypted. */
  save(path: string): Promise<void>
  /** Frees the table's memory and its spill file, for everybody who holds this table. */
  drop(): Promise<void>
}

export function cachedTable(table: StoredTable, drop: () => void): CachedTable {
  const provider = providerOf(table)
  return {
    schema: table.tree.schema,
    numRows: table.numRows,
    byteLength: table.byteLength,
    scan: <Row>(options: ScanOptions = {}) => createScan<Row>(provider, options),
    take: (positions, options) => takeFrom(provider, positions, options),
    async save(path) {
      checkPath(path, "save()'s argument")
      table.checkNotDropped()
      await saveTable(table, path)
    },
    drop: async () => drop(),
  }
}
