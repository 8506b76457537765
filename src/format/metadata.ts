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

/** A column's annotation, as the file stores it. */
export interface LogicalType {
  /** 'STRING', 'DECIMAL' and so on. Plain 'UNKNOWN' is the format's type for columns of nulls. */
  readonly kind: string
  /** DECIMAL: digits after the point. */
  readonly scale?: number
  /** DECIMAL: digits in all. */
  readonly precision?: number
  /** TIME and TIMESTAMP. The unit is absent when it is not one of the three. */
  readonly unit?: TimeUnit
  /** TIME and TIMESTAMP: whether values are adjusted to UTC. */
  readonly utc?: boolean
  /** INTEGER: 8, 16, 32 or 64. */
  readonly bitWidth?: number
  /** INTEGER: whether values have a sign. */
  readonly signed?: boolean
  /** GEOMETRY and GEOGRAPHY: the coordinate reference system. */
  readonly crs?: string
  /** GEOGRAPHY: how the edges between points run. */
  readonly algorithm?: string
}

export interface RowGroup {
  readonly numRows: number
  readonly totalByteSize: number
  readonly sortingColumns?: readonly SortingColumn[]
  /** The row group's position when it was written, which encryption binds its modules to. */
  readonly ordinal?: number
  /** One leaf's chunk. It is parsed on first use, so a damaged chunk throws here and blocks only itself. */
  column(leafIndex: number): ColumnChunk
  /** The stored structs of `count` neighbouring chunks. */
  storedColumns(leafIndex: number, count: number): Uint8Array
  /** All the chunks, which are parsed when this is read. */
  readonly columns: readonly ColumnChunk[]
}

export interface SortingColumn {
  readonly leafIndex: number
  readonly descending: boolean
  readonly nullsFirst: boolean
}

/** What the footer says of one column chunk's pages. */
export interface ColumnMetadata {
  /** How values are stored, such as 'INT64' or 'BYTE_ARRAY'. */
  readonly physicalType: string
  /** The pages' compression, such as 'SNAPPY'. */
  readonly codec: string
  /** Every encoding that its levels and values use. */
  readonly encodings: readonly string[]
  /** Level entries: nulls and empty lists count. */
  readonly numValues: number
  /** Bytes in the file, page headers included. */
  readonly totalCompressedSize: number
  /** Bytes after decompression, page headers included. */
  readonly totalUncompressedSize: number
  /** Position of the first data page in the file. */
  readonly dataPageOffset: number
  /** Position of the dictionary page in the file. Absent where the writer put 0. */
  readonly dictionaryPageOffset?: number
  /** Bounds and counts, as the writer gave them. */
  readonly statistics?: Statistics
  /** How many pages there are of each type and encoding. */
  readonly encodingStats?: readonly EncodingCount[]
  /** The size of the values, and histograms of the levels. */
  readonly sizeStatistics?: SizeStatistics
  /** The extent and kinds of a geometry column's shapes. */
  readonly geospatialStatistics?: GeospatialStatistics
  /** Position of the bloom filter in the file. */
  readonly bloomFilterOffset?: number
  /** Bytes in the bloom filter, with its header. Older writers leave it out. */
  readonly bloomFilterLength?: number
}

/**
 * A column chunk's metadata and indexes. If only `encryptedMetadata` is stored, the codec is 'ENCRYPTED' and sizes are
 * 0 until that is decrypted.
 */
export interface ColumnChunk extends ColumnMetadata {
  /** Position in the file of the index that locates the pages. */
  readonly offsetIndexOffset?: number
  /** Bytes in the offset index. */
  readonly offsetIndexLength?: number
  /** Position in the file of the index that has the pages' bounds. */
  readonly columnIndexOffset?: number
  /** Bytes in the column index. */
  readonly columnIndexLength?: number
  /** Set if the pages are in another file, which cannot be read. */
  readonly filePath?: string
  /** Absent for a chunk in clear. */
  readonly crypto?: ColumnCrypto
  /** The chunk's metadata, if it is encrypted and has not been decrypted. */
  readonly encryptedMetadata?: Uint8Array
}

/** How a column chunk is encrypted. */
export interface ColumnCrypto {
  /** Whether it takes the footer's key or one of its own. */
  readonly key: 'footer' | 'column' | 'unknown'
  /** What the writer stored to identify the key. */
  readonly keyMetadata?: Uint8Array
}

/** A chunk's bounds and counts as the writer gave them, right or wrong. */
export interface Statistics {
  /** A lower bound, in the plain encoding. */
  readonly min?: Uint8Array
  /** An upper bound, in the plain encoding. */
  readonly max?: Uint8Array
  /** Whether `min` is a value of the column. */
  readonly minExact?: boolean
  /** Whether `max` is a value of the column. */
  readonly maxExact?: boolean
  /** The lower bound of the deprecated pair, found by signed comparison whatever the type. */
  readonly legacyMin?: Uint8Array
  /** The upper bound of the deprecated pair. */
  readonly legacyMax?: Uint8Array
  /** Nulls. Under a list, writers disagree on what counts as one. */
  readonly nullCount?: number
  /** Distinct values. */
  readonly distinctCount?: number
  /** NaNs. */
  readonly nanCount?: number
}

/** How many of a chunk's pages have one type and encoding. */
export interface EncodingCount {
  /** Such as 'DATA_PAGE' or 'DICTIONARY_PAGE'. */
  readonly pageType: string
  /** Such as 'PLAIN' or 'RLE_DICTIONARY'. */
  readonly encoding: string
  /** The number of such pages. */
  readonly count: number
}

/** What a writer has recorded of a chunk's decoded size. */
export interface SizeStatistics {
  /** Total length of a BYTE_ARRAY column's values. */
  readonly unencodedBytes?: number
  /** Level entries, by repetition level. */
  readonly repetitionLevelHistogram?: readonly number[]
  /** Level entries, by definition level. */
  readonly definitionLevelHistogram?: readonly number[]
}

/** What a writer has recorded of a chunk's shapes. */
export interface GeospatialStatistics {
  /** xmin > xmax means that the box crosses the antimeridian. */
  readonly bbox?: BoundingBox
  /** WKB type codes. */
  readonly types?: readonly number[]
}

/** The least and greatest of each coordinate. */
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
