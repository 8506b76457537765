// Turns the library's errors, which are written for programmers, into what happened and what to do.
import { locate, type ParquetError } from '../../common/errors.ts'
import { filterHint } from '../../common/filter-hints.ts'
import { readToken } from '../../filter/tokens.ts'
import type { Failure } from '../protocol.ts'
import { visible } from '../text.ts'

/** Tried in order on the reason of an IO error. `$1` stands for the pattern's group. */
const IO_MESSAGES: readonly (readonly [RegExp, string, Failure['remedy']])[] = [
  // The second and third are how browsers refuse to read a dropped file that has been written or removed since.
  [
    /has changed since|could not be read, typically|could not be found at the time/,
    'The file has changed since it was opened.',
    'reopen',
  ],
  [
    /(HTTP 40[13])/,
    'The server that holds the file refuses access ($1). Check the credentials, or whether the link has expired.',
    'retry',
  ],
  [/(HTTP 40[49]|HTTP 410)/, 'The server has no such file ($1). Check the address.', 'retry'],
  [/(HTTP (?:408|429|5\d\d))/, 'The server that holds the file is busy or down ($1). Try again in a moment.', 'retry'],
  [
    /^The request failed|^Timed out|cut short/,
    'The server that holds the file cannot be reached. Check the connection.',
    'retry',
  ],
  [/^The viewer has closed/, 'The file was closed to make room for those in other tabs.', 'reopen'],
  [/^No such file/, 'The file is not there. It may have been moved or deleted.', 'retry'],
  [/^Permission denied/, 'You are not allowed to read the file. Check its permissions.', 'retry'],
]

/**
 * Describes an error for the page. `where` is the filter that it may be about; `namesFile` adds the file, for a
 * dataset.
 */
export function failureOf(caught: unknown, where = '', namesFile = false): Failure {
  const error = locate(caught, {}, 'INTERNAL')
  const { code, reason, location } = error
  if (location.position !== undefined) {
    // The page marks the place itself, so the excerpt with its caret is left out.
    const message =
      filterHint(where, location.position) ?? visible(reason.split('\n')[0].replace(/^Syntax error .*?\d\. /, ''))
    return { code, message, span: [location.position, tokenEnd(where, location.position)] }
  }
  if (code === 'BAD_QUERY') return { code, message: visible(reason), span: spanOfColumn(reason, where) }
  const { message, detail, remedy } = plainWords(error)
  const details = [namesFile && location.file, detail].filter(Boolean).join(': ')
  return { code, message: visible(message), detail: visible(details) || undefined, remedy }
}

function plainWords({ code, reason, location }: ParquetError): Omit<Failure, 'code'> {
  const { rowGroup, path } = location
  const part = path?.length ? `The column ${path.join('.')}` : 'The file'
  const place = rowGroup === undefined ? '' : ` in row group ${rowGroup}`
  switch (code) {
    case 'IO':
      for (const [pattern, message, remedy] of IO_MESSAGES) {
        const match = pattern.exec(reason)
        if (match) return { message: message.replace('$1', match[1]), remedy }
      }
      return { message: 'The data could not be read.', detail: reason, remedy: 'retry' }
    case 'NOT_PARQUET':
      return { message: `${reason}.` }
    case 'TRUNCATED':
      return { message: 'The file is cut short. Copy it again, or wait until it has been written.', remedy: 'reopen' }
    case 'CORRUPT':
    case 'CHECKSUM':
      return {
        message: `${part} is damaged${place}. The command “intarsia verify” lists all that is wrong.`,
        detail: reason,
      }
    case 'DECRYPTION':
      return { message: `${part} is encrypted, and the viewer takes no keys. Use “intarsia head --keys”.` }
    case 'UNSUPPORTED':
      return { message: `${part} uses something that Intarsia cannot read.`, detail: reason }
    case 'SCHEMA_MISMATCH':
      return {
        message: 'The files disagree on their columns. View one at a time, or start the viewer with --merge-schemas.',
        detail: reason,
      }
    case 'LIMIT':
      return {
        message: 'This needs more memory than the viewer allows. A filter that leaves fewer rows may help.',
        detail: reason,
      }
    default:
      return {
        message: 'Something went wrong in Intarsia itself. Reopening the file may help.',
        detail: reason,
        remedy: 'reopen',
      }
  }
}

function tokenEnd(where: string, position: number): number {
  try {
    return readToken(where, position).end
  } catch {
    // A quote that is never closed.
    return where.length
  }
}

/** Finds in the filter the column that an error of binding names. Such an error has no position. */
function spanOfColumn(reason: string, where: string): Failure['span'] {
  const [, unknown, mistyped] = /^Unknown column "(.*?)"[.:] |^Cannot filter (.*?)(?:, which is|:) /s.exec(reason) ?? []
  const wanted = unknown ?? mistyped?.replaceAll('"', '')
  if (wanted === undefined) return undefined
  for (let token = readToken(where, 0); token.kind !== 'end'; token = readToken(where, token.end)) {
    if (token.kind !== 'word' && token.kind !== 'name') continue
    const { start } = token
    let path = token.text
    while (where[token.end] === '.') {
      token = readToken(where, token.end + 1)
      path += `.${token.text}`
    }
    if (path === wanted) return [start, token.end]
  }
  return undefined
}
