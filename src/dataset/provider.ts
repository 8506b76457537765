import type { Field } from '../common/data-type.ts'
import { locate } from '../common/errors.ts'
import type { Limits } from '../common/limits.ts'
import type { FileSource } from '../io/source.ts'
import type { Parallelism, ParallelProvider } from '../scan/parallelism.ts'
import type { Member, Partition } from '../scan/provider.ts'
import { withRunScope } from '../scan/run-scope.ts'
import type { ValueOptions } from '../vectors/vector.ts'
import { mapFiles, type ParquetFile } from './file.ts'
import { type DatasetSchema, FileView } from './file-view.ts'
import type { OpenOptions } from './options.ts'
import { partitionsOf } from './row-group.ts'
import type { TableInfo } from './table-info.ts'

/** The files of a dataset, as a scan sees them. */
export class FileProvider implements ParallelProvider {
  readonly values: ValueOptions | undefined
  readonly table?: TableInfo
  parallelism: Parallelism | undefined

  constructor(
    /** All files, or for a table those that have been used so far. */
    private readonly used: readonly ParquetFile[],
    readonly schema: readonly Field[],
    readonly members: readonly Member[],
    readonly limits: Limits,
    readonly options: OpenOptions,
  ) {
    this.values = options.values && { ...options.values }
  }

  get files(): readonly ParquetFile[] {
    return this.used
  }

  /** Equal for two datasets only if they read the same bytes in the same way. Undefined where that cannot be known. */
  async identity(signal?: AbortSignal): Promise<string | undefined> {
    if (await this.encrypted()) return undefined
    const versions = await this.versions(signal)
    if (!versions) return undefined
    const { binaryAsString, int96Unit, verifyChecksums, rebaseLegacyDates } = this.options
    const reading = [binaryAsString ?? false, int96Unit ?? 'us', verifyChecksums ?? false, rebaseLegacyDates ?? true]
    return JSON.stringify([versions, this.schema, reading, this.limits])
  }

  /** Plain data that tells which bytes the rows come from. */
  async versions(signal?: AbortSignal): Promise<unknown> {
    await this.#forEachSource(signal, (source, signal) => source.open(signal))
    const versions = this.files.map(({ source }) => [source.identity, source.version, source.byteLength])
    return versions.some(parts => parts.includes(undefined)) ? undefined : versions
  }

  async checkUnchanged(signal: AbortSignal | undefined): Promise<void> {
    await this.#forEachSource(signal, async (source, signal) => {
      if (source.version !== undefined) await source.checkUnchanged?.(signal)
    })
  }

  /** Without keys, nothing that is read can have been encrypted. */
  async encrypted(): Promise<boolean> {
    return this.options.decryption !== undefined
  }

  #forEachSource(
    signal: AbortSignal | undefined,
    work: (source: FileSource, signal: AbortSignal) => Promise<void>,
  ): Promise<unknown> {
    return withRunScope(signal, scope =>
      mapFiles(this.used, scope, ({ source }) =>
        work(source, scope.signal).catch(error => {
          scope.signal.throwIfAborted()
          throw locate(error, { file: source.name }, 'IO')
        }),
      ),
    )
  }
}

export function membersOf(files: readonly ParquetFile[], schema: DatasetSchema): Member[] {
  return files.map((file, index) => memberOf(file, schema, index))
}

function memberOf(file: ParquetFile, schema: DatasetSchema, index: number): Member {
  let partitions: readonly Partition[] | undefined
  return {
    name: file.source.name,
    // Reading ahead over downloaded files would keep them all in memory, or have them push each other out.
    get remote() {
      return file.source.remote && !file.source.isDownloaded
    },
    isWarm: () => file.source.isWarm,
    statistics: async () => path => schema.folders.get(path[0])?.statistics(index),
    async partitions(context) {
      if (partitions) return partitions
      const loaded = await file.load(context)
      partitions ??= partitionsOf(schema.viewOf?.(loaded, index) ?? new FileView(loaded, schema, index))
      return partitions
    },
  }
}
