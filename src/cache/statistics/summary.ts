import type { DataType } from '../../common/data-type.ts'
import { compareScalars, type LeafStatistics, type Scalar } from '../../common/statistics.ts'

/**
 * Statistics that the cache has computed, so the counts are always known. `min` is absent only when there is no
 * value to bound or the type has no order; `max` also when a long value could not be rounded up.
 */
export interface Summary extends LeafStatistics {
  readonly valueCount: number
  readonly nullCount: number
  readonly nanCount: number
  readonly exact: boolean
}

export const BOUND_BYTES = 256

/** The form of a type's bounds; undefined for a type that has no order. */
export function scalarFormOf(type: DataType): 'number' | 'bigint' | 'bytes' | undefined {
  switch (type.kind) {
    case 'int64':
    case 'uint64':
    case 'timestamp':
    case 'decimal':
      return 'bigint'
    case 'time':
      return type.unit === 'ms' ? 'number' : 'bigint'
    case 'string':
    case 'binary':
    case 'fixedBinary':
    case 'uuid':
      return 'bytes'
    case 'null':
    case 'interval':
    case 'variant':
    case 'geometry':
    case 'geography':
    case 'struct':
    case 'list':
    case 'map':
      return undefined
    default:
      return 'number'
  }
}

export function countsOnly(valueCount: number, nullCount: number, nanCount = 0): Summary {
  return { min: undefined, max: undefined, exact: false, valueCount, nullCount, nanCount }
}

/** Makes a summary with bounds. Bounds of bytes are copied, so that they pin no batch, and cut to BOUND_BYTES. */
export function bounded(min: Scalar, max: Scalar, valueCount: number, nullCount: number, nanCount: number): Summary {
  if (typeof min !== 'object' || typeof max !== 'object')
    return { min, max, exact: true, valueCount, nullCount, nanCount }
  const exact = min.length <= BOUND_BYTES && max.length <= BOUND_BYTES
  const lower = new Uint8Array(min.subarray(0, BOUND_BYTES))
  return { min: lower, max: upperBound(max), exact, valueCount, nullCount, nanCount }
}

function upperBound(value: Uint8Array): Uint8Array | undefined {
  if (value.length <= BOUND_BYTES) return new Uint8Array(value)
  let length = BOUND_BYTES
  while (length > 0 && value[length - 1] === 0xff) length--
  if (length === 0) return undefined
  const bound = new Uint8Array(value.subarray(0, length))
  bound[length - 1]++
  return bound
}

export function mergeSummaries(parts: readonly Summary[]): Summary {
  if (parts.length === 1) return parts[0]
  let min: Scalar | undefined
  let max: Scalar | undefined
  let unbounded = false
  let exact = true
  let valueCount = 0
  let nullCount = 0
  let nanCount = 0
  for (const part of parts) {
    valueCount += part.valueCount
    nullCount += part.nullCount
    nanCount += part.nanCount
    if (part.min === undefined) continue
    exact &&= part.exact
    if (min === undefined || compareScalars(part.min, min) < 0) min = part.min
    if (part.max === undefined) unbounded = true
    else if (max === undefined || compareScalars(part.max, max) > 0) max = part.max
  }
  return { min, max: unbounded ? undefined : max, exact: exact && min !== undefined, valueCount, nullCount, nanCount }
}
