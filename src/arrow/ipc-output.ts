import * as arrow from 'apache-arrow'
import { concatBytes } from '../common/concat-bytes.ts'
import type { Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import type { Batch } from '../vectors/batch.ts'
import type { ArrowOptions } from './options.ts'
import { type BatchSource, batchesOf, Exporter } from './to-arrow.ts'

/** Options of `toIPC`. */
export interface IpcOptions extends ArrowOptions {
  /** The IPC format. Default 'stream'. A 'file' (also called Feather) ends with an index of its batches. */
  format?: 'stream' | 'file'
}

/** Collects an Arrow writer's output synchronously. The writer's own queue takes a promise per buffer. */
class ChunkSink extends arrow.AsyncByteQueue {
  #chunks: Uint8Array[] = []

  override write(chunk: Uint8Array): void {
    this.#chunks.push(chunk)
  }

  /** Returns the output so far as a new array, which may be kept, changed or transferred without touching a vector. */
  drain(): Uint8Array {
    return concatBytes(this.#chunks.splice(0))
  }
}

/** A file writer that adds the schema message, which the format has after the magic but apache-arrow leaves out. */
class FileWriter extends arrow.RecordBatchFileWriter {
  protected override _writeSchema(schema: arrow.Schema): this {
    return super._writeSchema(schema)._writeMessage(arrow.Message.from(schema))
  }
}

/** Encodes batches as they are pushed. The bytes that its calls return, in order, are the stream or the file. */
export class IpcEncoder {
  readonly #exporter: Exporter
  readonly #output = new ChunkSink()
  readonly #writer: arrow.RecordBatchWriter

  constructor(fields: readonly Field[], options?: IpcOptions) {
    const format = options?.format ?? 'stream'
    if (format !== 'stream' && format !== 'file') {
      throw badQuery(`The option format must be 'stream' or 'file', not ${String(format)}`)
    }
    if (format === 'file' && options?.dictionaries === 'keep') {
      throw badQuery("dictionaries: 'keep' needs format: 'stream', because an Arrow file cannot replace a dictionary")
    }
    this.#exporter = new Exporter(fields, options)
    this.#writer = format === 'file' ? new FileWriter() : new arrow.RecordBatchStreamWriter()
    this.#writer.reset(this.#output, this.#exporter.schema)
  }

  write(batch: Batch): Uint8Array {
    this.#writer.write(this.#exporter.export(batch))
    return this.#output.drain()
  }

  end(): Uint8Array {
    this.#writer.finish()
    return this.#output.drain()
  }
}

/** Encodes as Arrow IPC: a chunk for each batch and one for the end. A batch is read when its chunk is asked for. */
export async function* toIPC(source: BatchSource, options?: IpcOptions): AsyncGenerator<Uint8Array> {
  const { fields, batches } = batchesOf(source)
  let encoder = fields && new IpcEncoder(fields, options)
  for await (const batch of batches) {
    encoder ??= new IpcEncoder(batch?.schema, options)
    yield encoder.write(batch)
  }
  yield (encoder ?? new IpcEncoder([], options)).end()
}
