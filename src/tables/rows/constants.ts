// Values that a table's log gives for a whole file: partition values and defaults.
import { byteWidthOf, type DataType, isVariableWidth } from '../../common/data-type.ts'
import { stepsOf } from '../../common/field-path.ts'
import type { Scalar } from '../../common/statistics.ts'
import { storedBytes } from '../../dataset/constant-values.ts'
import { fromHex, integerDomain, isFloat, toInteger } from '../../filter/domain.ts'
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

export function isTemporal({ kind }: DataType): boolean {
  return kind === 'date' || kind === 'time' || kind === 'timestamp'
}

/** The length of a day in the unit of a timestamp type. */
export function ticksPerDay(type: DataType): bigint {
  return 86_400_000n * BigInt(type.kind === 'timestamp' ? UNITS_PER_MS[type.unit] : 1)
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
  const values = scalars.map(scalar =>
    scalar === null ? new Uint8Array(byteWidthOf(type)) : storedBytes(type, scalar),
  )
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

/** A bound above every text that starts with `prefix`. No UTF-8 has the byte 0xFF. */
export function afterPrefix(prefix: Uint8Array): Uint8Array {
  const bound = new Uint8Array(prefix.length + 1).fill(0xff)
  bound.set(prefix)
  return bound
}
