// What the statistics of the first key say of the order in which to read files and partitions.

import { compareScalars, type LeafStatistics, type Scalar } from '../../common/statistics.ts'
import type { Filter } from '../../filter/filter.ts'
import { FOOTERS_AT_ONCE } from '../../scan/members.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import type { Member, Partition } from '../../scan/provider.ts'
import { judgeUnder, statisticsUnder } from '../../scan/prune.ts'
import type { RunScope } from '../../scan/run-scope.ts'
import { listParts, type Part, strideOf } from '../rows/parts.ts'
import type { RowKey } from './keys.ts'

interface Bounded<Item> {
  readonly item: Item
  /** 0 where the item may hold the very first rows, 1 where `best` says how early they may be, 2 for the very last. */
  readonly rank: number
  readonly best?: Scalar
  /** Set only if every row lies from `best` to this. */
  readonly worst?: Scalar
}

/** Orders files or partitions by the best value that each may hold. Those that tie stay in file order. */
async function bestFirst<Item>(
  plan: ScanPlan,
  key: RowKey,
  items: readonly Item[],
  sourceOf: (item: Item) => Member | Partition,
): Promise<Bounded<Item>[]> {
  const lookups = key.extra ? [] : await Promise.all(items.map(item => statisticsUnder(plan, sourceOf(item))))
  return items.map((item, i) => boundsOf(item, key, lookups[i]?.(key.path))).sort((a, b) => compareBest(a, b, key))
}

function boundsOf<Item>(item: Item, key: RowKey, statistics: LeafStatistics = {}): Bounded<Item> {
  const { min, max, nullCount, valueCount, nanCount } = statistics
  const [best, worst] = key.descending ? [max, min] : [min, max]
  if (key.nullsFirst && (nullCount ?? 0) > 0) return { item, rank: 0 }
  if (best === undefined) return { item, rank: nullCount !== undefined && nullCount === valueCount ? 2 : 0 }
  const isEnclosed = (nullCount === 0 || !key.nullable) && (nanCount === 0 || !key.type.kind.startsWith('float'))
  return { item, rank: 1, best, worst: isEnclosed ? worst : undefined }
}

function compareBest(a: Bounded<unknown>, b: Bounded<unknown>, key: RowKey): number {
  return a.rank - b.rank || (a.rank === 1 ? compareValues(a.best as Scalar, b.best as Scalar, key) : 0)
}

function compareValues(a: Scalar, b: Scalar, { descending }: RowKey): number {
  return descending ? compareScalars(b, a) : compareScalars(a, b)
}

export async function partsBestFirst(plan: ScanPlan, key: RowKey, parts: readonly Part[]): Promise<Part[]> {
  return (await bestFirst(plan, key, parts, part => part.partition)).map(({ item }) => item)
}

/**
 * The partitions for a top-k, the most promising first. Where a table's log or the folders give bounds, files are opened
 * in growing waves, and one that the filter has come to rule out is never opened.
 */
export async function* wavesBestFirst(
  plan: ScanPlan,
  key: RowKey,
  filterAt: (position: number) => Filter | undefined,
  scope: RunScope,
): AsyncGenerator<Part[]> {
  const { members } = plan.provider
  const stride = strideOf(plan.provider)
  const ranked = await bestFirst(plan, key, [...members.keys()], index => members[index])
  for (let at = 0, size = 1; at < ranked.length; size = Math.min(8 * size, FOOTERS_AT_ONCE)) {
    const wave: number[] = []
    // Files without bounds are opened together, since only their footers tell which is best.
    for (; at < ranked.length && (wave.length < size || ranked[at].best === undefined); at++) {
      const index = ranked[at].item
      if ((await judgeUnder(plan, filterAt(index * stride), members[index])) !== 'none') wave.push(index)
    }
    yield await partsBestFirst(plan, key, await listParts(plan, wave, scope))
  }
}

/** Divides partitions into clusters, such that every row of one cluster sorts before every row of the next. */
export async function clustersOf(plan: ScanPlan, keys: readonly RowKey[], parts: readonly Part[]): Promise<Part[][]> {
  const [key] = keys
  const ranked = await bestFirst(plan, key, parts, part => part.partition)
  if (ranked.some(({ worst }) => worst === undefined)) return [[...parts]]
  const clusters: Part[][] = []
  let reached: Scalar | undefined
  let lastStart = 0
  for (const { item, best, worst } of ranked) {
    const order = reached === undefined ? 1 : compareValues(best as Scalar, reached, key)
    if (order > 0 || (order === 0 && keys.length === 1 && item.start > lastStart)) clusters.push([])
    clusters[clusters.length - 1].push(item)
    if (reached === undefined || compareValues(worst as Scalar, reached, key) > 0) reached = worst
    lastStart = Math.max(lastStart, item.start)
  }
  return clusters
}

/**
 * Guesses from the statistics of zones a value that the key's best rows reach: one that `zoneCount` zones have a row
 * beyond, or that whole zones of `rows` rows lie beyond. Undefined if more than `share` of the zones reach it.
 */
export function guessBound(
  key: RowKey,
  parts: readonly Part[],
  zoneCount: number,
  rows: number,
  share: number,
): Scalar | undefined {
  if (key.extra) return undefined
  const zones = parts.flatMap(({ partition }) => partition.zones?.(key.path) ?? [])
  const [best, worst] = key.descending ? (['max', 'min'] as const) : (['min', 'max'] as const)
  const compare = (a: Scalar, b: Scalar): number => compareValues(a, b, key)
  const bests = zones
    .map(zone => zone[best])
    .filter(value => value !== undefined)
    .sort(compare)
  const cutoff = bests[Math.floor(bests.length * share)]
  if (cutoff === undefined) return undefined
  const reached = bests[zoneCount - 1] ?? cutoff
  let covered = 0
  const covering = zones
    .filter(zone => zone[worst] !== undefined && compare(zone[worst], reached) < 0)
    .sort((a, b) => compare(a[worst] as Scalar, b[worst] as Scalar))
    .find(({ valueCount = 0, nullCount = 0 }) => {
      covered += valueCount - nullCount
      return covered >= rows
    })
  const bound = covering?.[worst] ?? reached
  return compare(bound, cutoff) < 0 ? bound : undefined
}
