import { describeType, type Field } from '../common/data-type.ts'
import { locate } from '../common/errors.ts'
import { type FieldPath, stepsOf } from '../common/field-path.ts'
import type { DurationUnit, ExactConverter } from '../compute/exact-cast.ts'
import { nodeAt } from '../schema/build.ts'
import { findByName } from '../schema/find-by-name.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { projectType } from '../schema/project.ts'
import type { Vector } from '../vectors/vector.ts'
import type { LoadedFile } from './file.ts'
import type { PartitionColumn } from './partition-folders.ts'

/** The schema that all files of a dataset are read as. */
export interface DatasetSchema {
  readonly fields: readonly Field[]
  /** The columns whose values come from `key=value` folders. */
  readonly folders: ReadonlyMap<string, PartitionColumn>
  /** Where the schema came from, for errors: a file's name, or a description. */
  readonly origin: string
  readonly isRequested: boolean
  /** Set for a table. It has no unsigned types, so it gives the columns of an imported file the signed ones. */
  readonly takesUnsigned?: boolean
  /** Undefined in a split from a release that had no notes. */
  readonly notes?: readonly FieldNote[]
  /** Matches a file to the schema. Only a schema that is the file's own does without. */
  viewOf?(file: LoadedFile, index: number): FileView
}

/** What matching files to a field needs, and its type does not say. It survives JSON. */
export interface FieldNote {
  readonly path: FieldPath
  /** The file that gave the field its type, where that is not the schema's origin. */
  readonly origin?: string
  /** Set for a duration, which is an int64 that counts this unit. */
  readonly unit?: DurationUnit
  /** Set for a timestamp that was stored as INT96. */
  readonly isInt96?: boolean
}

/** How one stored column becomes its field, where that takes more than widening and may fail. */
export interface Conversion {
  vector(stored: Vector): Vector
  /** Converts a bound of the column's statistics. Without it they say nothing of the field. */
  readonly bound?: ExactConverter
}

/** The conversions of one file. */
export interface Conversions {
  /** The conversion of the field at `path`, or of a field above it. */
  at(path: FieldPath): Conversion | undefined
  /** Converts the parts of a top-level column that need it. `conform` does the rest. */
  apply(column: Vector, field: Field): Vector
}

type Projections = WeakMap<readonly Field[], readonly ParquetType[]>

/** Files that share a schema tree share its projections too, and so the read plans that are made for those. */
const projectionsByRoot = /* @__PURE__ */ new WeakMap<
  ParquetType,
  { schema: DatasetSchema; projections: Projections }
>()

/** One file seen through its dataset's schema. */
export class FileView {
  readonly #projections: Projections

  constructor(
    readonly file: LoadedFile,
    readonly schema: DatasetSchema,
    /** The file's index in the columns of `schema.folders`. */
    readonly index: number,
    readonly conversions?: Conversions,
  ) {
    const known = projectionsByRoot.get(file.root)
    this.#projections = known?.schema === schema ? known.projections : new WeakMap()
    if (!known) projectionsByRoot.set(file.root, { schema, projections: this.#projections })
  }

  /** The stored top-level nodes that `fields` need, cut down to the leaves that they need. */
  nodesFor(fields: readonly Field[]): readonly ParquetType[] {
    let nodes = this.#projections.get(fields)
    if (nodes) return nodes
    const { root, footer } = this.file
    const stored = fields.filter(({ name }) => !this.schema.folders.has(name))
    const cost = ({ leaf }: ParquetType): number => {
      const chunk = footer.rowGroups[0].column(leaf?.index as number)
      // A leaf that nobody asked for should need no key of its own.
      return chunk.crypto?.key === 'column' ? Number.MAX_VALUE : chunk.totalCompressedSize
    }
    try {
      nodes = projectType(root, { kind: 'struct', fields: stored }, cost).children
    } catch (error) {
      throw locate(error, { file: this.file.source.name })
    }
    this.#projections.set(fields, nodes)
    return nodes
  }

  /** The stored leaf at a path, if its values are of the very type that the dataset gives them. */
  exactLeafAt(path: FieldPath): ParquetType | undefined {
    const node = this.schema.folders.has(path[0]) ? undefined : nodeAt(this.file.root, path)
    const { field } = this.fieldAt(path)
    if (!node?.leaf || !field || this.conversions?.at(path)) return undefined
    return node.type === field.type || describeType(node.type) === describeType(field.type) ? node : undefined
  }

  /** The dataset's field at a path, and whether a list or a map lies on the way. */
  fieldAt([name, ...steps]: FieldPath): { field: Field | undefined; isRepeated: boolean } {
    let field = findByName(this.schema.fields, name)
    let isRepeated = false
    for (const step of steps) {
      if (!field) break
      const { type }: Field = field
      isRepeated ||= type.kind !== 'struct'
      field =
        type.kind === 'struct' ? findByName(type.fields, step) : stepsOf(type).find(([known]) => known === step)?.[1]
    }
    return { field, isRepeated }
  }
}
