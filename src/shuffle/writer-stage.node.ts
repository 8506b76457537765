// The shuffle writer on a thread of its own. Its public methods are the messages that the coordinator sends.
import { RecordBatchReader } from 'apache-arrow'
import { importBatch } from '../arrow/from-arrow.ts'
import { importSchema } from '../arrow/import-schema.ts'
import { IpcEncoder } from '../arrow/ipc-output.ts'
import { Unpacker } from '../handles/pack.ts'
import type { Batch } from '../vectors/batch.ts'
import { Inbox } from '../workers/inbox.ts'
import type { BatchPayload } from '../workers/protocol.ts'
import { ShuffleWriter, type WriterSetup } from './writer.node.ts'

export interface WriteRequest {
  readonly payload: BatchPayload
  readonly numRows: number
}

export class WriterStage {
  readonly #writer: ShuffleWriter
  readonly #inbox: Inbox
  readonly #schema: WriterSetup['input']
  /** One unpacker serves all tasks, since they come one after another and each begins by sending its dictionaries. */
  readonly #unpacker = new Unpacker()
  #previous: Promise<void> = Promise.resolve()

  constructor(setup: WriterSetup, signal: AbortSignal) {
    this.#writer = new ShuffleWriter(setup)
    this.#schema = setup.input
    this.#inbox = new Inbox(setup.input, signal)
  }

  listen(port: MessagePort): void {
    this.#inbox.listen(port)
  }

  /** Writes a batch after those of earlier calls. After a failure, nothing more is written. */
  consume(request: WriteRequest): Promise<void> {
    this.#previous = this.#previous.then(async () => this.#writer.write(await this.#open(request)))
    return this.#previous
  }

  async finish(): Promise<number[]> {
    await this.#previous
    return this.#writer.finish()
  }

  #open({ payload, numRows }: WriteRequest): Batch | Promise<Batch> {
    if ('handle' in payload) return this.#inbox.take(payload.handle)
    return 'ipc' in payload ? decodeIpcBatch(payload.ipc) : this.#unpacker.batch(this.#schema, payload.columns, numRows)
  }
}

/** Encodes a batch as a whole Arrow IPC stream, so that it can be read without the batches before it. */
export function encodeIpcBatch(batch: Batch): Uint8Array {
  return new IpcEncoder(batch.schema).write(batch)
}

function decodeIpcBatch(bytes: Uint8Array): Batch {
  const [batch] = RecordBatchReader.from(bytes).readAll()
  return importBatch(batch, importSchema(batch.schema))
}
