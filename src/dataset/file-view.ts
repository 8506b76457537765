import { describeType, type Field } from '../common/data-type.ts'
import { locate, ParquetError } from '../common/errors.ts'
import { type FieldPath, stepsOf } from '../common/field-path.ts'
import { conflictBetween } from '../compute/compatibility.ts'
import { nodeAt } from '../schema/build.ts'
import { findByName } from '../schema/find-by-name.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { projectType } from '../schema/project.ts'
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
  /** A view of its own for a file that must take more columns from its folders than `folders` has. */
  viewOf?(file: LoadedFile, index: number): FileView | undefined
}

/** One file seen through its dataset's schema. */
export class FileView {
  readonly #projections = new WeakMap<readonly Field[], readonly ParquetType[]>()

  constructor(
    readonly file: LoadedFile,
    readonly schema: DatasetSchema,
    /** The file's index in the columns of `schema.folders`. */
    readonly index: number,
  ) {}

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
    for (const node of nodes) this.#checkFits(node, findByName(stored, node.name) as Field)
    this.#projections.set(fields, nodes)
    return nodes
  }

  /** The stored leaf at a path, if its values are of the very type that the dataset gives them. */
  exactLeafAt(path: FieldPath): ParquetType | undefined {
    const node = this.schema.folders.has(path[0]) ? undefined : nodeAt(this.file.root, path)
    const { field } = this.fieldAt(path)
    if (!node?.leaf || !field) return undefined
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

  /** Refuses a stored column that cannot be converted to the dataset's type. */
  #checkFits(node: ParquetType, field: Field): void {
    const conflict = conflictBetween(node.type, field.type)
    if (!conflict) return
    const { origin, isRequested } = this.schema
    const file = this.file.source.name
    const path = [field.name, ...conflict.path]
    const widens = !isRequested && !conflictBetween(conflict.to, conflict.from)
    const reason =
      `The field ${path.join('.')} is ${describeType(conflict.from)} in ${file}, but ${describeType(conflict.to)} in ${origin}` +
      (widens ? '; open with mergeSchemas to read both as the wider type' : '')
    throw new ParquetError('SCHEMA_MISMATCH', reason, { file, path })
  }
}
