// A file's metadata as it is stored. Enums are their names, or `UNKNOWN(n)`. Sizes, counts and positions are safe
// integers and not negative; an optional one that is not is left out. Byte arrays are views of the parsed bytes.
import type { TimeUnit } from '../common/data-type.ts'

export interface Footer {
  /** The sum over the row groups. The file's own total is wrong too often to use. */
  readonly numRows: number
  readonly createdBy?: string
  readonly keyValues: ReadonlyMap<string, string | null>
  /** The tree in pre-order, root first. */
  readonly schema: readonly SchemaElement[]
  /** One per leaf: 'TYPE_ORDER', 'IEEE_754_TOTAL_ORDER' or 'INT96_TIMESTAMP_ORDER'. */
  readonly columnOrders?: readonly string[]
  readonly rowGroups: readonly RowGroup[]
  /** Set in the plaintext footer of an encrypted file. */
  readonly encryption?: EncryptionAlgorithm
  readonly signingKeyMetadata?: Uint8Array
  /** By id, the stored bytes of the fields that other footers may have in common with this one. */
  readonly storedFields: ReadonlyMap<number, Uint8Array>
  /** Bytes that the struct takes. A signature or padding may follow. */
  readonly byteLength: number
}

export interface SchemaElement {
  readonly name: string
  readonly physicalType?: string
  readonly typeLength?: number
  readonly repetition?: string
  readonly numChildren: number
  readonly convertedType?: string
  readonly scale?: number
  readonly precision?: number
  readonly fieldId?: number
  readonly logicalType?: LogicalType
}

export interface LogicalType {
  /** 'STRING', 'DECIMAL' and so on. Plain 'UNKNOWN' is the format's type for columns of nulls. */
  readonly kind: string
  readonly scale?: number
  readonly precision?: number
  /** TIME and TIMESTAMP. The unit is absent when it is not one of the three. */
  readonly unit?: TimeUnit
  readonly utc?: boolean
  /** INTEGER */
  readonly bitWidth?: number
  readonly signed?: boolean
  /** GEOMETRY and GEOGRAPHY */
  readonly crs?: string
  readonly algorithm?: string
}

export interface RowGroup {
  readonly numRows: number
  readonly totalByteSize: number
  readonly sortingColumns?: readonly SortingColumn[]
  /** Its position when it was written, which encryption binds its modules to. */
  readonly ordinal?: number
  /** Parsed on first use, so a damaged chunk throws here and blocks only itself. */
  column(leafIndex: number): ColumnChunk
  /** The stored structs of `count` neighbouring chunks. */
  storedColumns(leafIndex: number, count: number): Uint8Array
  /** Parses all of them. */
  readonly columns: readonly ColumnChunk[]
}

export interface SortingColumn {
  readonly leafIndex: number
  readonly descending: boolean
  readonly nullsFirst: boolean
}

export interface ColumnMetadata {
  readonly physicalType: string
  readonly codec: string
  readonly encodings: readonly string[]
  /** Level entries: nulls and empty lists count. */
  readonly numValues: number
  readonly totalCompressedSize: number
  readonly totalUncompressedSize: number
  readonly dataPageOffset: number
  /** Absent where the writer put 0. */
  readonly dictionaryPageOffset?: number
  readonly statistics?: Statistics
  readonly encodingStats?: readonly EncodingCount[]
  readonly sizeStatistics?: SizeStatistics
  readonly geospatialStatistics?: GeospatialStatistics
  readonly bloomFilterOffset?: number
  readonly bloomFilterLength?: number
}

/** Where only `encryptedMetadata` is stored, the codec is 'ENCRYPTED' and sizes are 0 until that is decrypted. */
export interface ColumnChunk extends ColumnMetadata {
  readonly offsetIndexOffset?: number
  readonly offsetIndexLength?: number
  readonly columnIndexOffset?: number
  readonly columnIndexLength?: number
  readonly filePath?: string
  /** Absent for a chunk in clear. */
  readonly crypto?: ColumnCrypto
  readonly encryptedMetadata?: Uint8Array
}

export interface ColumnCrypto {
  readonly key: 'footer' | 'column' | 'unknown'
  readonly keyMetadata?: Uint8Array
}

/** As the writer gave them, right or wrong. */
export interface Statistics {
  readonly min?: Uint8Array
  readonly max?: Uint8Array
  readonly minExact?: boolean
  readonly maxExact?: boolean
  /** The deprecated pair, found by signed comparison whatever the type. */
  readonly legacyMin?: Uint8Array
  readonly legacyMax?: Uint8Array
  readonly nullCount?: number
  readonly distinctCount?: number
  readonly nanCount?: number
}

export interface EncodingCount {
  readonly pageType: string
  readonly encoding: string
  readonly count: number
}

export interface SizeStatistics {
  /** Total length of a BYTE_ARRAY column's values. */
  readonly unencodedBytes?: number
  readonly repetitionLevelHistogram?: readonly number[]
  readonly definitionLevelHistogram?: readonly number[]
}

export interface GeospatialStatistics {
  /** xmin > xmax means that the box crosses the antimeridian. */
  readonly bbox?: BoundingBox
  /** WKB type codes. */
  readonly types?: readonly number[]
}

export type BoundingBox = Readonly<
  Record<'xmin' | 'xmax' | 'ymin' | 'ymax', number> & Partial<Record<'zmin' | 'zmax' | 'mmin' | 'mmax', number>>
>

export interface EncryptionAlgorithm {
  /** 'AES_GCM_V1' or 'AES_GCM_CTR_V1'. */
  readonly name: string
  readonly aadPrefix?: Uint8Array
  readonly aadFileUnique?: Uint8Array
  readonly supplyAadPrefix?: boolean
}
