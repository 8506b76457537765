// Literals in the form that a predicate stores, which survives JSON.
import { type ExactNumber, readDate, readNumber, readTime, readTimestamp } from './literal-text.ts'

/** A value to compare a column with. It is converted exactly to the column's type. */
export type Literal = boolean | number | bigint | string | Date | Uint8Array

/** A literal as JSON holds it. Under a tag, `number` has any count of digits or is not finite, and `bytes` is hex. */
export type StoredLiteral = boolean | number | string | TaggedLiteral
type Tag = 'number' | 'bytes' | 'date' | 'time' | 'timestamp'
type TaggedLiteral = { readonly [tag in Tag]?: string }

const READERS: Record<Tag, (text: string) => ExactNumber | boolean | undefined> = {
  number: text => isNonFinite(text) || readNumber(text),
  bytes: text => text.length % 2 === 0 && !/[^\da-f]/i.test(text),
  date: readDate,
  time: readTime,
  timestamp: readTimestamp,
}

export const NULL_HINT = 'Nothing equals or differs from NULL: use IS NULL or IS NOT NULL (isNull() or isNotNull())'

export function isNonFinite(text: string): boolean {
  return text === 'NaN' || text === 'Infinity' || text === '-Infinity'
}

export function isStoredLiteral(value: unknown): value is StoredLiteral {
  if (typeof value !== 'object') return ['boolean', 'number', 'string'].includes(typeof value)
  const entries = value ? Object.entries(value) : []
  if (entries.length !== 1) return false
  const [[tag, text]] = entries
  return Object.hasOwn(READERS, tag) && typeof text === 'string' && Boolean(READERS[tag as Tag](text))
}

/** Prints a literal as filter text, with long values cut short. */
export function describeLiteral(literal: StoredLiteral): string {
  const cut = (text: string): string => (text.length > 80 ? `${text.slice(0, 77)}...` : text)
  if (typeof literal === 'string') return `'${cut(literal).replaceAll("'", "''")}'`
  if (typeof literal !== 'object') return String(literal)
  const [[tag, text]] = Object.entries(literal)
  if (tag === 'number') return isNonFinite(text) ? `'${text}'` : cut(text)
  return tag === 'bytes' ? `X'${cut(text).toUpperCase()}'` : `${tag.toUpperCase()} '${cut(text)}'`
}
