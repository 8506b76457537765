import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { globMatcher, noFilesFound, type PathMatcher, WHOLE_FOLDER } from '../path-matcher.ts'
import { type Listing, singleFile } from '../source.ts'
import { checkForTable, MARKER_FOLDERS } from '../table-markers.ts'
import { fileSystemError, LocalFile } from './local-file.node.ts'

/** Lists a file, folder or glob, given as a path or a file: URL. A path that exists is never read as a glob. */
export async function listLocal(location: string, findsTables: boolean): Promise<Listing> {
  const isUrl = /^file:/i.test(location)
  let path = location
  let isFolder: boolean
  try {
    if (isUrl) path = fileURLToPath(location)
    isFolder = statSync(path).isDirectory()
  } catch (error) {
    if (isUrl || !/[*?[{]/.test(path)) throw fileSystemError(error, path)
    return listGlob(path)
  }
  if (!isFolder) return singleFile(new LocalFile(path), dirname(resolve(path)).split(sep))
  if (findsTables) checkMarkerFolders(path)
  const files = walk(path, WHOLE_FOLDER)
  if (files.length === 0) throw noFilesFound(path, false)
  return { root: resolve(path).split(sep), files }
}

function checkMarkerFolders(path: string): void {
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

async function listGlob(glob: string): Promise<Listing> {
  // The root is the longest start that exists, so brackets in the name of a real folder need no escape.
  const parts = glob.split(sep === '/' ? '/' : /[\\/]/)
  const start = (count: number) => (count === 0 ? '.' : `${parts.slice(0, count).join('/')}/`)
  let fixed = parts.length - 1
  while (fixed > 0 && !isDirectory(start(fixed))) fixed--
  const matcher = await globMatcher(parts.slice(fixed).join('/')).catch(error => {
    throw fileSystemError(error, glob)
  })
  const files = walk(start(fixed), matcher)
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
function walk(root: string, matcher: PathMatcher): Listing['files'] {
  const files: Listing['files'][number][] = []
  const visit = (directory: string, folders: string[], above: string[]): void => {
    const real = realpathSync.native(directory)
    if (above.includes(real)) return
    const entries = readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
    for (const entry of entries) {
      const path = join(directory, entry.name)
      const names = [...folders, entry.name]
      if (entry.isDirectory() || (entry.isSymbolicLink() && isDirectory(path))) {
        if (matcher.enters(names)) visit(path, names, [...above, real])
        continue
      }
      const verdict = matcher.takes(names)
      if (verdict === 'yes' || (verdict === 'maybe' && startsLikeParquet(path))) {
        files.push({ source: new LocalFile(path), folders })
      }
    }
  }
  try {
    visit(root, [], [])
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
