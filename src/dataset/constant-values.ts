// Columns that have one value for a whole file, which a folder's name or a table's log gives as text.
import { byteWidthOf, type DataType, isVariableWidth } from '../common/data-type.ts'
import type { LeafStatistics, Scalar } from '../common/statistics.ts'
import { integerDomain, isBytes, toBytes, toInteger, toNeighbours } from '../filter/domain.ts'
import { fullBitmap, newBitmap } from '../vectors/bitmap.ts'
import { bytesVector, emptyOrNullVector, fixedVector } from '../vectors/create.ts'
import type { Vector } from '../vectors/vector.ts'

/** A folder's text as a value of the type. Undefined when the type cannot hold it exactly. */
export function parseValue(text: string, type: DataType): Scalar | undefined {
  if (type.kind === 'boolean') return /^(true|false)$/i.test(text) ? Number(text.length === 4) : undefined
  if (type.kind === 'float64' || type.kind === 'float32') {
    const value = Number(text.replace(/inf$/i, 'Infinity'))
    if (!/^nan$/i.test(text) && (text.trim() === '' || Number.isNaN(value))) return undefined
    return type.kind === 'float32' ? Math.fround(value) : value
  }
  if (isBytes(type)) {
    const bytes = toBytes(text, type)
    return isVariableWidth(type) || bytes?.length === byteWidthOf(type) ? bytes : undefined
  }
  const domain = integerDomain(type)
  const near = domain && toNeighbours(/^(date|time)/.test(type.kind) ? text : { number: text }, type)
  if (!domain || !near || near.floor !== near.ceiling) return undefined
  const largest = type.kind === 'decimal' ? 10n ** BigInt(type.precision) - 1n : domain.max
  const smallest = type.kind === 'decimal' ? -largest : domain.min
  return near.floor >= smallest && near.floor <= largest ? toInteger(near.floor, domain) : undefined
}

/** The statistics of `rows` rows that all have one value, or all are null. */
export function constantStatistics(value: Scalar | null | undefined, rows = 1): LeafStatistics {
  if (value === undefined || value === null) return { valueCount: rows, nullCount: rows }
  if (Number.isNaN(value)) return { valueCount: rows, nullCount: 0, nanCount: rows }
  return { min: value, max: value, exact: true, valueCount: rows, nullCount: 0, nanCount: 0 }
}

export function constantVector(type: DataType, value: Scalar | undefined, rows: number): Vector {
  if (value === undefined) return emptyOrNullVector(type, rows)
  if (type.kind === 'boolean') return fixedVector(type, rows, value ? fullBitmap(rows) : newBitmap(rows))
  const one = storedBytes(type, value)
  const data = new Uint8Array(one.length * rows)
  if (rows > 0) data.set(one)
  for (let filled = one.length; filled < data.length; filled *= 2) data.copyWithin(filled, 0, filled)
  if (!isVariableWidth(type)) return fixedVector(type, rows, data)
  const offsets = new Int32Array(rows + 1)
  for (let row = 1; row <= rows; row++) offsets[row] = row * one.length
  return bytesVector(type, offsets, data)
}

export function storedBytes(type: DataType, value: Scalar): Uint8Array {
  if (typeof value === 'object') return value
  if (type.kind === 'float64') return new Uint8Array(Float64Array.of(value as number).buffer)
  if (type.kind === 'float32') return new Uint8Array(Float32Array.of(value as number).buffer)
  return Uint8Array.from({ length: byteWidthOf(type) }, (_, at) => Number((BigInt(value) >> BigInt(8 * at)) & 0xffn))
}
