// The direct way between two stages. The batch goes down a port that joins them; the coordinator sees only its handle.
import type { Field } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { Packer, Unpacker } from '../handles/pack.ts'
import type { PlainVector } from '../handles/plain.ts'
import { type BatchHandle, BatchStash, handleMaker, stashAs } from '../handles/stash.ts'
import { onAbort } from '../io/abort.ts'
import { type Batch, columnsOf } from '../vectors/batch.ts'
import type { Port } from './link.ts'

interface Delivery {
  readonly handle: BatchHandle
  readonly numRows: number
  readonly columns: PlainVector[]
}

/** The producer's end. */
export class Outbox {
  readonly #packer = new Packer()
  readonly #newHandle = handleMaker()

  constructor(readonly port: MessagePort) {}

  /** The batch is on its way before its handle exists for anyone else, so it arrives even if this thread then dies. */
  send(batch: Batch): BatchHandle {
    const { columns, transfer } = this.#packer.pack(columnsOf(batch))
    const delivery: Delivery = { handle: this.#newHandle(), numRows: batch.numRows, columns }
    this.port.postMessage(delivery, transfer)
    return delivery.handle
  }
}

/** The consumer's end, for any number of producers. It frees what is left when `signal` aborts. */
export class Inbox {
  readonly #stash: BatchStash
  readonly #ports: Port[] = []
  readonly #arrived = new Set<BatchHandle>()
  #failure: { error: unknown } | undefined
  #wake: (() => void) | undefined

  constructor(
    private readonly schema: readonly Field[],
    signal: AbortSignal,
  ) {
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
      stashAs(this.#stash, handle, unpacker.batch(this.schema, columns, numRows))
      this.#arrived.add(handle)
      this.#wake?.()
    }
    port.onmessageerror = () => this.#fail(new ParquetError('LIMIT', 'A batch from another thread could not be read'))
    port.unref?.()
    this.#ports.push(port)
  }

  /** One call at a time. It may have to wait, because a handle comes by another port than its batch. */
  async take(handle: BatchHandle): Promise<Batch> {
    while (!this.#arrived.delete(handle)) {
      if (this.#failure) throw this.#failure.error
      for (const port of this.#ports) port.ref?.()
      await new Promise<void>(resolve => {
        this.#wake = resolve
      })
      for (const port of this.#ports) port.unref?.()
    }
    return this.#stash.take(handle)
  }

  #fail(error: unknown): void {
    this.#failure ??= { error }
    this.#wake?.()
  }
}
