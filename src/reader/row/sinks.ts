// Growing buffers that a batch is collected in.
import type { Nulls } from '../../vectors/create.ts'

export class ByteSink {
  /** It is replaced as it grows, so read it after `extend`. */
  bytes = new Uint8Array(64)
  length = 0

  /** Adds `count` bytes and returns where they start. They are zero unless `length` has been set back. */
  extend(count: number): number {
    const start = this.length
    this.length += count
    if (this.length > this.bytes.length) {
      const larger = new Uint8Array(Math.max(this.length, Math.min(2 * this.bytes.length, 2 ** 31)))
      larger.set(this.bytes)
      this.bytes = larger
    }
    return start
  }

  append(source: Uint8Array, start: number, end: number): void {
    let at = this.extend(end - start)
    const { bytes } = this
    if (end - start > 48) bytes.set(source.subarray(start, end), at)
    else for (let i = start; i < end; i++) bytes[at++] = source[i]
  }

  pushByte(value: number): void {
    const at = this.extend(1)
    this.bytes[at] = value
  }

  pushInt32(value: number): void {
    const at = this.extend(4)
    for (let i = 0; i < 4; i++) this.bytes[at + i] = value >> (8 * i)
  }

  /** Exactly the bytes collected, in a buffer of their own. */
  toBytes(): Uint8Array {
    return this.length === this.bytes.length ? this.bytes : this.bytes.slice(0, this.length)
  }

  toInt32(): Int32Array {
    return new Int32Array(this.toBytes().buffer)
  }
}

export class BitSink {
  length = 0
  ones = 0
  readonly #sink = new ByteSink()

  push(bit: boolean): void {
    if (this.length % 8 === 0) this.#sink.extend(1)
    if (bit) {
      this.#sink.bytes[this.#sink.length - 1] |= 1 << (this.length % 8)
      this.ones++
    }
    this.length++
  }

  toBitmap(): Uint8Array {
    return this.#sink.toBytes()
  }

  /** Reads the bits as validity. */
  toNulls(): Nulls | undefined {
    return this.ones === this.length ? undefined : { validity: this.toBitmap(), nullCount: this.length - this.ones }
  }
}
