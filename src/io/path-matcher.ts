// Which entries under a folder belong to a dataset. Local directories and S3 prefixes follow the same rules.

import { ParquetError } from '../common/errors.ts'
import { onDemand } from '../common/on-demand.ts'

/** Picks the files of a listing. Paths are lists of names, from the listing's root. */
export interface PathMatcher {
  /** Whether anything in the folder can be selected, given that its parents were entered. */
  enters(folder: readonly string[]): boolean
  /** Whether the file belongs to the dataset; 'maybe' when its name does not say whether it is Parquet. */
  takes(file: readonly string[]): 'yes' | 'maybe' | 'no'
}

/** Only globs wait for picomatch: loading it would slow the first read of every plain folder. */
const loadPicomatch = onDemand('globs', () => import('picomatch'))

const PARQUET_NAME = /\.(parquet|parq|pq)(\.encrypted)?$/i
const LEFTOVER_NAME = /(\.(crc|tmp|bak|part|inprogress|_COPYING_)|\$folder\$|~)$/i

function isHidden(name: string): boolean {
  return name.startsWith('.') || (name.startsWith('_') && !name.includes('='))
}

function judgeName(name: string): 'yes' | 'maybe' | 'no' {
  return PARQUET_NAME.test(name) ? 'yes' : LEFTOVER_NAME.test(name) ? 'no' : 'maybe'
}

export const WHOLE_FOLDER: PathMatcher = {
  enters: folder => !isHidden(folder[folder.length - 1]),
  takes: file => (isHidden(file[file.length - 1]) ? 'no' : judgeName(file[file.length - 1])),
}

/** Picks the files that match, and all that is in the folders that match. A hidden name must be spelt out. */
export async function globMatcher(pattern: string): Promise<PathMatcher> {
  const { default: picomatch } = await loadPicomatch()
  // Parentheses are common in file names and mean nothing in a shell's globs.
  const compile = (glob: string) => picomatch(glob.replace(/[()]/g, '\\$&'), { nonegate: true, posix: true, dot: true })
  const parts = pattern.split('/').filter(part => part !== '' && part !== '.')
  const matches = compile(parts.join('/'))
  const spelt = parts.filter(isHidden).map(compile)
  const isVisible = (name: string) => !isHidden(name) || spelt.some(test => test(name))
  // Up to the first part that can span folders, each part stands for exactly one level.
  const spanning = parts.findIndex(part => part.includes('**') || /\{[^}]*$/.test(part))
  const levels = parts.slice(0, spanning < 0 ? parts.length : spanning).map(compile)
  const namesExtension = /\.\w+$/.test(pattern)
  return {
    enters(folder) {
      const name = folder[folder.length - 1]
      return isVisible(name) && (levels[folder.length - 1]?.(name) ?? true)
    },
    takes(file) {
      const name = file[file.length - 1]
      if (!isVisible(name)) return 'no'
      if (!pattern.endsWith('/') && matches(file.join('/'))) return namesExtension ? 'yes' : judgeName(name)
      return file.some((_, depth) => depth > 0 && matches(file.slice(0, depth).join('/'))) ? judgeName(name) : 'no'
    },
  }
}

export function noFilesFound(file: string, isGlob: boolean): ParquetError {
  return new ParquetError('IO', `No Parquet files ${isGlob ? 'match the pattern' : 'in the folder'}`, { file })
}
