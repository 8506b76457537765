import type { Field } from '../../common/data-type.ts'
import { quoteName } from '../../schema/resolve.ts'
import { columnsOf, createBatch } from '../../vectors/batch.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { BatchStream } from './text.ts'

/** Gives each field of a struct a column of its own, with a dotted name. Lists and maps stay whole. */
export function flatten(rows: BatchStream): BatchStream {
  const columns = rows.schema.flatMap(field => flatFields(field, []))
  const plainNames = columns.map(({ path }) => path.join('.'))
  // A column named a.b and the field b of a struct a are told apart by quotes, as in --columns.
  const names =
    new Set(plainNames).size === columns.length ? plainNames : columns.map(({ path }) => path.map(quoteName).join('.'))
  const schema = columns.map(({ field }, i) => ({ name: names[i], type: field.type, nullable: true }))
  return {
    schema,
    async *[Symbol.asyncIterator]() {
      for await (const batch of rows) yield createBatch(schema, columnsOf(batch).flatMap(flatVectors), batch.numRows)
    },
  }
}

function flatFields(field: Field, parents: readonly string[]): { field: Field; path: string[] }[] {
  const path = [...parents, field.name]
  const children = field.type.kind === 'struct' ? field.type.fields : []
  return children.length > 0 ? children.flatMap(child => flatFields(child, path)) : [{ field, path }]
}

/**
 * A struct's fields at any depth, or else the vector itself. In the aligned layout a field is null wherever its struct
 * is.
 */
function flatVectors(vector: Vector): readonly Vector[] {
  return vector.kind === 'struct' && vector.children.length > 0 ? vector.children.flatMap(flatVectors) : [vector]
}
