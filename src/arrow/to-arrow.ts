import * as arrow from 'apache-arrow'
import { describeType, type Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { schemaMismatch } from '../compute/compatibility.ts'
import { type Batch, columnsOf } from '../vectors/batch.ts'
import { shareBuffers } from '../vectors/shared-buffers.ts'
import type { Table } from '../vectors/table.ts'
import { exportBatch } from './export-data.ts'
import { exportSchema } from './export-schema.ts'

export interface ArrowOptions {
  /** Default 'expand': strings are Utf8. With 'keep' every string field of every batch is a dictionary. */
  dictionaries?: 'expand' | 'keep'
}

/** A scan, a table, a batch, or any sequence of batches that have the same schema. */
export type BatchSource = Batch | Table | Iterable<Batch> | AsyncIterable<Batch>

/** Turns batches into record batches that all have one Arrow schema. */
export class Exporter {
  readonly schema: arrow.Schema
  readonly #fields: readonly Field[]

  constructor(fields: readonly Field[], options: ArrowOptions | undefined) {
    const dictionaries = options?.dictionaries ?? 'expand'
    if (dictionaries !== 'expand' && dictionaries !== 'keep') {
      throw badQuery(`The option dictionaries must be 'expand' or 'keep', not ${String(dictionaries)}`)
    }
    if (!Array.isArray(fields)) throw notBatches()
    this.schema = exportSchema(fields, dictionaries === 'keep')
    this.#fields = fields
  }

  export(batch: Batch): arrow.RecordBatch {
    if (!isBatch(batch)) throw notBatches()
    if (batch.schema !== this.#fields) {
      const [expected, actual] = [this.#fields, batch.schema].map(fields => describeType({ kind: 'struct', fields }))
      if (actual !== expected) throw schemaMismatch(`A batch of ${actual} came among batches of ${expected}`, [])
    }
    return exportBatch(batch, this.schema)
  }

  /** For a record batch that the caller keeps, whose buffers must outlive a `sendBatch` of the original. */
  share(batch: Batch): arrow.RecordBatch {
    const exported = this.export(batch)
    shareBuffers(columnsOf(batch))
    return exported
  }
}

const notBatches = (): Error => badQuery('Expected a scan, a table, a batch or a sequence of batches')
const has = (value: unknown, member: PropertyKey): boolean => typeof value === 'object' && !!value && member in value
const isTable = (value: unknown): value is Table => has(value, 'batches') && has(value, 'column')
const isBatch = (value: unknown): value is Batch => has(value, 'column') && !isTable(value)

/** A plain sequence has no `fields`: its schema is known only from its first batch. */
export function batchesOf(source: BatchSource) {
  const batches = isTable(source) ? source.batches : isBatch(source) ? [source] : source
  if (!has(batches, Symbol.iterator) && !has(batches, Symbol.asyncIterator)) throw notBatches()
  return { batches, fields: 'schema' in source ? source.schema : undefined }
}

/** The Arrow schema that `toArrow` gives to data with these fields. */
export function toArrowSchema(fields: readonly Field[], options?: ArrowOptions): arrow.Schema {
  return new Exporter(fields, options).schema
}

/** Arrow objects that share our buffers wherever the layouts agree. A scan is read to its end. */
export function toArrow(source: Table, options?: ArrowOptions): arrow.Table
export function toArrow(source: Batch, options?: ArrowOptions): arrow.RecordBatch
export function toArrow(source: Iterable<Batch> | AsyncIterable<Batch>, options?: ArrowOptions): Promise<arrow.Table>
export function toArrow(source: BatchSource, options?: ArrowOptions) {
  if (!isBatch(source) && !isTable(source)) return collect(source, options)
  const exporter = new Exporter(source.schema, options)
  if (!isTable(source)) return exporter.share(source)
  return new arrow.Table(
    exporter.schema,
    source.batches.map(batch => exporter.share(batch)),
  )
}

async function collect(source: BatchSource, options: ArrowOptions | undefined): Promise<arrow.Table> {
  const exported: arrow.RecordBatch[] = []
  for await (const batch of toArrowBatches(source, options)) exported.push(batch)
  return new arrow.Table(exported[0]?.schema ?? toArrowSchema(batchesOf(source).fields ?? [], options), exported)
}

/** Record batches one at a time, read only as they are asked for. */
export async function* toArrowBatches(source: BatchSource, options?: ArrowOptions): AsyncGenerator<arrow.RecordBatch> {
  const { fields, batches } = batchesOf(source)
  let exporter = fields && new Exporter(fields, options)
  for await (const batch of batches) {
    exporter ??= new Exporter(batch?.schema, options)
    yield exporter.share(batch)
  }
}
