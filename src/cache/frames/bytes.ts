// Little-endian integers, written to a growing buffer and read back with every access checked.
import { corrupt, ParquetError } from '../../common/errors.ts'

export class FrameWriter {
  #bytes = new Uint8Array(1024)
  #view = new DataView(this.#bytes.buffer)
  #length = 0

  /** Adds `size` bytes and returns where they start. This may replace the buffer. */
  #extend(size: number): number {
    const at = this.#length
    this.#length += size
    if (this.#length > this.#bytes.length) {
      const larger = new Uint8Array(this.#length * 2)
      larger.set(this.#bytes)
      this.#bytes = larger
      this.#view = new DataView(larger.buffer)
    }
    return at
  }

  u8(value: number): void {
    const at = this.#extend(1)
    this.#bytes[at] = value
  }

  u32(value: number): void {
    if (value >>> 0 !== value) throw new ParquetError('LIMIT', `A count of ${value} is too large for a cache file`)
    const at = this.#extend(4)
    this.#view.setUint32(at, value, true)
  }

  u64(value: number): void {
    this.integer(BigInt(value), 8)
  }

  f64(value: number): void {
    const at = this.#extend(8)
    this.#view.setFloat64(at, value, true)
  }

  /** Writes two's complement, in a multiple of 8 bytes. */
  integer(value: bigint, size: number): void {
    const at = this.#extend(size)
    for (let i = 0, rest = value; i < size; i += 8, rest >>= 64n) this.#view.setBigUint64(at + i, rest, true)
  }

  bytes(bytes: Uint8Array): void {
    const at = this.#extend(bytes.length)
    this.#bytes.set(bytes, at)
  }

  finish(): Uint8Array {
    return this.#bytes.subarray(0, this.#length)
  }
}

export class FrameReader {
  readonly #bytes: Uint8Array
  readonly #view: DataView
  #at = 0

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  }

  get remaining(): number {
    return this.#bytes.length - this.#at
  }

  #advance(size: number): number {
    if (size > this.remaining) throw corrupt('A block of the cache file is shorter than its contents')
    this.#at += size
    return this.#at - size
  }

  u8(): number {
    return this.#bytes[this.#advance(1)]
  }

  u32(): number {
    return this.#view.getUint32(this.#advance(4), true)
  }

  /** Reads an integer, exactly up to 2^53. Larger ones come out too large to pass any check of a size. */
  u64(): number {
    return this.u32() + this.u32() * 2 ** 32
  }

  f64(): number {
    return this.#view.getFloat64(this.#advance(8), true)
  }

  bytes(size: number): Uint8Array {
    const at = this.#advance(size)
    return this.#bytes.subarray(at, at + size)
  }
}
