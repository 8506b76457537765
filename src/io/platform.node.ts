import { statSync } from 'node:fs'
import { dirname, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { ParquetError } from '../common/errors.ts'
import { fileSystemError, LocalFile } from './local/local-file.node.ts'
import { type Listing, singleFile } from './source.ts'

/** A path or a file: URL. One that exists is never read as a glob. */
export async function listLocal(location: string): Promise<Listing> {
  const isUrl = /^file:/i.test(location)
  let path = location
  let isDirectory: boolean
  try {
    if (isUrl) path = fileURLToPath(location)
    isDirectory = statSync(path).isDirectory()
  } catch (error) {
    if (isUrl || !/[*?[{]/.test(path)) throw fileSystemError(error, path)
    return (await import('./local/list-folder.node.ts')).listGlob(path)
  }
  if (isDirectory) return (await import('./local/list-folder.node.ts')).listDirectory(path)
  return singleFile(new LocalFile(path), dirname(resolve(path)).split(sep))
}

/** What a string without a scheme is relative to. Here it is a path, so there is nothing. */
export function baseUrl(): string | undefined {
  return undefined
}

export function environment(name: string): string | undefined {
  try {
    return process.env[name] || undefined
  } catch (cause) {
    throw new ParquetError('IO', `The environment variable ${name} may not be read`, {}, { cause })
  }
}
