// The pass that reads the rows to be ordered: which columns it reads, and which of its vectors are kept.
import type { Field } from '../../common/data-type.ts'
import { leavesOf } from '../../common/field-path.ts'
import { fullPathsOf } from '../../common/variant-paths.ts'
import { conform } from '../../compute/conform.ts'
import { gather } from '../../compute/gather.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import { findByName } from '../../schema/find-by-name.ts'
import { projectFields } from '../../schema/project.ts'
import { type Batch, columnsOf } from '../../vectors/batch.ts'
import { childrenOf } from '../../vectors/parts.ts'
import type { Vector } from '../../vectors/vector.ts'
import { positionVector } from '../rows/fetch.ts'
import { type Part, positionsOf } from '../rows/parts.ts'
import { passOver, ROW_NUMBER } from '../rows/passing.ts'
import { indicesOf, type RowKey } from './keys.ts'

const FILE_NAME: Field = { name: 'file name', type: { kind: 'string' }, nullable: false }
/** With a greater limit, the winners lie on nearly every page, and reading the keys first would save nothing. */
const MAX_LATE_ROWS = 2 ** 18

/** Whether the keys are read first, and the result's columns afterwards for the winning rows alone. */
export function readsKeysFirst(plan: ScanPlan, keys: readonly RowKey[]): boolean {
  if (plan.limit > MAX_LATE_ROWS) return false
  const storedKeys = keys.filter(key => !key.extra && indicesOf(plan.fields, key.path))
  return plan.fields.length > storedKeys.length || leavesOf(plan.fields).length > storedKeys.length
}

/** The kept vectors are the result's columns, unless the keys are read first; then the other keys; then positions. */
export class SortPass {
  readonly plan: ScanPlan
  /** For each key, its index among the kept vectors. */
  readonly keyColumns: readonly number[]
  /** The index of the rows' positions, which are kept only where rows are read out of file order. */
  readonly positionColumn: number | undefined
  /** Whether so few rows are kept that they are copied out of their batch, whose buffers can then be used again. */
  readonly isTransient: boolean
  readonly #getters: ((columns: readonly Vector[], part: Part) => Vector)[]

  constructor(
    result: ScanPlan,
    readonly keys: readonly RowKey[],
    keysOnly: boolean,
  ) {
    const hasPositions = keysOnly || result.limit < Number.POSITIVE_INFINITY
    this.isTransient = hasPositions && !result.provider.countsBatches
    const selected = keysOnly ? [] : result.fields
    const fields = withKeys(result.provider.schema, selected, keys)
    const needs = (extra: 'rowNumber' | 'fileName'): boolean =>
      (!keysOnly && result[extra]) || keys.some(key => key.extra === extra)
    const rowNumber = hasPositions || needs('rowNumber') ? ROW_NUMBER : undefined
    const pass = passOver(result, fields, rowNumber, needs('fileName') ? FILE_NAME : undefined)
    // A full sort returns every row, and the reader expands dictionaries faster than it could.
    this.plan = hasPositions ? pass : { ...pass, read: { ...pass.read, dictionaries: result.read.dictionaries } }
    const extraAt = { rowNumber: fields.length, fileName: this.plan.schema.length - 1 }

    this.#getters = selected.map(
      ({ name, type }, i) =>
        columns =>
          conform(columns[i], type, [name]),
    )
    for (const extra of ['rowNumber', 'fileName'] as const) {
      if (!keysOnly && result[extra]) this.#getters.push(columns => columns[extraAt[extra]])
    }
    this.keyColumns = keys.map(({ path, extra }) => {
      const [column, ...children] = extra ? [extraAt[extra]] : (indicesOf(fields, path) as number[])
      if (column < selected.length && children.length === 0) return column
      return this.#getters.push(columns => children.reduce((vector, i) => childrenOf(vector)[i], columns[column])) - 1
    })
    this.positionColumn = hasPositions
      ? this.#getters.push((columns, part) => positionVector(positionsOf(part, columns[extraAt.rowNumber]))) - 1
      : undefined
  }

  keptVectors(batch: Batch, part: Part): Vector[] {
    const columns = columnsOf(batch)
    const vectors = this.#getters.map(get => get(columns, part))
    return this.isTransient ? vectors.map(vector => gather([{ vector, ranges: [0, vector.length] }])) : vectors
  }
}

/** `fields` in their places, with the leaves of the keys that they lack added to them or after them. */
function withKeys(schema: readonly Field[], fields: readonly Field[], keys: readonly RowKey[]): readonly Field[] {
  const missing = keys.filter(key => !key.extra && !indicesOf(fields, key.path)).map(key => key.path)
  if (missing.length === 0) return fields
  const touched = fields.filter(({ name }) => missing.some(path => path[0] === name))
  const wider = projectFields(schema, [...fullPathsOf(touched), ...missing])
  return [...fields.map(field => findByName(wider, field.name) ?? field), ...wider.slice(touched.length)]
}
