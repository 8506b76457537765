// Turns the values of `key=value` folders into typed columns.
import { type DataType, describeType, type Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { mapPaced } from '../common/next-task.ts'
import type { LeafStatistics, Scalar } from '../common/statistics.ts'
import { isBytes } from '../filter/domain.ts'
import type { Vector } from '../vectors/vector.ts'
import { constantStatistics, constantVector, parseValue } from './constant-values.ts'

/** The values of the `key=value` folders above one file. */
export type FolderValues = ReadonlyMap<string, string | null>

/** A column whose values come from `key=value` folders. Files are given by their index. */
export interface PartitionColumn {
  readonly field: Field
  /** The file's value as its folder spells it. */
  text(file: number): string | null
  /** The file's value, `rows` times. */
  constant(file: number, rows: number): Vector
  /** The file's statistics, taking it as a single row unless `rows` is known. */
  statistics(file: number, rows?: number): LeafStatistics
}

/**
 * A column has the first of these types that all of its values look like and fit, or else is text. Text that a number
 * would not give back stays text (`00123`, `1.10`), except for two digits, which is how months and hours are written.
 */
const INFERRED: readonly (readonly [DataType, RegExp])[] = [
  [{ kind: 'int32' }, /^(0?\d|-?[1-9]\d*)$/],
  [{ kind: 'int64' }, /^(0?\d|-?[1-9]\d*)$/],
  [{ kind: 'float64' }, /^(?=.{1,16}$)-?(0|[1-9]\d*)(\.0|\.\d*[1-9])?$/],
  [{ kind: 'boolean' }, /^(true|false)$/],
  [{ kind: 'date' }, /^\d{4}-\d\d-\d\d$/],
  [{ kind: 'timestamp', unit: 'us', utc: false }, /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?$/],
  [{ kind: 'timestamp', unit: 'us', utc: true }, /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)$/],
]

/**
 * Spells each key one way, as `given` or else the first file does, unless a file has it in two letter cases. Makes
 * `NULL`, which DuckDB wrote up to 1.4, a null; and `null` too where the other values are not text.
 */
export async function normalizeFolders(
  files: readonly FolderValues[],
  given: readonly Field[] = [],
): Promise<FolderValues[]> {
  const spellings = new Map<string, string | undefined>()
  await mapPaced([given.map(({ name }) => name), ...files.map(values => values.keys())], keys => {
    const seen = new Set<string>()
    for (const key of keys) {
      const folded = key.toLowerCase()
      if (seen.has(folded)) spellings.set(folded, undefined)
      else if (!spellings.has(folded)) spellings.set(folded, key)
      seen.add(folded)
    }
  })
  const normalized = await mapPaced(
    files,
    values =>
      new Map(
        Array.from(values, ([key, text]) => [spellings.get(key.toLowerCase()) ?? key, text === 'NULL' ? null : text]),
      ),
  )
  const withNulls = normalized.flatMap(values => [...values.keys()].filter(key => values.get(key) === 'null'))
  for (const key of new Set(withNulls)) {
    const others = normalized.map(values => values.get(key) ?? 'null').filter(text => text !== 'null')
    if (isBytes(given.find(({ name }) => name === key)?.type ?? (await inferType(others)))) continue
    for (const values of normalized) if (values.get(key) === 'null') values.set(key, null)
  }
  return normalized
}

/** A field for each key, outermost first: the one in `given`, which must fit all values, or else an inferred one. */
export async function partitionFields(files: readonly FolderValues[], given?: readonly Field[]): Promise<Field[]> {
  const textsByName = new Map<string, Set<string>>()
  await mapPaced(files, values => {
    for (const [name, text] of values) {
      const texts = textsByName.get(name) ?? new Set()
      textsByName.set(name, text === null ? texts : texts.add(text))
    }
  })
  const fields: Field[] = []
  for (const [name, texts] of textsByName) {
    const field = given?.find(field => field.name === name)
    if (field) await mapPaced(texts, text => scalarOf(text, field))
    fields.push(field ?? { name, type: await inferType([...texts]), nullable: true })
  }
  return fields
}

/** A column for each of the `fields`. A file without its key has nulls. Values are parsed when they are first used. */
export function partitionColumns(files: readonly FolderValues[], fields: readonly Field[]): PartitionColumn[] {
  return fields.map(field => {
    const { name } = field
    const scalars = new Map<string, Scalar>()
    const valueIn = (file: number): Scalar | undefined => {
      const text = files[file].get(name)
      if (typeof text !== 'string') return undefined
      if (!scalars.has(text)) scalars.set(text, scalarOf(text, field))
      return scalars.get(text)
    }
    return {
      field,
      text: file => files[file].get(name) ?? null,
      constant: (file, rows) => constantVector(field.type, valueIn(file), rows),
      statistics: (file, rows = 1) => constantStatistics(valueIn(file), rows),
    }
  })
}

/** The partition columns by name, as a DatasetSchema holds them. */
export function columnsByName(...args: Parameters<typeof partitionColumns>): Map<string, PartitionColumn> {
  return new Map(partitionColumns(...args).map(column => [column.field.name, column]))
}

/** The partition columns of a single file, whose types are among `fields`. */
export function columnsOfFile(values: FolderValues, fields: readonly Field[]): Map<string, PartitionColumn> {
  return columnsByName(
    [values],
    fields.filter(({ name }) => values.has(name)),
  )
}

async function inferType(texts: readonly string[]): Promise<DataType> {
  for (const [type, form] of texts.length > 0 ? INFERRED : []) {
    if (!texts.every(text => form.test(text))) continue
    if (!(await mapPaced(texts, text => parseValue(text, type))).includes(undefined)) return type
  }
  return { kind: 'string' }
}

function scalarOf(text: string, { name, type }: Field): Scalar {
  const scalar = parseValue(text, type)
  if (scalar === undefined) throw badQuery(`The folder ${name}=${text} cannot be read as ${describeType(type)}`)
  return scalar
}
