// The values of Arrow leaves in our layouts: shared where the two agree, converted where they do not.
import type * as arrow from 'apache-arrow'
import { DateUnit, IntervalUnit, TimeUnit, Type } from 'apache-arrow'
import { byteWidthOf, type DataType, describeType } from '../common/data-type.ts'
import { corrupt, ParquetError } from '../common/errors.ts'
import { checkOffset } from '../compute/gather.ts'
import { getBit } from '../vectors/bitmap.ts'
import { viewAs } from '../vectors/typed-arrays.ts'

const MS_PER_DAY = 86_400_000n
const VIEW_WORDS = 4
const MAX_INLINE_BYTES = 12

/** The first `data.length` values of `width` bytes each. */
function valueBytes({ values, length }: arrow.Data, width: number): Uint8Array {
  if (values.byteLength < length * width) throw corrupt('An Arrow array has fewer values than its length')
  return viewAs(Uint8Array, values, length * width)
}

/** Returns an array's fixed-width values in the layout of `type`. Null slots hold anything, so none is converted. */
export function fixedValues(data: arrow.Data, type: DataType, validity: Uint8Array | undefined): ArrayBufferView {
  const convert = (width: number, one: (from: DataView, at: number, to: DataView, toAt: number) => boolean) => {
    const source = valueBytes(data, width)
    const from = new DataView(source.buffer, source.byteOffset, source.length)
    const targetWidth = byteWidthOf(type)
    const to = new DataView(new ArrayBuffer(data.length * targetWidth))
    for (let row = 0; row < data.length; row++) {
      if ((validity && !getBit(validity, row)) || one(from, row * width, to, row * targetWidth)) continue
      throw new ParquetError('UNSUPPORTED', `The ${data.type} in row ${row} cannot be held as ${describeType(type)}`)
    }
    return to
  }
  const { unit, bitWidth } = data.type as { unit?: number; bitWidth?: number }
  if (data.typeId === Type.Date && unit === DateUnit.MILLISECOND) {
    return convert(8, (from, at, to, toAt) => {
      const ms = from.getBigInt64(at, true)
      to.setInt32(toAt, Number(ms / MS_PER_DAY), true)
      return BigInt(to.getInt32(toAt, true)) * MS_PER_DAY === ms
    })
  }
  if (data.typeId === Type.Time && unit === TimeUnit.SECOND) {
    return convert(4, (from, at, to, toAt) => {
      const ms = from.getInt32(at, true) * 1000
      to.setInt32(toAt, ms, true)
      return (ms | 0) === ms
    })
  }
  if (data.typeId === Type.Timestamp && unit === TimeUnit.SECOND) {
    return convert(8, (from, at, to, toAt) => {
      const ms = from.getBigInt64(at, true) * 1000n
      to.setBigInt64(toAt, ms, true)
      return BigInt.asIntN(64, ms) === ms
    })
  }
  if (data.typeId === Type.Interval) {
    const width = unit === IntervalUnit.YEAR_MONTH ? 4 : unit === IntervalUnit.DAY_TIME ? 8 : 16
    return convert(width, (from, at, to, toAt) =>
      intervalParts(from, at, width).every((part, i) => {
        to.setUint32(toAt + i * 4, part, true)
        return part >>> 0 === part
      }),
    )
  }
  if (type.kind === 'decimal' && bitWidth && bitWidth !== byteWidthOf(type) * 8) {
    return convert(bitWidth / 8, (from, at, to, toAt) => resize(from, at, bitWidth / 8, to, toAt, byteWidthOf(type)))
  }
  return valueBytes(data, byteWidthOf(type))
}

/** Reads an interval as months, days and milliseconds. Arrow's may be negative or fractional, unlike Parquet's. */
function intervalParts(view: DataView, at: number, width: number): number[] {
  const first = view.getInt32(at, true)
  if (width === 4) return [first, 0, 0]
  const second = view.getInt32(at + 4, true)
  if (width === 8) return [0, first, second]
  const ns = view.getBigInt64(at + 8, true)
  return [first, second, ns % 1_000_000n === 0n ? Number(ns / 1_000_000n) : Number.NaN]
}

/** Sign-extends or narrows a little-endian integer, and says whether it kept its value. */
function resize(from: DataView, at: number, width: number, to: DataView, toAt: number, toWidth: number): boolean {
  const sign = from.getInt32(at + Math.min(width, toWidth) - 4, true) >> 31
  for (let n = 0; n < toWidth; n += 4) to.setInt32(toAt + n, n < width ? from.getInt32(at + n, true) : sign, true)
  for (let n = toWidth; n < width; n += 4) if (from.getInt32(at + n, true) !== sign) return false
  return true
}

/** The 32-bit offsets of a variable-width or list array, and where in its data or child they count from. */
export function offsetsOf(data: arrow.Data): { offsets: Int32Array; base: number } {
  const { length } = data
  const stored = data.valueOffsets as Int32Array | BigInt64Array
  if (stored.length <= length) throw corrupt('An Arrow array has fewer offsets than its length needs')
  if (stored instanceof Int32Array) return { offsets: stored.subarray(0, length + 1), base: 0 }
  const offsets = new Int32Array(length + 1)
  for (let i = 0; i <= length; i++) {
    const offset = Number(stored[i] - stored[0])
    checkOffset(offset)
    offsets[i] = Math.max(offset, -1)
  }
  if (stored[0] < 0n) throw corrupt('An Arrow array has a negative offset')
  return { offsets, base: Number(stored[0]) }
}

/** Gathers a view array. A view is a length, then the bytes if they are short, else a prefix, a buffer and a position. */
export function viewContents(
  source: arrow.Data,
  validity: Uint8Array | undefined,
): { offsets: Int32Array; data: Uint8Array } {
  const bytes = valueBytes(source, VIEW_WORDS * 4)
  const views = viewAs(Int32Array, bytes)
  const contentOf = (row: number): Uint8Array => {
    const at = row * VIEW_WORDS
    const size = views[at]
    const isInline = size <= MAX_INLINE_BYTES
    const buffer = isInline ? bytes : source.variadicBuffers[views[at + 2]]
    const start = isInline ? at * 4 + 4 : views[at + 3]
    if (!buffer || size < 0 || start < 0 || start + size > buffer.length)
      throw corrupt(`Arrow view ${row} is out of range`)
    return buffer.subarray(start, start + size)
  }
  const offsets = new Int32Array(source.length + 1)
  for (let row = 0; row < source.length; row++) {
    const end = offsets[row] + (!validity || getBit(validity, row) ? contentOf(row).length : 0)
    checkOffset(end)
    offsets[row + 1] = end
  }
  const data = new Uint8Array(offsets[source.length])
  for (let row = 0; row < source.length; row++)
    if (offsets[row + 1] > offsets[row]) data.set(contentOf(row), offsets[row])
  return { offsets, data }
}
