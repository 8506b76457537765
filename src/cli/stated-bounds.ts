// Bounds as a file states them, whether or not the reader believes them.
import type { DataType } from '../common/data-type.ts'
import type { Scalar } from '../common/statistics.ts'
import { decodeBound } from '../dataset/statistics/bounds.ts'
import type { Footer, Statistics } from '../format/metadata.ts'
import type { LeafColumn, ParquetType } from '../schema/parquet-type.ts'
import { JSON_FORM } from '../vectors/values/form.ts'
import { binaryValue, decimalValue, floatValue, uuidText } from '../vectors/values/scalars.ts'
import { dateValue, timestampValue } from '../vectors/values/temporal.ts'
import { timeText } from './formats/scalars.ts'

/** Whether bounds on this leaf have a meaning that the format defines. */
export function hasOrder(footer: Footer, node: ParquetType): boolean {
  const { index, physicalType, annotationIgnored } = node.leaf as LeafColumn
  const order = footer.columnOrders?.[index] ?? 'TYPE_ORDER'
  if (physicalType === 'INT96') return order === 'INT96_TIMESTAMP_ORDER'
  if (annotationIgnored || ['null', 'interval', 'geometry', 'geography'].includes(node.type.kind)) return false
  return order === 'TYPE_ORDER' || order === 'IEEE_754_TOTAL_ORDER'
}

/** A chunk's `min_value` and `max_value`, or the deprecated `min` and `max` where it has neither. */
export function storedBounds(statistics: Statistics = {}): { min?: Uint8Array; max?: Uint8Array; isLegacy: boolean } {
  const { min, max, legacyMin, legacyMax } = statistics
  return min || max ? { min, max, isLegacy: false } : { min: legacyMin, max: legacyMax, isLegacy: true }
}

/** Decodes a bound; undefined if it is no value of the leaf's type. Fixed-length bytes may be truncated, so any length passes. */
export function boundOf(node: ParquetType, bytes: Uint8Array): Scalar | undefined {
  // Some writers store 0 in no bytes. Pruning does without such a bound, since it may also be a placeholder.
  if (bytes.length === 0 && node.type.kind === 'decimal' && node.leaf?.physicalType === 'BYTE_ARRAY') return 0n
  return node.type.kind === 'fixedBinary' || node.type.kind === 'uuid' ? bytes : decodeBound(node, bytes)
}

/** A bound in the form that JSON output gives to values of its type. */
export function boundValue(type: DataType, bound: Scalar): string | number | boolean {
  if (typeof bound === 'object') {
    if (type.kind === 'string') return Buffer.from(bound).toString()
    if (type.kind === 'uuid' && bound.length === 16) return uuidText(bound, 0)
    return binaryValue(bound, 0, bound.length, JSON_FORM) as string
  }
  switch (type.kind) {
    case 'boolean':
      return bound === 1
    case 'decimal':
      return decimalValue(bound, type.scale, JSON_FORM) as string
    case 'date':
      return dateValue(Number(bound), JSON_FORM) as string
    case 'time':
      return timeText(bound, type.unit)
    case 'timestamp':
      return timestampValue(BigInt(bound), type, JSON_FORM) as string
    default:
      return typeof bound === 'bigint' ? String(bound) : floatValue(bound, JSON_FORM)
  }
}
