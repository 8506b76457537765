import type { RunScope } from '../../scan/run-scope.ts'
import { byteLengthOf } from '../../vectors/size.ts'
import type { Vector } from '../../vectors/vector.ts'
import { BLOCK_ROWS, type CellAddress, queryKey, type ReadCost } from '../protocol.ts'
import { firstAtLeast } from './arrays.ts'
import { LruCache } from './lru-cache.ts'
import { readRows } from './read-rows.ts'
import type { Results } from './results.ts'
import { type DisplayValue, valueAt } from './values.ts'
import type { ViewedTable } from './viewed-table.ts'

const WINDOW_ROWS = 4096
/** The size that a window should have, by the footer's estimate. */
const WINDOW_BYTES = 2 ** 21
/** The most rows of the table that a window should reach over, which bounds the pages that a sparse filter touches. */
const WINDOW_SPAN_ROWS = 2 ** 16
/**
 * The most rows in a window of a sorted result. They lie all over the table, and reading a few costs nearly as much.
 */
const SORTED_WINDOW_ROWS = 512
/** What a window that proves too large is divided by. */
const SHRINK = 8

interface ColumnWindow {
  /** The row numbers, ascending. */
  readonly rowNumbers: readonly number[]
  /** The values in the order of `rowNumbers`, each vector with the position there of its first. */
  readonly parts: readonly { readonly start: number; readonly vector: Vector }[]
}

const ascending = (rowNumbers: readonly number[]): number[] => [...rowNumbers].sort((a, b) => a - b)

/** Reads values by window: a run of whole blocks of a result that is decoded and kept at once, for one column. */
export class Windows {
  readonly #table: ViewedTable
  readonly #results: Results
  readonly #kept: LruCache<ColumnWindow | 'too large'>
  readonly #maxWindowBytes: number

  constructor(table: ViewedTable, results: Results, maxBytes: number) {
    this.#table = table
    this.#results = results
    this.#kept = new LruCache(maxBytes)
    this.#maxWindowBytes = maxBytes / 4
  }

  /** Converts one column's value for each of `rowNumbers`: the address's row, and others in its block. */
  async read<Converted>(
    address: CellAddress,
    rowNumbers: readonly number[],
    convert: (value: DisplayValue) => Converted,
    cost: ReadCost,
    scope: RunScope,
  ): Promise<Converted[]> {
    if (rowNumbers.length === 0) return []
    const window = await this.#windowAt(address, rowNumbers, cost, scope)
    if (window) {
      const starts = window.parts.map(({ start }) => start)
      return rowNumbers.map(row => {
        const at = firstAtLeast(window.rowNumbers, row)
        const { vector, start } = window.parts[firstAtLeast(starts, at + 1) - 1]
        return convert(valueAt(vector, at - start))
      })
    }
    // Even one block is too large to keep, so each value is converted as it comes.
    const sorted = ascending(rowNumbers)
    const converted = new Map<number, Converted>()
    await this.#decode(address.column, sorted, scope, (vector, start) => {
      for (let i = 0; i < vector.length; i++) converted.set(sorted[start + i], convert(valueAt(vector, i)))
      return true
    })
    return rowNumbers.map(row => converted.get(row) as Converted)
  }

  /** The largest window around the address that fits in memory. The footer's estimate of a size can be far off. */
  async #windowAt(
    address: CellAddress,
    blockRows: readonly number[],
    cost: ReadCost,
    scope: RunScope,
  ): Promise<ColumnWindow | undefined> {
    const { position, column } = address
    for (let size = this.#windowRows(address, blockRows[0]); ; size = Math.max(BLOCK_ROWS, size / SHRINK)) {
      const first = position - (position % size)
      const key = [queryKey(address), column, first, size].join()
      let window = this.#kept.get(key)
      if (window !== 'too large') cost[window ? 'hits' : 'misses']++
      if (!window) {
        const isBlock = size === blockRows.length
        const rowNumbers = ascending(
          isBlock ? blockRows : await this.#results.rowNumbersAt(address, first, size, cost, scope.signal),
        )
        const parts: ColumnWindow['parts'][number][] = []
        let bytes = 0
        await this.#decode(column, rowNumbers, scope, (vector, start) => {
          parts.push({ start, vector })
          bytes += byteLengthOf(vector)
          return bytes <= this.#maxWindowBytes
        })
        window =
          bytes > this.#maxWindowBytes ? 'too large' : { rowNumbers, parts: parts.sort((a, b) => a.start - b.start) }
        this.#kept.add(key, window, window === 'too large' ? key.length : bytes + 8 * rowNumbers.length)
      }
      if (window !== 'too large') return window
      if (size === BLOCK_ROWS) return undefined
    }
  }

  #decode(
    column: number,
    rowNumbers: readonly number[],
    scope: RunScope,
    onVector: (vector: Vector, start: number) => boolean,
  ): Promise<void> {
    const { dataset, partitions } = this.#table
    return readRows(partitions, dataset.schema[column], rowNumbers, scope, onVector)
  }

  /** How many rows a window should have. It is a power of two, so that a smaller window lies within a larger one. */
  #windowRows(address: CellAddress, row: number): number {
    const { where, sort, position, column } = address
    // The first block may be asked for before the query has finished, and must have the same key afterwards.
    if ((where || sort) && position < BLOCK_ROWS) return BLOCK_ROWS
    const { dataset, partitions, numRows } = this.#table
    const { partition } = partitions.findLast(({ start }) => start <= row) ?? partitions[0]
    const bytesPerRow = partition.size([dataset.schema[column]]).decoded / partition.numRows
    const bySpan = sort ? SORTED_WINDOW_ROWS : (WINDOW_SPAN_ROWS * (this.#results.countOf(address) ?? 0)) / numRows
    return Math.max(BLOCK_ROWS, 2 ** Math.floor(Math.log2(Math.min(WINDOW_ROWS, WINDOW_BYTES / bytesPerRow, bySpan))))
  }
}
