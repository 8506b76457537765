import type { Field } from '../common/data-type.ts'
import { badQuery, ParquetError } from '../common/errors.ts'
import { DEFAULT_LIMITS, type Limits } from '../common/limits.ts'
import type { LoadedFile } from '../dataset/file.ts'
import {
  asRowGroup,
  type FileReference,
  openOptionsOf,
  type ReadingOptions,
  readingOptionsOf,
  referenceTo,
} from '../dataset/file-reference.ts'
import type { FileView } from '../dataset/file-view.ts'
import { crc32 } from '../format/checksum.ts'
import type { FileSource } from '../io/source.ts'
import { dryRun } from '../scan/dry-run.ts'
import type { ScanOptions } from '../scan/options.ts'
import type { Split, SplitOptions } from '../scan/parallelism.ts'
import type { ScanPlan } from '../scan/plan.ts'
import { type FileLayout, layoutOf } from '../tables/rows/file-layout.ts'
import { describeTableFile, type TableFileInSplit } from './table-files.ts'

export const SPLIT_VERSION = 1
/** Splits of tables have a version of their own, so that a release which would ignore their deleted rows refuses them. */
export const TABLE_SPLIT_VERSION = 2
const TARGET_BYTES = 2 ** 27

export interface SplitContents extends Split {
  readonly schema: readonly Field[]
  readonly scan: ScanOptions
  readonly reading: ReadingOptions
  /** The limits that differ from the defaults. */
  readonly limits: Partial<Limits>
  /** For a table: its fields, by which each file's columns are found. */
  readonly tableFields?: FileLayout['fields']
  readonly files: readonly SplitFile[]
}

export interface SplitFile extends FileReference {
  /** An absolute path, or a URL without user, password and query. */
  readonly location: string
  /** The footer's CRC-32, which tells the file from another where a server gives no version. */
  readonly footerChecksum: number
  readonly rowGroups: number[]
  /** For a table's file: what the version that was planned on says of it. */
  readonly table?: TableFileInSplit
}

/** Cuts a scan into splits, in file order. A row group is never divided, so one above the target is a split alone. */
export async function splitsOf(
  plan: ScanPlan,
  scan: ScanOptions,
  { targetBytes = TARGET_BYTES }: SplitOptions,
): Promise<Split[]> {
  if (typeof targetBytes !== 'number' || !(targetBytes > 0)) throw badQuery('targetBytes must be a number above 0')
  if ((scan.offset ?? 0) > 0 || plan.limit < Number.POSITIVE_INFINITY) {
    throw badQuery('A scan with an offset or a limit has no splits, because each would depend on those before it')
  }
  if (plan.query?.orderBy?.length || plan.query?.sample) {
    throw badQuery('A scan with an order or a sample has no splits, because each would depend on all the others')
  }
  const { phases, outcomes } = await dryRun(plan)
  const groups: { bytes: number; files: Map<FileView, number[]> }[] = []
  for (const { partition, candidates } of outcomes) {
    if (candidates.length === 0) continue
    const { view, index } = asRowGroup(partition)
    const bytes = partition.size(phases.all).stored
    if (groups.length === 0 || groups[groups.length - 1].bytes + Math.max(1, bytes) > targetBytes) {
      groups.push({ bytes: 0, files: new Map() })
    }
    const group = groups[groups.length - 1]
    if (!group.files.has(view)) group.files.set(view, [])
    group.files.get(view)?.push(index)
    group.bytes += Math.max(1, bytes)
  }

  const { signal, onProgress, offset, limit, ...options } = scan
  const { schema, limits } = plan.provider
  const changed = Object.entries(limits).filter(([name, value]) => value !== DEFAULT_LIMITS[name as keyof Limits])
  return groups.map(({ bytes, files }) => {
    const [firstView] = files.keys()
    const tableFields = layoutOf(firstView)?.fields
    const split: SplitContents = {
      version: tableFields ? TABLE_SPLIT_VERSION : SPLIT_VERSION,
      bytes,
      schema,
      scan: options,
      reading: readingOptionsOf(openOptionsOf(plan)),
      limits: Object.fromEntries(changed),
      tableFields,
      files: Array.from(files, ([view, rowGroups]) => ({
        ...referenceTo(view),
        location: locationOf(view.file.source),
        footerChecksum: footerChecksumOf(view.file),
        rowGroups,
        table: describeTableFile(view, rowGroups),
      })),
    }
    return JSON.parse(
      JSON.stringify(split, (_, value) => (value === Number.POSITIVE_INFINITY ? Number.MAX_SAFE_INTEGER : value)),
    )
  })
}

const checksums = /* @__PURE__ */ new WeakMap<LoadedFile, number>()

export function footerChecksumOf(file: LoadedFile): number {
  const checksum = checksums.get(file) ?? crc32(file.footerBytes.bytes)
  checksums.set(file, checksum)
  return checksum
}

function locationOf({ locator, name }: FileSource): string {
  if (locator && 'path' in locator) return locator.path
  if (locator && 'url' in locator && locator.url.startsWith('s3:')) return locator.url
  if (locator && 'url' in locator && /^https?:/.test(locator.url)) return name
  const reason = 'Only a file with a path, or an http(s) or s3 URL, has splits: no other process could open this one'
  throw new ParquetError('UNSUPPORTED', reason, { file: name })
}
