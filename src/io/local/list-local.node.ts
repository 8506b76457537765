import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { pace } from '../../common/next-task.ts'
import { globMatcher, noFilesFound, type PathMatcher, WHOLE_FOLDER } from '../path-matcher.ts'
import { type Listing, singleFile } from '../source.ts'
import { checkForTable, MARKER_FOLDERS } from '../table-markers.ts'
import { fileSystemError, LocalFile } from './local-file.node.ts'

/** Lists a file, folder or glob, given as a path or a file: URL. A path that exists is never read as a glob. */
export async function listLocal(location: string, findsTables: boolean, signal?: AbortSignal): Promise<Listing> {
  const isUrl = /^file:/i.test(location)
  let path = location
  let isFolder: boolean
  try {
    if (isUrl) path = fileURLToPath(location)
    isFolder = statSync(path).isDirectory()
  } catch (error) {
    if (isUrl || !/[*?[{]/.test(path)) throw fileSystemError(error, path)
    return listGlob(path, signal)
  }
  if (!isFolder) return singleFile(new LocalFile(path), dirname(resolve(path)).split(sep))
  if (findsTables) checkMarkerFolders(path)
  const files = await walk(path, WHOLE_FOLDER, signal)
  if (files.length === 0) throw noFilesFound(path, false)
  return { root: resolve(path).split(sep), files }
}

/** Throws TableFound if the folder is a table's. */
export function checkMarkerFolders(path: string): void {
  for (const folder of MARKER_FOLDERS.filter(folder => existsSync(join(path, folder)))) {
    let names: string[]
    try {
      names = isDirectory(join(path, folder)) ? readdirSync(join(path, folder)) : []
    } catch (error) {
      throw fileSystemError(error, join(path, folder))
    }
    for (const name of names) checkForTable([folder, name], path)
  }
}

async function listGlob(glob: string, signal: AbortSignal | undefined): Promise<Listing> {
  // The root is the longest start that exists, so brackets in the name of a real folder need no escape.
  const parts = glob.split(sep === '/' ? '/' : /[\\/]/)
  const start = (count: number) => (count === 0 ? '.' : `${parts.slice(0, count).join('/')}/`)
  let fixed = parts.length - 1
  while (fixed > 0 && !isDirectory(start(fixed))) fixed--
  const matcher = await globMatcher(parts.slice(fixed).join('/')).catch(error => {
    throw fileSystemError(error, glob)
  })
  const files = await walk(start(fixed), matcher, signal)
  if (files.length === 0) throw noFilesFound(glob, true)
  return { root: resolve(start(fixed)).split(sep), isGlob: true, files }
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

/** Lists files depth first, in name order. Symbolic links are followed, except back into a folder being walked. */
async function walk(root: string, matcher: PathMatcher, signal: AbortSignal | undefined): Promise<Listing['files']> {
  const files: Listing['files'][number][] = []
  /** `above` has the real paths of `directory` and of the folders that it lies in. */
  const visit = async (directory: string, folders: string[], above: string[]): Promise<void> => {
    const entries = readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
    for (const entry of entries) {
      const turn = pace(signal)
      if (turn) await turn
      const path = join(directory, entry.name)
      const names = [...folders, entry.name]
      if (entry.isDirectory() || (entry.isSymbolicLink() && isDirectory(path))) {
        if (!matcher.enters(names)) continue
        const real = entry.isDirectory() ? join(above[0], entry.name) : realpathSync.native(path)
        if (!above.includes(real)) await visit(path, names, [real, ...above])
        continue
      }
      const verdict = matcher.takes(names)
      if (verdict === 'yes' || (verdict === 'maybe' && startsLikeParquet(path))) {
        files.push({ source: new LocalFile(path), folders })
      }
    }
  }
  try {
    await visit(root, [], [realpathSync.native(root)])
  } catch (error) {
    throw fileSystemError(error, (error as NodeJS.ErrnoException).path ?? root)
  }
  return files
}

/** Checks a file's magic. Hive's data files have no extension, so a name cannot tell them from a README. */
function startsLikeParquet(path: string): boolean {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false
  const fd = openSync(path, 'r')
  try {
    const magic = Buffer.alloc(4)
    readSync(fd, magic, 0, 4, 0)
    return /^PAR[1E]$/.test(magic.toString('latin1'))
  } finally {
    closeSync(fd)
  }
}
