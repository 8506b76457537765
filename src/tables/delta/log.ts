// Finds the files of `_delta_log` that make up a version: a checkpoint, and the commits after it.
import { badQuery, corrupt, ParquetError } from '../../common/errors.ts'
import { countOf, type JsonObject, memberOf } from '../encodings/json.ts'
import { inOrder, PROBES_AT_ONCE, readNumbered } from '../storage/in-order.ts'
import { isForbidden } from '../storage/remote-folder.ts'
import type { TableRequest } from '../table.ts'
import { parseActions } from './actions.ts'

export const LOG = '_delta_log'
const COMMIT = /^(\d{20})\.json$/
const COMPACTION = /^(\d{20})\.(\d{20})\.compacted\.json$/
const CHECKPOINT = /^(\d{20})\.checkpoint(?:\.parquet|\.\d{10}\.(\d{10})\.parquet|\.[\da-f-]{36}\.(?:json|parquet))$/i
/** Without a listing, an older checkpoint is looked for this many versions back. Writers make one every 10 to 100. */
const CHECKPOINT_SEARCH = 100

const padded = (number: number, digits = 20): string => String(number).padStart(digits, '0')
export const commitPath = (version: number): string => `${LOG}/${padded(version)}.json`

interface Checkpoint {
  readonly version: number
  readonly names: readonly string[]
}

/** What to replay for a version. */
export interface LogSegment {
  readonly version: number
  /** The paths of a checkpoint's parts. None if the replay starts at version 0. */
  readonly checkpoint: readonly string[]
  /** The actions of each later commit, oldest first. */
  readonly commits: AsyncIterable<JsonObject[]> | Iterable<JsonObject[]>
}

/** The segment that ends at `wanted`, or at the newest version. Undefined if the folder has no log. */
export async function findSegment(request: TableRequest, wanted: number | undefined): Promise<LogSegment | undefined> {
  const { folder, scope } = request
  const last = wanted ?? Number.POSITIVE_INFINITY
  // The hint saves listing a long log. On disk, listing costs less than it could save.
  const hint = folder.root.remote ? await readHint(request) : undefined
  const start = hint && hint.version <= last ? padded(hint.version) : undefined
  let names = await folder.root.list(LOG, scope.signal, start)
  if (!names) return probeSegment(request, hint, last)
  if (start && !newestCheckpoint(names, last)) names = (await folder.root.list(LOG, scope.signal)) ?? []
  return listedSegment(request, names, wanted)
}

/** The versions whose commits are among the names of a listing, ascending. */
export function commitVersions(names: readonly string[]): number[] {
  return names.flatMap(name => (COMMIT.test(name) ? Number(name.slice(0, 20)) : [])).sort((a, b) => a - b)
}

function listedSegment(request: TableRequest, names: readonly string[], wanted?: number): LogSegment | undefined {
  const versions = commitVersions(names)
  const newest = Math.max(versions.at(-1) ?? -1, newestCheckpoint(names, Number.POSITIVE_INFINITY)?.version ?? -1)
  if (newest < 0) return undefined
  if (!Number.isSafeInteger(newest)) throw corrupt('The log has a version number that is out of range')
  const version = wanted ?? newest
  if (version > newest) throw noSuchVersion(version, newest)
  const checkpoint = newestCheckpoint(names, version)
  const present = new Set(versions)
  const paths: string[] = []
  for (let next = (checkpoint?.version ?? -1) + 1; next <= version; next++) {
    if (present.has(next)) {
      paths.push(commitPath(next))
      continue
    }
    // A compaction file holds the outcome of a run of commits, so it can stand in for those that are gone.
    const compaction = names
      .filter(name => name.startsWith(padded(next)))
      .map(name => ({ name, end: Number(COMPACTION.exec(name)?.[2]) }))
      .find(({ end }) => end >= next && end <= version)
    if (!compaction) throw next === 0 && wanted !== undefined ? cleanedAway(version) : gapAt(next)
    paths.push(`${LOG}/${compaction.name}`)
    next = compaction.end
  }
  const { folder, scope } = request
  const commits = inOrder(paths, request, path => folder.read(path, scope.signal, ({ bytes }) => parseActions(bytes)))
  return { version, checkpoint: pathsOf(checkpoint), commits }
}

/** The newest checkpoint up to version `last` that has all of its parts. */
function newestCheckpoint(names: readonly string[], last: number): Checkpoint | undefined {
  const parts = new Map<string, string[]>()
  let newest: Checkpoint | undefined
  for (const name of names.filter(name => name.includes('.checkpoint.')).sort()) {
    const [, digits, count] = CHECKPOINT.exec(name) ?? []
    const version = Number(digits)
    if (!(version <= last)) continue
    const key = count ? digits + count : name
    const found = parts.get(key) ?? []
    parts.set(key, found)
    if (found.push(name) === Number(count ?? 1)) newest = { version, names: found }
  }
  return newest
}

/** The checkpoint that `_last_checkpoint` names. A hint that cannot be understood is no hint. */
async function readHint({ folder, scope }: TableRequest): Promise<Checkpoint | undefined> {
  const text = await folder.readHint(`${LOG}/_last_checkpoint`, scope.signal)
  let hint: unknown
  try {
    hint = JSON.parse(text ?? '')
  } catch {
    return undefined
  }
  const version = countOf(memberOf(hint, 'version'))
  if (version === undefined) return undefined
  const path = memberOf(memberOf(hint, 'v2Checkpoint'), 'path')
  if (typeof path === 'string') return { version, names: [path.slice(path.lastIndexOf('/') + 1)] }
  const parts = countOf(memberOf(hint, 'parts')) ?? 1
  if (parts > 2 ** 16) return undefined
  const part = (_: unknown, i: number) =>
    `${padded(version)}.checkpoint.${padded(i + 1, 10)}.${padded(parts, 10)}.parquet`
  return { version, names: parts > 1 ? Array.from({ length: parts }, part) : [classicName(version)] }
}

const classicName = (version: number): string => `${padded(version)}.checkpoint.parquet`
const pathsOf = (checkpoint?: Checkpoint): string[] => checkpoint?.names.map(name => `${LOG}/${name}`) ?? []

/** Where the store does not list, asks for one commit after another. Only a 404 ends the log. */
async function probeSegment(request: TableRequest, hint: Checkpoint | undefined, last: number) {
  const { folder, scope } = request
  const hasLast = last < Number.POSITIVE_INFINITY
  const readFrom = (first: number) =>
    readNumbered(first, last, version =>
      folder.readIfPresent(commitPath(version), scope.signal, ({ bytes }) => parseActions(bytes)).catch(explainRefusal),
    )
  let checkpoint = hint && hint.version <= last && (await isComplete(request, hint)) ? hint : undefined
  let { found, gap } = await readFrom((checkpoint?.version ?? -1) + 1)
  if (!checkpoint && found.length === 0 && (hint || hasLast)) {
    checkpoint = await searchCheckpoint(request, Math.min(last, hint?.version ?? last))
    if (!checkpoint && !hint && !gap) return undefined
    if (!checkpoint) throw hasLast ? cleanedAway(last) : gapAt(0)
    ;({ found, gap } = await readFrom(checkpoint.version + 1))
  }
  const version = (checkpoint?.version ?? -1) + found.length
  if (gap || version < Math.min(last, hint?.version ?? -1)) throw gapAt(version + 1)
  if (version < 0) return undefined
  if (hasLast && version < last) throw noSuchVersion(last, version)
  return { version, checkpoint: pathsOf(checkpoint), commits: found }
}

/** Whether every part is there. It asks for the end of each, which is what the reading of a Parquet file starts with. */
async function isComplete(request: TableRequest, checkpoint: Checkpoint): Promise<boolean> {
  const exists = (path: string) => request.folder.exists(path, request.scope.signal)
  for await (const isThere of inOrder(pathsOf(checkpoint), request, exists)) if (!isThere) return false
  return true
}

async function searchCheckpoint(request: TableRequest, from: number): Promise<Checkpoint | undefined> {
  const candidates = Array.from({ length: Math.min(from, CHECKPOINT_SEARCH) + 1 }, (_, back) => ({
    version: from - back,
    names: [classicName(from - back)],
  }))
  const ifComplete = async (checkpoint: Checkpoint) =>
    (await isComplete(request, checkpoint)) ? checkpoint : undefined
  for await (const checkpoint of inOrder(candidates, request, ifComplete, PROBES_AT_ONCE))
    if (checkpoint) return checkpoint
  return undefined
}

function explainRefusal(error: ParquetError): never {
  if (!isForbidden(error)) throw error
  const reason = `${error.reason}. That does not tell whether the log ends here; allow listing, or give the version`
  throw new ParquetError('IO', reason, error.location, { cause: error })
}

function gapAt(version: number): ParquetError {
  return corrupt(`The log has a gap: version ${version} is missing, and no checkpoint covers it`)
}

function noSuchVersion(version: number, newest: number): ParquetError {
  return badQuery(`There is no version ${version}; the newest is ${newest}`)
}

function cleanedAway(version: number): ParquetError {
  return badQuery(`Version ${version} can no longer be read: the log before it has been cleaned away`)
}
