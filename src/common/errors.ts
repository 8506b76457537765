/** The kind of a failure. Later releases may add codes, so any string is accepted. */
export type ErrorCode =
  | 'NOT_PARQUET'
  | 'TRUNCATED'
  | 'CORRUPT'
  | 'CHECKSUM'
  | 'UNSUPPORTED'
  | 'LIMIT'
  | 'BAD_QUERY'
  | 'SCHEMA_MISMATCH'
  | 'IO'
  | 'DECRYPTION'
  | 'WORKER'
  | 'JOB'
  | 'INTERNAL'
  | (string & {})

/** Where a failure happened, as far as that is known. */
export interface ErrorLocation {
  /** The file's path or URL. */
  file?: string
  /** The row group's 0-based position in the file. */
  rowGroup?: number
  /** The column, as names from the top level down. */
  path?: readonly string[]
  /** Byte position in the file. */
  offset?: number
  /** Where in the text of a filter a syntax error is, as an index into that string. */
  position?: number
}

/** The only error that the library throws. The message is the reason followed by the location. */
export class ParquetError extends Error {
  /** Always 'ParquetError'. */
  override readonly name = 'ParquetError'
  /** The kind of failure, for programs to act on. */
  readonly code: ErrorCode
  /** What went wrong, without the location. */
  readonly reason: string
  /** Where the failure happened, as far as that is known. */
  readonly location: ErrorLocation

  constructor(code: ErrorCode, reason: string, location: ErrorLocation = {}, options?: { cause?: unknown }) {
    super(reason + describeLocation(location), options)
    this.code = code
    this.reason = reason
    this.location = location
  }
}

function describeLocation({ file, rowGroup, path, offset }: ErrorLocation): string {
  const parts: string[] = []
  if (file !== undefined) parts.push(file)
  if (rowGroup !== undefined) parts.push(`row group ${rowGroup}`)
  if (path?.length) parts.push(`column ${path.join('.')}`)
  if (offset !== undefined) parts.push(`byte ${offset}`)
  return parts.length > 0 ? ` (${parts.join(', ')})` : ''
}

/** The error for a file whose bytes break the format. */
export function corrupt(reason: string, location?: ErrorLocation): ParquetError {
  return new ParquetError('CORRUPT', reason, location)
}

/** The error for a caller's mistake: a bad option, column or filter. */
export function badQuery(reason: string): ParquetError {
  return new ParquetError('BAD_QUERY', reason)
}

/**
 * Turns whatever was caught into a ParquetError. Low layers throw without a location and each caller adds what it
 * knows; the parts that an error already has win. A foreign error becomes the cause of one with `code`.
 */
export function locate(error: unknown, location: ErrorLocation, code: ErrorCode = 'CORRUPT'): ParquetError {
  if (!(error instanceof ParquetError)) {
    return new ParquetError(code, error instanceof Error ? error.message : String(error), location, { cause: error })
  }
  const merged = { ...location, ...error.location }
  if (Object.keys(merged).length === Object.keys(error.location).length) return error
  return new ParquetError(error.code, error.reason, merged, { cause: error.cause ?? error })
}
