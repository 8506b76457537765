// Collects one leaf's slots, turning each value from its physical form into its vector's.
import { byteWidthOf, type DataType, isVariableWidth, type TimeUnit } from '../../common/data-type.ts'
import { corrupt, ParquetError } from '../../common/errors.ts'
import { bytesVector, fixedVector, nullVector } from '../../vectors/create.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { RowBudget } from './budget.ts'
import { BitSink, ByteSink } from './sinks.ts'
import type { ValueDecoder } from './value-decoder.ts'

export interface LeafBuilder {
  /** Adds the decoder's current value, or a null. */
  add(value: ValueDecoder | undefined): void
  finish(): Vector
}

export function leafBuilder(type: DataType, physicalType: string, budget: RowBudget): LeafBuilder {
  if (isVariableWidth(type)) return bytesBuilder(type, budget)
  if (type.kind === 'boolean' || type.kind === 'null') return bitBuilder(type, budget)
  const width = byteWidthOf(type)
  const convert = converter(type, physicalType)
  const validity = new BitSink()
  const values = new ByteSink()
  return {
    add(value) {
      budget.spend(width)
      validity.push(value !== undefined)
      const at = values.extend(width)
      if (value) convert(value, values.bytes, at, width)
    },
    finish: () => fixedVector(type, validity.length, values.toBytes(), validity.toNulls()),
  }
}

function bytesBuilder(type: DataType, budget: RowBudget): LeafBuilder {
  const validity = new BitSink()
  const offsets = new ByteSink()
  const data = new ByteSink()
  offsets.pushInt32(0)
  return {
    add(value) {
      budget.spend(value ? 4 + value.end - value.start : 4)
      validity.push(value !== undefined)
      if (value) data.append(value.bytes, value.start, value.end)
      offsets.pushInt32(data.length)
    },
    finish: () => bytesVector(type, offsets.toInt32(), data.toBytes(), validity.toNulls()),
  }
}

function bitBuilder(type: DataType, budget: RowBudget): LeafBuilder {
  const validity = new BitSink()
  const values = new BitSink()
  return {
    add(value) {
      budget.spend(1 / 8)
      validity.push(value !== undefined)
      values.push(value?.bytes[value.start] === 1)
    },
    finish: () =>
      type.kind === 'null'
        ? nullVector(values.length)
        : fixedVector(type, values.length, values.toBitmap(), validity.toNulls()),
  }
}

/** Writes a value as the `width` bytes of `target` from `at`. */
type Converter = (value: ValueDecoder, target: Uint8Array, at: number, width: number) => void

function converter(type: DataType, physicalType: string): Converter {
  if (type.kind === 'timestamp' && physicalType === 'INT96') return int96Converter(type.unit)
  if (type.kind !== 'decimal') return copyLowBytes
  return physicalType === 'INT32' || physicalType === 'INT64' ? extendLittleEndian : extendBigEndian
}

/** Also narrows a stored 32-bit integer to 8 or 16 bits. */
const copyLowBytes: Converter = ({ bytes, start }, target, at, width) => {
  for (let i = 0; i < width; i++) target[at + i] = bytes[start + i]
}

const extendLittleEndian: Converter = ({ bytes, start, end }, target, at, width) => {
  const sign = bytes[end - 1] < 128 ? 0 : 255
  for (let i = 0; i < width; i++) target[at + i] = start + i < end ? bytes[start + i] : sign
}

const extendBigEndian: Converter = ({ bytes, start, end }, target, at, width) => {
  // Some writers store 0 in no bytes.
  const first = Math.max(start, end - width)
  const sign = first < end && bytes[first] >= 128 ? 255 : 0
  for (let i = start; i < first; i++) {
    if (bytes[i] !== sign) throw corrupt(`A decimal of ${end - start} bytes is too large for its precision`)
  }
  for (let i = 0; i < width; i++) target[at + i] = end - i > first ? bytes[end - i - 1] : sign
}

const UNIX_EPOCH_JULIAN_DAY = 2_440_588
const NANOSECONDS_IN = { ms: 1_000_000n, us: 1000n, ns: 1n }

/** Both parts are signed and microseconds wrap, which undoes the overflow in Spark's writer for far dates. */
function int96Converter(unit: TimeUnit): Converter {
  const divisor = NANOSECONDS_IN[unit]
  const unitsPerDay = 86_400_000_000_000n / divisor
  const scratch = new Uint8Array(12)
  const view = new DataView(scratch.buffer)
  return (value, target, at) => {
    copyLowBytes(value, scratch, 0, 12)
    const days = BigInt(view.getInt32(8, true) - UNIX_EPOCH_JULIAN_DAY)
    const nanoseconds = view.getBigInt64(0, true)
    const roundedDown = nanoseconds / divisor - (nanoseconds % divisor < 0n ? 1n : 0n)
    const total = days * unitsPerDay + roundedDown
    if (unit === 'ns' && total !== BigInt.asIntN(64, total)) {
      const reason = "An INT96 timestamp is outside the years that nanoseconds cover; set int96Unit to 'us' or 'ms'"
      throw new ParquetError('UNSUPPORTED', reason)
    }
    view.setBigInt64(0, total, true)
    for (let i = 0; i < 8; i++) target[at + i] = scratch[i]
  }
}
