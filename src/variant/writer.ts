// Writes values in the Variant binary encoding, one row after another.
import { ParquetError } from '../common/errors.ts'
import { getBit, nullsOf } from '../vectors/bitmap.ts'
import { bytesVector } from '../vectors/create.ts'
import type { Vector } from '../vectors/vector.ts'
import { ARRAY, OBJECT } from './binary.ts'

const MAX_BYTES = 2 ** 31 - 1
const VARIANT_NULL = 0
/** Below this many bytes, a loop is faster than `set` or `copyWithin`. */
const SHORT_COPY = 48

const widthFor = (value: number): number => (value < 2 ** 8 ? 1 : value < 2 ** 16 ? 2 : value < 2 ** 24 ? 3 : 4)

/** Writes a little-endian integer, and returns the position after it. */
function put(bytes: Uint8Array, at: number, value: number, width: number): number {
  for (let i = 0; i < width; i++) bytes[at + i] = value >>> (8 * i)
  return at + width
}

export class VariantWriter {
  bytes = new Uint8Array(1024)
  length = 0

  unsigned(value: number, width: number): void {
    this.#reserve(width)
    this.length = put(this.bytes, this.length, value, width)
  }

  copy(source: Uint8Array, start: number, end: number): void {
    this.#reserve(end - start)
    const { bytes, length } = this
    if (end - start >= SHORT_COPY) bytes.set(source.subarray(start, end), length)
    else for (let at = start; at < end; at++) bytes[length + at - start] = source[at]
    this.length += end - start
  }

  /**
   * Makes an array, or with `ids` an object, of the values written since `start`, by putting a header before them.
   * `starts` has the position of each, in the order of the keys.
   */
  wrap(start: number, starts: readonly number[], ids?: readonly number[]): void {
    const size = this.length - start
    const isLarge = starts.length > 255
    const offsetWidth = widthFor(size)
    let highestId = 0
    if (ids) for (let i = 0; i < ids.length; i++) highestId = Math.max(highestId, ids[i])
    const idWidth = ids ? widthFor(highestId) : 0
    const headerSize = (isLarge ? 5 : 2) + starts.length * (idWidth + offsetWidth) + offsetWidth
    this.#reserve(headerSize)
    const { bytes } = this
    if (size >= SHORT_COPY) bytes.copyWithin(start + headerSize, start, this.length)
    else for (let at = this.length - 1; at >= start; at--) bytes[at + headerSize] = bytes[at]

    const kind = ids ? OBJECT | ((idWidth - 1) << 4) | (isLarge ? 0x40 : 0) : ARRAY | (isLarge ? 0x10 : 0)
    bytes[start] = kind | ((offsetWidth - 1) << 2)
    let at = put(bytes, start + 1, starts.length, isLarge ? 4 : 1)
    if (ids) for (let i = 0; i < ids.length; i++) at = put(bytes, at, ids[i], idWidth)
    for (let i = 0; i < starts.length; i++) at = put(bytes, at, starts[i] - start, offsetWidth)
    put(bytes, at, size, offsetWidth)
    this.length += headerSize
  }

  /** Writes a variant null, which replaces a missing value where one is required: at the top, or in an array. */
  null(): void {
    this.unsigned(VARIANT_NULL, 1)
  }

  #reserve(more: number): void {
    const needed = this.length + more
    if (needed <= this.bytes.length) return
    if (needed > MAX_BYTES)
      throw new ParquetError('LIMIT', 'The variants of one batch take over 2 GiB; lower batchRows')
    const grown = new Uint8Array(Math.min(MAX_BYTES, needed * 2))
    grown.set(this.bytes)
    this.bytes = grown
  }
}

/** Builds a variant's `value` with the nulls of `rows`. `write` writes each other row; false gives a variant null. */
export function writeVariants(rows: Vector, write: (writer: VariantWriter, row: number) => boolean): Vector {
  const writer = new VariantWriter()
  const offsets = new Int32Array(rows.length + 1)
  for (let row = 0; row < rows.length; row++) {
    if ((!rows.validity || getBit(rows.validity, row)) && !write(writer, row)) writer.null()
    offsets[row + 1] = writer.length
  }
  return bytesVector({ kind: 'binary' }, offsets, writer.bytes.slice(0, writer.length), nullsOf(rows))
}
