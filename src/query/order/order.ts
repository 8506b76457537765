// `orderBy`: a top-k or a full sort, over as few partitions at a time as their statistics allow.
import { pathKey } from '../../common/field-path.ts'
import { ordering } from '../../scan/ordering.ts'
import { phasesOf, type ScanPlan } from '../../scan/plan.ts'
import type { SortKey } from '../../scan/provider.ts'
import { judgeUnder } from '../../scan/prune.ts'
import type { RunScope } from '../../scan/run-scope.ts'
import { projectFields } from '../../schema/project.ts'
import type { Batch } from '../../vectors/batch.ts'
import { fetchRows } from '../rows/fetch.ts'
import { PartReader } from '../rows/part-reader.ts'
import { listParts, type Part } from '../rows/parts.ts'
import { passOver } from '../rows/passing.ts'
import type { QueryScope } from '../rows/query-scope.ts'
import { clustersOf, partsBestFirst, wavesBestFirst } from './bounds.ts'
import { Candidates } from './candidates.ts'
import type { RowKey } from './keys.ts'
import { readsKeysFirst, SortPass } from './sort-pass.ts'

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
    const [first] = (await provider.members[0]?.partitions(scope)) ?? []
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
  if (readsKeysFirst(plan, keys)) {
    const { held, indices } = await fetchRows(plan, await orderedPositions(plan, keys, scope), scope, bytes =>
      scope.checkMemory(bytes, 'The rows to return in order', 'Lower the limit, select fewer columns'),
    )
    yield* held.batches(indices, plan)
    return
  }
  for await (const { candidates, indices } of sortedRuns(plan, new SortPass(plan, keys, false), scope)) {
    yield* candidates.held.batches(indices, plan)
  }
}

/** The positions of the plan's rows in order. Only the keys and the filter's columns are read. */
export async function orderedPositions(
  plan: ScanPlan,
  keys: readonly RowKey[],
  scope: QueryScope,
): Promise<Float64Array> {
  const runs: Float64Array[] = []
  for await (const { candidates, indices } of sortedRuns(plan, new SortPass(plan, keys, true), scope)) {
    runs.push(candidates.positionsAt(indices))
  }
  const positions = new Float64Array(runs.reduce((sum, run) => sum + run.length, 0))
  let at = 0
  for (const run of runs) {
    positions.set(run, at)
    at += run.length
  }
  return positions
}

/** The rows within the offset and the limit, as runs that follow one another. Each is `indices` of its candidates. */
async function* sortedRuns(
  { offset, limit }: ScanPlan,
  pass: SortPass,
  scope: QueryScope,
): AsyncGenerator<{ candidates: Candidates; indices: Int32Array }> {
  const { plan, keys } = pass
  const reader = new PartReader(plan, scope)
  await reader.startWorkers()
  if (offset + limit <= FEW_ROWS) {
    const candidates = new Candidates(pass, offset + limit, scope)
    const waves = wavesBestFirst(plan, keys[0], candidates.filterAt, scope.run)
    for await (const { part, batch } of reader.read(waves, candidates)) candidates.add(batch as Batch, part)
    yield { candidates, indices: candidates.sorted(offset) }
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
    yield { candidates, indices }
  }
}

function countOf(parts: readonly Part[]): number {
  return parts.reduce((rows, { partition }) => rows + partition.numRows, 0)
}
