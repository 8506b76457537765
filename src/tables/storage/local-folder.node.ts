import { closeSync, fstatSync, openSync, readdirSync, readSync } from 'node:fs'
import { join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Limits } from '../../common/limits.ts'
import { fileSystemError, LocalFile } from '../../io/local/local-file.node.ts'
import { type Folder, tooLarge, type WholeFile } from './folder.ts'

/** The folder at a path or a file: URL. */
export function localFolder(location: string, limits: Limits): Folder {
  const name = /^file:/i.test(location) ? fileURLToPath(location) : location
  const absolute = resolve(name)
  // Normalising each path would take a tenth of the time that a large table takes to open.
  const [nameStart, absoluteStart] = [name, absolute].map(folder => join(folder, 'x').slice(0, -1))
  const unlessMissing = <T>(path: string, work: (path: string) => T): T | undefined => {
    try {
      return work(`${absolute}/${path}`)
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      if (code === 'ENOENT' || code === 'ENOTDIR') return undefined
      throw fileSystemError(error, join(name, path))
    }
  }
  const read = (path: string): WholeFile | undefined => unlessMissing(path, file => readWhole(file, limits))
  return {
    name,
    location: absolute.replaceAll(sep, '/').replace(/\/$/, ''),
    remote: false,
    file: path =>
      sep === '/' && !path.includes('//')
        ? new LocalFile(nameStart + path, absoluteStart + path)
        : new LocalFile(join(name, path)),
    read: async path => read(path),
    readSync: read,
    list: async path => unlessMissing(path, folder => readdirSync(folder)) ?? [],
  }
}

function readWhole(path: string, limits: Limits): WholeFile {
  const descriptor = openSync(path, 'r')
  try {
    const { size, mtimeMs } = fstatSync(descriptor)
    if (size > limits.footerBytes) throw tooLarge(limits)
    const bytes = Buffer.allocUnsafe(size)
    let filled = 0
    for (let count = 1; count > 0 && filled < size; filled += count) {
      count = readSync(descriptor, bytes, filled, size - filled, filled)
    }
    return { bytes: bytes.subarray(0, filled), modified: Math.floor(mtimeMs) }
  } finally {
    closeSync(descriptor)
  }
}
