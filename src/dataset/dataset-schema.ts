// The one schema that a dataset's files are read as. This module is loaded for several files, for `key=value` folders
// and for a requested schema; a lone file's own schema needs none of it.

import type { DataType, Field } from '../common/data-type.ts'
import { locate, ParquetError } from '../common/errors.ts'
import { unifyFields } from '../compute/unify.ts'
import { withArrowHint } from '../schema/arrow-hint.ts'
import { fieldsOf } from '../schema/build.ts'
import { findByName } from '../schema/find-by-name.ts'
import type { LoadedFile } from './file.ts'
import { type DatasetSchema, FileView } from './file-view.ts'
import { columnsByName } from './partition-folders.ts'

export { checkFields } from '../schema/check-fields.ts'

/**
 * Builds the schema from `loaded`: the first file or, to merge their schemas, all of them. A folder's key that is also
 * a stored column is left to the files, which may know more than the folder says.
 */
export function datasetSchemaOf(
  loaded: readonly LoadedFile[],
  folderValues: readonly ReadonlyMap<string, string | null>[],
  requested: readonly Field[] | undefined,
): DatasetSchema {
  const [first] = loaded
  let stored = loaded.length > 1 ? mergedFields(loaded) : fieldsOf(first.root)
  const isFolderColumn = (name: string): boolean =>
    !findByName(stored, name) && (!requested || findByName(requested, name) !== undefined)
  const values = folderValues.map(map => new Map([...map].filter(([name]) => isFolderColumn(name))))
  const folders = columnsByName(values, requested)
  if (!requested) {
    if (loaded.length < folderValues.length) stored = stored.map(nullableField)
    withArrowHint(stored, first.footer.keyValues)
  }
  const ownOrigin = loaded.length === 1 ? first.source.name : 'the merged schema'
  const schema: DatasetSchema = {
    fields:
      requested ?? (folders.size === 0 ? stored : [...stored, ...Array.from(folders.values(), ({ field }) => field)]),
    folders,
    origin: requested ? 'the requested schema' : ownOrigin,
    isRequested: requested !== undefined,
    // Only some writers store the keys of folders. A file that lacks such a column takes it from its folder.
    viewOf(file, index) {
      const isLacking = (name: string) =>
        !folders.has(name) && findByName(schema.fields, name) && !findByName(file.root.children, name)
      const texts = [...folderValues[index]].filter(([name]) => isLacking(name))
      if (texts.length === 0) return undefined
      for (const [name, column] of folders) texts.push([name, column.text(index)])
      return new FileView(file, { ...schema, folders: columnsByName([new Map(texts)], schema.fields) }, 0)
    },
  }
  return schema
}

/** The union of the files' schemas. A conflict names the two files that have it. */
function mergedFields(files: readonly LoadedFile[]): readonly Field[] {
  let merged = fieldsOf(files[0].root)
  for (const [position, file] of files.entries()) {
    try {
      if (position > 0) merged = unifyFields(merged, fieldsOf(file.root))
    } catch (error) {
      const { reason, location } = locate(error, { file: file.source.name })
      const other = files.slice(0, position).find(earlier => clashes(earlier, file)) ?? files[0]
      const message = `The field ${location.path?.join('.')} differs between ${other.source.name} and ${file.source.name}. ${reason}`
      throw new ParquetError('SCHEMA_MISMATCH', message, location, { cause: error })
    }
  }
  return merged
}

function clashes(a: LoadedFile, b: LoadedFile): boolean {
  try {
    unifyFields(fieldsOf(a.root), fieldsOf(b.root))
    return false
  } catch {
    return true
  }
}

/** Makes a field nullable throughout, since a file not yet seen may lack any part or allow nulls in it. */
function nullableField(field: Field): Field {
  const type = nullableType(field.type)
  return field.nullable && type === field.type ? field : { ...field, type, nullable: true }
}

function nullableType(type: DataType): DataType {
  if (type.kind === 'struct') return { ...type, fields: type.fields.map(nullableField) }
  if (type.kind === 'list') return { ...type, item: nullableField(type.item) }
  return type.kind === 'map' ? { ...type, value: nullableField(type.value) } : type
}
