import type { Limits } from '../common/limits.ts'
import { onDemand } from '../common/on-demand.ts'
import type { ResolvedFile } from '../io/resolve.ts'
import { createScan, type Scannable, takeFrom } from '../query/scan.ts'
import { withRunScope } from '../scan/run-scope.ts'
import { fieldsOf } from '../schema/build.ts'
import { type FileMetadata, metadataOf, ParquetFile } from './file.ts'
import type { OpenOptions } from './options.ts'
import { FileProvider, membersOf } from './provider.ts'
import type { TableInfo } from './table-info.ts'

export const loadDatasetSchemas = /* @__PURE__ */ onDemand('dataset schemas', () => import('./dataset-schema.ts'))

/** One or more Parquet files, read as one table. */
export interface Dataset<Row = Record<string, unknown>> extends Scannable<Row> {
  /** The files in the order that scans read them. Footers are read on demand, so a pruned file costs nothing. */
  readonly files: readonly {
    /** The file's path or URL, as errors and the `fileName` column give it. */
    readonly name: string
    /** Reads the file's footer, if that has not been done. */
    metadata(): Promise<FileMetadata>
  }[]
  /** Set if the files are those of a Delta or Iceberg table. */
  readonly table?: TableInfo
}

/** Reads the first footer, and makes one table of the files. */
export function openFiles(
  resolved: readonly ResolvedFile[],
  options: OpenOptions,
  limits: Limits,
): Promise<FileProvider> {
  return withRunScope(options.signal, async scope => {
    const files: ParquetFile[] = []
    for (const { source } of resolved) files.push(new ParquetFile(source, options, limits, files[0]))
    const folderValues = resolved.map(({ partitionValues }) => partitionValues)
    const isLoneFile = files.length === 1 && folderValues[0].size === 0 && !options.schema
    const schema = isLoneFile
      ? {
          fields: fieldsOf((await files[0].load(scope)).root),
          folders: new Map(),
          origin: files[0].source.name,
          isRequested: false,
        }
      : await (await loadDatasetSchemas()).datasetSchemaOf(files, folderValues, options, scope)
    return new FileProvider(files, schema.fields, membersOf(files, schema), limits, options)
  })
}

export function datasetOf<Row>(provider: FileProvider): Dataset<Row> {
  let files: Dataset['files'] | undefined
  return {
    schema: provider.schema,
    ...(provider.table && { table: provider.table }),
    // Made on first use, since a table may have to read more of its log for them.
    get files() {
      files ??= provider.files.map(file => ({
        name: file.source.name,
        metadata: () => withRunScope(undefined, async scope => metadataOf(await file.load(scope))),
      }))
      return files
    },
    scan: options => createScan(provider, options),
    take: (positions, options) => takeFrom(provider, positions, options),
  }
}
