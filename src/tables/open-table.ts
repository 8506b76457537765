// The door to tables: finds out which format a folder is in, and reads its log.
import { badQuery, ParquetError } from '../common/errors.ts'
import { httpStatusOf } from '../common/http-status.ts'
import type { Limits } from '../common/limits.ts'
import { onDemand } from '../common/on-demand.ts'
import { openFiles } from '../dataset/dataset.ts'
import type { OpenOptions } from '../dataset/options.ts'
import type { FileProvider } from '../dataset/provider.ts'
import { percentDecode } from '../io/percent.ts'
import { protocolOf, resolveSources } from '../io/resolve.ts'
import type { TableMarker } from '../io/table-markers.ts'
import { checkOptions } from '../scan/check-options.ts'
import { withRunScope } from '../scan/run-scope.ts'
import { committedFiles } from './spark-sink.ts'
import { isForbidden } from './storage/remote-folder.ts'
import { isAbsolute, TableFolder } from './storage/table-folder.ts'
import type { TableRequest, TableState } from './table.ts'
import { inTable, TableProvider } from './table-provider.ts'

type Format = 'delta' | 'iceberg'

const loadDelta = /* @__PURE__ */ onDemand('Delta tables', () => import('./delta/delta-table.ts'))
const loadIceberg = /* @__PURE__ */ onDemand('Iceberg tables', () => import('./iceberg/iceberg-table.ts'))

const TITLES = { delta: 'Delta table', iceberg: 'Iceberg table' }
const LOGS = { delta: 'commit in _delta_log', iceberg: 'Iceberg metadata file' }
const WITHOUT_LISTING = 'without a listing, an Iceberg table that has no version hint is opened by its metadata file'

/**
 * `location` is undefined if the source was no single path or URL. `failure` is why it could not be opened as plain
 * files, if that was tried, and is thrown again unless a table is found.
 */
export function openTable(
  location: string | URL | undefined,
  given: OpenOptions,
  limits: Limits,
  failure?: ParquetError & { marker?: TableMarker },
): Promise<FileProvider> {
  checkTableOptions(given)
  if (location === undefined) throw badQuery(`${tableNeededBy(given)}, given as one path or URL`)
  const marker = failure?.marker
  // The table's schema decides what is text and which unit a timestamp has.
  const options: OpenOptions = { ...given, binaryAsString: false, int96Unit: 'us' }
  const { root, metadataPath } = failure ? { root: location } : splitMetadataFile(location, options, limits)
  return withRunScope(options.signal, async scope => {
    const request = { folder: new TableFolder(root, options, limits), options, limits, scope }
    const { name } = request.folder.root
    if (marker === 'sink') {
      const files = await committedFiles(await resolveSources(location, given), request).catch(error => {
        throw inTable(error, `Streaming output ${name}`)
      })
      return openFiles(files, given, limits)
    }
    const formats = formatsToTry(metadataPath ? 'iceberg' : marker, options, request.folder.root.remote)
    let refusal: unknown
    for (const format of formats) {
      const title = `${TITLES[format]} ${name}`
      try {
        const state = await readState(format, request, metadataPath)
        if (state) return new TableProvider(state, request, title)
      } catch (error) {
        // Where nothing says that there is a table, a server's refusal or its stock page is no sign of one either.
        const isGuess = formats.length > 1 && !marker && !request.folder.hasLog
        const named = inTable(error, title)
        if (!isGuess || !(failure || isForbidden(error))) throw named
        // Any other failure may hide a log, and the table's log in the other format may be older.
        const status = httpStatusOf(error)
        if (failure && named.code !== 'CORRUPT' && (status < 400 || status > 405))
          throw withNote(failure, `Looking for a table there failed too: ${named.message}`)
        refusal ??= named
      }
    }
    if (marker === 'hudi') {
      const advice = "format: 'parquet' reads every file in it, old ones too"
      throw new ParquetError('UNSUPPORTED', `The folder is a Hudi table, which is not supported; ${advice}`, {
        file: name,
      })
    }
    if (failure && !marker) throw withNote(failure, `Nor was a table found there; ${WITHOUT_LISTING}`)
    const advice = formats.includes('iceberg') && /^https?:/.test(name) ? `; ${WITHOUT_LISTING}` : ''
    const lacking = `there is no ${formats.map(format => LOGS[format]).join(' and no ')}`
    const reason =
      marker || options.format ? `No table was found: ${lacking}` : `${tableNeededBy(options)}, and this is not one`
    throw refusal ?? new ParquetError(marker ? 'CORRUPT' : 'BAD_QUERY', reason + advice, { file: name })
  })
}

/** The start of an error for options that were given with something other than a table. */
function tableNeededBy({ version, snapshotId, asOf }: OpenOptions): string {
  if (version !== undefined) return 'A version can be chosen only in a Delta table'
  if (snapshotId !== undefined) return 'A snapshot can be chosen only in an Iceberg table'
  return `${asOf ? 'A time can be chosen only in' : 'That format needs'} a Delta or Iceberg table`
}

function withNote(failure: ParquetError, note: string): ParquetError {
  return new ParquetError(failure.code, `${failure.reason}. ${note}`, failure.location, { cause: failure })
}

function formatsToTry(
  marker: TableMarker | undefined,
  { format, version, snapshotId }: OpenOptions,
  isRemote: boolean,
): Format[] {
  // On disk it costs nothing to look for the other format too, and so to say that the option is the wrong one.
  const implied = version !== undefined ? 'delta' : snapshotId !== undefined ? 'iceberg' : undefined
  const known = format ?? marker ?? (isRemote ? implied : undefined)
  // A Hudi table may be kept in one of the other formats too.
  return known === 'delta' || known === 'iceberg' ? [known] : ['delta', 'iceberg']
}

async function readState(
  format: Format,
  request: TableRequest,
  metadataPath?: string,
): Promise<TableState | undefined> {
  if (format === 'delta') return (await loadDelta()).readDeltaTable(request)
  return (await loadIceberg()).readIcebergTable(request, metadataPath)
}

/** Takes the location of an Iceberg metadata file apart. The table's folder is the one that holds `metadata`. */
function splitMetadataFile(
  location: string | URL,
  options: OpenOptions,
  limits: Limits,
): { root: string | URL; metadataPath?: string } {
  const { format } = options
  const text = String(location)
  const isEscaped = typeof location !== 'string' || /^file:/i.test(text) || protocolOf(text) === 'http'
  const end = isEscaped ? text.search(/[?#]|$/) : text.length
  const ending = format === 'iceberg' ? /\.json(\.gz)?$/ : /\.metadata\.json(\.gz)?$/
  if (format === 'delta' || !ending.test(text.slice(0, end))) return { root: location }
  const [, folder, metadata = '', name] = /^(|.*?[/\\])(metadata[/\\])?([^/\\]+)$/s.exec(text.slice(0, end)) as string[]
  // A relative path may start inside `metadata`, and then does not name it.
  const startsInside =
    !metadata &&
    !isAbsolute(folder) &&
    new TableFolder(folder || './', options, limits).root.location.endsWith('/metadata')
  const root = (startsInside ? `${folder}../` : folder || './') + text.slice(end)
  const path = `${metadata || startsInside ? 'metadata/' : ''}${isEscaped ? percentDecode(name) : name}`
  return { root: typeof location === 'string' ? root : new URL(root), metadataPath: path }
}

function checkTableOptions({ format, version, snapshotId, asOf, allowedLocations }: OpenOptions): void {
  const isId = (id: unknown) => typeof id === 'bigint' || (typeof id === 'string' && /^-?\d+$/.test(id))
  checkOptions(
    'open',
    { version, snapshotId, asOf, allowedLocations },
    {
      version: ['a whole number from 0', value => Number.isSafeInteger(value) && (value as number) >= 0],
      snapshotId: ['a bigint or a string of digits, since a number would round it', isId],
      asOf: ['a valid Date', value => value instanceof Date && !Number.isNaN(value.getTime())],
      allowedLocations: [
        'an array of paths or URLs',
        value => Array.isArray(value) && value.every(item => typeof item === 'string'),
      ],
    },
  )
  const chosen = [version, snapshotId, asOf].filter(option => option !== undefined).length
  if (chosen > 1) throw badQuery('Give only one of version, snapshotId and asOf')
  if (format === 'parquet')
    throw badQuery("version, snapshotId and asOf are for tables, and cannot go with format: 'parquet'")
}
