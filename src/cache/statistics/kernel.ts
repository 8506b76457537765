// The one owner of the statistics kernels' memory. Values go through it a few thousand at a time and stay in the CPU cache.
import { byteWidthOf, type DataType } from '../../common/data-type.ts'
import type { Scalar } from '../../common/statistics.ts'
import * as layout from '../../kernels/assembly/statistics/layout.ts'
import { wasm } from '../../kernels/generated/statistics.ts'
import { instantiate } from '../../kernels/instantiate.ts'
import type { NodeData } from '../node-data.ts'

const LANE_ARRAYS = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
}
type Lane = keyof typeof LANE_ARRAYS

interface Exports extends Record<Lane, (firstBit: number, count: number, findOrder: boolean) => void> {
  memory: WebAssembly.Memory
  wide(form: number, width: number, firstBit: number, count: number, findOrder: boolean): void
  widenHalves(count: number): void
  widenBits(firstBit: number, count: number): void
}

interface RunBounds {
  /** The slot before which the run ended. */
  readonly end: number
  /** The least value. A bound of bytes, here and in `max`, is a view of the data. */
  readonly min: Scalar
  readonly max: Scalar
  readonly nullCount: number
  readonly nanCount: number
  /** ASCENDING, DESCENDING, both or neither. Neither if it was not asked for, or there is a null or a NaN. */
  readonly order: number
}

let loaded: { kernels: Exports; bytes: Uint8Array; words: Int32Array; buffer: ArrayBuffer } | undefined

function load(): NonNullable<typeof loaded> {
  const kernels = instantiate<Exports>(wasm)
  const { buffer } = kernels.memory
  loaded = { kernels, bytes: new Uint8Array(buffer), words: new Int32Array(buffer), buffer }
  return loaded
}

/** Bounds the slots from `start`, which is neither null nor NaN, up to `limit` or as many as the memory holds. */
export function boundRun(type: DataType, data: NodeData, start: number, limit: number, findOrder: boolean): RunBounds {
  const { kernels, bytes, words, buffer } = loaded ?? load()
  const { offsets, validity } = data
  const values = data.values as Uint8Array
  const width = byteWidthOf(type)
  const byteAt = (slot: number): number => (offsets ? offsets[slot] : slot * width)
  let count = Math.min(limit - start, layout.MAX_SLOTS)
  while (count > 1 && byteAt(start + count) - byteAt(start) > layout.MAX_VALUE_BYTES) count >>= 1
  const end = start + count
  const lane = laneOf(type)
  const firstBit = validity ? start & 7 : -1
  if (validity) bytes.set(validity.subarray(start >>> 3, (end + 7) >>> 3), layout.VALIDITY)
  if (type.kind === 'boolean') {
    bytes.set(values.subarray(start >>> 3, (end + 7) >>> 3), layout.VALUES)
    kernels.widenBits(start & 7, count)
  } else {
    // A value too long for the memory is alone in its run, and so is never looked at.
    const last = Math.min(byteAt(end), byteAt(start) + layout.MAX_VALUE_BYTES)
    bytes.set(values.subarray(byteAt(start), last), lane ? layout.VALUES : layout.BYTES)
    if (type.kind === 'float16') kernels.widenHalves(count)
  }

  let min: Scalar
  let max: Scalar
  if (lane) {
    kernels[lane](firstBit, count, findOrder)
    const bounds = new LANE_ARRAYS[lane](buffer, layout.MIN)
    min = bounds[0]
    max = bounds[(layout.MAX - layout.MIN) / bounds.BYTES_PER_ELEMENT]
  } else {
    if (offsets) words.set(offsets.subarray(start, end + 1), layout.OFFSETS / 4)
    const form = offsets ? layout.VARIABLE_BYTES : type.kind === 'decimal' ? layout.DECIMALS : layout.FIXED_BYTES
    kernels.wide(form, width, firstBit, count, findOrder)
    const valueAt = (slot: number): Scalar => {
      const value = values.subarray(byteAt(slot), byteAt(slot + 1))
      return form === layout.DECIMALS ? signedInteger(value) : value
    }
    min = valueAt(start + words[layout.MIN / 4])
    max = valueAt(start + words[layout.MAX / 4])
  }
  const nullCount = words[layout.NULL_COUNT / 4]
  return { end, min, max, nullCount, nanCount: words[layout.NAN_COUNT / 4], order: words[layout.ORDER / 4] }
}

function laneOf(type: DataType): Lane | undefined {
  switch (type.kind) {
    case 'boolean':
      return 'uint8'
    case 'float16':
      return 'float32'
    case 'date':
    case 'time':
    case 'timestamp':
      return byteWidthOf(type) === 4 ? 'int32' : 'int64'
    case 'string':
    case 'binary':
    case 'fixedBinary':
    case 'uuid':
    case 'decimal':
      return undefined
    default:
      return type.kind as Lane
  }
}

/** Reads little-endian two's complement, of a multiple of 8 bytes. */
export function signedInteger(bytes: Uint8Array): bigint {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  let value = view.getBigInt64(bytes.length - 8, true)
  for (let at = bytes.length - 16; at >= 0; at -= 8) value = (value << 64n) | view.getBigUint64(at, true)
  return value
}
