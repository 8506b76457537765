import { describeType, type Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { indexOfField, labelled } from './names.ts'
import { INSPECT, printable } from './sequence.ts'
import { rowsOf } from './values/convert.ts'
import type { ValueOptions, Vector } from './vector.ts'

/** Whole rows, as one vector for each field of the schema. `Row` is what `toRows()` is declared to give; it is not checked. */
export interface Batch<Row = Record<string, unknown>> {
  /** The top-level columns, in order. */
  readonly schema: readonly Field[]
  /** The number of rows, which is the length of every column. */
  readonly numRows: number
  /** A top-level column by its exact name. An unknown name is an error. */
  column(name: string): Vector
  /** Every row as a plain object. */
  toRows<As = Row>(options?: ValueOptions): As[]
}

class VectorBatch implements Batch {
  readonly schema: readonly Field[]
  readonly numRows: number
  #held: readonly Vector[] | undefined

  constructor(schema: readonly Field[], columns: readonly Vector[], numRows: number) {
    this.schema = schema
    this.numRows = numRows
    this.#held = columns
  }

  get #columns(): readonly Vector[] {
    if (!this.#held) throw badQuery('The batch has been sent to another thread, and cannot be used here any more')
    return this.#held
  }

  static consume(batch: Batch): void {
    if (#held in batch) batch.#held = undefined
  }

  static columnsOf(batch: Batch): readonly Vector[] {
    if (typeof batch === 'object' && batch !== null && #columns in batch) return batch.#columns
    if (!Array.isArray(batch?.schema) || typeof batch.column !== 'function') throw badQuery('Expected a batch')
    return batch.schema.map(field => batch.column(field.name))
  }

  column(name: string): Vector {
    return labelled(this.#columns[indexOfField(this.schema, name, 'column')], [name])
  }

  toRows<Row = Record<string, unknown>>(options?: ValueOptions): Row[] {
    return rowsOf([this], columnsOf, options) as Row[]
  }

  [INSPECT](): string {
    return describeRows(`Batch(${this.numRows} rows)`, this.schema)
  }
}

export function createBatch(schema: readonly Field[], columns: readonly Vector[], numRows: number): Batch {
  return new VectorBatch(schema, columns, numRows)
}

/** A batch's vectors in schema order. */
export function columnsOf(batch: Batch): readonly Vector[] {
  return VectorBatch.columnsOf(batch)
}

/** Makes every later use of the batch an error, where its buffers would look empty. */
export function consumeBatch(batch: Batch): void {
  VectorBatch.consume(batch)
}

export function describeRows(title: string, schema: readonly Field[]): string {
  const lines = schema.map(({ name, type }) => `  ${printable(`${name}: ${describeType(type)}`)}\n`)
  return `${title} {\n${lines.join('')}}`
}
