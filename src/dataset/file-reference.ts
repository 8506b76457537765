// What another thread or process must know to read one file just as its dataset does.
import type { Field } from '../common/data-type.ts'
import type { Limits } from '../common/limits.ts'
import type { FileSource } from '../io/source.ts'
import type { ScanPlan } from '../scan/plan.ts'
import type { Partition } from '../scan/provider.ts'
import { ParquetFile } from './file.ts'
import { type DatasetSchema, type FieldNote, FileView } from './file-view.ts'
import { matchFile } from './match-file.ts'
import type { OpenOptions } from './options.ts'
import { columnsOfFile } from './partition-folders.ts'
import { FileProvider, membersOf } from './provider.ts'
import type { RowGroupPartition } from './row-group.ts'

/** One file and its part in its dataset. A reference survives JSON and holds no secret. */
export interface FileReference {
  readonly name: string
  readonly byteLength: number
  readonly version?: string
  /** Every column of the dataset that comes from folders, with this file's value. */
  readonly folders: readonly (readonly [name: string, text: string | null])[]
  readonly schemaOrigin: string
  readonly schemaIsRequested: boolean
  readonly schemaNotes?: readonly FieldNote[]
}

export type ReadingOptions = Pick<OpenOptions, 'binaryAsString' | 'int96Unit' | 'verifyChecksums' | 'rebaseLegacyDates'>

export function referenceTo({ file, schema, index }: FileView): FileReference {
  const { name, byteLength, version } = file.source
  const folders = Array.from(schema.folders, ([key, column]) => [key, column.text(index)] as const)
  return {
    name,
    byteLength,
    version,
    folders,
    schemaOrigin: schema.origin,
    schemaIsRequested: schema.isRequested,
    schemaNotes: schema.notes,
  }
}

export function readingOptionsOf(options: OpenOptions): ReadingOptions {
  const { binaryAsString, int96Unit, verifyChecksums, rebaseLegacyDates } = options
  return { binaryAsString, int96Unit, verifyChecksums, rebaseLegacyDates }
}

/** A dataset of the one file that `reference` describes. `source` must have the name that the reference gives. */
export function providerFor(
  reference: FileReference,
  source: FileSource,
  fields: readonly Field[],
  limits: Limits,
  options: OpenOptions,
): FileProvider {
  const folders = columnsOfFile(new Map(reference.folders), fields)
  const schema: DatasetSchema = {
    fields,
    folders,
    origin: reference.schemaOrigin,
    isRequested: reference.schemaIsRequested,
    notes: reference.schemaNotes,
    viewOf(loaded, index) {
      const { file, conversions } = matchFile(loaded, schema)
      return new FileView(file, schema, index, conversions)
    },
  }
  const files = [new ParquetFile(source, options, limits)]
  return new FileProvider(files, fields, membersOf(files, schema), limits, options)
}

/** Only providers of files have a Parallelism, so its plans have their options and its partitions are row groups. */
export const openOptionsOf = (plan: ScanPlan): OpenOptions => (plan.provider as FileProvider).options
export const asRowGroup = (partition: Partition): RowGroupPartition => partition as RowGroupPartition
