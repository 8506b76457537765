import type * as arrow from 'apache-arrow'
import { TimeUnit as ArrowUnit, Precision, Type } from 'apache-arrow'
import type { DataType, Field, NumericKind, TimeUnit } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { markedType } from './extensions.ts'
import { rememberOriginal } from './original-schema.ts'

const FLOATS = { [Precision.HALF]: 'float16', [Precision.SINGLE]: 'float32', [Precision.DOUBLE]: 'float64' } as const

/** Converts an Arrow time unit. Seconds become milliseconds, as they do in Parquet. */
function unitOf({ unit }: { unit: ArrowUnit }): TimeUnit {
  return unit === ArrowUnit.NANOSECOND ? 'ns' : unit === ArrowUnit.MICROSECOND ? 'us' : 'ms'
}

export function importSchema(schema: arrow.Schema): Field[] {
  const fields = schema.fields.map(field => importField(field, [field.name]))
  rememberOriginal(fields, schema)
  return fields
}

function importField(field: arrow.Field, path: readonly string[]): Field {
  const type = markedType(field, importType(field.type, path))
  // IPC may leave an empty name out, and apache-arrow then gives null.
  return { name: field.name ?? '', type, nullable: field.nullable || type.kind === 'null' }
}

function importType(type: arrow.DataType, path: readonly string[]): DataType {
  switch (type.typeId) {
    case Type.Null:
      return { kind: 'null' }
    case Type.Bool:
      return { kind: 'boolean' }
    case Type.Int: {
      const { isSigned, bitWidth } = type as arrow.Int
      return { kind: `${isSigned ? 'int' : 'uint'}${bitWidth}` as NumericKind }
    }
    case Type.Float:
      return { kind: FLOATS[(type as arrow.Float).precision] }
    case Type.Duration:
      return { kind: 'int64' }
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Utf8View:
      return { kind: 'string' }
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
      return { kind: 'binary' }
    case Type.FixedSizeBinary:
      return { kind: 'fixedBinary', byteWidth: (type as arrow.FixedSizeBinary).byteWidth }
    case Type.Decimal:
      return { kind: 'decimal', precision: (type as arrow.Decimal).precision, scale: (type as arrow.Decimal).scale }
    case Type.Date:
      return { kind: 'date' }
    case Type.Time:
      return { kind: 'time', unit: unitOf(type as arrow.Time), utc: false }
    case Type.Timestamp:
      return { kind: 'timestamp', unit: unitOf(type as arrow.Timestamp), utc: !!(type as arrow.Timestamp).timezone }
    case Type.Interval:
      return { kind: 'interval' }
    case Type.Dictionary:
      return importType((type as arrow.Dictionary).dictionary, path)
    case Type.List:
    case Type.LargeList:
    case Type.FixedSizeList:
      return { kind: 'list', item: importField(type.children[0], path) }
    case Type.Map: {
      const [key, value] = (type.children[0].type as arrow.Struct).children.map(part => importField(part, path))
      return { kind: 'map', key: { ...key, nullable: false }, value }
    }
    case Type.Struct:
      return { kind: 'struct', fields: type.children.map(child => importField(child, [...path, child.name])) }
    default:
      throw new ParquetError('UNSUPPORTED', `The Arrow type ${type} has no vector form`, { path })
  }
}
