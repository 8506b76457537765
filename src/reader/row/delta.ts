import { corrupt } from '../../common/errors.ts'
import { ByteInput } from './byte-input.ts'
import { ValueDecoder } from './value-decoder.ts'

/** DELTA_BINARY_PACKED. Sums wrap at 64 bits, held as two halves; a 32-bit column is the low half. */
class DeltaStream {
  low: number
  high: number
  readonly #input: ByteInput
  readonly #miniblocksPerBlock: number
  readonly #miniblockSize: number
  readonly #count: number
  #index = 0
  #minimumLow = 0
  #minimumHigh = 0
  #widths: Uint8Array = new Uint8Array(0)
  #miniblock = 0
  #leftInMiniblock = 0
  #width = 0
  #bit = 0

  constructor(section: Uint8Array) {
    this.#input = new ByteInput(section, 'deltas')
    const blockSize = this.#input.varint32()
    this.#miniblocksPerBlock = this.#input.varint32()
    this.#miniblockSize = blockSize / this.#miniblocksPerBlock
    if (blockSize === 0 || this.#miniblockSize % 8 !== 0) {
      throw corrupt(`A delta block of ${blockSize} values does not divide into ${this.#miniblocksPerBlock} miniblocks`)
    }
    this.#count = this.#input.varint32()
    ;[this.low, this.high] = halves(this.#input.zigzag64())
  }

  /** Steps to the next value and returns its low half, signed. */
  next(): number {
    if (this.#index === this.#count) throw corrupt("The page's deltas end early")
    if (this.#index++ === 0) return this.low | 0
    if (this.#leftInMiniblock === 0) this.#startMiniblock()
    this.#leftInMiniblock--
    const input = this.#input
    const width = this.#width
    const bit = this.#bit
    const low = this.low + this.#minimumLow + input.bitsAt(bit, Math.min(width, 32))
    const high = this.high + this.#minimumHigh + (width > 32 ? input.bitsAt(bit + 32, width - 32) : 0)
    this.#bit += width
    this.low = low >>> 0
    this.high = (high + Math.floor(low / 2 ** 32)) >>> 0
    return this.low | 0
  }

  /** The bytes that follow an unread stream, which is of no use afterwards. */
  skipAll(): Uint8Array {
    for (let left = this.#count - 1; left > 0; left -= this.#miniblockSize) this.#startMiniblock()
    return this.#input.rest()
  }

  #startMiniblock(): void {
    const input = this.#input
    if (this.#miniblock === this.#widths.length) {
      ;[this.#minimumLow, this.#minimumHigh] = halves(input.zigzag64())
      this.#widths = input.take(this.#miniblocksPerBlock)
      this.#miniblock = 0
    }
    // 32-bit columns may go past 32 too: some writers take their deltas in 64 bits.
    this.#width = this.#widths[this.#miniblock++]
    if (this.#width > 64) throw corrupt(`The page's deltas are ${this.#width} bits wide`)
    this.#leftInMiniblock = this.#miniblockSize
    this.#bit = input.at * 8
    input.at += (this.#miniblockSize / 8) * this.#width
  }
}

function halves(value: bigint): [low: number, high: number] {
  return [Number(BigInt.asUintN(32, value)), Number(BigInt.asUintN(32, value >> 32n))]
}

export class DeltaIntegerDecoder extends ValueDecoder {
  readonly #stream: DeltaStream
  readonly #view: DataView

  constructor(section: Uint8Array, width: number) {
    super(new Uint8Array(8))
    this.end = width
    this.#view = new DataView(this.bytes.buffer)
    this.#stream = new DeltaStream(section)
  }

  next(): void {
    this.#view.setInt32(0, this.#stream.next(), true)
    this.#view.setUint32(4, this.#stream.high, true)
  }
}

export class DeltaLengthDecoder extends ValueDecoder {
  readonly #lengths: DeltaStream
  readonly #input: ByteInput

  constructor(section: Uint8Array) {
    super(new DeltaStream(section).skipAll())
    this.#lengths = new DeltaStream(section)
    this.#input = new ByteInput(this.bytes, 'values')
  }

  next(): void {
    this.start = this.#input.advance(this.#lengths.next())
    this.end = this.#input.at
  }
}

/** DELTA_BYTE_ARRAY. Each value is built over the one before; `previous` stands before the first. */
export class DeltaPrefixDecoder extends ValueDecoder {
  readonly #prefixes: DeltaStream
  readonly #suffixes: DeltaLengthDecoder
  readonly #width: number | undefined

  constructor(section: Uint8Array, width: number | undefined, previous: Uint8Array) {
    const suffixes = new DeltaLengthDecoder(new DeltaStream(section).skipAll())
    super(new Uint8Array(previous.length + suffixes.bytes.length))
    this.bytes.set(previous)
    this.end = previous.length
    this.#prefixes = new DeltaStream(section)
    this.#suffixes = suffixes
    this.#width = width
  }

  next(): void {
    const prefix = this.#prefixes.next()
    if (prefix < 0 || prefix > this.end) {
      throw corrupt(`A value shares ${prefix} bytes with one of ${this.end} bytes`)
    }
    const suffixes = this.#suffixes
    suffixes.next()
    this.end = prefix
    for (let i = suffixes.start; i < suffixes.end; i++) this.bytes[this.end++] = suffixes.bytes[i]
    if (this.#width !== undefined && this.end !== this.#width) {
      throw corrupt(`A value has ${this.end} bytes in a column of width ${this.#width}`)
    }
  }
}
