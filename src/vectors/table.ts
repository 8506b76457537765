import { type DataType, describeType, type Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import type { Metrics } from '../common/metrics.ts'
import { splitPath } from '../common/split-path.ts'
import { type Batch, columnsOf, defaultsOf, describeRows } from './batch.ts'
import { matrixOf } from './matrix.ts'
import { indexOfField } from './names.ts'
import { checkIndex, INSPECT, type Inspect, inspectValues } from './sequence.ts'
import { chunkValuesOf, rowsOf } from './values/convert.ts'
import { resolveForm } from './values/form.ts'
import type { Matrix, ValueOptions, Values, Vector } from './vector.ts'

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
  /** A top-level column, or a path through structs such as 'shop.city'. An unknown name is an error. */
  column(path: string | readonly string[]): Column
  /** Every row as a plain object. */
  toRows<As = Row>(options?: ValueOptions): As[]
}

/** One column of a table, across its batches. */
export interface Column extends Values {
  /** One vector per batch; nothing is concatenated. */
  readonly chunks: readonly Vector[]
  /** Copies lists of numbers into one typed array. They must all have one length, and no nulls. */
  toMatrix(): Matrix
}

class ChunkedColumn implements Column {
  readonly type: DataType
  readonly chunks: readonly Vector[]
  readonly length: number = 0
  readonly nullCount: number = 0
  readonly #starts: number[] = []
  readonly #path: readonly string[]

  constructor(type: DataType, chunks: readonly Vector[], path: readonly string[]) {
    this.#path = path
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

  toMatrix(): Matrix {
    return matrixOf(this.type, this.chunks, this.#path)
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

  column(path: string | readonly string[]): Column {
    const key = typeof path === 'string' ? `.${path}` : JSON.stringify(path)
    const column = this.#columns.get(key) ?? this.#find(path)
    this.#columns.set(key, column)
    return column
  }

  #find(path: string | readonly string[]): Column {
    const { schema } = this
    const isDotted = typeof path === 'string' && !schema.some(field => field.name === path)
    const [first, ...rest] = isDotted ? splitPath(path) : [path].flat()
    let { type } = schema[indexOfField(schema, first, 'column')]
    let chunks = this.batches.map(batch => batch.column(first))
    for (const name of rest) {
      if (type.kind !== 'struct') {
        throw badQuery(
          `The path of a table's column can only pass through structs, and "${name}" follows ${describeType(type)}`,
        )
      }
      type = type.fields[indexOfField(type.fields, name, 'field')].type
      chunks = chunks.map(chunk => chunk.as('struct').field(name))
    }
    return new ChunkedColumn(type, chunks, [first, ...rest])
  }

  toRows<Row = Record<string, unknown>>(options?: ValueOptions): Row[] {
    return rowsOf(this.batches, columnsOf, resolveForm(options, defaultsOf(this.batches[0]))) as Row[]
  }

  [INSPECT](): string {
    return describeRows(`Table(${this.numRows} rows in ${this.batches.length} batches)`, this.schema)
  }
}

export function createTable(schema: readonly Field[], batches: readonly Batch[], metrics: Metrics): Table {
  return new BatchTable(schema, batches, metrics)
}
