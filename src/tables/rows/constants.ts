// Values that a table's log gives for a whole file: partition values and defaults.
import { byteWidthOf, type DataType, isVariableWidth } from '../../common/data-type.ts'
import { stepsOf } from '../../common/field-path.ts'
import type { LeafStatistics, Scalar } from '../../common/statistics.ts'
import { fromHex, integerDomain, isFloat, toInteger, toNeighbours } from '../../filter/domain.ts'
import { newBitmap, nullsFrom, setBit } from '../../vectors/bitmap.ts'
import {
  bytesVector,
  emptyOrNullVector,
  fixedVector,
  listVector,
  mapVector,
  structVector,
} from '../../vectors/create.ts'
import { UNITS_PER_MS } from '../../vectors/values/temporal.ts'
import type { Vector } from '../../vectors/vector.ts'

/**
 * A value in a form that survives JSON. A scalar is its digits, or its bytes in hex. A struct is its fields' values in
 * order, a list its items, and a map its pairs of key and value.
 */
export type Constant = null | string | readonly Constant[]

export function constantOf(scalar: Scalar | null): Constant {
  if (scalar === null) return null
  if (typeof scalar === 'object') return Array.from(scalar, byte => byte.toString(16).padStart(2, '0')).join('')
  return Object.is(scalar, -0) ? '-0' : String(scalar)
}

export function scalarOf(constant: Constant, type: DataType): Scalar | null {
  if (typeof constant !== 'string') return null
  const domain = integerDomain(type)
  if (domain) return toInteger(BigInt(constant), domain)
  return isFloat(type) ? Number(constant) : fromHex(constant)
}

/** Reads a boolean, a number, a date or a time from text. Undefined unless the type holds the value exactly. */
export function parseScalar(text: string, type: DataType): Scalar | undefined {
  if (type.kind === 'boolean') return /^(true|false)$/i.test(text) ? Number(text.length === 4) : undefined
  if (isFloat(type)) {
    const value = Number(text.replace(/inf$/i, 'Infinity'))
    if (text.trim() === '' || (Number.isNaN(value) && !/^nan$/i.test(text))) return undefined
    return type.kind === 'float32' ? Math.fround(value) : value
  }
  const domain = integerDomain(type)
  const near = domain && toNeighbours(isTemporal(type) ? text : { number: text }, type)
  if (!domain || !near || near.floor !== near.ceiling) return undefined
  return near.floor >= domain.min && near.floor <= domain.max ? toInteger(near.floor, domain) : undefined
}

export function isTemporal({ kind }: DataType): boolean {
  return kind === 'date' || kind === 'time' || kind === 'timestamp'
}

/** The length of a day in the unit of a timestamp type. */
export function ticksPerDay(type: DataType): bigint {
  return 86_400_000n * BigInt(type.kind === 'timestamp' ? UNITS_PER_MS[type.unit] : 1)
}

/** The statistics of `rows` rows that all have one value. */
export function constantStatistics(value: Scalar | null, rows = 1): LeafStatistics {
  if (value === null) return { valueCount: rows, nullCount: rows }
  if (Number.isNaN(value)) return { valueCount: rows, nullCount: 0, nanCount: rows }
  return { min: value, max: value, exact: true, valueCount: rows, nullCount: 0, nanCount: 0 }
}

/** A vector with a row for each constant. It is meant for a few rows, which `take` can then repeat. */
export function vectorOf(constants: readonly Constant[], type: DataType): Vector {
  const { length } = constants
  if (constants.every(constant => constant === null)) return emptyOrNullVector(type, length)
  const nulls = nullsFrom(bitmapOf(constants.map(constant => constant !== null)), length)
  const nested = constants as readonly (readonly Constant[] | null)[]
  const children = (rows: typeof nested): Vector[] =>
    stepsOf(type).map(([, field], i) =>
      vectorOf(
        rows.map(row => row?.[i] ?? null),
        field.type,
      ),
    )
  if (type.kind === 'struct') return structVector(type, length, children(nested), nulls)
  if (type.kind === 'list' || type.kind === 'map') {
    const items = nested.flatMap(row => row ?? [])
    if (type.kind === 'list') return listVector(type, offsetsOf(nested), vectorOf(items, type.item.type), nulls)
    const [keys, values] = children(items as typeof nested)
    return mapVector(type, offsetsOf(nested), keys, values, nulls)
  }
  const scalars = constants.map(constant => scalarOf(constant, type))
  if (type.kind === 'boolean') return fixedVector(type, length, bitmapOf(scalars.map(Boolean)), nulls)
  const values = scalars.map(scalar => storedBytes(scalar, type))
  const data = Uint8Array.from(values.flatMap(bytes => [...bytes]))
  return isVariableWidth(type)
    ? bytesVector(type, offsetsOf(values), data, nulls)
    : fixedVector(type, length, data, nulls)
}

function bitmapOf(bits: readonly boolean[]): Uint8Array {
  const bitmap = newBitmap(bits.length)
  for (const [i, bit] of bits.entries()) if (bit) setBit(bitmap, i)
  return bitmap
}

function offsetsOf(rows: readonly (ArrayLike<unknown> | null)[]): Int32Array {
  const offsets = new Int32Array(rows.length + 1)
  for (const [i, row] of rows.entries()) offsets[i + 1] = offsets[i] + (row?.length ?? 0)
  return offsets
}

function storedBytes(scalar: Scalar | null, type: DataType): Uint8Array {
  const width = byteWidthOf(type)
  if (typeof scalar === 'object') return scalar ?? new Uint8Array(width)
  if (isFloat(type)) return new Uint8Array((width === 4 ? Float32Array : Float64Array).of(scalar as number).buffer)
  return Uint8Array.from({ length: width }, (_, at) => Number((BigInt(scalar) >> BigInt(8 * at)) & 0xffn))
}

/** A bound above every text that starts with `prefix`. No UTF-8 has the byte 0xFF. */
export function afterPrefix(prefix: Uint8Array): Uint8Array {
  const bound = new Uint8Array(prefix.length + 1).fill(0xff)
  bound.set(prefix)
  return bound
}
