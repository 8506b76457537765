import { onDemand } from '../common/on-demand.ts'
import type { RowRanges } from '../common/row-ranges.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import type { StructLayout } from '../vectors/create.ts'
import type { Vector } from '../vectors/vector.ts'
import type { RowGroupSource } from './chunk-source.ts'
import type { RowReader } from './row/row-reader.ts'

const loadRowEngine = /* @__PURE__ */ onDemand('the row engine', () => import('./row/row-reader.ts'))

/** Gives the row-based reader, which is loaded on first use, the interface of the vectorized one. */
export class RowEngine {
  readonly #group: RowGroupSource
  readonly #nodes: readonly ParquetType[]
  readonly #structLayout: StructLayout
  #reader: Promise<RowReader> | undefined

  constructor(group: RowGroupSource, nodes: readonly ParquetType[], structLayout: StructLayout) {
    this.#group = group
    this.#nodes = nodes
    this.#structLayout = structLayout
  }

  /** Starts to fetch remote chunks from their first page: this engine passes over none. A read raises any failure. */
  expect(): void {
    if (this.#group.file.source.remote)
      this.#open()
        .then(reader => reader.prefetch())
        .catch(() => {})
  }

  async read(ranges: RowRanges, maxBytes: number): Promise<Vector[] | number> {
    return (await this.#open()).read(ranges, maxBytes)
  }

  close(): void {}

  #open(): Promise<RowReader> {
    this.#reader ??= loadRowEngine().then(({ createRowReader }) =>
      createRowReader(this.#group, this.#nodes, this.#structLayout),
    )
    return this.#reader
  }
}
