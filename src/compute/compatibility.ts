// Which types can be read as which. Struct fields are matched by name; those on one side only never conflict.
import type { DataType } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { stepsOf } from '../common/field-path.ts'

/** The numeric kinds, narrowest first. */
export const NUMERIC_KINDS = [
  'int8',
  'uint8',
  'int16',
  'uint16',
  'int32',
  'uint32',
  'int64',
  'uint64',
  'float16',
  'float32',
  'float64',
] as const
const SIGNIFICAND_BITS: Record<string, number> = { float16: 11, float32: 24, float64: 53 }

export function isNumeric({ kind }: DataType): boolean {
  return (NUMERIC_KINDS as readonly string[]).includes(kind)
}

/** The bits of magnitude that a numeric kind holds exactly. */
function exactBits(kind: string): number {
  return SIGNIFICAND_BITS[kind] ?? (kind.startsWith('u') ? Number(kind.slice(4)) : Number(kind.slice(3)) - 1)
}

function holdsEveryNumber(from: string, to: string): boolean {
  if (to === 'float16') return from === to
  if (from.startsWith('float') && !to.startsWith('float')) return false
  if (to.startsWith('u') && !from.startsWith('u')) return false
  return exactBits(from) <= exactBits(to)
}

/** Whether `from` can be read as `to`, ignoring their children. Any two time units pass: `cast` checks each value. */
export function canConvert(from: DataType, to: DataType): boolean {
  if (from.kind === 'null') return true
  if (isNumeric(from) && isNumeric(to)) return holdsEveryNumber(from.kind, to.kind)
  if (from.kind !== to.kind) return false
  if (from.kind === 'decimal' && to.kind === 'decimal') {
    return from.scale <= to.scale && from.precision - from.scale <= to.precision - to.scale
  }
  if (from.kind === 'fixedBinary' && to.kind === 'fixedBinary') return from.byteWidth === to.byteWidth
  return crsOf(from) === crsOf(to)
}

function crsOf(type: DataType): string | undefined {
  if (type.kind !== 'geometry' && type.kind !== 'geography') return undefined
  return type.crs ?? 'OGC:CRS84'
}

interface Conflict {
  /** Struct field names only: lists and maps add nothing, as in the paths that users write. */
  path: string[]
  from: DataType
  to: DataType
}

/** The first place where values of `from` cannot be read as `to`. */
export function conflictBetween(from: DataType, to: DataType): Conflict | undefined {
  if (from === to) return undefined
  if (!canConvert(from, to)) return { path: [], from, to }
  const sources = new Map(stepsOf(from).reverse())
  for (const [step, field] of stepsOf(to)) {
    const source = sources.get(step)
    const conflict = source && conflictBetween(source.type, field.type)
    if (conflict) return to.kind === 'struct' ? { ...conflict, path: [step, ...conflict.path] } : conflict
  }
  return undefined
}

export function schemaMismatch(reason: string, path: readonly string[]): ParquetError {
  return new ParquetError('SCHEMA_MISMATCH', reason, path.length > 0 ? { path } : {})
}
