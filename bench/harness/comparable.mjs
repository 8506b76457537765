// Row objects give decimals, times, UUIDs and maps in forms that only the schema tells from other types.
import { Digest, decimalValue, microsecondsOf, Struct } from './digest.mjs'

/** `schema` is the rows' Intarsia schema. It may be left out if they have none of those types, and no maps as objects. */
export function digestRows(rows, schema) {
  const convert = schema ? comparable({ kind: 'struct', fields: schema }) : row => row
  return new Digest().addRowsAt(rows.length, index => convert(rows[index]))
}

/** A function that turns a value of `type`, an Intarsia DataType, into the form that the digest expects. */
function comparable(type) {
  const convert = converterOf(type)
  return value => (value === null || value === undefined ? null : convert(value))
}

function converterOf(type) {
  switch (type.kind) {
    case 'decimal':
      return value => decimalValue(Math.round(Number(value) * 10 ** type.scale))
    case 'time':
      return value => microsecondsOf(value, type.unit)
    case 'uuid':
      return uuidBytes
    case 'list': {
      const item = comparable(type.item.type)
      return items => Array.from(items, item)
    }
    case 'map': {
      const [key, value] = [type.key, type.value].map(field => comparable(field.type))
      const entriesOf = map => (map instanceof Map ? map : Object.entries(map))
      return map => new Map(Array.from(entriesOf(map), entry => [key(entry[0]), value(entry[1])]))
    }
    case 'struct': {
      const fields = type.fields.map(field => [field.name, comparable(field.type)])
      return struct => new Struct(fields.map(([name, convert]) => [name, convert(struct[name])]))
    }
    default:
      return value => value
  }
}

export const uuidBytes = text => Uint8Array.from(text.match(/\w\w/g), digits => Number.parseInt(digits, 16))
