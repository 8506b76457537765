import { BLOCK_ROWS, type Cell, type Failure, type ReadCost, type RowQuery } from '../protocol.ts'
import type { BackendClient } from './client.ts'

const BLOCKS_KEPT = 32

interface LoadedBlock {
  rowNumbers?: readonly number[]
  readonly columns: Map<number, readonly Cell[] | Failure>
}

interface BlockListener {
  onCells(column: number, cells: readonly Cell[]): void
  onFailure(failure: Failure): void
  onLoad(cost: ReadCost): void
}

/** The rows of one query, fetched block by block as they come into view. */
export class RowBlocks {
  readonly query: RowQuery
  count = 0
  readonly #blocks = new Map<number, LoadedBlock>()
  readonly #requests = new Map<number, AbortController>()
  readonly #client: BackendClient
  readonly #listener: BlockListener

  constructor(client: BackendClient, query: RowQuery, listener: BlockListener) {
    this.#client = client
    this.query = query
    this.#listener = listener
  }

  get isLoading(): boolean {
    return this.#requests.size > 0
  }

  rowNumberAt(position: number): number | undefined {
    if (!this.query.where && !this.query.sort) return position
    return this.#blocks.get(Math.floor(position / BLOCK_ROWS))?.rowNumbers?.[position % BLOCK_ROWS]
  }

  /** The cell, or its column's failure; undefined until its block has been fetched. */
  cellAt(position: number, column: number): Cell | Failure | undefined {
    const cells = this.#blocks.get(Math.floor(position / BLOCK_ROWS))?.columns.get(column)
    return cells && ('code' in cells ? cells : cells[position % BLOCK_ROWS])
  }

  /** Fetches what is missing of these rows and columns, and cancels the requests for any other rows. */
  need(start: number, end: number, columns: readonly number[]): void {
    const first = Math.floor(start / BLOCK_ROWS)
    const last = Math.floor((end - 1) / BLOCK_ROWS)
    for (const [block, request] of this.#requests) {
      if (block >= first && block <= last) continue
      request.abort()
      this.#requests.delete(block)
    }
    // One block at a time, so that the next finds in the cache what this one decoded.
    for (let block = first; block <= last && !this.isLoading; block++) {
      const missing = columns.filter(column => !this.#blocks.get(block)?.columns.has(column))
      if (missing.length > 0) void this.#fetch(block, missing)
    }
  }

  /** Lets the next `need` ask again for the cells that failed. */
  forgetFailures(): void {
    for (const { columns } of this.#blocks.values()) {
      for (const [column, cells] of columns) if ('code' in cells) columns.delete(column)
    }
  }

  close(): void {
    for (const request of this.#requests.values()) request.abort()
    this.#requests.clear()
  }

  async #fetch(block: number, columns: readonly number[]): Promise<void> {
    const request = new AbortController()
    this.#requests.set(block, request)
    const answer = await this.#client
      .call('block', { ...this.query, block, columns }, request.signal)
      .catch((failure: Failure) => ({
        rowNumbers: undefined,
        columns: columns.map(() => failure),
        cost: { bytes: 0, hits: 0, misses: 0 },
      }))
    this.#requests.delete(block)
    const held: LoadedBlock = this.#blocks.get(block) ?? { columns: new Map() }
    held.rowNumbers ??= answer.rowNumbers
    for (const [i, cells] of answer.columns.entries()) {
      held.columns.set(columns[i], cells)
      if ('code' in cells) this.#listener.onFailure(cells)
      else this.#listener.onCells(columns[i], cells)
    }
    this.#blocks.delete(block)
    this.#blocks.set(block, held)
    if (this.#blocks.size > BLOCKS_KEPT) this.#blocks.delete(this.#blocks.keys().next().value as number)
    this.#listener.onLoad(answer.cost)
  }
}
