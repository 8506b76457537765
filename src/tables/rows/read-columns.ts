// Reads Parquet files that describe a table: checkpoints and delete files.
import type { Limits } from '../../common/limits.ts'
import { type LoadedFile, ParquetFile } from '../../dataset/file.ts'
import type { OpenOptions } from '../../dataset/options.ts'
import type { FileSource } from '../../io/source.ts'
import { createScan } from '../../query/scan.ts'
import type { RunContext } from '../../scan/provider.ts'
import type { Batch } from '../../vectors/batch.ts'
import { plainFields } from '../table.ts'
import type { FileLayout } from './file-layout.ts'
import { NO_RANGES } from './packed-ranges.ts'
import { tablePartitions } from './table-partitions.ts'

export function loadFile(
  source: FileSource,
  options: OpenOptions,
  limits: Limits,
  context: RunContext,
): Promise<LoadedFile> {
  return new ParquetFile(source, options, limits).load(context)
}

/** The batches of every stored row of a file. What is fetched counts towards the metrics of `context`. */
export async function* readColumns(
  file: LoadedFile,
  { fields, partitionValues = [] }: Pick<FileLayout, 'fields'> & Partial<FileLayout>,
  { counters, signal }: RunContext,
): AsyncGenerator<Batch> {
  const { name, remote } = file.source
  const schema = plainFields(fields)
  const partitions = tablePartitions(file, { fields, partitionValues, deleted: NO_RANGES }, schema)
  const members = [{ name, remote, partitions: async () => partitions }]
  const run = createScan({ schema, limits: file.limits, members }, { signal, dictionaries: 'keep' }).run()
  yield* run
  counters.bytesRead += run.metrics.bytesRead
  counters.requests += run.metrics.requests
}
