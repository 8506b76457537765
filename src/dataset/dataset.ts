import { resolveLimits } from '../common/limits.ts'
import { resolveSources } from '../io/resolve.ts'
import type { Source } from '../io/source.ts'
import { withRunScope } from '../scan/run-scope.ts'
import { createScan, type Scannable } from '../scan/scan.ts'
import { datasetSchemaOf } from './dataset-schema.ts'
import { type FileMetadata, mapFiles, metadataOf, ParquetFile } from './file.ts'
import { checkOpenOptions, type OpenOptions } from './options.ts'
import { FileProvider } from './provider.ts'

export interface Dataset extends Scannable {
  /** Footers are read on demand, so a pruned file costs nothing. */
  readonly files: readonly { readonly name: string; metadata(): Promise<FileMetadata> }[]
}

/** Finds the files and reads the first footer. */
export async function openFiles(source: Source | readonly Source[], options: OpenOptions): Promise<FileProvider> {
  await checkOpenOptions(options)
  const limits = resolveLimits(options.limits)
  return withRunScope(options.signal, async scope => {
    const resolved = await resolveSources(source, options)
    const files = resolved.map(({ source }) => new ParquetFile(source, options, limits))
    const needed = options.mergeSchemas && !options.schema ? files : files.slice(0, 1)
    const loaded = await mapFiles(needed, scope, file => file.load(scope))
    const schema = await datasetSchemaOf(
      loaded,
      resolved.map(({ partitionValues }) => partitionValues),
      options.schema,
    )
    return new FileProvider(files, schema, limits, options)
  })
}

export function datasetOf(provider: FileProvider): Dataset {
  return {
    schema: provider.schema,
    files: provider.files.map(file => ({
      name: file.source.name,
      metadata: () => withRunScope(undefined, async scope => metadataOf(await file.load(scope))),
    })),
    scan: options => createScan(provider, options),
  }
}
