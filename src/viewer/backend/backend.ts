import { BatchCache } from '../../cache/batch-cache.ts'
import type { CachedTable } from '../../cache/cached-table.ts'
import { appendRange } from '../../common/row-ranges.ts'
import { col } from '../../filter/predicate.ts'
import type { Scan } from '../../query/scan.ts'
import type { ScanOptions } from '../../scan/options.ts'
import { withRunScope } from '../../scan/run-scope.ts'
import { type Batch, columnsOf } from '../../vectors/batch.ts'
import {
  BLOCK_ROWS,
  type CellAddress,
  ENTRIES_AT_A_TIME,
  type Input,
  type Output,
  type QueryProgress,
  type ReadCost,
} from '../protocol.ts'
import { failureOf } from './failure.ts'
import { type Pruning, pruningOf } from './pruning.ts'
import type { ViewedFile } from './viewed-table.ts'
import { readRows } from './read-rows.ts'
import { RecentTables } from './recent.ts'
import { cellOf, childOf, countChildren, type DisplayValue, detailOf, valueAt, wholeText } from './values.ts'

const CACHE_BYTES = 2 ** 28
const FILTERS_KEPT = 16
/** A window is the run of passing rows that is decoded and cached at once, for one column. It holds whole blocks. */
const WINDOW_ROWS = 4096
const WINDOW_BYTES = 2 ** 21
/** The most rows of the file that a window should reach over, which bounds the pages that a sparse filter touches. */
const WINDOW_SPAN_ROWS = 2 ** 16
const CELL_CHARACTERS = 160

const noCost = (): ReadCost => ({ bytes: 0, hits: 0, misses: 0 })

/**
 * Answers the page's questions about one file. A filter is run once, for the numbers of the rows that pass; with
 * those in the cache, any part of its result is as quick to reach as any part of the file.
 */
export class ViewerBackend {
  readonly file: ViewedFile
  readonly #cache: BatchCache
  readonly #filters = new RecentTables<{ table: CachedTable; pruning: Pruning }>(FILTERS_KEPT, () => 1)
  readonly #windows: RecentTables<{ table: CachedTable }>
  readonly #maxWindowBytes: number
  readonly #rowNumber: string

  constructor(file: ViewedFile, cacheBytes = CACHE_BYTES) {
    this.file = file
    // The cache can evict row numbers, which it finds again by their scan, but not windows.
    this.#cache = new BatchCache({ maxBytes: cacheBytes })
    this.#windows = new RecentTables(cacheBytes / 2, table => table.byteLength)
    this.#maxWindowBytes = cacheBytes / 4
    let name = 'row'
    while (file.dataset.schema.some(field => field.name === name)) name += '_'
    this.#rowNumber = name
  }

  async query(
    { where }: Input<'query'>,
    signal: AbortSignal,
    report?: (progress: QueryProgress) => void,
  ): Promise<Output<'query'>> {
    const cost = noCost()
    const known = this.#filters.get(where)
    if (known) return { ...known.pruning, numRows: known.table.numRows, cost: { ...cost, hits: 1 } }
    const pruning = await pruningOf(this.file, this.#passingRows(where, { signal }))
    if (!where) return { ...pruning, numRows: this.file.loaded.footer.numRows, cost }
    const onProgress = ({ rows, bytes }: QueryProgress): void => {
      cost.bytes = bytes
      report?.({ rows, bytes })
    }
    const table = await this.#cache.import(this.#passingRows(where, { signal, onProgress }))
    this.#filters.add(where, { table, pruning })
    return { ...pruning, numRows: table.numRows, cost: { ...cost, misses: 1 } }
  }

  async block({ where, block, columns }: Input<'block'>, signal: AbortSignal): Promise<Output<'block'>> {
    const cost = noCost()
    const position = block * BLOCK_ROWS
    const rowNumbers = await this.#rowNumbers(where, position, BLOCK_ROWS, cost, signal)
    const cells = await Promise.all(
      columns.map(async column => {
        try {
          const values = await this.#values({ where, position, column }, rowNumbers.length, cost, signal, rowNumbers)
          return values.map(value => cellOf(value, CELL_CHARACTERS))
        } catch (error) {
          signal.throwIfAborted()
          return failureOf(error)
        }
      }),
    )
    return { rowNumbers, columns: cells, cost }
  }

  async inspect(input: Input<'inspect'>, signal: AbortSignal): Promise<Output<'inspect'>> {
    const [cell] = await this.#values(input, 1, noCost(), signal)
    const value = input.path.reduce((parent, index) => childOf(parent, index).value, cell)
    const length = Math.min(ENTRIES_AT_A_TIME, countChildren(value) - input.start)
    const children = Array.from({ length }, (_, i) => childOf(value, input.start + i))
    return { value: detailOf(value), entries: children.map(({ label, value }) => ({ label, ...detailOf(value) })) }
  }

  async copy(address: CellAddress, signal: AbortSignal): Promise<string> {
    const [value] = await this.#values(address, 1, noCost(), signal)
    return wholeText(value)
  }

  async find({ where, row }: Input<'find'>, signal: AbortSignal): Promise<number> {
    if (!where) return row
    await this.query({ where }, signal)
    const { table } = this.#filters.get(where) as { table: CachedTable }
    return table.scan({ where: col([this.#rowNumber]).lt(row), signal }).count()
  }

  #passingRows(where: string, options: ScanOptions): Scan {
    return this.file.dataset.scan({ columns: [], where: where || undefined, rowNumber: this.#rowNumber, ...options })
  }

  /** While a filter is still running, its first rows come from a short scan of their own. */
  async #rowNumbers(
    where: string,
    offset: number,
    limit: number,
    cost: ReadCost,
    signal: AbortSignal,
  ): Promise<number[]> {
    if (!where) {
      return Array.from({ length: Math.min(limit, this.file.loaded.footer.numRows - offset) }, (_, i) => offset + i)
    }
    const options = { offset, limit, signal }
    const scan = this.#filters.get(where)?.table.scan(options) ?? this.#passingRows(where, options)
    const table = await scan.toTable()
    cost.bytes += table.metrics.bytesRead
    return table.column(this.#rowNumber).toArray({ int64: 'number' }) as number[]
  }

  /** `count` values of one column, all within one block, whose row numbers the caller may have already. */
  async #values(
    address: CellAddress,
    count: number,
    cost: ReadCost,
    signal: AbortSignal,
    blockRows?: number[],
  ): Promise<DisplayValue[]> {
    const { where, position, column } = address
    const size = this.#windowRows(address)
    const start = position - (position % size)
    const key = JSON.stringify([where, column, start, size])
    const known = this.#windows.get(key)
    cost[known ? 'hits' : 'misses']++
    let batches: readonly Batch[]
    if (known) batches = (await known.table.scan({ signal }).toTable()).batches
    else {
      const rows: number[] = []
      const numbers = (size === BLOCK_ROWS && blockRows) || (await this.#rowNumbers(where, start, size, cost, signal))
      for (const row of numbers) appendRange(rows, row, row + 1)
      const { dataset, partitions } = this.file
      batches = await withRunScope(signal, async scope => {
        const read = await readRows(partitions, dataset.schema[column], rows, this.#maxWindowBytes, scope)
        cost.bytes += scope.counters.bytesRead
        return read
      })
      // Many large windows at once may not fit. They are then shown without being kept.
      const table = await this.#cache.import(batches, { statistics: false }).catch(() => undefined)
      if (table) this.#windows.add(key, { table })
    }
    const values: DisplayValue[] = []
    let row = position - start
    for (const batch of batches) {
      while (row < batch.numRows && values.length < count) values.push(valueAt(columnsOf(batch)[0], row++))
      row -= batch.numRows
    }
    return values
  }

  #windowRows({ where, position, column }: CellAddress): number {
    // The first block may be asked for before the filter has finished, and must have the same key afterwards.
    if (where && position < BLOCK_ROWS) return BLOCK_ROWS
    const { dataset, partitions, loaded } = this.file
    const { numRows } = loaded.footer
    const passing = where ? (this.#filters.get(where)?.table.numRows ?? 0) : numRows
    const bytesPerRow = partitions[0].size([dataset.schema[column]]).decoded / partitions[0].numRows
    const rows = Math.min(WINDOW_ROWS, WINDOW_BYTES / bytesPerRow, (WINDOW_SPAN_ROWS * passing) / numRows)
    return BLOCK_ROWS * Math.max(1, Math.floor(rows / BLOCK_ROWS))
  }
}
