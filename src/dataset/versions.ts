// What a cache asks of a dataset: which bytes it stands for, and whether they are still there.
import type { Field } from '../common/data-type.ts'
import { locate } from '../common/errors.ts'
import type { Limits } from '../common/limits.ts'
import type { FileSource } from '../io/source.ts'
import { withRunScope } from '../scan/run-scope.ts'
import { mapFiles, type ParquetFile } from './file.ts'
import type { OpenOptions } from './options.ts'

interface OpenedFiles {
  readonly files: readonly ParquetFile[]
  readonly schema: readonly Field[]
  readonly limits: Limits
  readonly options: OpenOptions
  encrypted(): Promise<boolean>
}

/** Equal for two datasets only if they read the same bytes in the same way. Undefined where that cannot be known. */
export async function identityOf(dataset: OpenedFiles, signal: AbortSignal | undefined): Promise<string | undefined> {
  if (await dataset.encrypted()) return undefined
  const { files, schema, limits, options } = dataset
  await forEachSource(files, signal, (source, signal) => source.open(signal))
  const versions = files.map(({ source }) => [source.identity, source.version, source.byteLength])
  if (versions.some(parts => parts.includes(undefined))) return undefined
  const { binaryAsString, int96Unit, verifyChecksums, rebaseLegacyDates } = options
  const reading = [binaryAsString ?? false, int96Unit ?? 'us', verifyChecksums ?? false, rebaseLegacyDates ?? true]
  return JSON.stringify([versions, schema, reading, limits])
}

export async function checkUnchanged(files: readonly ParquetFile[], signal: AbortSignal | undefined): Promise<void> {
  await forEachSource(files, signal, async (source, signal) => {
    if (source.version !== undefined) await source.checkUnchanged?.(signal)
  })
}

function forEachSource(
  files: readonly ParquetFile[],
  signal: AbortSignal | undefined,
  work: (source: FileSource, signal: AbortSignal) => Promise<void>,
): Promise<unknown> {
  return withRunScope(signal, scope =>
    mapFiles(files, scope, ({ source }) =>
      work(source, scope.signal).catch(error => {
        scope.signal.throwIfAborted()
        throw locate(error, { file: source.name }, 'IO')
      }),
    ),
  )
}
