import { formatBytes, formatCount } from '../../common/quantities.ts'
import type { ReadCost } from '../protocol.ts'
import { byId } from './dom.ts'

/** What one query has cost so far. Its time runs until both its count and its first rows are known. */
export class QueryReport {
  readonly #started = performance.now()
  readonly #table: ReadCost = { bytes: 0, hits: 0, misses: 0 }
  #filter: ReadCost | undefined
  #hasRows = false
  #milliseconds: number | undefined
  readonly #isFiltered: boolean

  constructor(isFiltered: boolean) {
    this.#isFiltered = isFiltered
  }

  setFilterCost(cost: ReadCost, needsRows: boolean): void {
    this.#filter = cost
    this.#hasRows ||= !needsRows
    this.#draw()
  }

  addTableCost(cost: ReadCost): void {
    for (const key of ['bytes', 'hits', 'misses'] as const) this.#table[key] += cost[key]
    this.#hasRows = true
    this.#draw()
  }

  #draw(): void {
    const filter = this.#filter
    if (!filter) return
    if (this.#hasRows) this.#milliseconds ??= performance.now() - this.#started
    const time = this.#milliseconds
    const hits = filter.hits + this.#table.hits
    byId('cost-filter').textContent = this.#isFiltered ? formatBytes(filter.bytes) : '–'
    byId('cost-table').textContent = formatBytes(this.#table.bytes)
    byId('cost-time').textContent = time === undefined ? '…' : `${formatCount(Math.ceil(time))} ms`
    byId('cost-cache').textContent = `${formatCount(hits)} of ${formatCount(hits + filter.misses + this.#table.misses)}`
  }
}
