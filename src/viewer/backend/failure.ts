import { locate } from '../../common/errors.ts'
import { readToken } from '../../filter/tokens.ts'
import type { Failure } from '../protocol.ts'
import { visible } from '../text.ts'

/** Turns an error into what the page shows. `where` is the filter that the error may be about. */
export function failureOf(error: unknown, where = ''): Failure {
  const { code, reason, location } = locate(error, {}, 'INTERNAL')
  const { position, rowGroup, path } = location
  if (position !== undefined) {
    // The page marks the place itself, so the excerpt with its caret is left out.
    const message = visible(reason.split('\n')[0].replace(/^Syntax error .*?\d\. /, ''))
    return { code, message, span: [position, tokenEnd(where, position)] }
  }
  // The library's advice names options that the page does not have.
  const said = reason.replace(/; pass decryption\..*/s, '. The viewer takes no keys; `intarsia head --keys` does')
  const place = [rowGroup !== undefined && `row group ${rowGroup}`, path?.length && `column ${path.join('.')}`]
    .filter(Boolean)
    .join(', ')
  const span = code === 'BAD_QUERY' ? spanOfColumn(reason, where) : undefined
  return { code, message: visible(place ? `${said} (${place})` : said), span }
}

function tokenEnd(where: string, position: number): number {
  try {
    return readToken(where, position).end
  } catch {
    // A quote that is never closed.
    return where.length
  }
}

/** Errors of binding have no position but name a column, which is looked for among the filter's paths. */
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
