// What a table format hands over: a schema, and a list of files with what its log knows of each. A new format also
// needs a door in open-table.ts, a marker in io/table-markers.ts and a name in dataset/options.ts.
import type { DataType, Field } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import { type FieldPath, ITEM, KEY, stepsOf, VALUE } from '../common/field-path.ts'
import type { Limits } from '../common/limits.ts'
import type { LeafStatistics } from '../common/statistics.ts'
import type { LoadedFile } from '../dataset/file.ts'
import type { OpenOptions } from '../dataset/options.ts'
import type { TableInfo } from '../dataset/table-info.ts'
import type { Probe } from '../filter/judge.ts'
import type { FileSource } from '../io/source.ts'
import type { RunContext } from '../scan/provider.ts'
import type { RunScope } from '../scan/run-scope.ts'
import { findByName } from '../schema/find-by-name.ts'
import type { Constant } from './rows/constants.ts'
import type { PackedRanges } from './rows/packed-ranges.ts'
import type { TableFolder } from './storage/table-folder.ts'

/** A field with the means to find it in a data file. The fields nested in its type are of this kind too. */
export interface TableField extends Field {
  /** Finds the stored field that has this field id. */
  readonly id?: number
  /** Finds a stored field by name. Where the field has an `id`, only stored fields without one are considered. */
  readonly storedNames?: readonly string[]
  /** Its value in files that lack it. Default null. */
  readonly initialDefault?: Constant
}

/** A table at one version or snapshot. */
export interface TableState {
  readonly info: TableInfo
  /** With the table's place and its fields, this tells the state from any other, even of a table made anew. */
  key(): string
  readonly fields: readonly TableField[]
  readonly files: readonly (TableFile | FileGroup)[]
}

/** A data file of a table. */
export interface TableFile {
  readonly source: FileSource
  /** The rows that the log says it stores, deleted ones included. */
  readonly storedRows: number | undefined
  /** How many of them are deleted, where the log alone tells. */
  readonly deletedCount: number | undefined
  /** The values of fields that it may lack because the table is partitioned by them. */
  partitionValues(): (readonly [path: FieldPath, value: Constant])[]
  /** What the log knows of a leaf that only structs lead to. */
  statistics(leaf: TableLeaf): LeafStatistics | undefined
  /** For a leaf by whose hash the table is partitioned. */
  probe?(leaf: TableLeaf): Probe | undefined
  /** Reads which of its rows are deleted. `load` gives the file itself, for deletes that match by value. */
  deletedRows(context: RunContext, load: () => Promise<LoadedFile>): Promise<PackedRanges>
}

/** Files of which the log has a summary that costs less to read than their entries. It holds for each of them. */
export interface FileGroup {
  readonly fileCount: number
  statistics(leaf: TableLeaf): LeafStatistics
  probe(leaf: TableLeaf): Probe | undefined
  /** The first call reads their entries, and may fail. */
  files(): readonly TableFile[]
}

/** A leaf, after the structs that lead to it. */
export type TableLeaf = readonly TableField[]

/** What a format needs to read a table's log. */
export interface TableRequest {
  readonly folder: TableFolder
  readonly options: OpenOptions
  readonly limits: Limits
  readonly scope: RunScope
}

/** The fields as users see them, without the means to find them. */
export function plainFields(fields: readonly TableField[]): Field[] {
  return fields.map(plainField)
}

function plainField({ name, type, nullable }: TableField): Field {
  return { name, type: mapNestedFields(type, plainField), nullable }
}

/** Replaces each field that is nested directly in the type. `step` leads to it in a FieldPath. */
export function mapNestedFields(type: DataType, change: (field: TableField, step: string) => TableField): DataType {
  if (type.kind === 'struct') return { ...type, fields: type.fields.map(field => change(field, field.name)) }
  if (type.kind === 'list') return { ...type, item: change(type.item, ITEM) }
  return type.kind === 'map' ? { ...type, key: change(type.key, KEY), value: change(type.value, VALUE) } : type
}

/** The fields along a path. Undefined unless it leads through structs alone to a field with no fields of its own. */
export function leafAt(fields: readonly TableField[], path: FieldPath): TableLeaf | undefined {
  const leaf: TableField[] = []
  let type: DataType = { kind: 'struct', fields }
  for (const name of path) {
    const field: TableField | undefined = type.kind === 'struct' ? findByName(type.fields, name) : undefined
    if (!field) return undefined
    leaf.push(field)
    type = field.type
  }
  return stepsOf(type).length === 0 && type.kind !== 'variant' ? leaf : undefined
}

/** Reads `decimal(p, s)`, which both formats write alike. Undefined for any other text. */
export function decimalType(text: string): DataType | undefined {
  const [precision, scale] = (/^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(text) ?? []).slice(1).map(Number)
  return precision >= 1 && precision <= 38 && scale <= precision ? { kind: 'decimal', precision, scale } : undefined
}

/** Returns the fields of a struct, unless two have one name. */
export function checkDistinctNames(fields: TableField[]): TableField[] {
  const seen = new Set<string>()
  for (const { name } of fields) {
    if (seen.has(name)) throw corrupt(`The schema has two fields named ${name}`)
    seen.add(name)
  }
  return fields
}
