import { countOutput } from '#platform/kernels/output-memory'
import { type Heap, STAGING_BYTES } from '../kernels/heap.ts'
import type { Address } from '../kernels/kernels.ts'
import type { ArrayClass } from '../vectors/typed-arrays.ts'

/** Making an ArrayBuffer takes as long as copying this much, so smaller results share one. */
const LARGEST_SHARED = 2 ** 14

/**
 * Copies the buffers of one batch out of a heap, into memory that JavaScript owns. Small ones are first put together
 * in the heap's staging area, 8-aligned, and leave it as one block. No block is shared between batches.
 */
export class ResultBuffers {
  readonly #blocks: (ArrayBuffer | undefined)[] = []
  /** The heap whose staging area is in use, the block that it will become, and the bytes in it. */
  #staging: Heap | undefined
  #stagedBlock = 0
  #stagedBytes = 0

  /** Takes a copy of the bytes, and returns the number by which `view` finds it. */
  add(heap: Heap, address: Address, bytes: number): number {
    if (bytes > LARGEST_SHARED) return (this.#blocks.push(copyOut(heap, address, bytes).buffer) - 1) * STAGING_BYTES
    if (this.#staging !== heap || this.#stagedBytes + bytes + 8 >= STAGING_BYTES) {
      this.flush()
      this.#staging = heap
      this.#stagedBlock = this.#blocks.push(undefined) - 1
    }
    const offset = (this.#stagedBytes + 7) & ~7
    // The padding is zeroed, since the block may be sent or saved whole.
    if (offset > this.#stagedBytes) heap.view.setFloat64(heap.staging + this.#stagedBytes, 0)
    heap.bytes.copyWithin(heap.staging + offset, address, address + bytes)
    this.#stagedBytes = offset + bytes
    return this.#stagedBlock * STAGING_BYTES + offset
  }

  /** Empties the staging area, which other readers use too. Call it before waiting, and before `view`. */
  flush(): void {
    const heap = this.#staging
    if (heap) this.#blocks[this.#stagedBlock] = copyOut(heap, heap.staging, this.#stagedBytes).buffer
    this.#staging = undefined
    this.#stagedBytes = 0
  }

  view<T>(Class: ArrayClass<T>, copy: number, length: number): T {
    return new Class(this.#blocks[Math.floor(copy / STAGING_BYTES)] as ArrayBuffer, copy % STAGING_BYTES, length)
  }
}

/** A copy with a buffer of its own. Unlike `slice`, the constructor does not zero that first. */
export function copyOut(heap: Heap, address: Address, bytes: number): Uint8Array<ArrayBuffer> {
  countOutput(bytes)
  return new Uint8Array(new Uint8Array(heap.buffer, address, bytes))
}
