// Sends batches straight from one stage to another over a port. The coordinator sees only their handles.
import type { Field } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { Packer, Unpacker } from '../handles/pack.ts'
import type { PlainVector } from '../handles/plain.ts'
import { type BatchHandle, BatchStash, handleMaker, stashAs } from '../handles/stash.ts'
import { onAbort } from '../io/abort.ts'
import { type Batch, columnsOf } from '../vectors/batch.ts'
import type { Port } from './link.ts'
import { Wakeup } from './wakeup.ts'

interface Delivery {
  readonly handle: BatchHandle
  readonly numRows: number
  readonly columns: PlainVector[]
}

/** The producer's end of the port. */
export class Outbox {
  readonly #packer = new Packer()
  readonly #newHandle = handleMaker()

  constructor(readonly port: MessagePort) {}

  /** Posts a batch and returns its handle. The batch goes first, so it arrives even if this thread then dies. */
  send(batch: Batch): BatchHandle {
    const { columns, transfer } = this.#packer.pack(columnsOf(batch))
    const delivery: Delivery = { handle: this.#newHandle(), numRows: batch.numRows, columns }
    this.port.postMessage(delivery, transfer)
    return delivery.handle
  }
}

/** The consumer's end, for any number of producers. Batches not yet taken are freed when `signal` aborts. */
export class Inbox {
  readonly #schema: readonly Field[]
  readonly #stash: BatchStash
  readonly #ports: Port[] = []
  readonly #arrived = new Set<BatchHandle>()
  #failure: { error: unknown } | undefined
  readonly #wakeup = new Wakeup()

  constructor(schema: readonly Field[], signal: AbortSignal) {
    this.#schema = schema
    this.#stash = new BatchStash({ signal })
    onAbort(signal, () => {
      for (const port of this.#ports.splice(0)) port.close()
      this.#fail(signal.reason)
    })
  }

  listen(port: Port): void {
    const unpacker = new Unpacker()
    port.onmessage = ({ data: { handle, columns, numRows } }: MessageEvent<Delivery>) => {
      if (this.#failure) return
      stashAs(this.#stash, handle, unpacker.batch(this.#schema, columns, numRows))
      this.#arrived.add(handle)
      this.#wakeup.notify()
    }
    port.onmessageerror = () => this.#fail(new ParquetError('LIMIT', 'A batch from another thread could not be read'))
    port.unref?.()
    this.#ports.push(port)
  }

  /** Waits for a handle's batch, which comes by another port than the handle. Calls must not overlap. */
  async take(handle: BatchHandle): Promise<Batch> {
    while (!this.#arrived.delete(handle)) {
      if (this.#failure) throw this.#failure.error
      for (const port of this.#ports) port.ref?.()
      await this.#wakeup.wait()
      for (const port of this.#ports) port.unref?.()
    }
    return this.#stash.take(handle)
  }

  #fail(error: unknown): void {
    this.#failure ??= { error }
    this.#wakeup.notify()
  }
}
