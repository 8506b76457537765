// An Iceberg schema, with its name mapping and its defaults.
import { byteWidthOf, type DataType, describeType } from '../../common/data-type.ts'
import { corrupt, ParquetError } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import { parseValue } from '../../dataset/constant-values.ts'
import { encodeText, fromHex, isBytes } from '../../filter/domain.ts'
import {
  expectArray,
  expectCount,
  expectObject,
  expectText,
  isObject,
  type JsonObject,
  memberOf,
} from '../encodings/json.ts'
import { type Constant, constantOf } from '../rows/constants.ts'
import { checkDistinctNames, decimalType, type TableField, type TableLeaf } from '../table.ts'

const PRIMITIVES: Readonly<Record<string, DataType>> = {
  unknown: { kind: 'null' },
  boolean: { kind: 'boolean' },
  int: { kind: 'int32' },
  long: { kind: 'int64' },
  float: { kind: 'float32' },
  double: { kind: 'float64' },
  date: { kind: 'date' },
  time: { kind: 'time', unit: 'us', utc: false },
  timestamp: { kind: 'timestamp', unit: 'us', utc: false },
  timestamptz: { kind: 'timestamp', unit: 'us', utc: true },
  timestamp_ns: { kind: 'timestamp', unit: 'ns', utc: false },
  timestamptz_ns: { kind: 'timestamp', unit: 'ns', utc: true },
  string: { kind: 'string' },
  uuid: { kind: 'uuid' },
  binary: { kind: 'binary' },
  variant: { kind: 'variant' },
}

/** The names that files without field ids have for each id. */
export type NameMapping = ReadonlyMap<number, readonly string[]>

export function parseNameMapping(json: unknown, limits: Limits): NameMapping {
  const mapping = new Map<number, string[]>()
  const visit = (entries: unknown, depth: number): void => {
    checkLimit(limits, 'schemaDepth', depth, "The name mapping's depth")
    for (const entry of expectArray(entries ?? [], 'The name mapping')) {
      const { names, fields, 'field-id': id } = expectObject(entry, 'An entry of the name mapping')
      const texts = expectArray(names ?? [], 'Mapped names').map(name => expectText(name, 'A mapped name'))
      if (typeof id === 'number') mapping.set(id, texts)
      visit(fields, depth + 1)
    }
  }
  visit(json, 0)
  return mapping
}

export function icebergFields(schema: JsonObject, mapping: NameMapping, limits: Limits): readonly TableField[] {
  let count = 0

  function structFields(struct: JsonObject, depth: number): TableField[] {
    const fields = expectArray(struct.fields, 'The fields of a struct').map((json): TableField => {
      checkLimit(limits, 'schemaFields', ++count, "The number of the schema's fields")
      const field = expectObject(json, 'A field of the schema')
      const name = expectText(field.name, "A field's name")
      const id = expectCount(field.id, `The id of ${name}`)
      const type = typeOf(field.type, name, depth + 1)
      const initialDefault = defaultOf(field['initial-default'], type, name)
      return { name, type, nullable: field.required !== true, id, storedNames: mapping.get(id), initialDefault }
    })
    return checkDistinctNames(fields)
  }

  function typeOf(json: unknown, name: string, depth: number): DataType {
    checkLimit(limits, 'schemaDepth', depth, "The schema's depth")
    if (typeof json === 'string') return primitiveType(json, name)
    const type = expectObject(json, `The type of ${name}`)
    const part = (key: string): TableField => ({
      name: key,
      type: typeOf(type[key], name, depth + 1),
      nullable: key !== 'key' && type[`${key}-required`] !== true,
    })
    if (type.type === 'struct') return { kind: 'struct', fields: structFields(type, depth) }
    if (type.type === 'list') return { kind: 'list', item: part('element') }
    if (type.type === 'map') return { kind: 'map', key: part('key'), value: part('value') }
    return primitiveType(expectText(type.type, `The type of ${name}`), name)
  }

  return structFields(schema, 0)
}

function primitiveType(text: string, column: string): DataType {
  const type = (memberOf(PRIMITIVES, text) as DataType | undefined) ?? decimalType(text) ?? spatialType(text)
  if (type) return type
  const byteWidth = Number(/^fixed\[\s*(\d{1,9})\s*\]$/.exec(text)?.[1])
  if (byteWidth > 0) return { kind: 'fixedBinary', byteWidth }
  throw new ParquetError('UNSUPPORTED', `The type ${text} of the column ${column} is not supported`)
}

/** Reads `geometry(crs)` and `geography(crs, algorithm)`. Defaults are left out, as they are for a Parquet file. */
function spatialType(text: string): DataType | undefined {
  const [, kind, parameters = ''] = /^(geometry|geography)(?:\((.*)\))?$/s.exec(text) ?? []
  if (!kind) return undefined
  const [crs, edges = ''] = parameters.split(',').map(part => part.trim().replace(/^'(.*)'$/, '$1'))
  const algorithm = edges.toUpperCase()
  return {
    kind: kind as 'geometry' | 'geography',
    ...(crs && crs !== 'OGC:CRS84' && { crs }),
    ...(algorithm && algorithm !== 'SPHERICAL' && { algorithm }),
  }
}

/** Reads a value in the specification's JSON form for single values. */
function defaultOf(json: unknown, type: DataType, column: string): Constant {
  if (json === undefined || json === null) return null
  const what = `The default of ${column}`
  const each = (values: unknown, field: TableField) =>
    expectArray(values, what).map(value => defaultOf(value, field.type, column))
  if (type.kind === 'list') return each(json, type.item)
  if (type.kind === 'map') {
    const values = each(memberOf(json, 'values'), type.value)
    const keys = each(memberOf(json, 'keys'), type.key)
    if (keys.length === values.length && !keys.includes(null)) return keys.map((key, i) => [key, values[i]])
  } else if (type.kind === 'struct' && isObject(json)) {
    return type.fields.map((field: TableField) => {
      const given = memberOf(json, String(field.id))
      return given === undefined ? (field.initialDefault ?? null) : defaultOf(given, field.type, column)
    })
  } else if (typeof json !== 'object') {
    const text = Object.is(json, -0) ? '-0' : String(json)
    const value = isBytes(type) ? bytesOf(text, type) : parseValue(text, type)
    if (value !== undefined) return constantOf(value)
  }
  throw corrupt(`${what} cannot be read as ${describeType(type)}`)
}

function bytesOf(text: string, type: DataType): Uint8Array | undefined {
  if (type.kind === 'string') return encodeText(text)
  const hex = type.kind === 'uuid' ? text.replaceAll('-', '') : text
  const isWhole = type.kind === 'binary' ? hex.length % 2 === 0 : hex.length === 2 * byteWidthOf(type)
  return isWhole && /^[\da-f]*$/i.test(hex) ? fromHex(hex) : undefined
}

/** The fields that structs alone lead to, by id, each after the structs above it. */
export function fieldsById(fields: readonly TableField[]): Map<number, TableLeaf> {
  const found = new Map<number, TableLeaf>()
  const visit = (field: TableField, above: TableLeaf): void => {
    const leaf = [...above, field]
    found.set(field.id as number, leaf)
    if (field.type.kind === 'struct') for (const child of field.type.fields) visit(child, leaf)
  }
  for (const field of fields) visit(field, [])
  return found
}
