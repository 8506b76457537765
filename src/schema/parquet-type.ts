import type { DataType } from '../common/data-type.ts'
import type { LogicalType } from '../format/metadata.ts'
import type { LegacyCalendar } from './legacy-calendar.ts'

/** How one file stores a field: its logical type bound to its levels. Every node but the root has a leaf below it. */
export interface ParquetType {
  /** The field's name. A name that is repeated among siblings gets a suffix such as `_1`. */
  readonly name: string
  /** What the node's values are read as. */
  readonly type: DataType
  /** Names from the root, the file's own for items, keys and values included. A repeated field outside any LIST is a list and its item, which have one path. */
  readonly path: readonly string[]
  /** Whether the node adds no definition level of its own. Some writers store map keys as not required. */
  readonly required: boolean
  /** The level from which the node is not null. For a leaf that is its column's maximum. */
  readonly definitionLevel: number
  /** Lists and maps above the node. A list's own repetition counts for its child. */
  readonly repetitionLevel: number
  /** Lists and maps: the level from which there is an item. */
  readonly itemDefinitionLevel?: number
  /** A struct's fields, `[item]`, `[key, value]`, `[key]` for a map without values, or a variant's stored columns. */
  readonly children: readonly ParquetType[]
  /** The ID that the writer gave the field, if any. */
  readonly fieldId?: number
  /** In a projected variant: a `value` column that only rows without a shredded object need. */
  readonly unreadValue?: ParquetType
  /** Set for a node that is a stored column. */
  readonly leaf?: LeafColumn
}

/** How one column of a file is stored. */
export interface LeafColumn {
  /** Position among the columns of a row group. */
  readonly index: number
  /** Parquet's name for the stored type, such as 'INT64' or 'BYTE_ARRAY'. */
  readonly physicalType: string
  /** Bytes in a FIXED_LEN_BYTE_ARRAY; 0 for the other types. */
  readonly typeLength: number
  /** Names as stored, wrapper groups included. */
  readonly path: readonly string[]
  /** The definition level from which the nearest list or map above has an item; 0 if there is none. */
  readonly slotDefinitionLevel: number
  /** The annotation that says what the stored values mean. */
  readonly logicalType?: LogicalType
  /** The older form of the annotation, such as 'UTF8'. */
  readonly convertedType?: string
  /** The annotation is unknown or does not fit, so values read as the physical type and their order is unknown. */
  readonly annotationIgnored?: boolean
  /** Set when Spark stored the column's dates or timestamps in its legacy calendar. */
  readonly legacyCalendar?: LegacyCalendar
  /** Why the column cannot be read. The rest of the file can. */
  readonly unsupported?: string
}
