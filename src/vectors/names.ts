import type { Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { childrenOf } from './parts.ts'
import type { ValueOptions, Vector } from './vector.ts'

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

/** What a vector takes from the batch that it was looked up in. */
interface Label {
  /** The path that errors give. */
  readonly path?: readonly string[]
  /** The defaults for its JavaScript values. */
  readonly defaults?: ValueOptions
}

// Vectors are shared between batches and carry no name. This map keeps the label with which each was last looked up.
const labels = new WeakMap<object, Label>()

/** Records a vector's label. The defaults go to the vectors inside it too, since users reach those as properties. */
export function labelled(vector: Vector, label: Label): Vector {
  const { defaults } = label
  if (defaults !== labelOf(vector).defaults) {
    for (const inner of vector.kind === 'dictionary' ? [vector.dictionary] : childrenOf(vector)) {
      labelled(inner, { defaults })
    }
  }
  labels.set(vector, label)
  return vector
}

export function labelOf(vector: object): Label {
  return labels.get(vector) ?? {}
}
