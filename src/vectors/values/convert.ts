// Converts vectors to JavaScript values, a column at a time. Small steps keep temporary arrays short-lived.
import type { Field, StructType } from '../../common/data-type.ts'
import { locate, ParquetError } from '../../common/errors.ts'
import { getBit } from '../bitmap.ts'
import { labelOf } from '../names.ts'
import { childSlotOf } from '../slice.ts'
import type { DictionaryVector, ListVector, MapVector, StructVector, ValueOptions, Vector } from '../vector.ts'
import { sliceItems } from './arrays.ts'
import { dictionaryValues } from './dictionaries.ts'
import { resolveForm, type ValueForm } from './form.ts'
import { eachValid, givesObjects, leafValues, slotConverter, withNulls } from './leaves.ts'
import { mapBuilder } from './maps.ts'
import { objectBuilder } from './objects.ts'

/** Variant vectors convert themselves, so that a page without variants does not download that code. */
export interface VariantDecoder {
  /** Rows [start, end) as JavaScript values. */
  decode(start: number, end: number, form: ValueForm): unknown[]
}

const STEP = 2048
/** The values that a step of a wide struct converts. More would outlive the young generation before they are used. */
const STEP_VALUES = 2 ** 16
/** A list of this many items is converted on its own, straight into its final array. */
const LONG_LIST = 64

/** Converts rows [start, end) of one vector. */
export function valuesOf(vector: Vector, start: number, end: number, options?: ValueOptions): unknown[] {
  const { path = [], defaults } = labelOf(vector)
  const form = resolveForm(options, defaults)
  try {
    return convert(vector, start, end, form)
  } catch (error) {
    throw prefixPath(path, error)
  }
}

/** Converts all the rows of several vectors into one array. */
export function chunkValuesOf(chunks: readonly Vector[], options?: ValueOptions): unknown[] {
  const form = resolveForm(options, labelOf(chunks[0]).defaults)
  const values = new Array<unknown>(checkArrayLength(chunks.reduce((length, chunk) => length + chunk.length, 0)))
  let at = 0
  for (const chunk of chunks) {
    for (let start = 0; start < chunk.length; start += STEP) {
      const step = valuesOf(chunk, start, Math.min(start + STEP, chunk.length), form)
      for (let i = 0; i < step.length; i++) values[at++] = step[i]
    }
  }
  return values
}

/** Converts the rows of several batches into one array of objects. */
export function rowsOf<B extends { schema: readonly Field[]; numRows: number }>(
  batches: readonly B[],
  columnsOf: (batch: B) => readonly Vector[],
  form: ValueForm,
): unknown[] {
  const rows = new Array<unknown>(checkArrayLength(batches.reduce((length, batch) => length + batch.numRows, 0)))
  let at = 0
  for (const batch of batches) {
    buildObjects(batch.schema, columnsOf(batch), 0, batch.numRows, form, rows, at)
    at += batch.numRows
  }
  return rows
}

/** V8 cannot store a longer array densely. */
const MAX_ARRAY_LENGTH = 2 ** 27 - 3

function checkArrayLength(length: number): number {
  if (length <= MAX_ARRAY_LENGTH) return length
  throw new ParquetError('LIMIT', `${length} values are too many for one JavaScript array`)
}

/** Puts `names` before an error's path. An error that is not ours means that memory or the stack ran out. */
function prefixPath(names: readonly string[], error: unknown): ParquetError {
  const { code, reason, location, cause } = locate(error, {}, 'LIMIT')
  const path = [...names, ...(location.path ?? [])]
  return new ParquetError(code, reason, path.length > 0 ? { ...location, path } : location, cause ? { cause } : {})
}

function convert(vector: Vector, start: number, end: number, form: ValueForm, isField = false): unknown[] {
  checkArrayLength(end - start)
  switch (vector.kind) {
    case 'null':
      return new Array(end - start).fill(null)
    case 'dictionary':
      return dictionaryRows(vector, start, end, form)
    case 'struct':
      return structs(vector, start, end, form)
    case 'list':
      return lists(vector, start, end, form)
    case 'map':
      return maps(vector, start, end, form)
    case 'variant':
      return (vector as Vector & VariantDecoder).decode(start, end, form)
    default:
      return leafValues(vector, start, end, form, isField)
  }
}

function dictionaryRows(vector: DictionaryVector, start: number, end: number, form: ValueForm): unknown[] {
  const { dictionary, indices, validity } = vector
  const isNested = ['list', 'map', 'struct', 'variant', 'dictionary'].includes(dictionary.kind)
  if (isNested)
    return eachValid(validity, start, end, row => convert(dictionary, indices[row], indices[row] + 1, form)[0])
  if (!givesObjects(dictionary, form)) return dictionaryValues(vector, start, end, form, convert)
  const entry = slotConverter(dictionary, form)
  return eachValid(validity, start, end, row => entry(indices[row]))
}

function buildObjects(
  fields: readonly Field[],
  vectors: readonly Vector[],
  start: number,
  end: number,
  form: ValueForm,
  target: unknown[],
  at: number,
): void {
  const build = objectBuilder(fields)
  const step = Math.min(STEP, Math.ceil(STEP_VALUES / fields.length) + 32)
  for (let from = start; from < end; from += step) {
    const to = Math.min(from + step, end)
    const columns = vectors.map((vector, f) => {
      try {
        return convert(vector, from, to, form, true)
      } catch (error) {
        throw prefixPath([fields[f].name], error)
      }
    })
    build(columns, to - from, target, at + from - start)
  }
}

function structs(vector: StructVector, start: number, end: number, form: ValueForm): unknown[] {
  const { validity, structOffsets, children } = vector
  const values = withNulls(new Array<unknown>(end - start), structOffsets ? undefined : validity, start)
  const from = childSlotOf(vector, start)
  buildObjects((vector.type as StructType).fields, children, from, childSlotOf(vector, end), form, values, 0)
  if (!validity || !structOffsets) return values
  // The objects of a compact struct move to their rows from the last, so that none overwrites another.
  for (let row = end - 1; row >= start; row--) {
    values[row - start] = getBit(validity, row) ? values[structOffsets[row] - from] : null
  }
  return values
}

/** The end of a step from `row`: a long list alone, or short ones with about STEP items in all. */
function stepEnd(offsets: Int32Array, row: number, end: number): number {
  const limit = offsets[row] + STEP
  let next = row
  while (next < end && offsets[next] < limit && offsets[next + 1] - offsets[next] < LONG_LIST) next++
  return Math.max(next, row + 1)
}

function lists({ offsets, validity, child }: ListVector, start: number, end: number, form: ValueForm): unknown[] {
  const values = new Array<unknown>(end - start)
  // Array.slice keeps floats unboxed. The array literals would box them, because they also see other values.
  const isFloats = child.type.kind.startsWith('float') && !child.validity
  for (let row = start; row < end; ) {
    const next = stepEnd(offsets, row, end)
    const items = convert(child, offsets[row], offsets[next], form)
    if (next === row + 1) values[row - start] = items
    else splitItems(items, offsets, validity, row, next, isFloats, values, row - start)
    row = next
  }
  return withNulls(values, validity, start)
}

/** Puts the lists of rows [start, end), whose items are `items`, into `target` from `at` on. Nulls are left out. */
function splitItems(
  items: unknown[],
  offsets: Int32Array,
  validity: Uint8Array | undefined,
  start: number,
  end: number,
  isFloats: boolean,
  target: unknown[],
  at: number,
): void {
  const base = offsets[start]
  for (let row = start; row < end; row++) {
    if (validity !== undefined && !getBit(validity, row)) continue
    const from = offsets[row] - base
    const to = offsets[row + 1] - base
    target[at + row - start] = isFloats ? items.slice(from, to) : sliceItems(items, from, to)
  }
}

function maps(vector: MapVector, start: number, end: number, form: ValueForm): unknown[] {
  const { offsets, validity } = vector
  const values = new Array<unknown>(end - start)
  for (let row = start; row < end; ) {
    const next = stepEnd(offsets, row, end)
    const base = offsets[row]
    const build = mapBuilder(vector, form, (child, childForm) => convert(child, base, offsets[next], childForm))
    for (; row < next; row++) {
      const valid = validity === undefined || getBit(validity, row)
      values[row - start] = valid ? build(offsets[row] - base, offsets[row + 1] - base) : null
    }
  }
  return values
}
