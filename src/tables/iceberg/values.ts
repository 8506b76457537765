// The values in a manifest, as scalars of the type that their column has now.
import { byteWidthOf, type DataType } from '../../common/data-type.ts'
import type { Scalar } from '../../common/statistics.ts'
import { encodeText, fromHex, integerDomain, isBytes, isFloat } from '../../filter/domain.ts'
import { ticksPerDay } from '../rows/constants.ts'

/** A bound is copied here to be read, which takes less time than making a view of it. */
const scratch = /* @__PURE__ */ new Uint8Array(8)
const view = /* @__PURE__ */ new DataView(scratch.buffer)

/** Decodes a bound. Its length tells whether it was written before a promotion. Undefined if it cannot be used. */
export function decodeBound(bytes: unknown, type: DataType): Scalar | undefined {
  if (!(bytes instanceof Uint8Array)) return undefined
  if (isBytes(type)) return bytes
  const { length } = bytes
  if (type.kind === 'decimal') return length > 0 && length <= 16 ? fromBigEndian(bytes) : undefined
  if (type.kind === 'boolean') return length === 1 ? Number(bytes[0] !== 0) : undefined
  if ((length !== 4 && length !== 8) || length > byteWidthOf(type)) return undefined
  scratch.set(bytes)
  if (isFloat(type)) return length === 4 ? view.getFloat32(0, true) : view.getFloat64(0, true)
  if (length === 8) return view.getBigInt64(0, true)
  const value = view.getInt32(0, true)
  if (type.kind === 'timestamp') return BigInt(value) * ticksPerDay(type)
  return byteWidthOf(type) === 4 ? value : BigInt(value)
}

/** Converts a partition value as Avro gives it. Undefined if it is not one of the type. */
export function decodePartitionValue(value: unknown, type: DataType): Scalar | undefined {
  if (type.kind === 'uuid' && typeof value === 'string') {
    const hex = value.replaceAll('-', '')
    return /^[\da-f]{32}$/i.test(hex) ? fromHex(hex) : undefined
  }
  if (typeof value === 'string') return type.kind === 'string' ? encodeText(value) : undefined
  if (value instanceof Uint8Array) {
    if (type.kind === 'decimal') return decodeBound(value, type)
    return isBytes(type) && [0, value.length].includes(byteWidthOf(type)) ? value : undefined
  }
  if (type.kind === 'boolean') return typeof value === 'boolean' ? Number(value) : undefined
  if (isFloat(type)) return typeof value === 'number' ? value : undefined
  if ((typeof value !== 'bigint' && !Number.isInteger(value)) || type.kind === 'decimal') return undefined
  const domain = integerDomain(type)
  return domain && (domain.wide ? BigInt(value as number) : Number(value))
}

function fromBigEndian(bytes: Uint8Array): bigint {
  return BigInt.asIntN(
    8 * bytes.length,
    bytes.reduce((value, byte) => (value << 8n) | BigInt(byte), 0n),
  )
}
