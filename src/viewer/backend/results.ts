import { BatchCache } from '../../cache/batch-cache.ts'
import type { CachedTable } from '../../cache/cached-table.ts'
import { type QueryResult, queryKey, type ReadCost, type RowQuery, type SendProgress } from '../protocol.ts'
import { LruCache } from './lru-cache.ts'
import { type Pruning, pruningOf } from './pruning.ts'
import type { ViewedTable } from './viewed-table.ts'

const QUERIES_KEPT = 16

export const noCost = (): ReadCost => ({ bytes: 0, hits: 0, misses: 0 })

const isWholeTable = ({ where, sort }: RowQuery): boolean => !where && !sort

/**
 * The rows of recent queries. A query is run once, for the numbers of its rows; with those in the cache, any part of its
 * result is as quick to reach as any part of the table.
 */
export class Results {
  readonly #table: ViewedTable
  readonly #cache: BatchCache
  readonly #known = new LruCache<{ rows: CachedTable; pruning: Pruning }>(QUERIES_KEPT, ({ rows }) => void rows.drop())

  constructor(table: ViewedTable, maxBytes: number) {
    this.#table = table
    this.#cache = new BatchCache({ maxBytes })
  }

  /** The number of rows; undefined until the query has run. */
  countOf(query: RowQuery): number | undefined {
    return isWholeTable(query) ? this.#table.numRows : this.#known.get(queryKey(query))?.rows.numRows
  }

  async run(query: RowQuery, signal: AbortSignal, send?: SendProgress): Promise<QueryResult> {
    const table = this.#table
    const cost = noCost()
    const known = this.#known.get(queryKey(query))
    if (known) return { ...known.pruning, numRows: known.rows.numRows, cost: { ...cost, hits: 1 } }
    if (isWholeTable(query)) return { ...(await pruningOf(table, '', signal)), numRows: table.numRows, cost }
    const shareOf = table.shareMeter()
    const scan = table.scanRowNumbers(query, {
      signal,
      onProgress(progress) {
        cost.bytes = progress.bytes
        void send?.({ rows: progress.rows, share: shareOf(progress) })
      },
    })
    const rows = await this.#cache.import(scan)
    // The map comes second: the scan has then fetched all that it needs, and the first rows have not waited for it.
    const pruning = await pruningOf(table, query.where, signal).catch(async error => {
      await rows.drop()
      throw error
    })
    this.#known.add(queryKey(query), { rows, pruning })
    return { ...pruning, numRows: rows.numRows, cost: { ...cost, misses: 1 } }
  }

  /** The row numbers of a part of the result. While a query is still running, they come from a short scan of their own. */
  async rowNumbersAt(
    query: RowQuery,
    offset: number,
    limit: number,
    cost: ReadCost,
    signal: AbortSignal,
  ): Promise<number[]> {
    const table = this.#table
    if (isWholeTable(query)) {
      return Array.from({ length: Math.min(limit, table.numRows - offset) }, (_, i) => offset + i)
    }
    const options = { offset, limit, signal }
    const scan = this.#known.get(queryKey(query))?.rows.scan(options) ?? table.scanRowNumbers(query, options)
    const { batches, metrics } = await scan.toTable()
    cost.bytes += metrics.bytesRead
    return batches.flatMap(batch => table.rowNumbersOf(batch))
  }

  /** The position in the result of the least row number that is at least `row`, or the result's length. */
  async positionOf(query: RowQuery, row: number, signal: AbortSignal): Promise<number> {
    if (isWholeTable(query)) return row
    const { numRows } = await this.run(query, signal)
    const { rows } = this.#known.get(queryKey(query)) as { rows: CachedTable }
    let nearest = { number: Number.POSITIVE_INFINITY, position: numRows }
    let position = 0
    for await (const batch of rows.scan({ signal, dictionaries: 'keep' })) {
      for (const number of this.#table.rowNumbersOf(batch)) {
        if (number === row || (number > row && !query.sort)) return position
        if (number > row && number < nearest.number) nearest = { number, position }
        position++
      }
    }
    return nearest.position
  }
}
