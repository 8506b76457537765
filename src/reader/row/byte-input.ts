import { corrupt } from '../../common/errors.ts'

/** A position in one section of a page. Every read is checked against the section's end. */
export class ByteInput {
  readonly bytes: Uint8Array
  /** Names the section in errors, as in "definition levels". */
  readonly what: string
  at = 0

  constructor(bytes: Uint8Array, what: string) {
    this.bytes = bytes
    this.what = what
  }

  /** Moves past `count` bytes and returns where they start. */
  advance(count: number): number {
    const start = this.at
    if (!(count >= 0 && count <= this.bytes.length - start)) throw this.#endsEarly()
    this.at += count
    return start
  }

  take(count: number): Uint8Array {
    return this.bytes.subarray(this.advance(count), this.at)
  }

  rest(): Uint8Array {
    return this.take(this.bytes.length - this.at)
  }

  /** An unsigned little-endian integer of up to 4 bytes. */
  uint(size: number): number {
    const start = this.advance(size)
    let value = 0
    for (let i = 0; i < size; i++) value |= this.bytes[start + i] << (8 * i)
    return value >>> 0
  }

  varint32(): number {
    let value = 0
    for (let scale = 1; scale <= 2 ** 28; scale *= 128) {
      const byte = this.uint(1)
      value += (byte & 127) * scale
      if (byte < 128 && value < 2 ** 32) return value
      if (byte < 128) break
    }
    throw corrupt(`The page's ${this.what} hold a count of more than 32 bits`)
  }

  zigzag64(): bigint {
    let value = 0n
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.uint(1)
      value = BigInt.asUintN(64, value | (BigInt(byte & 127) << shift))
      if (byte < 128) return (value >> 1n) ^ -(value & 1n)
    }
    throw corrupt(`The page's ${this.what} hold a number of more than 64 bits`)
  }

  /** Up to 32 bits, packed from the lowest bit up, that start `bit` bits into the section. The position stays. */
  bitsAt(bit: number, width: number): number {
    if (width === 0) return 0
    if (bit + width > this.bytes.length * 8) throw this.#endsEarly()
    let index = Math.floor(bit / 8)
    const shift = bit - index * 8
    let value = this.bytes[index] >>> shift
    for (let have = 8 - shift; have < width; have += 8) value |= this.bytes[++index] << have
    return (value & (-1 >>> (32 - width))) >>> 0
  }

  #endsEarly(): Error {
    return corrupt(`The page's ${this.what} end early`)
  }
}
