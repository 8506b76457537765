import { badQuery, locate, ParquetError } from '../common/errors.ts'
import { type Limits, resolveLimits } from '../common/limits.ts'
import { asRowGroup, providerFor } from '../dataset/file-reference.ts'
import type { FieldNote } from '../dataset/file-view.ts'
import { checkOpenOptions, type OpenOptions } from '../dataset/options.ts'
import { resolveSources } from '../io/resolve.ts'
import { type FileSource, fileChanged, type Source } from '../io/source.ts'
import { createScan, type Scan } from '../query/scan.ts'
import { typed } from '../scan/check-options.ts'
import type { Parallelism, Split } from '../scan/parallelism.ts'
import type { Member, Provider } from '../scan/provider.ts'
import { type RunScope, withRunScope } from '../scan/run-scope.ts'
import { withArrowHint } from '../schema/arrow-hint.ts'
import { checkFields } from '../schema/check-fields.ts'
import { hintWithUnits } from '../schema/durations.ts'
import { memberAs } from '../tables/rows/table-partitions.ts'
import { footerChecksumOf, SPLIT_VERSION, type SplitContents, type SplitFile, TABLE_SPLIT_VERSION } from './splits.ts'
import { layoutFrom } from './table-files.ts'

// This module is the door to splits, both for making and for opening them.
export { splitsOf } from './splits.ts'

/** Options of `openSplit`. The split's own schema and reading options prevail. `signal` also cancels the scan. */
export interface OpenSplitOptions extends OpenOptions {
  /** Turns a split's path or URL into what this process should open: a signed URL, say, or another mount point. */
  resolve?(location: string): Source | Promise<Source>
}

const FILES_AT_ONCE = 16
const SPLIT_RULES = { resolve: typed('function') }

export async function scanOfSplit<Row>(
  given: Split,
  openOptions: OpenSplitOptions,
  parallelism: Parallelism,
): Promise<Scan<Row>> {
  checkOpenOptions(openOptions, SPLIT_RULES)
  if (openOptions.schema !== undefined) checkFields(openOptions.schema, 'schema')
  const split = checkSplit(given)
  const verifyChecksums = openOptions.verifyChecksums ?? split.reading.verifyChecksums
  const { binaryAsString, int96Unit, rebaseLegacyDates } = split.reading
  const options = { ...openOptions, binaryAsString, int96Unit, rebaseLegacyDates, verifyChecksums }
  checkOpenOptions(options, SPLIT_RULES)
  const limits = resolveLimits({ ...split.limits, ...options.limits })
  const members: Member[] = []
  await withRunScope(options.signal, async scope => {
    for (let at = 0; at < split.files.length; at += FILES_AT_ONCE) {
      const files = split.files.slice(at, at + FILES_AT_ONCE)
      members.push(...(await Promise.all(files.map(file => openMember(file, split, limits, options, scope)))))
    }
  })
  const provider = {
    schema: split.schema,
    limits,
    members,
    options,
    values: options.values && { ...options.values },
    parallelism,
    encrypted: async () => options.decryption !== undefined,
  }
  return createScan<Row>(provider as Provider, { ...split.scan, signal: options.signal })
}

async function openMember(
  file: SplitFile,
  split: SplitContents,
  limits: Limits,
  options: OpenSplitOptions,
  scope: RunScope,
): Promise<Member> {
  const { name, location } = file
  let found: Source
  try {
    found = (await options.resolve?.(location)) ?? location
  } catch (error) {
    throw locate(error, { file: name }, 'IO')
  }
  const changed = new ParquetError('IO', 'The file has changed since the split was made; make the splits again', {
    file: name,
  })
  const [{ source }, ...others] = await resolveSources(found, options)
  await source.open(scope.signal)
  // Versions of different kinds of source cannot be compared, so a file that `resolve` has moved is known by its footer.
  const isMoved = source.name !== location && source.identity !== location
  if (others.length > 0 || source.byteLength !== file.byteLength) throw changed
  if (!isMoved && source.version !== file.version && !(await findsVersion(source, file.version, scope))) throw changed

  // The `fileName` column must say the same in every process. Nothing else holds this source, so it can be renamed.
  const provider = providerFor(file, Object.assign(source, { name }), split.schema, limits, options)
  const loaded = await provider.files[0].load(scope)
  if (footerChecksumOf(loaded) !== file.footerChecksum) throw changed
  // A table's types come from its log, and a file's hint may be for columns that have since been renamed.
  if (!split.tableFields) withArrowHint(split.schema, hintWithUnits(loaded.footer.keyValues, file.schemaNotes ?? []))
  const member = memberAs(provider, split.tableFields && layoutFrom(file.table, split.tableFields))
  const wanted = new Set(file.rowGroups)
  const partitions = (await member.partitions(scope)).filter(partition => wanted.has(asRowGroup(partition).index))
  if (partitions.length !== wanted.size) throw badQuery(`The split names a row group that ${name} lacks`)
  return { ...member, partitions: async () => partitions }
}

/** Whether another of the servers behind a URL has the version that the split was made from. */
async function findsVersion(source: FileSource, version: string | undefined, { signal }: RunScope): Promise<boolean> {
  if (!source.pinVersion || !source.version || typeof version !== 'string') return false
  source.pinVersion(version)
  try {
    await source.checkUnchanged?.(signal)
    return true
  } catch (error) {
    if ((error as ParquetError).reason === fileChanged(source.name).reason) return false
    throw error
  }
}

/** Checks a split's shape, since it may have come over a network. The scan's options are checked when it is planned. */
function checkSplit(given: Split): SplitContents {
  const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null
  const isPair = (pair: unknown): boolean =>
    Array.isArray(pair) && typeof pair[0] === 'string' && (pair[1] === null || typeof pair[1] === 'string')
  const isNote = (note: FieldNote): boolean =>
    Array.isArray(note?.path) && [undefined, 's', 'ms', 'us', 'ns'].includes(note.unit)
  const isFile = (file: SplitFile): boolean =>
    typeof file?.name === 'string' &&
    typeof file.location === 'string' &&
    Array.isArray(file.rowGroups) &&
    Array.isArray(file.folders) &&
    file.folders.every(isPair) &&
    (file.schemaNotes === undefined || (Array.isArray(file.schemaNotes) && file.schemaNotes.every(isNote)))
  const split = given as SplitContents
  const version = split?.tableFields ? TABLE_SPLIT_VERSION : SPLIT_VERSION
  if (typeof split?.version === 'number' && split.version !== version) {
    const known = `version ${SPLIT_VERSION} for files and ${TABLE_SPLIT_VERSION} for tables`
    throw new ParquetError('UNSUPPORTED', `The split is of version ${split.version}, and this release reads ${known}`)
  }
  const isWhole = split?.version === version && [split.scan, split.reading, split.limits].every(isObject)
  if (!isWhole || !Array.isArray(split.files) || !split.files.every(isFile)) {
    throw badQuery('openSplit takes one of the objects that scan.splits() gives; parse it first if it is JSON text')
  }
  checkFields(split.schema, "The split's schema")
  if (split.tableFields) checkFields(split.tableFields, "The split's table")
  return split
}
