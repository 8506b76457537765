import * as arrow from 'apache-arrow'
import { describeType, type Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { schemaMismatch } from '../compute/compatibility.ts'
import { type Batch, columnsOf } from '../vectors/batch.ts'
import { shareBuffers } from '../vectors/shared-buffers.ts'
import type { Table } from '../vectors/table.ts'
import { exportBatch } from './export-data.ts'
import { exportSchema } from './export-schema.ts'
import { type ArrowOptions, checkArrowOptions } from './options.ts'

/** A scan, a table, a batch, or any sequence of batches that have the same schema. */
export type BatchSource = Batch | Table | Iterable<Batch> | AsyncIterable<Batch>

/** Turns batches into record batches that all have one Arrow schema. */
export class Exporter {
  readonly schema: arrow.Schema
  readonly #fields: readonly Field[]

  constructor(fields: readonly Field[], options: ArrowOptions | undefined) {
    checkArrowOptions(options ?? {})
    if (!Array.isArray(fields)) throw notBatches()
    this.schema = exportSchema(fields, options ?? {})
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

  /** Exports a batch for the caller to keep, so its buffers must outlive a `sendBatch` of the original. */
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

/** Returns a source's batches and fields. A plain sequence has no `fields`: only its first batch tells them. */
export function batchesOf(source: BatchSource) {
  const batches = isTable(source) ? source.batches : isBatch(source) ? [source] : source
  if (!has(batches, Symbol.iterator) && !has(batches, Symbol.asyncIterator)) throw notBatches()
  return { batches, fields: 'schema' in source ? source.schema : undefined }
}

/** The Arrow schema that `toArrow` gives to data with these fields. */
export function toArrowSchema(fields: readonly Field[], options?: ArrowOptions): arrow.Schema {
  return new Exporter(fields, options).schema
}

/** Converts a table to an Arrow Table, sharing buffers wherever the layouts agree. */
export function toArrow(source: Table, options?: ArrowOptions): arrow.Table
/** Converts a batch to an Arrow RecordBatch, sharing buffers wherever the layouts agree. */
export function toArrow(source: Batch, options?: ArrowOptions): arrow.RecordBatch
/** Reads a scan or other sequence of batches to its end, into an Arrow Table. */
export function toArrow(source: Iterable<Batch> | AsyncIterable<Batch>, options?: ArrowOptions): Promise<arrow.Table>
export function toArrow(source: BatchSource, options?: ArrowOptions) {
  if (!isBatch(source) && !isTable(source)) return collect(source, options)
  const exporter = new Exporter(source.schema, options)
  if (!isTable(source)) return exporter.share(source)
  const batches = source.batches.map(batch => exporter.share(batch))
  return new arrow.Table(exporter.schema, batches)
}

async function collect(source: BatchSource, options: ArrowOptions | undefined): Promise<arrow.Table> {
  const exported: arrow.RecordBatch[] = []
  for await (const batch of toArrowBatches(source, options)) exported.push(batch)
  return new arrow.Table(exported[0]?.schema ?? toArrowSchema(batchesOf(source).fields ?? [], options), exported)
}

/** Converts to Arrow RecordBatches one at a time, reading each only when it is asked for. */
export async function* toArrowBatches(source: BatchSource, options?: ArrowOptions): AsyncGenerator<arrow.RecordBatch> {
  const { fields, batches } = batchesOf(source)
  let exporter = fields && new Exporter(fields, options)
  for await (const batch of batches) {
    exporter ??= new Exporter(batch?.schema, options)
    yield exporter.share(batch)
  }
}
