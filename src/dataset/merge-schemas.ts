// Chooses a dataset's fields from those of its files.
import { type DataType, describeType, type Field } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { type FieldPath, ITEM, KEY, stepsOf, VALUE } from '../common/field-path.ts'
import { canConvert } from '../compute/compatibility.ts'
import { type DurationUnit, isFiner, numberFamilyOf } from '../compute/exact-cast.ts'
import { unifyTypes } from '../compute/unify.ts'
import { fieldsOf } from '../schema/build.ts'
import { durationUnitsOf, type LeafUnits, unitOf } from '../schema/durations.ts'
import { isUnique, matchNames } from '../schema/match-names.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { unknownUnitError } from './conversions.ts'
import type { LoadedFile } from './file.ts'
import type { FieldNote } from './file-view.ts'

/** A field as one file has it. `node` is undefined for the values of a map that stores none. */
interface StoredField {
  readonly name: string
  readonly file: LoadedFile
  readonly field: Field
  readonly node: ParquetType | undefined
}

/**
 * The types that writers give to a column without values: pyarrow and Polars null, DuckDB int32, and pandas float64,
 * since it marks gaps with NaN.
 */
const PLACEHOLDER_KINDS = ['null', 'int32', 'float64']

/**
 * The union of the files' fields, in types that hold them all; or else the first file's fields, where the other files
 * only say what its columns without values are.
 */
export class SchemaMerger {
  readonly fields: readonly Field[]
  readonly notes: FieldNote[] = []
  /** Whether some column has a placeholder for a type, and no values in any of these files. */
  hasPlaceholders = false
  readonly #first: LoadedFile
  readonly #isUnion: boolean
  readonly #units = new Map<LoadedFile, LeafUnits>()

  constructor(files: readonly LoadedFile[], isUnion: boolean) {
    this.#first = files[0]
    this.#isUnion = isUnion
    const roots = files.map(file => childrenOf(file, fieldsOf(file.root), file.root))
    this.fields = keepIfSame(this.#mergeSiblings(roots, [], []), fieldsOf(files[0].root))
  }

  /** `names` are the steps of `path` that users write, for errors. */
  #mergeSiblings(structs: readonly StoredField[][], path: FieldPath, names: readonly string[]): Field[] {
    let groups = structs[0].map(stored => ({ name: stored.name, members: [stored] }))
    for (const siblings of structs.slice(1)) {
      const others = new Set(siblings)
      for (const { wanted, stored } of matchNames(groups, siblings).filter(isUnique)) {
        wanted[0].members.push(stored[0])
        others.delete(stored[0])
      }
      if (!this.#isUnion || others.size === 0) continue
      groups = groups.concat(Array.from(others, stored => ({ name: stored.name, members: [stored] })))
    }
    return groups.map(({ name, members }) => {
      const field = this.#mergeField(members, [...path, name], [...names, name])
      return members.length < structs.length && !field.nullable ? { ...field, nullable: true } : field
    })
  }

  #mergeField(members: readonly StoredField[], path: FieldPath, names: readonly string[]): Field {
    const { origin, type: chosen } = this.#isUnion ? widestOf(members, names) : this.#firstTypedOf(members)
    const alike = [origin, ...members.filter(member => member !== origin && member.field.type.kind === chosen.kind)]
    const type = this.#mergeChildren(chosen, alike, path, names)
    if (stepsOf(type).length === 0) this.#note(origin, members, path, names)
    else if (!this.#isUnion && origin.file !== members[0].file) this.notes.push({ path, origin: nameOf(origin) })
    const { name } = members[0]
    const nullable = members.some(({ field }) => field.nullable)
    const { field } = origin
    return type === field.type && nullable === field.nullable && name === field.name ? field : { name, type, nullable }
  }

  #mergeChildren(type: DataType, alike: readonly StoredField[], path: FieldPath, names: readonly string[]): DataType {
    if (type.kind !== 'struct' && type.kind !== 'list' && type.kind !== 'map') return type
    const children = alike.map(({ file, field, node }) =>
      childrenOf(
        file,
        stepsOf(field.type).map(([, child]) => child),
        node,
      ),
    )
    if (type.kind === 'struct') {
      const fields = keepIfSame(this.#mergeSiblings(children, path, names), type.fields)
      return fields === type.fields ? type : { kind: 'struct', fields }
    }
    const mergePart = (index: number, step: string): Field =>
      this.#mergeField(
        children.map(parts => parts[index]),
        [...path, step],
        names,
      )
    if (type.kind === 'list') {
      const item = mergePart(0, ITEM)
      return item === type.item ? type : { kind: 'list', item }
    }
    const [key, value] = [mergePart(0, KEY), mergePart(1, VALUE)]
    return key === type.key && value === type.value ? type : { kind: 'map', key, value }
  }

  /** The first file's type, unless that is a placeholder which the values of a later file do not fit. */
  #firstTypedOf(members: readonly StoredField[]): TypeChoice {
    const [first] = members
    const { type } = first.field
    const mayBePlaceholder = PLACEHOLDER_KINDS.includes(type.kind) || first.file.footer.numRows === 0
    if (!mayBePlaceholder || !first.node?.leaf || hasValues(first)) return { origin: first, type }
    const withValues = members.find(hasValues)
    if (!withValues) this.hasPlaceholders = true
    const other = withValues ?? members.find(({ field }) => !PLACEHOLDER_KINDS.includes(field.type.kind)) ?? first
    const fits = canConvert(other.field.type, type) || (type.kind === 'float64' && numberFamilyOf(other.field.type))
    return fits && !this.#unitOf(other) ? { origin: first, type } : { origin: other, type: other.field.type }
  }

  /** Records what a leaf's type does not say, and matching other files to it needs. */
  #note(origin: StoredField, members: readonly StoredField[], path: FieldPath, names: readonly string[]): void {
    const source = (this.#isUnion && this.#finestDurationOf(members, names)) || origin
    const unit = this.#unitOf(source)
    const isInt96 = origin.node?.leaf?.physicalType === 'INT96' || undefined
    const differs = this.#isUnion ? unit || !haveOneType(members) : source.file !== this.#first
    if (unit || isInt96 || differs)
      this.notes.push({ path, origin: differs ? nameOf(source) : undefined, unit, isInt96 })
  }

  /** Fails if the durations differ in their unit, and so leave that of plain numbers beside them in doubt. */
  #finestDurationOf(members: readonly StoredField[], names: readonly string[]): StoredField | undefined {
    const byUnit = new Map<DurationUnit, StoredField>()
    for (const member of members) {
      const unit = this.#unitOf(member)
      if (unit && !byUnit.has(unit)) byUnit.set(unit, member)
    }
    const durations = [...byUnit].sort(([a], [b]) => (isFiner(a, b) ? -1 : 1))
    const plain = durations.length > 1 && members.find(member => !this.#unitOf(member) && hasValues(member))
    if (!plain) return durations[0]?.[1]
    const units = durations.map(([unit, member]) => ({ unit, file: nameOf(member) }))
    throw unknownUnitError(names, nameOf(plain), units)
  }

  #unitOf({ file, node }: StoredField): DurationUnit | undefined {
    if (node?.type.kind !== 'int64') return undefined
    if (!this.#units.has(file)) this.#units.set(file, durationUnitsOf(file.root, file.footer.keyValues))
    return unitOf(node, this.#units.get(file) as LeafUnits)
  }
}

interface TypeChoice {
  /** The file's field that `type` is, or was widened from. */
  readonly origin: StoredField
  readonly type: DataType
}

/** The type that holds the values of all the files, leaving children aside. A column without values fits any type. */
function widestOf(members: readonly StoredField[], names: readonly string[]): TypeChoice {
  if (haveOneType(members)) return { origin: members[0], type: members[0].field.type }
  const withValues = new Set(members.filter(hasValues))
  const [first] = withValues.size > 0 ? withValues : members
  let choice = { origin: first, type: first.field.type }
  for (const member of members) {
    const { type } = member.field
    if (withValues.has(member)) {
      const wide = unifyTypes(choice.type, type)
      if (!wide) throw conflictError(choice.origin, member, names)
      choice = { origin: numberFamilyOf(wide) === numberFamilyOf(choice.type) ? choice.origin : member, type: wide }
    } else if (!haveOneType([choice.origin, member]) && !('unit' in choice.type) && canConvert(choice.type, type)) {
      choice = { origin: member, type }
    }
  }
  return choice
}

function conflictError(a: StoredField, b: StoredField, names: readonly string[]): ParquetError {
  const reason =
    `The field ${names.join('.')} differs between ${nameOf(a)} and ${nameOf(b)}. ` +
    `No type holds both ${describeType(a.field.type)} and ${describeType(b.field.type)}`
  return new ParquetError('SCHEMA_MISMATCH', reason, { file: nameOf(b), path: names })
}

/** Whether the fields are equal leaves, or groups of one kind. */
function haveOneType([{ field: first, node }, ...others]: readonly StoredField[]): boolean {
  return others.every(
    ({ field: { type } }) =>
      type === first.type ||
      (type.kind === first.type.kind && (!node?.leaf || describeType(type) === describeType(first.type))),
  )
}

/** False only if the statistics count every entry as null. They choose a type and no more: reading checks the values. */
function hasValues({ file, node }: StoredField): boolean {
  if (!node || node.type.kind === 'null') return false
  if (!node.leaf) return file.footer.numRows > 0
  const { index } = node.leaf
  try {
    return file.footer.rowGroups.some(group => {
      const { numValues, statistics } = group.column(index)
      return group.numRows > 0 && (statistics?.nullCount !== numValues || statistics.min !== undefined)
    })
  } catch {
    // Damaged metadata is reported by the scan that needs the column.
    return true
  }
}

function childrenOf(file: LoadedFile, fields: readonly Field[], parent: ParquetType | undefined): StoredField[] {
  return fields.map((field, i) => ({ name: field.name, file, field, node: parent?.children[i] }))
}

function keepIfSame(fields: readonly Field[], original: readonly Field[]): readonly Field[] {
  return fields.length === original.length && fields.every((field, i) => field === original[i]) ? original : fields
}

const nameOf = ({ file }: StoredField): string => file.source.name
