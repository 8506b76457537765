import type { DataType, Field } from '../common/data-type.ts'
import { type FieldPath, pathKey } from '../common/field-path.ts'
import { compareScalars, type LeafStatistics } from '../common/statistics.ts'
import { findByName } from '../schema/find-by-name.ts'
import { dryRun } from './dry-run.ts'
import type { ScanPlan } from './plan.ts'
import type { SortKey } from './provider.ts'
import { statisticsUnder } from './prune.ts'

/** The result's sort order: the selected keys that every unpruned partition declares, as far as bounds prove them. */
export async function ordering(plan: ScanPlan): Promise<SortKey[]> {
  const known = plan.provider.ordering?.(path => typeThroughStructs(plan.fields, path) !== undefined)
  if (known) return known
  const { outcomes } = await dryRun(plan)
  const partitions = outcomes.filter(({ candidates }) => candidates.length > 0).map(({ partition }) => partition)
  const keys: SortKey[] = []
  // Neighbours, by the index of the later one, whose rows may be equal in all the keys so far.
  let ties = partitions.map((_, i) => i).slice(1)
  for (const [position, key] of (partitions[0]?.ordering ?? []).entries()) {
    const type = typeThroughStructs(plan.fields, key.path)
    if (!type || !partitions.every(partition => isSameKey(key, partition.ordering[position]))) break
    const lookups = await Promise.all(partitions.map(partition => statisticsUnder(plan, partition)))
    const statisticsAt = (i: number): LeafStatistics => lookups[i](key.path) ?? {}
    const orders = ties.map(i => orderBetween(statisticsAt(i - 1), statisticsAt(i), key, type))
    if (orders.includes('unknown')) break
    ties = ties.filter((_, i) => orders[i] === 'touches')
    keys.push({ ...key, path: [...key.path] })
  }
  return keys
}

/** The type at a path of structs. Undefined under a list or a map, where a row has no single value to sort by. */
function typeThroughStructs(fields: readonly Field[], path: FieldPath): DataType | undefined {
  let type: DataType | undefined = { kind: 'struct', fields }
  for (const name of path) type = type?.kind === 'struct' ? findByName<Field>(type.fields, name)?.type : undefined
  return type
}

function isSameKey(a: SortKey, b: SortKey | undefined): boolean {
  return a.descending === b?.descending && a.nullsFirst === b.nullsFirst && pathKey(a.path) === pathKey(b.path)
}

/** Whether every value of `before` sorts ahead of every value of `after`, or at least not behind. */
function orderBetween(
  before: LeafStatistics,
  after: LeafStatistics,
  key: SortKey,
  type: DataType,
): 'ahead' | 'touches' | 'unknown' {
  const allNull = ({ nullCount, valueCount }: LeafStatistics): boolean =>
    nullCount !== undefined && nullCount === valueCount
  // `outer` is the one nearer to the end where the nulls belong.
  const [outer, inner] = key.nullsFirst ? [before, after] : [after, before]
  if (allNull(outer)) return inner.nullCount === 0 ? 'ahead' : 'touches'
  if (inner.nullCount !== 0) return 'unknown'
  const [low, high] = key.descending ? [after, before] : [before, after]
  // NaN sorts above the bounds.
  if (low.max === undefined || high.min === undefined || (type.kind.startsWith('float') && low.nanCount !== 0))
    return 'unknown'
  const order = compareScalars(low.max, high.min)
  return order < 0 ? 'ahead' : order === 0 ? 'touches' : 'unknown'
}
