import type { DataType, Field } from '../common/data-type.ts'
import { stepsOf } from '../common/field-path.ts'
import { type Batch, columnsOf, createBatch } from '../vectors/batch.ts'
import { structVector } from '../vectors/create.ts'
import { childrenOf } from '../vectors/parts.ts'
import { trim } from '../vectors/trim.ts'
import type { Vector } from '../vectors/vector.ts'
import { schemaMismatch } from './compatibility.ts'
import { conform } from './conform.ts'

/**
 * Converts a producer's batch to its consumer's schema. Fields are matched by name and converted where nothing is lost.
 * A field that the producer lacks is an error, since a misspelt name would otherwise give a column of nulls.
 */
export function reconcile(batch: Batch, schema: readonly Field[]): Batch {
  if (batch.schema === schema) return batch
  const from: DataType = { kind: 'struct', fields: batch.schema }
  const to: DataType = { kind: 'struct', fields: schema }
  checkPresent(from, to, [])
  const rows = conform(structVector(from, batch.numRows, columnsOf(batch)), to)
  checkNulls(rows, [])
  return createBatch(schema, childrenOf(rows), batch.numRows)
}

const pathBelow = (type: DataType, path: readonly string[], step: string): readonly string[] =>
  type.kind === 'struct' ? [...path, step] : path

function checkPresent(from: DataType, to: DataType, path: readonly string[]): void {
  if (from.kind !== to.kind) return
  const sources = new Map(stepsOf(from))
  for (const [step, field] of stepsOf(to)) {
    const source = sources.get(step)
    if (!source) throw schemaMismatch('The batch lacks a field that its consumer expects', [...path, step])
    checkPresent(source.type, field.type, pathBelow(to, path, step))
  }
}

function checkNulls(vector: Vector, path: readonly string[]): void {
  const steps = vector.kind === 'dictionary' ? [] : stepsOf(vector.type)
  if (steps.length === 0) return
  const children = childrenOf(trim(vector))
  // The children of an aligned struct repeat its nulls.
  const inherited = vector.kind === 'struct' && !vector.structOffsets ? vector.nullCount : 0
  for (const [i, [step, field]] of steps.entries()) {
    const below = pathBelow(vector.type, path, step)
    if (!field.nullable && field.type.kind !== 'null' && children[i].nullCount > inherited) {
      throw schemaMismatch('The batch has nulls in a field where its consumer allows none', below)
    }
    checkNulls(children[i], below)
  }
}
