import { corrupt } from '../../common/errors.ts'
import type { ByteInput } from './byte-input.ts'
import type { IntegerDecoder } from './runs.ts'

/**
 * Steps through a page's values. After `next()`, and until it is called again, `bytes[start..end]` is the value as
 * PLAIN stores it, except that a byte array has no length in front and a boolean is a whole byte.
 */
export abstract class ValueDecoder {
  bytes: Uint8Array
  start = 0
  end: number

  constructor(bytes: Uint8Array) {
    this.bytes = bytes
    this.end = bytes.length
  }

  abstract next(): void

  /** Called once the levels have asked for their last value. */
  finish(): void {}
}

/** `width` is undefined for byte arrays, which carry their lengths. */
export class PlainDecoder extends ValueDecoder {
  readonly #input: ByteInput
  readonly #width: number | undefined

  constructor(input: ByteInput, width: number | undefined) {
    super(input.bytes)
    this.#input = input
    this.#width = width
  }

  next(): void {
    this.start = this.#input.advance(this.#width ?? this.#input.uint(4))
    this.end = this.#input.at
  }
}

export class BooleanDecoder extends ValueDecoder {
  readonly #bits: IntegerDecoder

  constructor(bits: IntegerDecoder) {
    super(new Uint8Array(1))
    this.#bits = bits
  }

  next(): void {
    const bit = this.#bits.next()
    if (bit > 1) throw corrupt(`A boolean has the value ${bit}`)
    this.bytes[0] = bit
  }
}

export class ByteStreamSplitDecoder extends ValueDecoder {
  readonly #streams: Uint8Array
  readonly #count: number
  #index = 0

  constructor(streams: Uint8Array, width: number) {
    if (streams.length === 0 || streams.length % width !== 0) {
      throw corrupt(`${streams.length} bytes of BYTE_STREAM_SPLIT data do not divide into ${width} streams`)
    }
    super(new Uint8Array(width))
    this.#streams = streams
    this.#count = streams.length / width
  }

  next(): void {
    if (this.#index === this.#count) throw corrupt("The page's values end early")
    for (let i = 0; i < this.end; i++) this.bytes[i] = this.#streams[i * this.#count + this.#index]
    this.#index++
  }

  /** The streams' length comes from the section's size, so a surplus means that every value was put together wrongly. */
  override finish(): void {
    if (this.#index < this.#count)
      throw corrupt(`The page holds ${this.#count} values, but its levels call for ${this.#index}`)
  }
}
