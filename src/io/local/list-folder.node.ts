import { closeSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs'
import { join, resolve, sep } from 'node:path'
import { globSelection, nothingFound, type Selection, WHOLE_FOLDER } from '../path-matcher.ts'
import type { Listing } from '../source.ts'
import { fileSystemError, LocalFile } from './local-file.node.ts'

export function listDirectory(path: string): Listing {
  const files = walk(path, WHOLE_FOLDER)
  if (files.length === 0) throw nothingFound(path, false)
  return { root: resolve(path).split(sep), files }
}

export async function listGlob(glob: string): Promise<Listing> {
  // The root is the longest start that exists, so brackets in the name of a real folder need no escape.
  const parts = glob.split(sep === '/' ? '/' : /[\\/]/)
  const start = (count: number) => (count === 0 ? '.' : `${parts.slice(0, count).join('/')}/`)
  let fixed = parts.length - 1
  while (fixed > 0 && !isDirectory(start(fixed))) fixed--
  const selection = await globSelection(parts.slice(fixed).join('/')).catch(error => {
    throw fileSystemError(error, glob)
  })
  const files = walk(start(fixed), selection)
  if (files.length === 0) throw nothingFound(glob, true)
  return { root: resolve(start(fixed)).split(sep), isGlob: true, files }
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

/** Depth first and in name order. Symbolic links are followed, except back into a folder that is being walked. */
function walk(root: string, selection: Selection): Listing['files'] {
  const files: Listing['files'][number][] = []
  const visit = (directory: string, folders: string[], above: string[]): void => {
    const real = realpathSync.native(directory)
    if (above.includes(real)) return
    const entries = readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
    for (const entry of entries) {
      const path = join(directory, entry.name)
      const names = [...folders, entry.name]
      if (entry.isDirectory() || (entry.isSymbolicLink() && isDirectory(path))) {
        if (selection.enters(names)) visit(path, names, [...above, real])
        continue
      }
      const verdict = selection.takes(names)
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

/** Hive gives its files no extension, and neither has a README. */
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
