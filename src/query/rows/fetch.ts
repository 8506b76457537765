import { sortIndices } from '../../compute/sort.ts'
import { take } from '../../compute/take.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import { columnsOf } from '../../vectors/batch.ts'
import { fixedVector } from '../../vectors/create.ts'
import type { Vector } from '../../vectors/vector.ts'
import { HeldRows } from './held-rows.ts'
import { passOver } from './passing.ts'
import { pickRows } from './picked.ts'
import type { QueryScope } from './query-scope.ts'

export function positionVector(positions: Float64Array): Vector {
  return fixedVector({ kind: 'float64' }, positions.length, positions)
}

interface FetchOptions {
  /** Columns that are at hand, by their index: a value for each of the positions, which then must not repeat. */
  readonly known?: ReadonlyMap<number, Vector>
  /** Is given the bytes held so far. */
  readonly onGrowth?: (bytes: number) => void
}

/** Reads the rows at `positions`, each once and in file order, and says where each position's row is among them. */
export async function fetchRows(
  plan: ScanPlan,
  positions: Float64Array,
  scope: QueryScope,
  { known = new Map(), onGrowth }: FetchOptions = {},
): Promise<{ held: HeldRows; indices: Int32Array }> {
  const column = { vector: positionVector(positions), descending: false, nullsFirst: false }
  const order = sortIndices([column], positions.length)
  const distinct = new Float64Array(positions.length)
  const indices = new Int32Array(positions.length)
  let count = 0
  for (let i = 0; i < order.length; i++) {
    const position = positions[order[i]]
    if (count === 0 || position !== distinct[count - 1]) distinct[count++] = position
    indices[order[i]] = count - 1
  }
  const { rowNumber, fileName, read } = plan
  const [fields, schema] = [plan.fields, plan.schema].map(all => all.filter((_, i) => !known.has(i)))
  const pass = { ...passOver(plan, fields, undefined), schema, rowNumber, fileName, read }
  const held = new HeldRows()
  for await (const batch of scope.scan(await pickRows(pass, distinct.subarray(0, count), scope))) {
    held.add(columnsOf(batch), batch.numRows)
    onGrowth?.(held.bytes)
    scope.reportProgress()
  }
  for (const [index, vector] of [...known].sort(([a], [b]) => a - b)) held.insert(index, take(vector, order))
  return { held, indices }
}
