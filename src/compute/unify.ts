// Finds the narrowest type for the values of two others.
import { byteWidthOf, type DataType } from '../common/data-type.ts'
import { canConvert, NUMERIC_KINDS } from './compatibility.ts'
import { isFiner, numberFamilyOf } from './exact-cast.ts'

const MAX_PRECISION = 76

/**
 * The type that two leaf types are both read as, or undefined if there is none. It holds every value of both, except
 * that a float beside a 64-bit integer or a decimal gives float64, which holds the usual ones.
 */
export function unifyTypes(a: DataType, b: DataType): DataType | undefined {
  if ('unit' in a && 'unit' in b && a.kind === b.kind) return isFiner(b.unit, a.unit) ? { ...a, unit: b.unit } : a
  const candidates: DataType[] = [a, b, ...NUMERIC_KINDS.map(kind => ({ kind }))]
  const wide = candidates.find(type => canConvert(a, type) && canConvert(b, type))
  const families = [a, b].map(numberFamilyOf)
  if (wide || families.includes(undefined)) return wide
  if (families.includes('float')) return { kind: 'float64' }
  const scale = Math.max(...[a, b].map(type => (type.kind === 'decimal' ? type.scale : 0)))
  const precision = scale + Math.max(wholeDigitsOf(a), wholeDigitsOf(b))
  return precision <= MAX_PRECISION ? { kind: 'decimal', precision, scale } : undefined
}

/** The most digits before the point of an integer or a decimal. */
function wholeDigitsOf(type: DataType): number {
  if (type.kind === 'decimal') return type.precision - type.scale
  return Math.ceil((byteWidthOf(type) * 8 - (type.kind.startsWith('u') ? 0 : 1)) * Math.log10(2))
}
