// Reads `orderBy`, as text or as keys, and finds its columns in a schema.
import type { Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { ANYTHING, checkOptions, typed } from '../scan/check-options.ts'
import type { OrderBy, OrderKey } from '../scan/options.ts'
import type { SortKey } from '../scan/provider.ts'
import { findByName } from '../schema/find-by-name.ts'
import { resolvePath } from '../schema/resolve.ts'

/** The text up to a comma that is outside quotes and parentheses. */
const ITEM = /(?:"[^"]*"|\([^()]*\)|[^,])+/g
const DIRECTION = /\s(asc|desc)$/i
const NULLS = /\snulls\s+(first|last)$/i

export function bindSortKeys(orderBy: OrderBy, schema: readonly Field[]): SortKey[] {
  if (typeof orderBy !== 'string' && !(Array.isArray(orderBy) && orderBy.every(key => typeof key === 'object'))) {
    throw badQuery("The option orderBy must be text such as 'price DESC, id', or an array of { path, descending }")
  }
  const keys: readonly OrderKey[] = typeof orderBy === 'string' ? parseKeys(orderBy, schema) : orderBy
  return keys.map(key => {
    checkOptions('sort key', key, { path: ANYTHING, descending: typed('boolean'), nullsFirst: typed('boolean') })
    const { path, descending = false, nullsFirst = false } = key
    return { path: resolvePath(schema, path), descending, nullsFirst }
  })
}

/** Text that is exactly a column's name is that column, even if it has a comma or ends like a direction. */
function parseKeys(text: string, schema: readonly Field[]): OrderKey[] {
  const items = findByName(schema, text) ? [text] : (text.match(ITEM) ?? []).map(item => item.trim())
  return items.filter(Boolean).map(item => {
    let path = item
    const cut = (suffix: RegExp): string | undefined => {
      const match = findByName(schema, path) ? null : suffix.exec(path)
      if (match) path = path.slice(0, match.index).trimEnd()
      return match?.[1].toLowerCase()
    }
    const nullsFirst = cut(NULLS) === 'first'
    const descending = cut(DIRECTION) === 'desc'
    return { path, descending, nullsFirst }
  })
}
