// Finds the narrowest types that hold the values of two schemas.
import { type DataType, describeType, type Field } from '../common/data-type.ts'
import { canConvert, NUMERIC_KINDS, schemaMismatch } from './compatibility.ts'

const MAX_PRECISION = 76
const UNITS = ['ms', 'us', 'ns']

/** Unifies the fields of `a` with those of `b`, whose new ones come last. An unchanged field is the same object. */
export function unifyFields(a: readonly Field[], b: readonly Field[], path: readonly string[] = []): Field[] {
  const others = new Map(b.map(field => [field.name, field]))
  const names = new Set(a.map(field => field.name))
  const optional = (field: Field): Field => (field.nullable ? field : { ...field, nullable: true })
  const unified = a.map(field => {
    const other = others.get(field.name)
    return other ? unifyField(field, other, [...path, field.name]) : optional(field)
  })
  return unified.concat(b.filter(field => !names.has(field.name)).map(optional))
}

function unifyField(a: Field, b: Field, path: readonly string[]): Field {
  const type = unifyTypes(a.type, b.type, path)
  const nullable = a.nullable || b.nullable
  return type === a.type && nullable === a.nullable ? a : { ...a, type, nullable }
}

function unifyTypes(a: DataType, b: DataType, path: readonly string[]): DataType {
  if (a.kind === 'struct' && b.kind === 'struct') {
    const fields = unifyFields(a.fields, b.fields, path)
    return fields.every((field, i) => field === a.fields[i]) ? a : { kind: 'struct', fields }
  }
  if (a.kind === 'list' && b.kind === 'list') {
    const item = unifyField(a.item, b.item, path)
    return item === a.item ? a : { kind: 'list', item }
  }
  if (a.kind === 'map' && b.kind === 'map') {
    const key = unifyField(a.key, b.key, path)
    const value = unifyField(a.value, b.value, path)
    return key === a.key && value === a.value ? a : { kind: 'map', key, value }
  }
  if ('unit' in a && 'unit' in b && a.kind === b.kind) {
    return UNITS.indexOf(b.unit) > UNITS.indexOf(a.unit) ? { ...a, unit: b.unit } : a
  }
  const wide = [a, b, ...widerThanBoth(a, b)].find(type => canConvert(a, type) && canConvert(b, type))
  if (wide) return wide
  throw schemaMismatch(`No type holds both ${describeType(a)} and ${describeType(b)}`, path)
}

function widerThanBoth(a: DataType, b: DataType): DataType[] {
  if (a.kind !== 'decimal' || b.kind !== 'decimal') return NUMERIC_KINDS.map(kind => ({ kind }))
  const scale = Math.max(a.scale, b.scale)
  const precision = scale + Math.max(a.precision - a.scale, b.precision - b.scale)
  return precision <= MAX_PRECISION ? [{ kind: 'decimal', precision, scale }] : []
}
