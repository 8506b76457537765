// Finds a table's fields in one data file, and gives the file's stored columns the table's names.
import { type DataType, describeType, type Field, isVariableWidth } from '../../common/data-type.ts'
import { ParquetError } from '../../common/errors.ts'
import { type FieldPath, pathKey, stepsOf } from '../../common/field-path.ts'
import { canConvert } from '../../compute/compatibility.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import { withChildren } from '../../schema/project.ts'
import type { TableField } from '../table.ts'

/** A field that the file's columns do not give as the table has it. */
export interface UnmappedField {
  readonly path: FieldPath
  readonly field: TableField
  /** Set where the file has dates, and the table has since made them timestamps. Otherwise the file lacks the field. */
  readonly isPromoted: boolean
}

export interface MappedFile {
  /** The file's schema under the table's names. It has the same leaves in the same order. */
  readonly root: ParquetType
  readonly unmapped: readonly UnmappedField[]
}

/** `partitioned` has the keys of the paths that have a partition value, which comes before a match by name. */
export function mapColumns(
  root: ParquetType,
  fields: readonly TableField[],
  partitioned: readonly string[],
): MappedFile {
  const unmapped: UnmappedField[] = []

  /** `path` is the field's in the table, and `names` are those that errors give for it. */
  function mapNode(stored: ParquetType, field: Field, path: FieldPath, names: readonly string[]): ParquetType {
    const { type } = field
    const node = { ...stored, name: names[names.length - 1], path: names }
    if (type.kind === 'variant' && isVariantShaped(node)) return { ...node, type }
    if (type.kind === 'struct' && node.type.kind === 'struct') return mapStruct(node, type.fields, path)
    if (!node.leaf && type.kind === node.type.kind) {
      const steps = stepsOf(type)
      const children = node.children.map((child, i) =>
        mapNode(child, steps[i][1], [...path, steps[i][0]], [...names, steps[i][1].name]),
      )
      return withChildren(node, children)
    }
    if (node.type.kind === 'date' && type.kind === 'timestamp') unmapped.push({ path, field, isPromoted: true })
    return { ...node, type: readAs(node.type, type) }
  }

  function mapStruct(node: ParquetType, wanted: readonly TableField[], path: FieldPath): ParquetType {
    const find = finderIn(node.children)
    const found = new Map<ParquetType, ParquetType>()
    for (const field of wanted) {
      const fieldPath = [...path, field.name]
      const sought = partitioned.includes(pathKey(fieldPath)) ? { ...field, storedNames: [] } : field
      const child = field.type.kind === 'null' ? undefined : find(sought)
      if (child && !found.has(child)) found.set(child, mapNode(child, field, fieldPath, [...node.path, field.name]))
      else unmapped.push({ path: fieldPath, field, isPromoted: false })
    }
    return withChildren(
      node,
      node.children.map((child, i) => found.get(child) ?? hidden(child, `\0${i}`)),
    )
  }

  const hasIds = root.children.some(child => child.fieldId !== undefined)
  if (!hasIds && fields.some(field => field.id !== undefined) && !fields.some(field => field.storedNames)) {
    const reason = 'The table finds its columns by field id, but the file has no ids and the table no name mapping'
    throw new ParquetError('SCHEMA_MISMATCH', reason)
  }
  return { root: mapStruct(root, fields, []), unmapped }
}

/**
 * A stored field that the table lacks, under a name that no field has. It stays in the tree because its levels may be
 * all that tells where its struct is null.
 */
function hidden(node: ParquetType, name: string): ParquetType {
  const moved = (below: ParquetType): ParquetType => ({
    ...below,
    path: [name, ...below.path],
    children: below.children.map(moved),
  })
  return { ...moved(node), name }
}

/** Looks a field up by id, then by name, then by name in another case, as Spark does. */
function finderIn(children: readonly ParquetType[]): (field: TableField) => ParquetType | undefined {
  const byId = new Map(children.map(child => [child.fieldId, child]))
  const byName = new Map(children.map(child => [child.name, child]))
  const byFoldedName = new Map(children.map(child => [child.name.toLowerCase(), child]))
  return ({ id, storedNames = [] }) => {
    if (id === undefined) return byName.get(storedNames[0]) ?? byFoldedName.get(storedNames[0]?.toLowerCase())
    return byId.get(id) ?? storedNames.map(name => byName.get(name)).find(child => child && child.fieldId === undefined)
  }
}

/** Spark has written variants without their annotation. */
function isVariantShaped({ type, children }: ParquetType): boolean {
  const hasMetadata = children.some(child => child.name === 'metadata' && child.type.kind === 'binary')
  return type.kind === 'variant' || (type.kind === 'struct' && hasMetadata)
}

/** The type to decode stored values as: the table's where only the annotation differs, else their own. */
function readAs(stored: DataType, wanted: DataType): DataType {
  if (describeType(stored) === describeType(wanted)) return wanted
  if (isVariableWidth(stored) && isVariableWidth(wanted)) return wanted
  if (isSixteenBytes(stored) && isSixteenBytes(wanted)) return wanted
  return asDecimal(stored, wanted) ?? stored
}

/** An integer type as a decimal with no fraction, if the decimal type `wanted` holds all of its values. */
export function asDecimal({ kind }: DataType, wanted: DataType): DataType | undefined {
  const precision = ({ int8: 3, int16: 5, int32: 10, int64: 19 } as Record<string, number | undefined>)[kind]
  const decimal: DataType | undefined = precision ? { kind: 'decimal', precision, scale: 0 } : undefined
  return decimal && canConvert(decimal, wanted) ? decimal : undefined
}

function isSixteenBytes(type: DataType): boolean {
  return type.kind === 'uuid' || (type.kind === 'fixedBinary' && type.byteWidth === 16)
}
