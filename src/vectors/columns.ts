// Turns batches into one array for each column.
import type { DataType, Field } from '../common/data-type.ts'
import type { Batch } from './batch.ts'
import { arrayClassOf } from './typed-arrays.ts'
import { chunkValuesOf } from './values/convert.ts'
import type { ValueForm } from './values/form.ts'
import type { Layouts, Vector } from './vector.ts'

type TypedArrayClass = new (length: number) => Layouts[keyof Layouts]

/** A typed array for each column whose values are all numbers, and a plain one for the others. Each is a copy. */
export function columnArrays(
  schema: readonly Field[],
  batches: readonly Batch[],
  form: ValueForm,
): Record<string, ArrayLike<unknown>> {
  return Object.fromEntries(
    schema.map(({ name, type }) => {
      const chunks = batches.map(batch => batch.column(name))
      // JSON.stringify writes a typed array as an object.
      const Class = form.json || chunks.some(chunk => chunk.nullCount > 0) ? undefined : typedArrayFor(type, form)
      return [name, Class ? typedValues(Class, chunks, form) : chunkValuesOf(chunks, form)]
    }),
  )
}

/** The typed array that holds a type's values in this form, if they are numbers or 64-bit integers. */
function typedArrayFor(type: DataType, form: ValueForm): TypedArrayClass | undefined {
  const stored = arrayClassOf(type)
  const integers =
    stored.BYTES_PER_ELEMENT < 8 ? stored : { bigint: stored, number: Float64Array, string: undefined }[form.int64]
  switch (type.kind) {
    case 'float16':
      return Float32Array
    case 'float32':
    case 'float64':
      return stored
    case 'decimal':
      return form.decimals === 'number' ? Float64Array : undefined
    case 'date':
    case 'timestamp':
      return form.temporal === 'raw' ? integers : undefined
    case 'time':
      return form.temporal === 'iso' ? undefined : integers
    default:
      return /^u?int\d/.test(type.kind) ? integers : undefined
  }
}

function typedValues(Class: TypedArrayClass, chunks: readonly Vector[], form: ValueForm): ArrayLike<unknown> {
  const values = new Class(chunks.reduce((length, chunk) => length + chunk.length, 0))
  let at = 0
  for (const chunk of chunks) {
    // Indices are looked up in the stored entries, which spares a JavaScript value for each row.
    const source = chunk.kind === 'dictionary' ? chunk.dictionary : chunk
    if (!('values' in source && source.values instanceof Class)) values.set(chunk.toArray(form) as never, at)
    else if (chunk.kind !== 'dictionary') values.set(source.values as never, at)
    else for (let row = 0; row < chunk.length; row++) values[at + row] = source.values[chunk.indices[row]]
    at += chunk.length
  }
  return values
}
