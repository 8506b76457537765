import type { DataType, Field } from '../common/data-type.ts'
import { withArrowHint } from '../schema/arrow-hint.ts'
import { fieldsOf } from '../schema/build.ts'
import { findByName } from '../schema/find-by-name.ts'
import type { LoadedFile } from './file.ts'
import { type DatasetSchema, FileView } from './file-view.ts'

/**
 * `loaded` is the first file or, to merge their schemas, all of them. A folder's key that is also a stored column is
 * left to the files, which may know more than the folder says.
 */
export async function datasetSchemaOf(
  loaded: readonly LoadedFile[],
  folderValues: readonly ReadonlyMap<string, string | null>[],
  requested: readonly Field[] | undefined,
): Promise<DatasetSchema> {
  const [first] = loaded
  let stored = loaded.length > 1 ? (await import('./merge-schemas.ts')).mergedFields(loaded) : fieldsOf(first.root)
  const isFolderColumn = (name: string): boolean =>
    !findByName(stored, name) && (!requested || findByName(requested, name) !== undefined)
  const values = folderValues.map(map => new Map([...map].filter(([name]) => isFolderColumn(name))))
  const hasFolders = values.some(map => map.size > 0)
  const columns = hasFolders ? (await import('./partition-folders.ts')).partitionColumns(values, requested) : []
  const folders = new Map(columns.map(column => [column.field.name, column]))
  const storedKeys = folderValues.map(map => new Map([...map].filter(([name]) => !folders.has(name))))
  if (requested) return { fields: requested, folders, storedKeys, origin: 'the requested schema', isRequested: true }

  if (loaded.length < folderValues.length) stored = stored.map(relaxed)
  withArrowHint(stored, first.footer.keyValues)
  const fields = folders.size === 0 ? stored : [...stored, ...Array.from(folders.values(), ({ field }) => field)]
  return {
    fields,
    folders,
    storedKeys,
    origin: loaded.length === 1 ? first.source.name : 'the merged schema',
    isRequested: false,
  }
}

/** Writers differ in whether they store the keys of folders. A file that lacks such a column takes it from its folder. */
export async function viewOf(file: LoadedFile, schema: DatasetSchema, index: number): Promise<FileView> {
  const isLacking = (name: string) => findByName(schema.fields, name) && !findByName(file.root.children, name)
  const values = [...(schema.storedKeys?.[index] ?? [])].filter(([name]) => isLacking(name))
  if (values.length === 0) return new FileView(file, schema, index)
  for (const [name, column] of schema.folders) values.push([name, column.text(index)])
  const columns = (await import('./partition-folders.ts')).partitionColumns([new Map(values)], schema.fields)
  return new FileView(file, { ...schema, folders: new Map(columns.map(column => [column.field.name, column])) }, 0)
}

/** A file that has not been seen yet may lack any field, or allow nulls in it. */
function relaxed(field: Field): Field {
  const type = relaxedType(field.type)
  return field.nullable && type === field.type ? field : { ...field, type, nullable: true }
}

function relaxedType(type: DataType): DataType {
  if (type.kind === 'struct') return { ...type, fields: type.fields.map(relaxed) }
  if (type.kind === 'list') return { ...type, item: relaxed(type.item) }
  return type.kind === 'map' ? { ...type, value: relaxed(type.value) } : type
}
