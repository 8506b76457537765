// The one schema that a dataset's files are read as. This module is loaded for several files, for `key=value` folders
// and for a requested schema; a lone file's own schema needs none of it.

import type { DataType, Field } from '../common/data-type.ts'
import { mapPaced } from '../common/next-task.ts'
import type { RunScope } from '../scan/run-scope.ts'
import { withArrowHint } from '../schema/arrow-hint.ts'
import { fieldWithUnits } from '../schema/durations.ts'
import { findByName } from '../schema/find-by-name.ts'
import { type LoadedFile, mapFiles, type ParquetFile } from './file.ts'
import { type DatasetSchema, FileView } from './file-view.ts'
import { INDEX_NAME, MERGED_ORIGIN, matchFile } from './match-file.ts'
import { SchemaMerger } from './merge-schemas.ts'
import type { OpenOptions } from './options.ts'
import {
  columnsByName,
  columnsOfFile,
  type FolderValues,
  normalizeFolders,
  partitionFields,
} from './partition-folders.ts'

export { checkFields } from '../schema/check-fields.ts'

/** The most files that are asked for the type of a column that has no values in the first. */
const FILES_SEARCHED = 64

/**
 * Reads the footers that the schema depends on, and builds it. A folder's key that is also a stored column is left to
 * the files, which may know more than the folder says.
 */
export async function datasetSchemaOf(
  files: readonly ParquetFile[],
  folderNames: readonly FolderValues[],
  { schema: requested, mergeSchemas }: OpenOptions,
  scope: RunScope,
): Promise<DatasetSchema> {
  const isUnion = mergeSchemas === true && !requested && files.length > 1
  const { first, merged } = await (isUnion ? mergeAll(files, scope) : mergeFirst(files, requested, scope))
  const { notes } = merged
  let stored = merged.fields
  if (!requested) {
    if (!isUnion && files.length > 1) stored = nullableFields(stored)
    withArrowHint(stored, first.footer.keyValues)
    const timed = new Set(notes.filter(note => note.unit).map(note => note.path[0]))
    if (timed.size > 0) stored = stored.map(field => (timed.has(field.name) ? fieldWithUnits(field, notes) : field))
  }
  const folderValues = await normalizeFolders(folderNames, requested)
  const isFolderColumn = (name: string): boolean =>
    !findByName(stored, name) && (!requested || findByName(requested, name) !== undefined)
  const values = await mapPaced(folderValues, map => new Map([...map].filter(([name]) => isFolderColumn(name))))
  const folders = columnsByName(values, await partitionFields(values, requested))
  const ownOrigin = isUnion ? MERGED_ORIGIN : first.source.name
  const schema: DatasetSchema = {
    fields:
      requested ?? (folders.size === 0 ? stored : [...stored, ...Array.from(folders.values(), ({ field }) => field)]),
    folders,
    origin: requested ? 'the requested schema' : ownOrigin,
    isRequested: requested !== undefined,
    notes: requested ? notes.filter(note => note.unit).map(note => ({ ...note, origin: first.source.name })) : notes,
    // Only some writers store the keys of folders. A file that lacks such a column takes it from its folder.
    viewOf(loaded, index) {
      const { file, conversions } = matchFile(loaded, schema)
      const isLacking = (name: string) =>
        !folders.has(name) && findByName(schema.fields, name) && !findByName(file.root.children, name)
      const texts = [...folderValues[index]].filter(([name]) => isLacking(name))
      if (texts.length === 0) return new FileView(file, schema, index, conversions)
      for (const [name, column] of folders) texts.push([name, column.text(index)])
      return new FileView(file, { ...schema, folders: columnsOfFile(new Map(texts), schema.fields) }, 0, conversions)
    },
  }
  return schema
}

interface MergedFiles {
  /** The first file that has columns. */
  readonly first: LoadedFile
  readonly merged: SchemaMerger
}

async function mergeAll(files: readonly ParquetFile[], scope: RunScope): Promise<MergedFiles> {
  const loaded = await mapFiles(files, scope, file => file.load(scope))
  const used = loaded.some(hasColumns) ? loaded.filter(hasColumns) : loaded
  return { first: used[0], merged: new SchemaMerger(used, true) }
}

/** Takes the fields of the first file that has any, and reads on only while the type of one is still unknown. */
async function mergeFirst(
  files: readonly ParquetFile[],
  requested: readonly Field[] | undefined,
  scope: RunScope,
): Promise<MergedFiles> {
  let next = 1
  let first = await files[0].load(scope)
  while (!hasColumns(first) && next < files.length) first = await files[next++].load(scope)
  if (requested) first = matchFile(first, { fields: requested, folders: new Map(), origin: '', isRequested: true }).file
  const loaded = [first]
  let merged = new SchemaMerger(loaded, false)
  const end = requested ? next : Math.min(files.length, next - 1 + FILES_SEARCHED)
  for (let count = 1; merged.hasPlaceholders && next < end; next += count, count *= 2) {
    // A file that cannot be read is reported by the scan that needs it.
    const more = await mapFiles(files.slice(next, Math.min(end, next + count)), scope, file =>
      file.load(scope).catch(() => scope.signal.throwIfAborted()),
    )
    for (const file of more) if (file) loaded.push(file)
    merged = new SchemaMerger(loaded, false)
  }
  return { first, merged }
}

/** pandas and Dask store an index even for a frame without columns. */
function hasColumns({ root, footer }: LoadedFile): boolean {
  return root.children.some(({ name }) => footer.numRows > 0 || !INDEX_NAME.test(name))
}

/** Makes fields nullable throughout, since a file not yet seen may lack any part or allow nulls in it. */
function nullableFields(fields: readonly Field[]): readonly Field[] {
  const nullable = fields.map(nullableField)
  return nullable.every((field, i) => field === fields[i]) ? fields : nullable
}

function nullableField(field: Field): Field {
  const type = nullableType(field.type)
  return field.nullable && type === field.type ? field : { ...field, type, nullable: true }
}

/** A type that is nullable throughout already is returned itself, so that files of that type need no conversion. */
function nullableType(type: DataType): DataType {
  if (type.kind === 'struct') {
    const fields = nullableFields(type.fields)
    return fields === type.fields ? type : { ...type, fields }
  }
  if (type.kind !== 'list' && type.kind !== 'map') return type
  const inner = type.kind === 'list' ? type.item : type.value
  const nullable = nullableField(inner)
  if (nullable === inner) return type
  return type.kind === 'list' ? { ...type, item: nullable } : { ...type, value: nullable }
}
