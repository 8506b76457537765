import { AsyncByteStream, RecordBatchReader } from 'apache-arrow'
import type { Field } from '../common/data-type.ts'
import { badQuery, corrupt, locate, ParquetError } from '../common/errors.ts'
import type { Batch } from '../vectors/batch.ts'
import { importBatch } from './from-arrow.ts'
import { importSchema } from './import-schema.ts'
import { plainStreamOf } from './ipc-messages.ts'

/** Arrow IPC data, whole or as a stream of chunks. */
export type IpcSource = Uint8Array | ArrayBuffer | AsyncIterable<Uint8Array> | ReadableStream<Uint8Array>

/** Reads an Arrow IPC stream or file, compressed or not. Data with no rows gives one empty batch, with the schema. */
export async function* fromIPC(source: IpcSource): AsyncGenerator<Batch> {
  const chunks = chunksOf(source)
  try {
    const reader = await RecordBatchReader.from(plainStreamOf(new AsyncByteStream(chunks)))
    let fields: Field[] | undefined
    for await (const batch of reader) {
      // A batch's own copy of the schema has turned a missing name into the text "null".
      fields ??= importSchema(reader.schema ?? batch.schema)
      yield importBatch(batch, fields)
    }
    if (!fields) throw corrupt('The Arrow IPC data has no schema')
  } catch (cause) {
    if (cause instanceof ParquetError) throw cause
    const reason = `Cannot read the Arrow IPC data: ${locate(cause, {}).reason}`
    if (!/Unrecognized type: .*\((2[1-6])\)/.test(reason)) throw new ParquetError('CORRUPT', reason, {}, { cause })
    throw new ParquetError('UNSUPPORTED', `${reason}. The installed apache-arrow lacks this type`, {}, { cause })
  } finally {
    await chunks.return(undefined)
  }
}

/** Yields the source's chunks, reports its failures as IO errors, and releases it when reading stops early. */
async function* chunksOf(source: IpcSource): AsyncGenerator<Uint8Array> {
  if (source instanceof ArrayBuffer) return yield new Uint8Array(source)
  if (ArrayBuffer.isView(source)) return yield source
  if (typeof source !== 'object' || !source || !(Symbol.asyncIterator in source || 'getReader' in source)) {
    throw badQuery('Expected Arrow IPC as bytes, a ReadableStream or an async iterable of bytes')
  }
  try {
    if (!('getReader' in source)) return yield* source
    const reader = source.getReader()
    try {
      for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value
    } finally {
      await reader.cancel()
    }
  } catch (error) {
    throw locate(error, {}, 'IO')
  }
}
