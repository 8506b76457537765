// The door to the code that only a filtered scan of files needs.
// Pruning inside a row group: by page indexes, then bloom filters, then dictionaries, all through the one judge.
import type { Field } from '../common/data-type.ts'
import { type FieldPath, pathKey } from '../common/field-path.ts'
import { appendRange, countRows } from '../common/row-ranges.ts'
import type { LeafStatistics, StatisticsLookup } from '../common/statistics.ts'
import { type Filter, filterPaths } from '../filter/filter.ts'
import { judge, type Probe, probedPaths } from '../filter/judge.ts'
import { parseColumnIndex } from '../format/column-index.ts'
import type { ChunkSource } from '../reader/chunk-source.ts'
import type { PruningStage, Refinement } from '../scan/provider.ts'
import { leafTypesOf } from '../schema/build.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import type { FileView } from './file-view.ts'
import { readBloomFilter, readDictionary, requestIfSmall } from './probes.ts'
import { specialStatisticsOf } from './row-group-statistics.ts'
import { pageStatistics } from './statistics/trust.ts'

export { findStatistics, specialStatisticsOf } from './row-group-statistics.ts'

interface RefinedRowGroup {
  readonly view: FileView
  readonly numRows: number
  readonly statistics: StatisticsLookup
  sourceOf(leaf: ParquetType): ChunkSource
}

interface IndexedPages {
  /** The row after each page. */
  readonly ends: readonly number[]
  readonly statistics: readonly LeafStatistics[]
}

export async function refineRowGroup(
  target: RefinedRowGroup,
  filter: Filter,
  fields: readonly Field[],
): Promise<Refinement> {
  const { view, numRows, sourceOf } = target
  const special = await specialStatisticsOf(view)
  /** A path into a variant has statistics of a known type only where one shredded leaf holds all of its values. */
  const leafAt = (path: FieldPath): ParquetType | undefined =>
    target.statistics(path)?.type ? special?.shreddedColumns(view.file.root, path)?.typed : view.exactLeafAt(path)
  /** Fetches something for each of the leaves, once, on the first call. */
  const forLeaves = <T>(
    paths: readonly FieldPath[],
    fetch: (source: ChunkSource, path: FieldPath) => Promise<T | undefined>,
  ) => {
    let results: Promise<Map<string, T>> | undefined
    const fetchAll = async (): Promise<Map<string, T>> => {
      const found = await Promise.all(paths.map(leafAt).map((leaf, i) => leaf && fetch(sourceOf(leaf), paths[i])))
      return new Map(found.flatMap((value, i) => (value === undefined ? [] : [[pathKey(paths[i]), value as T]])))
    }
    return (): Promise<Map<string, T>> => (results ??= fetchAll())
  }
  const probed = probedPaths(filter)
  const lookedUp = new Set(probed.equality.map(pathKey))
  const indexes = forLeaves(filterPaths(filter), (source, path) => readPageIndex(view, source, target.statistics(path)))
  const probeStages: [PruningStage, () => Promise<Map<string, Probe>>][] = [
    ['bloomFilter', forLeaves(probed.equality, readBloomFilter)],
    ['dictionary', forLeaves(probed.any, (source, path) => readDictionary(source, lookedUp.has(pathKey(path))))],
  ]
  if (view.file.source.remote) {
    // One round trip for everything that may be needed. A failure is raised by whoever does need it.
    const offsetIndexes = view
      .nodesFor(fields)
      .flatMap(leafTypesOf)
      .map(leaf => sourceOf(leaf).offsetIndex())
    // Where rows will be read, a dictionary seldom rules out a range. A lookup's often does, and saves the bytes.
    for (const path of fields.length > 0 ? probed.any : []) {
      const leaf = lookedUp.has(pathKey(path)) ? undefined : leafAt(path)
      if (leaf) requestIfSmall(sourceOf(leaf))
    }
    Promise.allSettled([indexes(), ...probeStages.map(([, fetch]) => fetch()), ...offsetIndexes])
  }

  const pages = await indexes()
  const probes = new Map<string, Probe>()
  let refinement = judgeStretches(target, filter, pages, probes)
  let stage: PruningStage | undefined = countRows(refinement.candidates) < numRows ? 'pageIndex' : undefined
  for (const [name, fetch] of probeStages) {
    const rows = countRows(refinement.candidates)
    if (rows === countRows(refinement.certain)) break
    const found = await fetch()
    if (found.size === 0) continue
    for (const [key, probe] of found) probes.set(key, { ...probes.get(key), ...probe })
    refinement = judgeStretches(target, filter, pages, probes)
    if (countRows(refinement.candidates) < rows) stage = name
  }
  return { candidates: refinement.candidates, certain: refinement.certain, stage }
}

/** Reads a leaf's page index. Pages inherit what only the chunk states: a shredded type, or an extent. */
async function readPageIndex(
  view: FileView,
  source: ChunkSource,
  { type, extent }: LeafStatistics = {},
): Promise<IndexedPages | undefined> {
  const { chunk, node, numRows } = source
  if (!chunk.columnIndexOffset) return undefined
  const [index, pages] = await Promise.all([
    source.readOptional(chunk.columnIndexOffset, chunk.columnIndexLength, parseColumnIndex, 'column index'),
    source.offsetIndex(),
  ])
  if (!pages) return undefined
  const ends = pages.map((_, i) => pages[i + 1]?.firstRow ?? numRows)
  const pageRows = pages.map(({ firstRow }, i) => ends[i] - firstRow)
  const statistics = index && pageStatistics(view.file.footer, node, chunk, index, pageRows)
  source.hasPruned = statistics !== undefined
  if (!statistics)
    source.columnIndexFault = `the column index ${index ? 'contradicts itself or its chunk' : 'is damaged'}`
  return (
    statistics && {
      ends,
      statistics: type || extent ? statistics.map(page => ({ ...page, type, extent })) : statistics,
    }
  )
}

/**
 * Judges the row group in stretches, cut wherever a page of any leaf ends, since leaves end their pages at different
 * rows. What holds for every row of a page holds for the part of it in a stretch.
 */
function judgeStretches(
  { numRows, statistics }: RefinedRowGroup,
  filter: Filter,
  pages: ReadonlyMap<string, IndexedPages>,
  probes: ReadonlyMap<string, Probe>,
): Refinement {
  const cursors = new Map([...pages].map(([key, leaf]) => [key, { ...leaf, page: 0 }]))
  const keys = new Map<FieldPath, string>()
  const keyOf = (path: FieldPath): string => keys.get(path) ?? (keys.set(path, pathKey(path)).get(path) as string)
  const inStretch: StatisticsLookup = path => {
    const cursor = cursors.get(keyOf(path))
    return cursor ? cursor.statistics[cursor.page] : statistics(path)
  }
  const probeOf = (path: FieldPath): Probe | undefined => probes.get(keyOf(path))
  const candidates: number[] = []
  const certain: number[] = []
  for (let start = 0; start < numRows; ) {
    let end = numRows
    for (const cursor of cursors.values()) {
      while (cursor.ends[cursor.page] <= start) cursor.page++
      end = Math.min(end, cursor.ends[cursor.page])
    }
    const verdict = judge(filter, inStretch, probeOf)
    if (verdict !== 'none') appendRange(candidates, start, end)
    if (verdict === 'all') appendRange(certain, start, end)
    start = end
  }
  return { candidates, certain }
}
