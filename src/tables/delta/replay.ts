// Applies a log's actions in order, to learn a version's protocol, metadata and files.
import { corrupt, locate } from '../../common/errors.ts'
import { percentDecode } from '../../io/percent.ts'
import { expectCount, expectObject, expectText, type JsonObject } from '../encodings/json.ts'
import { inOrder } from '../storage/in-order.ts'
import { canonical, isAbsolute } from '../storage/table-folder.ts'
import type { TableRequest } from '../table.ts'
import { readCheckpointFile } from './actions.ts'
import { LOG, type LogSegment } from './log.ts'

export interface Snapshot {
  readonly protocol: JsonObject
  readonly metaData: JsonObject
  /** The `add` actions of the live files, by path and deletion vector. */
  readonly adds: ReadonlyMap<string, JsonObject>
}

export async function replay({ checkpoint, commits }: LogSegment, request: TableRequest): Promise<Snapshot> {
  const adds = new Map<string, JsonObject>()
  const sidecars = new Set<string>()
  let protocol: unknown
  let metaData: unknown
  const apply = (actions: readonly JsonObject[]): void => {
    for (const action of actions) {
      protocol = action.protocol ?? protocol
      metaData = action.metaData ?? metaData
      if (action.add) adds.set(keyOf(action.add), action.add as JsonObject)
    }
  }
  const read = (path: string) => readCheckpointFile(path, request)
  for await (const actions of inOrder(checkpoint, request, read)) {
    apply(actions)
    for (const { sidecar } of actions) if (sidecar) sidecars.add(sidecarLocation(sidecar))
  }
  if (checkpoint.length > 0 && !(protocol && metaData)) {
    throw locate(corrupt('The checkpoint has no protocol or no metadata'), {
      file: request.folder.file(checkpoint[0]).name,
    })
  }
  for await (const actions of inOrder([...sidecars], request, read)) apply(actions)
  for await (const actions of commits) {
    // The lines of a commit have no order.
    for (const { remove } of actions) if (remove) adds.delete(keyOf(remove))
    apply(actions)
  }
  return {
    protocol: expectObject(protocol, "The log's protocol"),
    metaData: expectObject(metaData, "The log's metadata"),
    adds,
  }
}

/** The location of an action's file. The log gives it as a URI. */
export function locationOf(action: JsonObject): string {
  const path = expectText(action.path, "A file's path")
  return path.includes('%') ? percentDecode(path) : path
}

function keyOf(json: unknown): string {
  const action = expectObject(json, 'A file action')
  // Writers spell one absolute path in several ways.
  const location = canonical(locationOf(action))
  if (!action.deletionVector) return location
  const { storageType, pathOrInlineDv, offset } = expectObject(action.deletionVector, 'A deletion vector')
  const id = expectText(storageType, 'storageType') + expectText(pathOrInlineDv, 'pathOrInlineDv')
  return `${location}\0${id}@${expectCount(offset ?? 0, "A deletion vector's offset")}`
}

function sidecarLocation(sidecar: unknown): string {
  const location = locationOf(expectObject(sidecar, 'A sidecar'))
  // Sidecars always lie in the table's own folder for them, so an absolute path is still found after the table is moved.
  return `${LOG}/_sidecars/${isAbsolute(location) ? location.slice(location.lastIndexOf('/') + 1) : location}`
}
