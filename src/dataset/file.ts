import { locate, ParquetError } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import { onDemand } from '../common/on-demand.ts'
import type { FileDecryptor } from '../crypto/file-decryptor.ts'
import type { verifyChecksum } from '../format/checksum.ts'
import { endsEarly, parseFooter } from '../format/footer.ts'
import type { ColumnChunk, Footer } from '../format/metadata.ts'
import { type WriterQuirks, writerQuirks } from '../format/writer-quirks.ts'
import { RangeReader } from '../io/range-reader.ts'
import { type FooterBytes, readFooterBytes } from '../io/read-footer.ts'
import type { FileSource } from '../io/source.ts'
import { FOOTERS_AT_ONCE } from '../scan/members.ts'
import type { RunContext } from '../scan/provider.ts'
import type { RunScope } from '../scan/run-scope.ts'
import { withArrowHint } from '../schema/arrow-hint.ts'
import { buildSchema, fieldsOf, leafTypesOf } from '../schema/build.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import type { OpenOptions } from './options.ts'
import type { rebaseVector } from './rebase.ts'

const loadChecksums = /* @__PURE__ */ onDemand('checksums', () => import('../format/checksum.ts'))
const loadValueCount = /* @__PURE__ */ onDemand('limits.fileValues', () => import('./count-values.ts'))
const loadDecryption = /* @__PURE__ */ onDemand('decryption', () => import('../crypto/file-decryptor.ts'))
const loadLegacyCalendar = /* @__PURE__ */ onDemand("Spark's legacy calendar", () => import('./rebase.ts'))

/** What a file's footer says. */
export interface FileMetadata {
  /** Rows in the file. */
  readonly numRows: number
  /** The writer's name and version, if the file records them. */
  readonly createdBy?: string
  /** The footer's key-value metadata. */
  readonly keyValues: ReadonlyMap<string, string | null>
  /** The schema as the file stores it, with its levels and physical types. */
  readonly root: ParquetType
  /** The row groups in file order. */
  readonly rowGroups: readonly RowGroupMetadata[]
}

/** What a file's footer says of one row group. */
export interface RowGroupMetadata {
  /** Rows in the row group. */
  readonly numRows: number
  /** A column chunk for each leaf, in the order of `leaf.index`. They are parsed on first use. */
  readonly columns: readonly ColumnChunk[]
}

/** A file whose footer has been read. */
export interface LoadedFile {
  readonly source: FileSource
  readonly footer: Footer
  /** The footer as stored, so that a worker need not fetch it again. */
  readonly footerBytes: FooterBytes
  readonly root: ParquetType
  readonly quirks: WriterQuirks
  readonly limits: Limits
  // Each of these is set only if the file or the options call for it.
  readonly decryptor?: FileDecryptor
  readonly verifyChecksum?: typeof verifyChecksum
  readonly rebaseVector?: typeof rebaseVector
}

/** One file of a dataset. Its footer is read on first use, and kept. */
export class ParquetFile {
  readonly source: FileSource
  readonly #options: OpenOptions
  readonly #limits: Limits
  readonly #similar: ParquetFile | undefined
  #loaded: LoadedFile | undefined

  /** `similar` is another file with the same options. If their schemas are stored alike, they share one tree. */
  constructor(source: FileSource, options: OpenOptions, limits: Limits, similar?: ParquetFile) {
    this.#similar = similar
    this.source = source
    this.#options = options
    this.#limits = limits
  }

  /** Reads the footer once. Only a success is shared between runs, so cancelling one cannot fail another. */
  async load(context: RunContext): Promise<LoadedFile> {
    try {
      const loaded = this.#loaded ?? (await this.#read(context))
      this.#loaded ??= loaded
      return this.#loaded
    } catch (error) {
      context.signal.throwIfAborted()
      throw locate(error, { file: this.source.name })
    }
  }

  async #read({ counters, signal }: RunContext): Promise<LoadedFile> {
    const { source } = this
    const limits = this.#limits
    const { binaryAsString, int96Unit, verifyChecksums, rebaseLegacyDates, decryption } = this.#options
    await source.open(signal)
    const footerBytes = await readFooterBytes(source, new RangeReader(source, counters, signal), limits)
    const { bytes, encrypted } = footerBytes
    const loaded = this.#similar === undefined ? undefined : this.#similar.#loaded
    const similar = loaded?.decryptor ? undefined : loaded
    const clear = encrypted ? undefined : parseFooter(bytes, limits, similar?.footer)
    // A changed byte can hide the field that marks a footer as signed, and the signature would then go unchecked.
    if (decryption && clear && endsEarly(clear, bytes)) {
      throw new ParquetError('DECRYPTION', 'The footer names no encryption but seems signed, so the file was changed')
    }
    const { footer, decryptor } =
      clear && !clear.encryption
        ? { footer: clear, decryptor: undefined }
        : await (await loadDecryption()).FileDecryptor.open(bytes, clear, limits, decryption)
    const { schema, createdBy } = footer
    const twin = !decryptor && similar && describesAlike(footer, similar.footer) ? similar : undefined
    const root = twin?.root ?? buildSchema(schema, { limits, binaryAsString, int96Unit, rebaseLegacyDates, footer })
    if (!twin) withArrowHint(fieldsOf(root), footer.keyValues)
    if (limits.fileValues < Number.POSITIVE_INFINITY) {
      const { countValues } = await loadValueCount()
      checkLimit(limits, 'fileValues', countValues(footer, root), 'The number of values that the file claims')
    }
    const hasLegacyDates = twin
      ? twin.rebaseVector !== undefined
      : leafTypesOf(root).some(({ leaf }) => leaf?.legacyCalendar)
    return {
      source,
      footer,
      footerBytes,
      root,
      quirks: twin?.quirks ?? writerQuirks(createdBy),
      limits,
      decryptor,
      verifyChecksum: verifyChecksums ? (await loadChecksums()).verifyChecksum : undefined,
      rebaseVector: hasLegacyDates ? (await loadLegacyCalendar()).rebaseVector : undefined,
    }
  }
}

/** Whether two footers agree in all that a schema tree is built from. `parseFooter` gives equal fields as one object. */
function describesAlike(a: Footer, b: Footer): boolean {
  const hasSameKeys = a.keyValues === b.keyValues || a.keyValues.size + b.keyValues.size === 0
  return a.schema === b.schema && a.createdBy === b.createdBy && hasSameKeys
}

const LOCAL_FILES_AT_ONCE = 16

/** Runs `work` on several files at once, and returns the results in order. */
export async function mapFiles<T>(
  files: readonly ParquetFile[],
  scope: RunScope,
  work: (file: ParquetFile) => Promise<T>,
): Promise<T[]> {
  const results: T[] = []
  const size = files[0]?.source.remote ? FOOTERS_AT_ONCE : LOCAL_FILES_AT_ONCE
  for (let start = 0; start < files.length; start += size) {
    if (start > 0) await scope.yieldIfBusy()
    results.push(...(await Promise.all(files.slice(start, start + size).map(work))))
  }
  return results
}

export async function metadataOf({ footer, root, decryptor }: LoadedFile): Promise<FileMetadata> {
  await decryptor?.unlockMetadata(footer, leafTypesOf(root))
  const { numRows, createdBy, keyValues } = footer
  const rowGroups = footer.rowGroups.map(group => ({
    numRows: group.numRows,
    get columns() {
      return decryptor ? group.columns.map(chunk => decryptor.unlocked(chunk)?.chunk ?? chunk) : group.columns
    },
  }))
  return { numRows, createdBy, keyValues, root, rowGroups }
}
