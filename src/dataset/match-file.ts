// Matches one file's columns to its dataset's fields. The main thread, workers and splits all do it the same way.
import type { DataType, Field } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { type FieldPath, pathKey, stepsOf } from '../common/field-path.ts'
import type { DurationUnit } from '../compute/exact-cast.ts'
import { fieldsOf } from '../schema/build.ts'
import { durationUnitsOf, type LeafUnits, unitOf } from '../schema/durations.ts'
import { findByName } from '../schema/find-by-name.ts'
import { isUnique, matchNames, type NameMatch } from '../schema/match-names.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { withChildren } from '../schema/project.ts'
import { mapChildren } from '../vectors/parts.ts'
import type { Vector } from '../vectors/vector.ts'
import { conversionOf, type StoredDuration, unknownUnitError } from './conversions.ts'
import type { LoadedFile } from './file.ts'
import type { Conversion, Conversions, DatasetSchema, FieldNote } from './file-view.ts'

/** The `origin` of a schema that `mergeSchemas` made. */
export const MERGED_ORIGIN = 'the merged schema'
/** What pandas and Dask call an index without a name, which they store as a column. */
export const INDEX_NAME = /^__(index_level_\d+|null_dask_index)__$/

/** By the key of a field's path: the first duration that a file had where the schema has plain numbers. */
const firstDurations = /* @__PURE__ */ new WeakMap<DatasetSchema, Map<string, StoredDuration>>()

export interface MatchedFile {
  /** The file, with its columns under the dataset's names. */
  readonly file: LoadedFile
  readonly conversions: Conversions | undefined
}

/** Fails if the file has rows, and none of the columns of a schema that the caller did not ask for. */
export function matchFile(file: LoadedFile, schema: DatasetSchema): MatchedFile {
  const matcher = new FileMatcher(file, schema)
  const fields = schema.folders.size > 0 ? schema.fields.filter(({ name }) => !schema.folders.has(name)) : schema.fields
  const root = matcher.matchStruct(file.root, fields, [], [], schema.origin)
  const isUnrelated = !schema.isRequested && file.footer.numRows > 0 && sharesNoColumn(root, fields)
  if (isUnrelated) throw unrelatedFileError(file, schema)
  const { conversions } = matcher
  return {
    file: root === file.root ? file : { ...file, root },
    conversions: conversions.size > 0 ? conversionsOf(conversions) : undefined,
  }
}

class FileMatcher {
  /** By the key of the field's path. */
  readonly conversions = new Map<string, Conversion>()
  readonly #file: LoadedFile
  readonly #schema: DatasetSchema
  readonly #notes: ReadonlyMap<string, FieldNote>
  readonly #units: LeafUnits
  /** Whether the file or the dataset has any. Durations can differ between files whose Parquet schemas are the same. */
  readonly #hasDurations: boolean

  constructor(file: LoadedFile, schema: DatasetSchema) {
    this.#file = file
    this.#schema = schema
    this.#notes = new Map(schema.notes?.map(note => [pathKey(note.path), note]))
    this.#units = schema.notes ? durationUnitsOf(file.root, file.footer.keyValues) : []
    this.#hasDurations = this.#units.length > 0 || (schema.notes?.some(note => note.unit) ?? false)
  }

  /** `names` are the steps of `path` that users write, and `origin` is where the fields came from. */
  matchStruct(node: ParquetType, fields: readonly Field[], path: FieldPath, names: readonly string[], origin: string) {
    if (!this.#hasDurations && fields === fieldsOf(node)) return node
    const changed = new Map<ParquetType, ParquetType>()
    for (const match of matchNames(fields, node.children)) {
      const [{ name, type }] = match.wanted
      const [stored] = match.stored
      if (!isUnique(match)) {
        const refusal = this.#ambiguity(match, names, origin)
        for (const field of match.wanted) this.conversions.set(pathKey([...path, field.name]), refusal)
        continue
      }
      if (stored.name === name && stored.type === type && !this.#hasDurations) continue
      const renamed = stored.name === name ? stored : { ...movedTo(stored, [...node.path, name]), name }
      const child = this.#matchNode(renamed, type, [...path, name], [...names, name], origin)
      if (child !== stored) changed.set(stored, child)
    }
    if (changed.size === 0) return node
    return withChildren(
      node,
      node.children.map(child => changed.get(child) ?? child),
    )
  }

  #matchNode(node: ParquetType, type: DataType, path: FieldPath, names: readonly string[], above: string): ParquetType {
    const note = this.#notes.size > 0 ? this.#notes.get(pathKey(path)) : undefined
    const origin = note?.origin ?? above
    const { isRequested, notes } = this.#schema
    // A caller may ask for a variant's stored columns, and so does a split from before Spark 4.0's were recognised.
    if (type.kind === 'struct' && node.type.kind === 'variant' && (isRequested || !notes)) {
      return this.matchStruct(withChildren(node, node.children), type.fields, path, names, origin)
    }
    if (type.kind === 'struct' && node.type.kind === 'struct') {
      return this.matchStruct(node, type.fields, path, names, origin)
    }
    if ((type.kind === 'list' || type.kind === 'map') && node.type.kind === type.kind) {
      const steps = stepsOf(type)
      return withChildren(
        node,
        node.children.map((child, i) =>
          this.#matchNode(child, steps[i][1].type, [...path, steps[i][0]], names, origin),
        ),
      )
    }
    const unit = unitOf(node, this.#units)
    if (unit && !note?.unit && !isRequested) this.#checkOneUnit(unit, path, names, origin)
    const conversion = conversionOf({
      node,
      type,
      names,
      file: this.#file.source.name,
      origin,
      isRequested,
      isMerged: this.#schema.origin === MERGED_ORIGIN,
      units: [unit, note?.unit],
      // INT96 does not say whether it holds instants. Nor does a split without notes say which fields were INT96.
      ignoresZone: isRequested || !notes || note?.isInt96 === true || node.leaf?.physicalType === 'INT96',
      takesUnsigned: this.#schema.takesUnsigned,
    })
    if (conversion) this.conversions.set(pathKey(path), conversion)
    return node
  }

  /** A field of plain numbers has no unit to convert durations to, so theirs must all be the same. */
  #checkOneUnit(unit: DurationUnit, path: FieldPath, names: readonly string[], origin: string): void {
    const file = this.#file.source.name
    const byPath = firstDurations.get(this.#schema) ?? new Map()
    const first = byPath.get(pathKey(path)) ?? { unit, file }
    firstDurations.set(this.#schema, byPath.set(pathKey(path), first))
    if (first.unit !== unit) throw unknownUnitError(names, origin, [first, { unit, file }])
  }

  #ambiguity(match: NameMatch<Field, ParquetType>, names: readonly string[], origin: string): Conversion {
    const file = this.#file.source.name
    const [wanted, stored] = [match.wanted, match.stored].map(items =>
      items.map(({ name }) => [...names, name].join('.')).join(' and '),
    )
    const reason =
      `${file} has ${stored}, but ${origin} has ${wanted}. The names differ only in letter case, and more than one ` +
      'fits; open with mergeSchemas to read each as a field of its own'
    return {
      vector() {
        throw new ParquetError('SCHEMA_MISMATCH', reason, { file, path: [...names, match.wanted[0].name] })
      },
    }
  }
}

/** The node and all below it, with `path` in place of the node's own. */
function movedTo(node: ParquetType, path: readonly string[]): ParquetType {
  const children = node.children.map(child => movedTo(child, [...path, ...child.path.slice(node.path.length)]))
  return { ...node, path, children }
}

function conversionsOf(byPath: ReadonlyMap<string, Conversion>): Conversions {
  const at = (path: FieldPath): Conversion | undefined => byPath.get(pathKey(path))
  /** Converts the parts that `type` asks for. The types of their parents are left for `conform` to set. */
  const apply = (vector: Vector, type: DataType, path: FieldPath): Vector => {
    const conversion = at(path)
    if (conversion) return conversion.vector(vector)
    if (vector.kind !== type.kind || type.kind === 'variant') return vector
    const wanted = new Map(stepsOf(type))
    const stored = stepsOf(vector.type).map(([step]) => step)
    const present = new Set(stored)
    // A field that the file lacks has a conversion only to report that its name is ambiguous.
    for (const step of wanted.keys()) if (!present.has(step)) at([...path, step])?.vector(vector)
    return mapChildren(vector, (child, i) => {
      const field = wanted.get(stored[i])
      return field ? apply(child, field.type, [...path, stored[i]]) : child
    })
  }
  return {
    at: path => path.reduce<Conversion | undefined>((found, _, i) => found ?? at(path.slice(0, i + 1)), undefined),
    apply: (vector, { name, type }) => apply(vector, type, [name]),
  }
}

/** An index does not count as a shared column, unless the file or the schema has nothing else. */
function sharesNoColumn({ children }: ParquetType, fields: readonly Field[]): boolean {
  const isData = ({ name }: { name: string }): boolean => !INDEX_NAME.test(name)
  const countsIndex = !fields.some(isData) || !children.some(isData)
  return fields.length > 0 && !fields.some(field => findByName(children, field.name) && (countsIndex || isData(field)))
}

function unrelatedFileError({ source, root }: LoadedFile, { origin }: DatasetSchema): ParquetError {
  const names = root.children.map(child => child.name)
  const listed = names.slice(0, 5).join(', ') + (names.length > 5 ? ', ...' : '')
  const reason =
    `${source.name} shares no column with ${origin}: it has ${listed || 'none'}. Leave it out with a glob or a list, ` +
    'or open with mergeSchemas or a schema to read the columns that it lacks as null'
  return new ParquetError('SCHEMA_MISMATCH', reason, { file: source.name })
}
