/** The most that the buffers take together. */
const MAX_BYTES = 2 ** 24

/**
 * Buffers for a reader to put one batch in after another, for a consumer that keeps none. That saves allocating and
 * collecting them, and keeps the batches in the processor's cache.
 */
export class RecycledBuffers {
  /** In the order in which a batch asks for them, which is much the same each time. */
  readonly #buffers: ArrayBuffer[] = []
  #bytes = 0
  #inUse = 0

  /** A buffer of at least `size` bytes that lasts until `recycle`, unless too many are in use. */
  readonly lend = (size: number): ArrayBuffer | undefined => {
    const held = this.#buffers[this.#inUse]?.byteLength ?? 0
    if (size > held || held === 0) {
      const capacity = 2 ** Math.ceil(Math.log2(Math.max(size, 4096)))
      if (this.#bytes + capacity - held > MAX_BYTES) return undefined
      this.#bytes += capacity - held
      this.#buffers[this.#inUse] = new ArrayBuffer(capacity)
    }
    return this.#buffers[this.#inUse++]
  }

  /** Call when nothing that has been read so far is needed any more. */
  recycle(): void {
    this.#inUse = 0
  }
}
