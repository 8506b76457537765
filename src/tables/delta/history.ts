// When a Delta table's versions were committed.
import { badQuery } from '../../common/errors.ts'
import type { TableHistoryEntry } from '../../dataset/table-info.ts'
import { countOf, memberOf } from '../encodings/json.ts'
import { inOrder } from '../storage/in-order.ts'
import type { TableRequest } from '../table.ts'
import { parseActions } from './actions.ts'
import { commitPath, commitVersions, findSegment, LOG } from './log.ts'

/**
 * A commit's time is the one written in it. The protocol falls back on the file's modification time, but copying a
 * table changes that, so here it is the last resort. Undefined if the commit has been cleaned away.
 */
function readEntry({ folder, scope }: TableRequest, version: number): Promise<TableHistoryEntry | undefined> {
  return folder.readIfPresent(commitPath(version), scope.signal, ({ bytes, modified }) => {
    const info = parseActions(bytes).find(action => action.commitInfo)?.commitInfo
    const time = countOf(memberOf(info, 'inCommitTimestamp')) ?? countOf(memberOf(info, 'timestamp')) ?? modified
    const operation = memberOf(info, 'operation')
    return {
      version,
      ...(time !== undefined && { timestamp: new Date(time) }),
      ...(typeof operation === 'string' && { operation }),
    }
  })
}

/** The range of versions whose commits may still be there. Undefined if the folder has no log. */
async function versionRange(request: TableRequest): Promise<{ oldest: number; newest: number } | undefined> {
  const names = await request.folder.root.list(LOG, request.scope.signal)
  const versions = commitVersions(names ?? [])
  const newest = versions.at(-1) ?? (await findSegment(request, undefined))?.version
  return newest === undefined ? undefined : { oldest: versions[0] ?? 0, newest }
}

/** Newest first, back to the first commit that is gone. */
export async function deltaHistory(request: TableRequest): Promise<TableHistoryEntry[]> {
  const entries: TableHistoryEntry[] = []
  const { oldest, newest } = (await versionRange(request)) ?? { oldest: 0, newest: -1 }
  for (let from = newest; from >= oldest; from -= 1024) {
    const versions = Array.from({ length: Math.min(1024, from - oldest + 1) }, (_, back) => from - back)
    for await (const entry of inOrder(versions, request, version => readEntry(request, version))) {
      if (!entry) return entries
      entries.push(entry)
    }
  }
  return entries
}

/** The newest version committed at or before `time`, by bisection. Undefined if the folder has no log. */
export async function versionAt(request: TableRequest, time: Date): Promise<number | undefined> {
  const range = await versionRange(request)
  if (!range) return undefined
  let before: TableHistoryEntry | undefined
  let after: TableHistoryEntry | undefined
  for (let { oldest, newest } = range; oldest <= newest; ) {
    const middle = oldest + Math.floor((newest - oldest) / 2)
    const entry = await readEntry(request, middle)
    if (entry && !entry.timestamp)
      throw badQuery(`Version ${middle} does not say when it was committed; give a version`)
    if (entry?.timestamp && entry.timestamp > time) {
      after = entry
      newest = middle - 1
    } else {
      // Logs are cleaned from their old end, so a missing commit counts as an early one.
      before = entry
      oldest = middle + 1
    }
  }
  if (before) return before.version
  const next = after ? `; the first after it is ${after.version}, of ${after.timestamp?.toISOString()}` : ''
  throw badQuery(`The log holds no version as of ${time.toISOString()}${next}`)
}
