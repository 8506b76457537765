import { corrupt, ParquetError } from '../../common/errors.ts'
import { ByteInput } from './byte-input.ts'
import { ValueDecoder } from './value-decoder.ts'

/** Parsing rounds correctly, which `10 ** exponent` does not promise. */
const powerOfTen = (exponent: number): number => Number(`1e${exponent}`)

/** ALP floats and doubles, decoded one vector of at most 32,768 values at a time. */
export class AlpDecoder extends ValueDecoder {
  readonly #width: number
  readonly #vectorSize: number
  /** The offsets, and the vectors that they point to. */
  readonly #body: Uint8Array
  readonly #offsets: ByteInput
  #undecoded: number

  constructor(section: Uint8Array, width: number) {
    super(new Uint8Array(0))
    const input = new ByteInput(section, 'ALP data')
    const [mode, integerEncoding, logVectorSize] = input.take(3)
    if (mode !== 0 || integerEncoding !== 0) {
      throw new ParquetError(
        'UNSUPPORTED',
        `ALP mode ${mode} with integer encoding ${integerEncoding} is not supported`,
      )
    }
    if (logVectorSize < 3 || logVectorSize > 15) throw corrupt(`An ALP vector cannot hold 2^${logVectorSize} values`)
    this.#width = width
    this.#vectorSize = 2 ** logVectorSize
    this.#undecoded = input.uint(4)
    this.#body = section.subarray(input.at)
    this.#offsets = new ByteInput(input.take(4 * Math.ceil(this.#undecoded / this.#vectorSize)), 'ALP data')
  }

  next(): void {
    if (this.end === this.bytes.length) this.#decodeVector()
    this.start = this.end
    this.end += this.#width
  }

  #decodeVector(): void {
    const width = this.#width
    const input = new ByteInput(this.#body, 'ALP data')
    input.advance(this.#offsets.uint(4))
    const count = Math.min(this.#vectorSize, this.#undecoded)
    const [exponent, factor] = input.take(2)
    const exceptions = input.uint(2)
    let frame = BigInt(input.uint(4))
    if (width === 8) frame += BigInt(input.uint(4)) << 32n
    const bits = input.uint(1)
    if (exponent > (width === 4 ? 10 : 18) || factor > exponent || bits > 8 * width || exceptions > count) {
      throw corrupt("An ALP vector's header is out of range")
    }

    const bytes = new Uint8Array(count * width)
    const view = new DataView(bytes.buffer)
    const round = width === 4 ? Math.fround : Number
    const [up, down] = [round(powerOfTen(factor)), round(powerOfTen(-exponent))]
    const firstBit = 8 * input.advance(Math.ceil((count * bits) / 8))
    for (let i = 0; i < count; i++) {
      const bit = firstBit + i * bits
      let delta = BigInt(input.bitsAt(bit, Math.min(bits, 32)))
      if (bits > 32) delta += BigInt(input.bitsAt(bit + 32, bits - 32)) << 32n
      const value = round(round(Number(BigInt.asIntN(8 * width, frame + delta))) * up) * down
      if (width === 4) view.setFloat32(i * 4, value, true)
      else view.setFloat64(i * 8, value, true)
    }
    const positions = new ByteInput(input.take(2 * exceptions), 'ALP data')
    for (let i = 0; i < exceptions; i++) {
      const position = positions.uint(2)
      if (position >= count) throw corrupt(`An ALP exception is at ${position} in a vector of ${count} values`)
      bytes.set(input.take(width), position * width)
    }
    this.#undecoded -= count
    this.bytes = bytes
    this.end = 0
  }
}
