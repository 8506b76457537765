// Sends batches to and from users' own workers.
import type { Field } from '../common/data-type.ts'
import { badQuery, locate } from '../common/errors.ts'
import { reconcile } from '../compute/reconcile.ts'
import { checkFields } from '../schema/check-fields.ts'
import { type Batch, columnsOf, consumeBatch } from '../vectors/batch.ts'
import { Packer, Unpacker } from './pack.ts'
import type { PlainVector } from './plain.ts'

/** The message that `sendBatch` posts. All but its `type` is opaque. */
export interface BatchMessage {
  /** Tells this message from others on the same port. */
  readonly type: 'intarsia:batch'
}

/** A Worker, a MessagePort or a worker's global scope, in Node or a browser. */
interface BatchTarget {
  /** Posts a message, transferring the listed buffers. */
  postMessage(message: BatchMessage, transfer: ArrayBuffer[]): void
}

interface PackedBatchMessage extends BatchMessage {
  readonly schema: readonly Field[]
  readonly numRows: number
  readonly columns: PlainVector[]
}

/**
 * Moves a batch to another thread, and so consumes it and the vectors taken from it. Buffers that a cache, an Arrow
 * table or another batch may use are copied instead. Those in a SharedArrayBuffer are neither moved nor copied.
 */
export function sendBatch(target: BatchTarget, batch: Batch): void {
  if (typeof target?.postMessage !== 'function') throw badQuery('sendBatch takes a worker or a port, and then a batch')
  const vectors = columnsOf(batch)
  try {
    const { columns, transfer } = new Packer().pack(vectors)
    const message: PackedBatchMessage = {
      type: 'intarsia:batch',
      schema: batch.schema,
      numRows: batch.numRows,
      columns,
    }
    target.postMessage(message, transfer)
  } catch (error) {
    throw locate(error, {}, 'IO')
  }
  consumeBatch(batch)
}

interface ReceiveOptions {
  /** Converts the batch to these fields, or throws an error that names the field. Default: the sender's schema. */
  schema?: readonly Field[]
}

/** Rebuilds the batch in a message from `sendBatch`. */
export function receiveBatch(message: BatchMessage, options?: ReceiveOptions): Batch {
  if (message?.type !== 'intarsia:batch') throw badQuery('receiveBatch takes a message that sendBatch posted')
  if (options?.schema !== undefined) checkFields(options.schema, 'schema')
  try {
    const { schema, columns, numRows } = message as PackedBatchMessage
    const batch = new Unpacker().batch(schema, columns, numRows)
    return options?.schema ? reconcile(batch, options.schema) : batch
  } catch (error) {
    throw locate(error, {})
  }
}
