// The actions of a Delta log, from commits in JSON and checkpoints in Parquet, in one form.
import { corrupt } from '../../common/errors.ts'
import { fieldsOf, nodeAt } from '../../schema/build.ts'
import { projectFields } from '../../schema/project.ts'
import { decodeText, expectObject, type JsonObject, parseJson } from '../encodings/json.ts'
import { loadFile, readColumns } from '../rows/read-columns.ts'
import { mapNestedFields, type TableField, type TableRequest } from '../table.ts'

/** A checkpoint's removes are only tombstones, and one writer's cannot be read at all, so they are not among these. */
const CHECKPOINT_COLUMNS = [
  'add.path',
  'add.partitionValues',
  'add.size',
  'add.deletionVector',
  'add.stats',
  'add.stats_parsed',
  'metaData.id',
  'metaData.format.provider',
  'metaData.schemaString',
  'metaData.partitionColumns',
  'metaData.configuration',
  'protocol',
  'sidecar.path',
].map(path => path.split('.'))

/** Values as near to those of JSON actions as rows come. Times become text, as they are in JSON statistics. */
const ACTION_FORM = { maps: 'object', temporal: 'iso', lenient: true } as const

/** The actions of a commit or of a JSON checkpoint, one to a line. */
export function parseActions(bytes: Uint8Array): JsonObject[] {
  const actions: JsonObject[] = []
  for (const [index, line] of decodeText(bytes).split('\n').entries()) {
    if (line.trim() !== '') actions.push(expectObject(parseJson(line, `Line ${index + 1}`), `Line ${index + 1}`))
  }
  if (actions.length === 0) throw corrupt('The log file is empty')
  return actions
}

/** The actions of a part of a checkpoint, or of a sidecar. */
export async function readCheckpointFile(location: string, request: TableRequest): Promise<JsonObject[]> {
  const { folder, options, limits, scope } = request
  if (location.endsWith('.json')) return folder.read(location, scope.signal, ({ bytes }) => parseActions(bytes))
  const file = await loadFile(folder.file(location), options, limits, scope)
  const present = CHECKPOINT_COLUMNS.filter(path => nodeAt(file.root, path))
  const fields = projectFields(fieldsOf(file.root), present).map(byOwnName)
  const actions: JsonObject[] = []
  if (fields.length === 0) return actions
  for await (const batch of readColumns(file, { fields }, scope)) {
    for (const action of batch.toRows(ACTION_FORM)) actions.push(action)
  }
  return actions
}

function byOwnName(field: TableField): TableField {
  return { ...field, storedNames: [field.name], type: mapNestedFields(field.type, byOwnName) }
}
