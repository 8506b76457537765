import type { Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'

const NAMES_SHOWN = 20

/** The position of a field, or an error that lists the names that exist. */
export function indexOfField(fields: readonly Field[], name: string, what: 'column' | 'field'): number {
  const index = fields.findIndex(field => field.name === name)
  if (index >= 0) return index
  const shown = fields.slice(0, NAMES_SHOWN).map(field => JSON.stringify(field.name))
  if (fields.length > NAMES_SHOWN) shown.push(`and ${fields.length - NAMES_SHOWN} more`)
  const known = fields.length > 0 ? `the ${what}s are ${shown.join(', ')}` : 'there are none'
  throw badQuery(`No ${what} is named ${JSON.stringify(String(name))}; ${known}`)
}

// Vectors are shared between batches and carry no name. This map keeps the path by which each was last looked up.
const paths = new WeakMap<object, readonly string[]>()

/** Records the path that errors about this vector should give. */
export function labelled<V extends object>(vector: V, path: readonly string[] | undefined): V {
  if (path) paths.set(vector, path)
  return vector
}

export function labelOf(vector: object): readonly string[] | undefined {
  return paths.get(vector)
}
