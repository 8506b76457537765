import { firstDecoders, loadAllDecoders } from '#platform/kernels/decoders'
import { countOutput } from '#platform/kernels/output-memory'
import { ParquetError } from '../common/errors.ts'
import { REPLY_SIZE } from './assembly/decode/layout.ts'
import { KernelFault } from './fault.ts'
import { instantiate } from './instantiate.ts'
import type { Address, Kernels } from './kernels.ts'

const WASM_PAGE = 2 ** 16
const MAX_BYTES = 2 ** 32 - WASM_PAGE
/** Growing makes V8 look for garbage, so it is done in large steps. Pages cost nothing until they are touched. */
const GROWTH = 2 ** 23
/** WebAssembly memory never shrinks, so a heap that has grown past this takes no new users. */
const RETIREMENT = 2 ** 26 + 2 ** 25

/** Gives a buffer of at least `size` bytes for a part of a batch, or leaves it to the reader to make one. */
export type Lend = (size: number) => ArrayBuffer | undefined

let current: Heap | undefined
let decoders = firstDecoders
let hasAllEncodings = false

/**
 * The heap for new work. Its users keep a retired heap alive until they finish; then the garbage collector frees it,
 * along with whatever an abandoned scan never gave back.
 */
export function currentHeap(): Heap {
  current ??= new Heap()
  return current
}

/** Has all later heaps decode every encoding. */
export async function loadAllEncodings(): Promise<void> {
  decoders = await loadAllDecoders()
  if (!hasAllEncodings) current = undefined
  hasAllEncodings = true
}

/** One instance of the decoding kernels, with views of its memory. Any call that allocates may replace the views. */
export class Heap {
  readonly kernels: Kernels = instantiate<Kernels>(decoders, {
    host: {
      failWith: (fault: number, first: number, second: number) => {
        throw new KernelFault(fault, first, second)
      },
      grow: (bytes: number) => this.#grow(bytes),
      copyOut: (block: number, address: Address, bytes: number, isDictionary: number) => {
        const source = new Uint8Array(this.buffer, address >>> 0, bytes >>> 0)
        const lent = isDictionary ? undefined : this.lend?.(source.length)
        if (lent) new Uint8Array(lent).set(source)
        else countOutput(bytes)
        // Unlike `slice`, the constructor does not zero the new buffer first.
        this.blocks[block] = lent ?? new Uint8Array(source).buffer
      },
    },
  })
  /** If false, an encoding that its kernels refuse may yet be read after `loadAllEncodings`. */
  readonly hasAllEncodings: boolean = hasAllEncodings
  buffer!: ArrayBuffer
  bytes!: Uint8Array<ArrayBuffer>
  view!: DataView
  /** The reply record of assembly/decode/layout.ts. */
  reply!: Float64Array
  /** Where the kernels' results go, by their number. A reader puts its batch's array here for the time of a call. */
  blocks: ArrayBuffer[] = []
  /** Set along with `blocks`, where the reader's consumer lends the buffers. */
  lend: Lend | undefined

  constructor() {
    this.kernels.initialize()
    this.#refreshViews()
  }

  /** A block that `kernels.free` gives back. Kernels may overrun it a little, which it is padded for. */
  allocate(bytes: number): Address {
    return this.kernels.allocateBytes(bytes) >>> 0
  }

  /** A new block that holds a copy of `bytes`. */
  load(bytes: Uint8Array): Address {
    const address = this.allocate(bytes.length)
    this.bytes.set(bytes, address)
    return address
  }

  #grow(needed: number): void {
    const size = Math.ceil(needed / GROWTH) * GROWTH
    if (size > RETIREMENT && current === this) current = undefined
    try {
      if (needed > MAX_BYTES) throw new RangeError('WebAssembly memory ends at 4 GiB')
      this.kernels.memory.grow((Math.min(size, MAX_BYTES) - this.bytes.length) / WASM_PAGE)
    } catch (cause) {
      throw new ParquetError('LIMIT', `There is no room for ${needed} bytes in WebAssembly memory`, {}, { cause })
    }
    this.#refreshViews()
  }

  #refreshViews(): void {
    const { buffer } = this.kernels.memory
    this.buffer = buffer
    this.bytes = new Uint8Array(buffer)
    this.view = new DataView(buffer)
    this.reply = new Float64Array(buffer, this.kernels.replyAddress(), REPLY_SIZE)
  }
}
