// The types of values, whatever their source. Types are plain data that survives JSON and structured cloning.

/** A column, or a named part of one. */
export interface Field {
  /** Unique among its siblings. */
  readonly name: string
  /** What the values are. */
  readonly type: DataType
  /** Whether a value may be null. */
  readonly nullable: boolean
}

/** Milliseconds, microseconds or nanoseconds. */
export type TimeUnit = 'ms' | 'us' | 'ns'
/** The kinds of integers and floats, each with its width in bits. */
export type NumericKind = `${'int' | 'uint'}${8 | 16 | 32 | 64}` | `float${16 | 32 | 64}`

/** What a field's values are. `kind` tells the types apart. */
export type DataType =
  | {
      /** A type without parameters. */
      kind: NumericKind | 'null' | 'boolean' | 'string' | 'binary' | 'date' | 'uuid' | 'interval'
    }
  | {
      /** Byte strings that all have one length. */
      kind: 'fixedBinary'
      /** Bytes in each value. */
      byteWidth: number
    }
  | {
      /** Exact numbers: an integer divided by ten to the power of `scale`. */
      kind: 'decimal'
      /** Digits in all, from 1 to 76. */
      precision: number
      /** Digits after the point. */
      scale: number
    }
  | {
      /** A time counts from midnight, and a timestamp from 1970-01-01. */
      kind: 'time' | 'timestamp'
      /** What the stored integers count. */
      unit: TimeUnit
      /** Whether values are in UTC. Otherwise they are wall-clock readings in no particular zone. */
      utc: boolean
    }
  | {
      /** Shapes in well-known binary (WKB): in a plane, or on the globe. */
      kind: 'geometry' | 'geography'
      /** The coordinate reference system. Default 'OGC:CRS84'. */
      crs?: string
      /** How a geography's edges run. Default 'SPHERICAL'. */
      algorithm?: string
    }
  | VariantType
  | ListType
  | MapType
  | StructType

export type VariantType = {
  /** Semi-structured values, each with a type of its own. */
  kind: 'variant'
  /** Set when a scan has cut the values down to these paths. Each is a chain of object keys. */
  paths?: readonly (readonly string[])[]
}
export type ListType = {
  /** Any number of items of one type. */
  kind: 'list'
  /** The type of the items, and whether they may be null. */
  item: Field
}
export type MapType = {
  /** Entries of a key and a value, in their stored order. */
  kind: 'map'
  /** The type of the keys, which are never null. */
  key: Field
  /** The type of the values, and whether they may be null. */
  value: Field
}
export type StructType = {
  /** A fixed set of named fields. */
  kind: 'struct'
  /** The fields, in order. */
  fields: readonly Field[]
}

/** Bytes per value in a vector's `values`; 0 for booleans and for types of no fixed width. */
export function byteWidthOf(type: DataType): number {
  switch (type.kind) {
    case 'int8':
    case 'uint8':
      return 1
    case 'int16':
    case 'uint16':
    case 'float16':
      return 2
    case 'int32':
    case 'uint32':
    case 'float32':
    case 'date':
      return 4
    case 'int64':
    case 'uint64':
    case 'float64':
    case 'timestamp':
      return 8
    case 'time':
      return type.unit === 'ms' ? 4 : 8
    case 'interval':
      return 12
    case 'uuid':
      return 16
    case 'decimal':
      return type.precision <= 38 ? 16 : 32
    case 'fixedBinary':
      return type.byteWidth
    default:
      return 0
  }
}

/** Whether a vector of this type is offsets and bytes. */
export function isVariableWidth({ kind }: DataType): boolean {
  return kind === 'string' || kind === 'binary' || kind === 'geometry' || kind === 'geography'
}

/** A one-line name such as `list<struct<id: int64>>`. Two types with the same name hold the same values. */
export function describeType(type: DataType): string {
  switch (type.kind) {
    case 'fixedBinary':
      return `fixedBinary(${type.byteWidth})`
    case 'decimal':
      return `decimal(${type.precision}, ${type.scale})`
    case 'time':
    case 'timestamp':
      return `${type.kind}(${type.unit}${type.utc ? ', UTC' : ''})`
    case 'geometry':
    case 'geography': {
      const details = [crsName(type.crs), type.algorithm].filter(Boolean)
      return details.length > 0 ? `${type.kind}(${details.join(', ')})` : type.kind
    }
    case 'list':
      return `list<${describeType(type.item.type)}>`
    case 'map':
      return `map<${describeType(type.key.type)}, ${describeType(type.value.type)}>`
    case 'struct':
      return `struct<${type.fields.map(field => `${field.name}: ${describeType(field.type)}`).join(', ')}>`
    default:
      return type.kind
  }
}

/** A short name for a CRS; undefined for the default. PROJJSON runs to pages, so its own `name` is used. */
function crsName(crs = 'OGC:CRS84'): string | undefined {
  return crs === 'OGC:CRS84' ? undefined : (/"name"\s*:\s*"([^"]+)/.exec(crs)?.[1] ?? crs).slice(0, 80)
}
