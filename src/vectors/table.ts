import type { DataType, Field } from '../common/data-type.ts'
import type { Metrics } from '../common/metrics.ts'
import { type Batch, columnsOf, describeRows } from './batch.ts'
import { indexOfField } from './names.ts'
import { checkIndex, INSPECT, type Inspect, inspectValues } from './sequence.ts'
import { chunkValuesOf, rowsOf } from './values/convert.ts'
import type { ValueOptions, Values, Vector } from './vector.ts'

/** All the batches of a scan. `Row` is what `toRows()` is declared to give; it is not checked. */
export interface Table<Row = Record<string, unknown>> {
  /** The top-level columns, in order. */
  readonly schema: readonly Field[]
  /** The number of rows in all batches. */
  readonly numRows: number
  /** The batches, in the order in which the scan gave them. */
  readonly batches: readonly Batch<Row>[]
  /** What the scan read and skipped. */
  readonly metrics: Metrics
  /** A top-level column by its exact name. An unknown name is an error. */
  column(name: string): Column
  /** Every row as a plain object. */
  toRows<As = Row>(options?: ValueOptions): As[]
}

/** One column of a table, across its batches. */
export interface Column extends Values {
  /** One vector per batch; nothing is concatenated. */
  readonly chunks: readonly Vector[]
}

class ChunkedColumn implements Column {
  readonly type: DataType
  readonly chunks: readonly Vector[]
  readonly length: number = 0
  readonly nullCount: number = 0
  readonly #starts: number[] = []

  constructor(type: DataType, chunks: readonly Vector[]) {
    this.type = type
    this.chunks = chunks
    for (const chunk of chunks) {
      this.#starts.push(this.length)
      this.length += chunk.length
      this.nullCount += chunk.nullCount
    }
  }

  get(index: number, options?: ValueOptions): unknown {
    checkIndex(index, this.length)
    let low = 0
    for (let high = this.chunks.length - 1; low < high; ) {
      const middle = (low + high + 1) >>> 1
      if (this.#starts[middle] <= index) low = middle
      else high = middle - 1
    }
    return this.chunks[low].get(index - this.#starts[low], options)
  }

  toArray(options?: ValueOptions): unknown[] {
    return chunkValuesOf(this.chunks, options)
  }

  *[Symbol.iterator](): Iterator<unknown> {
    for (const chunk of this.chunks) yield* chunk
  }

  [INSPECT](_depth: number, options: object, inspect: Inspect): string {
    return inspectValues('Column', this, options, inspect)
  }
}

class BatchTable implements Table {
  readonly schema: readonly Field[]
  readonly numRows: number
  readonly batches: readonly Batch[]
  readonly metrics: Metrics
  readonly #columns = new Map<string, Column>()

  constructor(schema: readonly Field[], batches: readonly Batch[], metrics: Metrics) {
    this.schema = schema
    this.numRows = batches.reduce((rows, batch) => rows + batch.numRows, 0)
    this.batches = batches
    this.metrics = metrics
  }

  column(name: string): Column {
    let column = this.#columns.get(name)
    if (!column) {
      const { type } = this.schema[indexOfField(this.schema, name, 'column')]
      const chunks = this.batches.map(batch => batch.column(name))
      column = new ChunkedColumn(type, chunks)
      this.#columns.set(name, column)
    }
    return column
  }

  toRows<Row = Record<string, unknown>>(options?: ValueOptions): Row[] {
    return rowsOf(this.batches, columnsOf, options) as Row[]
  }

  [INSPECT](): string {
    return describeRows(`Table(${this.numRows} rows in ${this.batches.length} batches)`, this.schema)
  }
}

export function createTable(schema: readonly Field[], batches: readonly Batch[], metrics: Metrics): Table {
  return new BatchTable(schema, batches, metrics)
}
