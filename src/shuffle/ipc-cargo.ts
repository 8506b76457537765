// Batches between threads as Arrow IPC: each is a whole stream, so that it can be read without those before it.
import { RecordBatchReader } from 'apache-arrow'
import { importBatch } from '../arrow/from-arrow.ts'
import { importSchema } from '../arrow/import-schema.ts'
import { IpcEncoder } from '../arrow/ipc-output.ts'
import type { Batch } from '../vectors/batch.ts'

export function toIpcCargo(batch: Batch): Uint8Array {
  return new IpcEncoder(batch.schema).write(batch)
}

export function fromIpcCargo(bytes: Uint8Array): Batch {
  const [batch] = RecordBatchReader.from(bytes).readAll()
  return importBatch(batch, importSchema(batch.schema))
}
