// What must be added to a data file's columns, or changed in them, to give its table's fields.
import type { DataType, Field } from '../../common/data-type.ts'
import { ParquetError } from '../../common/errors.ts'
import { type FieldPath, pathKey } from '../../common/field-path.ts'
import { mapNestedFields } from '../table.ts'
import type { UnmappedField } from './column-mapping.ts'
import type { Constant } from './constants.ts'
import type { FileLayout } from './file-layout.ts'

export interface Supplement {
  readonly path: FieldPath
  /** The field's type in the table. */
  readonly type: DataType
  /** Its value in every row. Undefined where the file has dates, and the table has since made them timestamps. */
  readonly value?: Constant
}

/** Those of the items that lie at or below one step, with that step taken off their paths. */
export function below<Item extends { readonly path: FieldPath }>(items: readonly Item[], step: string): Item[] {
  return items.filter(({ path }) => path[0] === step).map(item => ({ ...item, path: item.path.slice(1) }))
}

/**
 * Returns a function that gives the fields to ask of a file: promoted dates are read as dates, and the top-level fields
 * that it lacks not at all. It gives one list for one list, since files keep their read plans by those.
 */
export function storedFieldsFor(unmapped: readonly UnmappedField[]): Supplements['storedFields'] {
  const promoted = unmapped.filter(({ isPromoted }) => isPromoted)
  const lacking = new Set(unmapped.flatMap(({ path, isPromoted }) => (path.length === 1 && !isPromoted ? path : [])))
  const asStored = (field: Field, own: readonly UnmappedField[]): Field => {
    if (own.length === 0) return field
    if (own[0].path.length === 0) return { ...field, type: { kind: 'date' } }
    return { ...field, type: mapNestedFields(field.type, (child, step) => asStored(child, below(own, step))) }
  }
  const known = new WeakMap<readonly Field[], readonly Field[]>()
  return fields => {
    const stored =
      known.get(fields) ??
      fields.filter(({ name }) => !lacking.has(name)).map(field => asStored(field, below(promoted, field.name)))
    known.set(fields, stored)
    return stored
  }
}

/** The supplements of one file. */
export class Supplements {
  readonly all: readonly Supplement[]

  /** A field that the file lacks takes its partition value, or else its default, or else null. */
  constructor(
    unmapped: readonly UnmappedField[],
    partitionValues: FileLayout['partitionValues'],
    /** The dataset's fields. */
    readonly schema: readonly Field[],
    readonly storedFields: (fields: readonly Field[]) => readonly Field[],
  ) {
    const values = new Map(partitionValues.map(([path, value]) => [pathKey(path), value]))
    this.all = unmapped.flatMap(
      ({ path, field: { type, nullable, initialDefault = null }, isPromoted }): Supplement[] => {
        if (isPromoted) return [{ path, type }]
        const partitionValue = values.get(pathKey(path))
        const value = partitionValue === undefined ? initialDefault : partitionValue
        if (value === null && !nullable) {
          const reason = `The field ${path.join('.')} may not be null, but the file has no values for it`
          throw new ParquetError('SCHEMA_MISMATCH', reason, { path })
        }
        // The file's reader fills a nested field with nulls by itself.
        return value === null && path.length > 1 ? [] : [{ path, type, value }]
      },
    )
  }

  /** The supplement of the field at `path`, or of a field above it. */
  at(path: FieldPath): Supplement | undefined {
    return this.all.find(supplement => supplement.path.every((step, i) => step === path[i]))
  }
}
