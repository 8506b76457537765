import type { DataType } from '../common/data-type.ts'

/** How values become JavaScript values. A value that the chosen form cannot hold is an error that names the option. */
export interface ValueOptions {
  /** The form of 64-bit integers. Default: 'bigint'. */
  int64?: 'bigint' | 'number' | 'string'
  /** 'string', the default, has exactly `scale` fraction digits; 'number' rounds; 'bigint' is unscaled. */
  decimals?: 'string' | 'number' | 'bigint'
  /**
   * 'date', the default, floors to the millisecond and leaves times of day raw; 'iso' keeps every digit; 'raw' is the
   * stored integer.
   */
  temporal?: 'date' | 'iso' | 'raw'
  /** In 'map', the default, and in 'object' the last duplicate key wins; 'entries' keeps all pairs in file order. */
  maps?: 'map' | 'object' | 'entries'
  /** A preset whose rows survive JSON.stringify with nothing lost. Default: false. */
  json?: boolean
  /**
   * Invalid UTF-8 becomes U+FFFD, and a time beyond the range of Date the first or last Date, in place of an error.
   * Default: false.
   */
  lenient?: boolean
}

/** The JavaScript values of a kind, in every form that value options can choose. */
type ValueOf<Kind> = Kind extends keyof ValueForms ? ValueForms[Kind] | null : unknown

/** Floats and bytes may be strings: `json` writes NaN, infinities and -0 as text, and bytes as base64. */
type ValueForms = Record<`${'int' | 'uint'}${8 | 16 | 32}`, number> &
  Record<`float${16 | 32 | 64}`, number | string> &
  Record<'int64' | 'uint64' | 'decimal' | 'time', bigint | number | string> &
  Record<'binary' | 'fixedBinary' | 'interval' | 'geometry' | 'geography', Uint8Array | string> &
  Record<'string' | 'uuid', string> &
  Record<'date', Date | number | string> &
  Record<'timestamp', Date | bigint | number | string> &
  Record<'boolean', boolean> &
  Record<'list', unknown[]> &
  Record<'null', null>

/** The data type of a vector of some kind. A dictionary vector has the type of its entries, which may be any. */
type TypeOf<Kind> = Kind extends DataType['kind'] ? DataType & { kind: Kind } : DataType

/** A sequence of values of one type: what vectors and table columns have in common. */
export interface Values<Value = unknown> extends Iterable<Value> {
  /** The type of the values, however they are laid out. */
  readonly type: DataType
  /** The number of rows, nulls included. */
  readonly length: number
  /** The number of rows that are null. */
  readonly nullCount: number
  /** One row as a JavaScript value. An index out of range is an error. */
  get(index: number, options?: ValueOptions): Value
  /** Every row as a JavaScript value. */
  toArray(options?: ValueOptions): Value[]
}

/** The members that vectors of every kind have. */
export interface BaseVector<Kind> extends Values<ValueOf<Kind>> {
  /** Says which buffers the vector has. It is `type.kind`, or 'dictionary'. */
  readonly kind: Kind
  /** The type of the values, however they are laid out. */
  readonly type: TypeOf<Kind>
  /** LSB first, bit 0 is row 0; absent when there are no nulls. A null slot's value is zero, or empty. */
  readonly validity?: Uint8Array
  /** Whether a row is null. An index out of range is an error. */
  isNull(index: number): boolean
  /** Rows [start, end). Values are shared, so offsets need not start at 0; bitmaps are copied to start at bit 0. */
  slice(start?: number, end?: number): this
  /** Narrows the type, or throws a ParquetError that names both kinds. */
  as<K extends Vector['kind']>(kind: K): Extract<Vector, { kind: K }>
}

/** The typed array that holds the `values` of each fixed-width kind. */
export type Layouts = Record<'int8', Int8Array> &
  Record<'int16', Int16Array> &
  Record<'int32' | 'date', Int32Array> &
  Record<'int64' | 'timestamp', BigInt64Array> &
  Record<'uint8' | 'boolean' | 'fixedBinary' | 'uuid' | 'interval', Uint8Array> &
  Record<'uint16' | 'float16', Uint16Array> &
  Record<'uint32', Uint32Array> &
  Record<'uint64' | 'decimal', BigUint64Array> &
  Record<'float32', Float32Array> &
  Record<'float64', Float64Array> &
  Record<'time', Int32Array | BigInt64Array>

/** A vector of booleans or of values of one width. */
export interface FixedVector<K extends keyof Layouts> extends BaseVector<K> {
  /**
   * In Arrow's layout: booleans are a bitmap, float16 is bits, decimals are 128- or 256-bit little-endian. An interval
   * is months, days and milliseconds, each an unsigned little-endian 32-bit integer.
   */
  readonly values: Layouts[K]
}

/** A vector of strings, binary values or WKB shapes. */
export interface BytesVector<K> extends BaseVector<K> {
  /** Row i is the bytes of `data` from `offsets[i]` to `offsets[i + 1]`. */
  readonly offsets: Int32Array
  /** The bytes of all rows, end to end. Strings are UTF-8. */
  readonly data: Uint8Array
  /** One row's bytes as a view of `data`, not a copy, or null. An index out of range is an error. */
  bytes(row: number): Uint8Array | null
}

/** A vector whose rows refer to the entries of a dictionary. Its `type` is that of the entries. */
export interface DictionaryVector extends BaseVector<'dictionary'> {
  /** Each row's position in `dictionary`. A null row has index 0, even if the dictionary is empty. */
  readonly indices: Int32Array
  /** The entries, none of them null. Several vectors may share them. */
  readonly dictionary: Vector
}

/** A vector of lists. */
export interface ListVector extends BaseVector<'list'> {
  /** Row i is the slots of `child` from `offsets[i]` to `offsets[i + 1]`. */
  readonly offsets: Int32Array
  /** The items of all lists, end to end. In a scan's batch it holds no others; after `slice` it may. */
  readonly child: Vector
  /** The items of these rows alone, or of one row. Values are shared, not copied. A null row has none. */
  items(row?: number): Vector
  /** Copies lists of numbers into one typed array. They must all have one length, and no nulls. */
  toMatrix(): Matrix
}

/** Rows of numbers, as `toMatrix()` gives them. */
export interface Matrix {
  /** Row after row, in the typed array of the items' type. float16 becomes a Float32Array. */
  values: Layouts[keyof Layouts]
  /** The number of rows. */
  rows: number
  /** The number of values in each row; 0 if there are no rows. */
  width: number
}

/** A vector of maps. */
export interface MapVector extends BaseVector<'map'> {
  /** Row i is the slots of `keys` and `values` from `offsets[i]` to `offsets[i + 1]`. */
  readonly offsets: Int32Array
  /** The keys of all maps, end to end. In a scan's batch it holds no others; after `slice` it may. */
  readonly keys: Vector
  /** The value for each slot of `keys`. */
  readonly values: Vector
}

/** A vector of structs. */
export interface StructVector extends BaseVector<'struct'> {
  /** A field's vector, always aligned with this vector's rows, whatever the layout. */
  field(name: string): Vector
  /** One vector for each of `type.fields`, as stored: see `structOffsets`. */
  readonly children: readonly Vector[]
  /** Compact layout only: children hold no slots for null rows, and this is each row's position in them. */
  readonly structOffsets?: Int32Array
}

/** A vector of variants in the unshredded binary encoding. */
export interface VariantVector extends BaseVector<'variant'> {
  /** Each row's object keys: a binary vector, or a dictionary of binary values. */
  readonly metadata: Vector
  /** Each row's encoded value: a binary vector, or a dictionary of binary values. */
  readonly value: Vector
}

export type AnyFixedVector = { [K in keyof Layouts]: FixedVector<K> }[keyof Layouts]
export type AnyBytesVector =
  BytesVector<'string'> | BytesVector<'binary'> | BytesVector<'geometry'> | BytesVector<'geography'>

/** One column of one batch, in Arrow's layout. Test `kind` or call `as(kind)` to reach its buffers. */
export type Vector =
  | AnyFixedVector
  | AnyBytesVector
  | DictionaryVector
  | ListVector
  | MapVector
  | StructVector
  | VariantVector
  | BaseVector<'null'>

export interface Nulls {
  readonly validity: Uint8Array
  readonly nullCount: number
}

export function isBytesVector(vector: Vector): vector is AnyBytesVector {
  return 'data' in vector
}
