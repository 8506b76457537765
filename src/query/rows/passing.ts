import type { Field } from '../../common/data-type.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import { columnsOf } from '../../vectors/batch.ts'
import { PartReader } from './part-reader.ts'
import { type Part, positionsOf, type Stretch, wavesOfParts } from './parts.ts'
import type { QueryScope } from './query-scope.ts'

export const ROW_NUMBER: Field = { name: 'row number', type: { kind: 'int64' }, nullable: false }
/** The rows in a step of a pass whose batches only the query sees. The plan's own `batchRows` is for its result. */
const PASS_ROWS = 65_536
const PASS_BYTES = 2 ** 25

/** The plan of a pass over all rows that pass the filter, which reads `fields` in the form that is cheapest. */
export function passOver(
  plan: ScanPlan,
  fields: readonly Field[],
  rowNumber: Field | undefined,
  fileName?: Field,
): ScanPlan {
  return {
    ...plan,
    fields,
    schema: [...fields, ...[rowNumber, fileName].filter(field => field !== undefined)],
    rowNumber: rowNumber !== undefined,
    fileName: fileName !== undefined,
    offset: 0,
    limit: Number.POSITIVE_INFINITY,
    batchRows: PASS_ROWS,
    batchBytes: PASS_BYTES,
    read: { ...plan.read, dictionaries: 'any', structLayout: 'aligned' },
    consumer: 'caller',
  }
}

/** Where the rows that pass the filter lie, in file order. Only its columns are read, where statistics leave it open. */
export async function* passingRows(given: ScanPlan, scope: QueryScope): AsyncGenerator<Stretch & { part: Part }> {
  const plan = passOver(given, [], ROW_NUMBER)
  const reader = new PartReader(plan, scope, true)
  await reader.startWorkers()
  const waves = wavesOfParts(plan, plan.provider.members.keys(), scope.run)
  for await (const { part, batch } of reader.read(waves, { skipsPassing: true })) {
    yield batch
      ? { part, count: batch.numRows, positions: positionsOf(part, columnsOf(batch)[0]) }
      : { part, count: part.partition.numRows, positions: part.start }
  }
}
