import { getBit } from '../bitmap.ts'
import type { DictionaryVector, Vector } from '../vector.ts'
import type { ValueForm } from './form.ts'

/** Converting one entry by itself costs about as much as converting this many together. */
const ENTRIES_PER_LOOKUP = 16

interface Converted {
  form: ValueForm
  /** Undefined where an entry has not been converted. */
  entries: unknown[]
  /** How many more entries are converted one by one before all of them are. */
  lookupsLeft: number
}

/** Each dictionary's entries converted so far, in the form last used. */
const converted = new WeakMap<Vector, Converted>()

const isSameForm = (a: ValueForm, b: ValueForm): boolean =>
  a === b || (Object.keys(a) as (keyof ValueForm)[]).every(name => a[name] === b[name])

/**
 * Converts rows whose values are primitives, which all vectors that share the dictionary then reuse. Entries are
 * converted as rows use them, so a point lookup pays for one, until converting them all is cheaper.
 */
export function dictionaryValues(
  { dictionary, indices, validity }: DictionaryVector,
  start: number,
  end: number,
  form: ValueForm,
  convert: (vector: Vector, start: number, end: number, form: ValueForm) => unknown[],
): unknown[] {
  const { length } = dictionary
  let known = converted.get(dictionary)
  if (!known || !isSameForm(known.form, form)) {
    const lookupsLeft = end - start >= length ? 0 : Math.floor(length / ENTRIES_PER_LOOKUP)
    known = { form, entries: new Array(length).fill(undefined), lookupsLeft }
    converted.set(dictionary, known)
  }
  known.form = form
  const { entries } = known
  const values = new Array<unknown>(end - start)
  for (let slot = start; ; slot++) {
    slot = copyEntries(entries, indices, validity, slot, end, values, slot - start)
    if (slot === end) return values
    const index = indices[slot]
    if (known.lookupsLeft-- === 0) convertAll(entries, () => convert(dictionary, 0, length, form))
    entries[index] ??= convert(dictionary, index, index + 1, form)[0]
    values[slot - start] = entries[index]
  }
}

/** Copies the entries of slots [start, end) to `target`, from `at` on. Returns the first slot that lacks one, or `end`. */
function copyEntries(
  entries: unknown[],
  indices: ArrayLike<number>,
  validity: Uint8Array | undefined,
  start: number,
  end: number,
  target: unknown[],
  at: number,
): number {
  for (let slot = start; slot < end; slot++) {
    const value = validity === undefined || getBit(validity, slot) ? entries[indices[slot]] : null
    if (value === undefined) return slot
    target[at++] = value
  }
  return end
}

function convertAll(entries: unknown[], convert: () => unknown[]): void {
  try {
    const all = convert()
    for (let i = 0; i < all.length; i++) entries[i] = all[i]
  } catch {
    // An entry that cannot be converted is an error only for a row that uses it.
  }
}
