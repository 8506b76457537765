import type { Dataset } from '../../dataset/dataset.ts'
import type { LoadedFile } from '../../dataset/file.ts'
import type { OpenOptions } from '../../dataset/options.ts'
import type { FileProvider } from '../../dataset/provider.ts'
import type { Source } from '../../io/source.ts'
import { open } from '../../open.ts'
import { internalsOf, type ScanInternals } from '../../query/scan.ts'
import type { Partition } from '../../scan/provider.ts'
import { withRunScope } from '../../scan/run-scope.ts'

/** One file, both as users of the library see it and as its scans do. */
export interface ViewedFile {
  readonly dataset: Dataset
  readonly loaded: LoadedFile
  /** The row groups that have rows. */
  readonly partitions: readonly Partition[]
}

export async function openViewedFile(source: Source, options: OpenOptions = {}): Promise<ViewedFile> {
  const dataset = await open(source, options)
  const { files, members } = (internalsOf(dataset.scan()) as ScanInternals).provider as FileProvider
  return withRunScope(options.signal, async scope => ({
    dataset,
    loaded: await files[0].load(scope),
    partitions: await members[0].partitions(scope),
  }))
}
