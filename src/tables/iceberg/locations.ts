// Where the absolute locations in an Iceberg table's metadata are now, since the table may have been moved.
import { expectText, type JsonObject, memberOf } from '../encodings/json.ts'
import { canonical, isAbsolute, outsideTable } from '../storage/table-folder.ts'

/** A folder as the metadata names it, and where it is now: absolute, or from the folder that was opened. */
export interface Move {
  readonly from: string
  readonly to: string
}

const asPrefix = (folder: string): string => canonical(folder).replace(/\/*$/, '/')

/**
 * As a rule the table's `location` is the folder that was opened. With `write.metadata.path`, a metadata file lies
 * elsewhere, and only vouches for its own folder: the table's then stays absolute, and so has to be allowed.
 */
export function movesOf(json: JsonObject, root: string, metadataPath: string | undefined): Move[] {
  const location = asPrefix(expectText(json.location, 'location'))
  const property = memberOf(json.properties, 'write.metadata.path')
  const written = typeof property === 'string' ? asPrefix(property) : undefined
  const subfolder = metadataPath?.startsWith('metadata/') ? 'metadata/' : ''
  const found = `${root}/${subfolder}`
  // Some catalogs keep the metadata files in `metadata`, whatever the property says of the manifests.
  const isElsewhere = metadataPath && written !== `${location}metadata/` && (!subfolder || written === found)
  if (!written || !isElsewhere) return [{ from: location, to: '' }]
  const moves: Move[] = [{ from: written, to: subfolder }]
  const within = written.slice(location.length - 1)
  // Metadata that lay within the table has moved with it.
  if (written.startsWith(location) && found.endsWith(within)) {
    moves.push({ from: location, to: found.slice(0, found.length - within.length + 1) })
  }
  return moves
}

export function relocate(location: string, moves: readonly Move[]): string {
  for (const { from, to } of moves) {
    const written = location.startsWith(from) ? location : canonical(location)
    if (written.startsWith(from)) return to + written.slice(from.length).replace(/^\/+/, '')
  }
  if (!isAbsolute(location)) throw outsideTable(location)
  return location
}
