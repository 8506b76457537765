import { getBit } from '../bitmap.ts'
import type { DictionaryVector, Vector } from '../vector.ts'
import type { ValueForm } from './form.ts'

/** Each dictionary's entries converted so far, in the form last used. Only `lenient` matters to strings. */
const converted = new WeakMap<Vector, { formKey: string; entries: unknown[] }>()

/**
 * Converts an entry when a row first uses it, so a point lookup pays for one and an unused bad entry does no harm.
 * Primitives are then reused, by all the vectors that share the dictionary. Dates and bytes can be written to, so each
 * row gets its own.
 */
export function dictionaryValues(
  { dictionary, indices, validity }: DictionaryVector,
  start: number,
  end: number,
  form: ValueForm,
  convertEntry: (index: number) => unknown,
): unknown[] {
  const formKey =
    dictionary.kind === 'string' ? `${form.lenient}` : `${form.int64} ${form.decimals} ${form.temporal} ${form.json}`
  let known = converted.get(dictionary)
  if (known?.formKey !== formKey) {
    known = { formKey, entries: new Array(dictionary.length).fill(undefined) }
    converted.set(dictionary, known)
  }
  const { entries } = known
  const values = new Array<unknown>(end - start)
  for (let slot = start; slot < end; slot++) {
    let value = validity === undefined || getBit(validity, slot) ? entries[indices[slot]] : null
    if (value === undefined) {
      value = convertEntry(indices[slot])
      if (typeof value !== 'object') entries[indices[slot]] = value
    }
    values[slot - start] = value
  }
  return values
}
