// Index checks and printing, shared by vectors and table columns.
import { describeType } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import type { Values } from './vector.ts'

export const INSPECT = /* @__PURE__ */ Symbol.for('nodejs.util.inspect.custom')
export type Inspect = (value: unknown, options: object) => string

const VALUES_SHOWN = 10

export function checkIndex(index: number, length: number): void {
  if (!Number.isInteger(index) || index < 0 || index >= length) {
    throw badQuery(`Index ${String(index)} is out of range: the length is ${length}`)
  }
}

/** What console.log prints. Printing never throws: a value that cannot be converted shows its error. */
export function inspectValues(title: string, values: Values, options: object, inspect: Inspect): string {
  const { type, length, nullCount } = values
  const head = Array.from({ length: Math.min(length, VALUES_SHOWN) }, (_, index) => {
    try {
      return values.get(index)
    } catch (error) {
      return { [INSPECT]: () => `<${(error as Error).message}>` }
    }
  })
  if (length > VALUES_SHOWN) head.push({ [INSPECT]: () => `... ${length - VALUES_SHOWN} more` })
  const counts = nullCount > 0 ? `${length}, ${nullCount} null` : length
  return `${title}<${printable(describeType(type))}>(${counts}) ${inspect(head, { ...options, compact: true })}`
}

/** Escapes control codes, which a field name from a file could otherwise send to a terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, code => `\\x${code.charCodeAt(0).toString(16).padStart(2, '0')}`)
}
