import { ParquetError } from '../../common/errors.ts'
import type { Limits } from '../../common/limits.ts'
import type { FileSource } from '../../io/source.ts'

/** A folder on disk, on S3 or on a web server. Paths are literal, relative to it, and have `/` between their parts. */
export interface Folder {
  /** Safe to print. */
  readonly name: string
  /** Its absolute path or URL without secrets, not escaped and with no slash at the end. */
  readonly location: string
  readonly remote: boolean
  /** A file to read ranges from. Nothing is asked for until it is opened. */
  file(path: string): FileSource
  /** A whole file, or undefined if the store says that there is none. Any other failure is an error. */
  read(path: string, signal: AbortSignal): Promise<WholeFile | undefined>
  /** The same without waiting, for a folder on disk. */
  readSync?(path: string): WholeFile | undefined
  /**
   * The names of the files directly in a subfolder, or undefined where the store does not list.
   * It may leave out the names up to `after`.
   */
  list(path: string, signal: AbortSignal, after?: string): Promise<string[] | undefined>
}

export interface WholeFile {
  readonly bytes: Uint8Array
  /** When it was last written, in milliseconds since 1970, if the store says. */
  readonly modified?: number
}

export function tooLarge({ footerBytes }: Limits): ParquetError {
  return new ParquetError('LIMIT', `The file's contents are over the limit of ${footerBytes} set by limits.footerBytes`)
}
