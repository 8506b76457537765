import { getSystemErrorMap } from 'node:util'
import { ParquetError } from '../common/errors.ts'
import { filterHint } from '../common/filter-hints.ts'
import { syntaxError } from '../filter/tokens.ts'

/** The command line is wrong, whatever the files hold. */
export class UsageError extends Error {}

/** Replacements that turn the option names in the library's messages into flag names. */
const FLAG_NAMES: readonly (readonly [RegExp, string])[] = [
  [/\bset by limits\.(\w+)/, 'set by --max $1=N'],
  [/\bmergeSchemas(: true)?/, '--merge-schemas'],
  [/\bint96Unit:?/, '--int96-unit'],
  [/\brebaseLegacyDates: false/, '--no-rebase'],
  [/\bthe value option lenient: true/, '--lenient'],
  [/\bformat: 'parquet'/, '--table-format parquet'],
  [/\badd its folder to allowedLocations/, 'give its folder with --allow-location'],
  [/\bversion, snapshotId and asOf\b/, '--version, --snapshot and --as-of'],
  [/\bsnapshotId is for Iceberg tables; give a version/, '--snapshot is for Iceberg tables; give --version'],
  [/\bversion is for Delta tables; give a snapshotId/, '--version is for Delta tables; give --snapshot'],
  [/\bPut it in by,/, 'Put it in --by,'],
  [/\bit belongs in values/, 'it belongs in --agg'],
  [/\bor overwrite them/, 'or pass --overwrite'],
  [/\bpass decryption\..* or decryption\.keyRetriever/, 'give it with --keys FILE'],
  [/\bdecryption\.keyRetriever/, 'keysByMetadata'],
  [/\bdecryption\.(?=\w)/g, ''],
]

export function withFlagNames(reason: string): string {
  return FLAG_NAMES.reduce((text, [option, flag]) => text.replace(option, flag), reason)
}

/** Rewords a syntax error in `filter` where it is a known mistake. Any other error is returned as it is. */
export function withFilterHint(error: unknown, filter: string | undefined): unknown {
  const position = error instanceof ParquetError ? error.location.position : undefined
  if (filter === undefined || position === undefined) return error
  const hint = filterHint(filter, position)
  return hint ? syntaxError(filter, position, hint) : error
}

export function messageOf(error: unknown): string {
  if (!(error instanceof ParquetError)) return error instanceof Error ? error.message : String(error)
  // A filter's syntax error goes on with an excerpt and a caret, on lines of their own.
  const [problem, excerpt, caret] = error.reason.split('\n').slice(-3)
  if (error.location.position !== undefined && caret?.endsWith('^')) {
    return `${problem}: ${excerpt.slice(2, caret.length - 1)}<here>${excerpt.slice(caret.length - 1)}`
  }
  return withFlagNames(error.reason) + error.message.slice(error.reason.length)
}

/** The operating system's words for a failure, without the call and the path that Node adds. */
export function systemReason(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException
  return getSystemErrorMap().get(errno)?.[1] ?? message
}
