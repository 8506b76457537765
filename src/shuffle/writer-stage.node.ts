// The shuffle writer on a thread of its own. Its public methods are the messages that the coordinator sends.

import { Unpacker } from '../handles/pack.ts'
import type { Batch } from '../vectors/batch.ts'
import { Inbox } from '../workers/inbox.ts'
import type { Cargo } from '../workers/protocol.ts'
import type { WriterSetup } from '../workers/writer-setup.ts'
import { fromIpcCargo } from './ipc-cargo.ts'
import { ShuffleWriter } from './writer.node.ts'

export interface Consignment {
  readonly cargo: Cargo
  readonly numRows: number
}

export class WriterStage {
  readonly #writer: ShuffleWriter
  readonly #inbox: Inbox
  /** One serves all tasks, since they come one after another and each begins by sending its dictionaries. */
  readonly #unpacker = new Unpacker()
  #previous: Promise<void> = Promise.resolve()

  constructor(
    private readonly setup: WriterSetup,
    signal: AbortSignal,
  ) {
    this.#writer = new ShuffleWriter(setup)
    this.#inbox = new Inbox(setup.input, signal)
  }

  listen(port: MessagePort): void {
    this.#inbox.listen(port)
  }

  /** Batches are written in the order of these calls. After a failure none is. */
  consume(consignment: Consignment): Promise<void> {
    this.#previous = this.#previous.then(async () => this.#writer.write(await this.#open(consignment)))
    return this.#previous
  }

  async finish(): Promise<number[]> {
    await this.#previous
    return this.#writer.finish()
  }

  #open({ cargo, numRows }: Consignment): Batch | Promise<Batch> {
    if ('handle' in cargo) return this.#inbox.take(cargo.handle)
    return 'ipc' in cargo ? fromIpcCargo(cargo.ipc) : this.#unpacker.batch(this.setup.input, cargo.columns, numRows)
  }
}
