// Which entries under a folder belong to a dataset. Local directories and S3 prefixes follow the same rules.
import { ParquetError } from '../common/errors.ts'

/** Paths are lists of names, from the listing's root. */
export interface Selection {
  /** Whether anything in the folder can be selected, given that its parents were entered. */
  enters(folder: readonly string[]): boolean
  /** 'maybe': the name does not say whether it is Parquet. */
  takes(file: readonly string[]): 'yes' | 'maybe' | 'no'
}

const PARQUET_NAME = /\.(parquet|parq|pq)(\.encrypted)?$/i
const LEFTOVER_NAME = /(\.(crc|tmp|bak|part|inprogress|_COPYING_)|\$folder\$|~)$/i

function isHidden(name: string): boolean {
  return name.startsWith('.') || (name.startsWith('_') && !name.includes('='))
}

function byName(name: string): 'yes' | 'maybe' | 'no' {
  return PARQUET_NAME.test(name) ? 'yes' : LEFTOVER_NAME.test(name) ? 'no' : 'maybe'
}

export const WHOLE_FOLDER: Selection = {
  enters: folder => !isHidden(folder[folder.length - 1]),
  takes: file => (isHidden(file[file.length - 1]) ? 'no' : byName(file[file.length - 1])),
}

/** The files that match, and all that is in the folders that match. A hidden name must be spelt out to match. */
export async function globSelection(pattern: string): Promise<Selection> {
  const { default: picomatch } = await import('picomatch')
  // Parentheses are common in file names and mean nothing in a shell's globs.
  const matcher = (glob: string) => picomatch(glob.replace(/[()]/g, '\\$&'), { nonegate: true, posix: true, dot: true })
  const parts = pattern.split('/').filter(part => part !== '' && part !== '.')
  const matches = matcher(parts.join('/'))
  const spelt = parts.filter(isHidden).map(matcher)
  const isVisible = (name: string) => !isHidden(name) || spelt.some(test => test(name))
  // Up to the first part that can span folders, each part stands for exactly one level.
  const spanning = parts.findIndex(part => part.includes('**') || /\{[^}]*$/.test(part))
  const levels = parts.slice(0, spanning < 0 ? parts.length : spanning).map(matcher)
  const namesExtension = /\.\w+$/.test(pattern)
  return {
    enters(folder) {
      const name = folder[folder.length - 1]
      return isVisible(name) && (levels[folder.length - 1]?.(name) ?? true)
    },
    takes(file) {
      const name = file[file.length - 1]
      if (!isVisible(name)) return 'no'
      if (!pattern.endsWith('/') && matches(file.join('/'))) return namesExtension ? 'yes' : byName(name)
      return file.some((_, depth) => depth > 0 && matches(file.slice(0, depth).join('/'))) ? byName(name) : 'no'
    },
  }
}

export function nothingFound(file: string, isGlob: boolean): ParquetError {
  return new ParquetError('IO', isGlob ? 'No Parquet files match the pattern' : 'No Parquet files in the folder', {
    file,
  })
}
