import { describeType, type Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { indexOfField, labelled } from './names.ts'
import { INSPECT, printable } from './sequence.ts'
import { trim } from './trim.ts'
import { rowsOf } from './values/convert.ts'
import { resolveForm } from './values/form.ts'
import type { ValueOptions, Vector } from './vector.ts'

/** Whole rows, as one vector for each column. `Row` is what `toRows()` is declared to give; it is not checked. */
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
  #vectors: readonly Vector[] | undefined
  #defaults: ValueOptions | undefined

  constructor(schema: readonly Field[], columns: readonly Vector[], numRows: number, defaults?: ValueOptions) {
    this.schema = schema
    this.numRows = numRows
    this.#vectors = columns
    this.#defaults = defaults
  }

  get #columns(): readonly Vector[] {
    if (!this.#vectors) throw badQuery('The batch has been sent to another thread, and cannot be used here any more')
    return this.#vectors
  }

  static consume(batch: Batch): void {
    if (#vectors in batch) batch.#vectors = undefined
  }

  static finish(batch: Batch, defaults: ValueOptions | undefined): Batch {
    if (#vectors in batch) {
      batch.#vectors = batch.#columns.map(trim)
      batch.#defaults = defaults
    }
    return batch
  }

  static defaultsOf(batch: Batch | undefined): ValueOptions | undefined {
    return batch && #defaults in batch ? batch.#defaults : undefined
  }

  static columnsOf(batch: Batch): readonly Vector[] {
    if (typeof batch === 'object' && batch !== null && #columns in batch) return batch.#columns
    if (!Array.isArray(batch?.schema) || typeof batch.column !== 'function') throw badQuery('Expected a batch')
    return batch.schema.map(field => batch.column(field.name))
  }

  column(name: string): Vector {
    return labelled(this.#columns[indexOfField(this.schema, name, 'column')], {
      path: [name],
      defaults: this.#defaults,
    })
  }

  toRows<Row = Record<string, unknown>>(options?: ValueOptions): Row[] {
    return rowsOf([this], columnsOf, resolveForm(options, this.#defaults)) as Row[]
  }

  [INSPECT](): string {
    return describeRows(`Batch(${this.numRows} rows)`, this.schema)
  }
}

/** `defaults` apply to every conversion of the batch and of its vectors to JavaScript values. */
export function createBatch(
  schema: readonly Field[],
  columns: readonly Vector[],
  numRows: number,
  defaults?: ValueOptions,
): Batch {
  return new VectorBatch(schema, columns, numRows, defaults)
}

/**
 * Readies a new batch for users, in place, and gives it its value defaults. They loop over whole buffers and children,
 * so each is cut to the batch's own rows.
 */
export function finishBatch(batch: Batch, defaults: ValueOptions | undefined): Batch {
  return VectorBatch.finish(batch, defaults)
}

/** The value options that a batch was given as its defaults. */
export function defaultsOf(batch: Batch | undefined): ValueOptions | undefined {
  return VectorBatch.defaultsOf(batch)
}

/** A batch's vectors in schema order. */
export function columnsOf(batch: Batch): readonly Vector[] {
  return VectorBatch.columnsOf(batch)
}

/** Makes every later use of a transferred batch an error. Its detached buffers would otherwise look empty. */
export function consumeBatch(batch: Batch): void {
  VectorBatch.consume(batch)
}

/** What console.log prints for a batch or a table: the title, then a line for each column. */
export function describeRows(title: string, schema: readonly Field[]): string {
  const lines = schema.map(({ name, type }) => `  ${printable(`${name}: ${describeType(type)}`)}\n`)
  return `${title} {\n${lines.join('')}}`
}
