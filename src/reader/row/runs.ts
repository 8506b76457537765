// Small unsigned integers, one at a time: levels, dictionary keys and RLE booleans.
import { corrupt } from '../../common/errors.ts'
import type { ByteInput } from './byte-input.ts'

export interface IntegerDecoder {
  next(): number
}

/** The hybrid of repeated and bit-packed runs. It demands only the bytes of the values that are asked for. */
export class HybridDecoder implements IntegerDecoder {
  readonly #input: ByteInput
  readonly #width: number
  #leftInRun = 0
  #packed = false
  #repeatedValue = 0
  #bit = 0

  constructor(input: ByteInput, width: number) {
    if (width > 32) throw corrupt(`The page's ${input.what} are ${width} bits wide`)
    this.#input = input
    this.#width = width
  }

  next(): number {
    while (this.#leftInRun === 0) this.#startRun()
    this.#leftInRun--
    if (!this.#packed) return this.#repeatedValue
    const value = this.#input.bitsAt(this.#bit, this.#width)
    this.#bit += this.#width
    return value
  }

  #startRun(): void {
    const input = this.#input
    const width = this.#width
    const header = input.varint32()
    const count = header >>> 1
    this.#packed = (header & 1) === 1
    if (this.#packed) {
      this.#leftInRun = count * 8
      this.#bit = input.at * 8
      input.at += count * width
    } else {
      this.#leftInRun = count
      this.#repeatedValue = input.uint(Math.ceil(width / 8))
    }
  }
}

/** The deprecated BIT_PACKED levels: no runs, and the highest bit comes first. */
export class BitPackedDecoder implements IntegerDecoder {
  readonly #input: ByteInput
  readonly #width: number
  #byte = 0
  #bitsLeft = 0

  constructor(input: ByteInput, width: number) {
    this.#input = input
    this.#width = width
  }

  next(): number {
    let value = 0
    for (let i = 0; i < this.#width; i++) {
      if (this.#bitsLeft === 0) {
        this.#byte = this.#input.uint(1)
        this.#bitsLeft = 8
      }
      value = (value << 1) | ((this.#byte >> --this.#bitsLeft) & 1)
    }
    return value
  }
}
