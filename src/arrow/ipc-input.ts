import { AsyncByteStream, RecordBatchReader } from 'apache-arrow'
import type { Field } from '../common/data-type.ts'
import { badQuery, corrupt, locate, ParquetError } from '../common/errors.ts'
import type { Batch } from '../vectors/batch.ts'
import { CONTINUATION, checkFile, checkMessage, FILE_MAGIC, int32At } from './check-metadata.ts'
import { importBatch } from './from-arrow.ts'
import { importSchema } from './import-schema.ts'

/** Arrow IPC data, whole or as a stream of chunks. */
export type IpcSource = Uint8Array | ArrayBuffer | AsyncIterable<Uint8Array> | ReadableStream<Uint8Array>

/** Reads the batches of an Arrow IPC stream or file. Data with no rows gives one empty batch, with the schema. */
export async function* fromIPC(source: IpcSource): AsyncGenerator<Batch> {
  const chunks = chunksOf(source)
  try {
    const input = new AsyncByteStream(chunks)
    const start: Uint8Array | null = await input.peek(FILE_MAGIC.length)
    const isFile = start && String.fromCharCode(...start) === FILE_MAGIC
    const reader = isFile ? await fileReader(input) : await RecordBatchReader.from(checkedMessages(input))
    let fields: Field[] | undefined
    for await (const batch of reader) {
      // A batch's own copy of the schema has turned a missing name into the text "null".
      fields ??= importSchema(reader.schema ?? batch.schema)
      yield importBatch(batch, fields)
    }
    if (!fields) throw corrupt('The Arrow IPC data has no schema')
  } catch (cause) {
    if (cause instanceof ParquetError) throw cause
    throw new ParquetError('CORRUPT', `Cannot read the Arrow IPC data: ${locate(cause, {}).reason}`, {}, { cause })
  } finally {
    await chunks.return(undefined)
  }
}

async function fileReader(input: AsyncByteStream): Promise<RecordBatchReader> {
  const bytes = (await input.read(Number.POSITIVE_INFINITY)) as Uint8Array
  checkFile(bytes)
  return RecordBatchReader.from(bytes)
}

/** Passes an IPC stream's bytes on, each message's metadata only once it has been checked. */
async function* checkedMessages(input: AsyncByteStream): AsyncGenerator<Uint8Array> {
  const read = async (length: number): Promise<Uint8Array> => {
    const bytes: Uint8Array | null = length > 0 ? await input.read(length) : null
    if (bytes?.length !== length) throw corrupt('The data is not Arrow IPC, or ends inside a message')
    return bytes
  }
  while ((await input.peek(1))?.length) {
    let length = await read(4)
    if (int32At(length, 0) === CONTINUATION) length = await read(4)
    if (int32At(length, 0) === 0) return
    const metadata = await read(int32At(length, 0))
    const bodyLength = checkMessage(metadata)
    yield* [length, metadata]
    if (bodyLength > 0) yield await read(bodyLength)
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
