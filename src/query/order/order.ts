// `orderBy`: a top-k or a full sort, over as few partitions at a time as their statistics allow.
import { pathKey } from '../../common/field-path.ts'
import type { Filter } from '../../filter/filter.ts'
import { ordering } from '../../scan/ordering.ts'
import { phasesOf, type ScanPlan } from '../../scan/plan.ts'
import type { SortKey } from '../../scan/provider.ts'
import { candidatesOf, judgeUnder, unpruned } from '../../scan/prune.ts'
import type { RunScope } from '../../scan/run-scope.ts'
import { projectFields } from '../../schema/project.ts'
import type { Batch } from '../../vectors/batch.ts'
import type { AnyFixedVector, Vector } from '../../vectors/vector.ts'
import { fetchRows } from '../rows/fetch.ts'
import { HeldRows } from '../rows/held-rows.ts'
import { PartReader } from '../rows/part-reader.ts'
import { listParts, type Part } from '../rows/parts.ts'
import { passOver } from '../rows/passing.ts'
import type { QueryScope } from '../rows/query-scope.ts'
import { clustersOf, guessBound, partsBestFirst, wavesBestFirst } from './bounds.ts'
import { Candidates } from './candidates.ts'
import { indicesOf, type RowKey } from './keys.ts'
import { readsKeysFirst, SortPass } from './sort-pass.ts'
import { filterUpTo } from './threshold.ts'

/** Up to this offset and limit, a top-k opens files only as it needs them. Above it, all footers are read first. */
const FEW_ROWS = 65_536
/** Decoded bytes that are sorted together at least, where partitions are fetched ahead or shared among workers. */
const PARALLEL_BYTES = 2 ** 26

/** Whether the source declares that file order is the order of `keys`, and statistics bear that out. */
export async function isInOrder(plan: ScanPlan, keys: readonly RowKey[], scope: RunScope): Promise<boolean> {
  const { provider } = plan
  if (keys.length === 0) return true
  // Writers put NaN next to the nulls, whatever the direction, and not always above the numbers.
  const isDoubtful = (key: RowKey): boolean => key.type.kind.startsWith('float') && (key.descending || key.nullsFirst)
  if (!plan.read.pruning || keys.some(key => key.extra || isDoubtful(key))) return false
  const startsWithKeys = (known: readonly SortKey[]): boolean =>
    keys.every(
      ({ path, descending, nullsFirst, nullable }, i) =>
        known[i]?.descending === descending &&
        pathKey(known[i].path) === pathKey(path) &&
        (known[i].nullsFirst === nullsFirst || !nullable),
    )
  if (!provider.ordering) {
    // A small top-k does as well without, and may not need every footer.
    if (provider.members.length !== 1 && plan.offset + plan.limit <= FEW_ROWS) return false
    const [member] = await unpruned(plan, plan.filter, await candidatesOf(plan))
    const [first] = (await member?.partitions(scope)) ?? []
    if (!first || !startsWithKeys(first.ordering)) return false
  }
  const paths = keys.map(key => key.path)
  const pass = passOver(plan, projectFields(provider.schema, paths), undefined)
  return startsWithKeys(await ordering({ ...pass, signal: scope.signal }))
}

export async function* orderedBatches(
  plan: ScanPlan,
  keys: readonly RowKey[],
  scope: QueryScope,
): AsyncGenerator<Batch> {
  if (!readsKeysFirst(plan, keys)) {
    for await (const { held, indices } of sortedRuns(plan, new SortPass(plan, keys, false), scope)) {
      yield* held.batches(indices, plan)
    }
    return
  }
  const { positions, values } = await findWinners(plan, keys, scope)
  // A key that is a whole column of the result need not be read again.
  const known = new Map<number, Vector>()
  for (const [i, vector] of values.entries()) {
    const place = keys[i].extra ? undefined : indicesOf(plan.fields, keys[i].path)
    if (place?.length === 1) known.set(place[0], vector)
  }
  const onGrowth = (bytes: number): void =>
    scope.checkMemory(bytes, 'The rows to return in order', 'Lower the limit, select fewer columns')
  const { held, indices } = await fetchRows(plan, positions, scope, { known, onGrowth })
  yield* held.batches(indices, plan)
}

/** The positions of the plan's rows in order, and each key's values. Only keys and the filter's columns are read. */
export async function findWinners(
  plan: ScanPlan,
  keys: readonly RowKey[],
  scope: QueryScope,
): Promise<{ positions: Float64Array; values: Vector[] }> {
  const pass = new SortPass(plan, keys, true)
  const winners = new HeldRows()
  for await (const { held, indices } of sortedRuns(plan, pass, scope)) {
    if (indices.length > 0) winners.add(held.take(indices), indices.length)
  }
  if (winners.numRows === 0) return { positions: new Float64Array(0), values: [] }
  const { values } = winners.column(pass.positionColumn as number) as AnyFixedVector
  return { positions: values as Float64Array, values: pass.keyColumns.map(column => winners.column(column)) }
}

/** Finds the first `wanted` rows, reading the most promising partitions first. */
async function topRows(wanted: number, pass: SortPass, reader: PartReader, scope: QueryScope): Promise<Candidates> {
  const { plan, keys } = pass
  const collect = async (guess?: Filter): Promise<Candidates> => {
    const candidates = new Candidates(pass, wanted, scope, guess)
    const waves = wavesBestFirst(plan, keys[0], candidates.filterAt, scope.run)
    for await (const { part, batch } of reader.read(waves, candidates)) candidates.add(batch as Batch, part)
    return candidates
  }
  // A cached table's zones tell about where the threshold will end up. If too few rows pass the guess, it is widened.
  const parts = plan.provider.countsBatches && plan.read.pruning ? await listParts(plan, [0], scope.run) : []
  // Under a filter a guess may well fail, and must then have cost little.
  const share = plan.filter ? 1 / 6 : 3 / 4
  for (let margin = plan.filter ? 2 : 1; ; margin *= 16) {
    const bound = guessBound(keys[0], parts, wanted * margin, wanted * margin ** 3, share)
    if (bound === undefined) return collect()
    const candidates = await collect(filterUpTo(plan, keys[0], bound))
    if (candidates.held.numRows >= wanted) return candidates
  }
}

/** The rows within the offset and the limit, as runs that follow one another. Each is `indices` of some held rows. */
async function* sortedRuns(
  { offset, limit }: ScanPlan,
  pass: SortPass,
  scope: QueryScope,
): AsyncGenerator<{ held: HeldRows; indices: Int32Array }> {
  const { plan, keys } = pass
  const reader = new PartReader(plan, scope, pass.isTransient)
  await reader.startWorkers()
  if (offset + limit <= FEW_ROWS) {
    const candidates = await topRows(offset + limit, pass, reader, scope)
    yield { held: candidates.held, indices: candidates.sorted(offset) }
    return
  }

  const parts: Part[] = []
  const passing = new Set<Part>()
  for (const part of await listParts(plan, plan.provider.members.keys(), scope.run)) {
    const verdict = await judgeUnder(plan, plan.filter, part.partition)
    if (verdict === 'all') passing.add(part)
    if (verdict !== 'none') parts.push(part)
    else scope.run.counters.batchesPruned += part.partition.numBatches ?? 0
    // Until it is read, a partition counts as passed over.
    if (verdict === 'none' || limit < Number.POSITIVE_INFINITY) scope.countPruned(part.partition, plan)
  }
  const { all } = phasesOf(plan, plan.filter)
  const bytesOf = (some: readonly Part[], kind: 'stored' | 'decoded'): number =>
    some.reduce((sum, { partition }) => sum + partition.size(all)[kind], 0)
  const isTopK = pass.positionColumn !== undefined
  if (!isTopK && plan.onProgress) scope.totalBytes = bytesOf(parts, 'stored')
  const isParallel = plan.workers !== 0 || parts[0]?.member.remote
  const leastBytes = isParallel ? Math.min(PARALLEL_BYTES, plan.provider.limits.queryBytes / 16) : 0
  const clusters = await clustersOf(plan, keys, parts)
  for (let next = 0, skip = offset, left = limit; next < clusters.length && left > 0; ) {
    const group = clusters[next++]
    let rows = countOf(group)
    if (rows <= skip && group.every(part => passing.has(part))) {
      for (const { partition } of group) scope.countPruned(partition, plan)
      skip -= rows
      continue
    }
    for (let bytes = bytesOf(group, 'decoded'); next < clusters.length && bytes < leastBytes; next++) {
      if (rows >= skip + left && !plan.filter) break
      rows += countOf(clusters[next])
      bytes += bytesOf(clusters[next], 'decoded')
      for (const part of clusters[next]) group.push(part)
    }
    group.sort((a, b) => a.start - b.start)
    const candidates = new Candidates(pass, skip + left, scope)
    const batches = isTopK
      ? reader.read([await partsBestFirst(plan, keys[0], group)], candidates)
      : reader.read([group], {})
    for await (const { part, batch } of batches) candidates.add(batch as Batch, part)
    const indices = candidates.sorted(skip)
    skip = Math.max(0, skip - candidates.held.numRows)
    left -= indices.length
    yield { held: candidates.held, indices }
  }
}

function countOf(parts: readonly Part[]): number {
  return parts.reduce((rows, { partition }) => rows + partition.numRows, 0)
}
