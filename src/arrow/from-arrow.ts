import type * as arrow from 'apache-arrow'
import type { Field } from '../common/data-type.ts'
import { badQuery, locate } from '../common/errors.ts'
import { createCounters } from '../common/metrics.ts'
import { type Batch, createBatch } from '../vectors/batch.ts'
import { shareBuffers } from '../vectors/shared-buffers.ts'
import { createTable, type Table } from '../vectors/table.ts'
import { importFields } from './import-data.ts'
import { importSchema } from './import-schema.ts'

/** Converts an Arrow Table, sharing buffers wherever the layouts agree. Dictionaries stay dictionaries. */
export function fromArrow(source: arrow.Table): Table
/** Converts an Arrow RecordBatch, sharing buffers wherever the layouts agree. Dictionaries stay dictionaries. */
export function fromArrow(source: arrow.RecordBatch): Batch
export function fromArrow(source: arrow.Table | arrow.RecordBatch): Table | Batch {
  // Not instanceof: the caller's objects may come from another copy or build of apache-arrow.
  if (!Array.isArray(source?.schema?.fields) || !source.data) throw badQuery('Expected an Arrow Table or RecordBatch')
  try {
    const fields = importSchema(source.schema)
    if (!('batches' in source)) return importBatch(source, fields)
    const batches = source.batches.filter(batch => batch.numRows > 0).map(batch => importBatch(batch, fields))
    return createTable(fields, batches, { ...createCounters(), rowsReturned: source.numRows })
  } catch (error) {
    throw locate(error, {})
  }
}

export function importBatch(batch: arrow.RecordBatch, fields: readonly Field[]): Batch {
  const columns = importFields(batch.data, fields, [])
  shareBuffers(columns)
  return createBatch(fields, columns, batch.numRows)
}
