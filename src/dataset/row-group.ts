import type { Field } from '../common/data-type.ts'
import { type FieldPath, pathKey } from '../common/field-path.ts'
import type { LeafStatistics, StatisticsLookup } from '../common/statistics.ts'
import type { RowGroup } from '../format/metadata.ts'
import { readPlanOf } from '../reader/read-plan.ts'
import { RowGroupChunks } from '../reader/row-group-chunks.ts'
import type { Partition, PartitionAccess, RunContext, SortKey } from '../scan/provider.ts'
import { leafTypesOf, nodeAt } from '../schema/build.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import type { FileView } from './file-view.ts'
import { loadFileFilters, RowGroupAccess, type StoredRowGroup } from './row-group-access.ts'

/** The row groups of a file as the partitions of a scan. Empty ones are left out. */
export function partitionsOf(view: FileView): Partition[] {
  const partitions: Partition[] = []
  let firstRow = 0
  for (const [index, group] of view.file.footer.rowGroups.entries()) {
    if (group.numRows > 0) partitions.push(new RowGroupPartition(view, group, index, firstRow))
    firstRow += group.numRows
  }
  return partitions
}

export class RowGroupPartition implements Partition, StoredRowGroup {
  readonly numRows: number
  readonly chunks: RowGroupChunks
  readonly unlock: Partition['unlock']
  readonly #group: RowGroup
  #statisticsByPath: Map<string, LeafStatistics | undefined> | undefined

  constructor(
    readonly view: FileView,
    group: RowGroup,
    readonly index: number,
    readonly firstRow: number,
  ) {
    this.#group = group
    this.numRows = group.numRows
    const { source, quirks, decryptor } = view.file
    this.chunks = new RowGroupChunks(group, { file: source.name, rowGroup: index }, quirks, decryptor)
    this.unlock = decryptor && (fields => this.unlockNodes(view.nodesFor(fields)))
  }

  async unlockNodes(nodes: readonly ParquetType[]): Promise<void> {
    const location = { ...this.chunks.location, rowGroup: this.index }
    await this.view.file.decryptor?.unlock(this.#group, nodes.flatMap(leafTypesOf), location)
  }

  readonly statistics = async (): Promise<StatisticsLookup> => {
    const { findStatistics, specialStatisticsOf } = await loadFileFilters()
    const special = await specialStatisticsOf(this.view)
    this.#statisticsByPath ??= new Map()
    const known = this.#statisticsByPath
    return path => {
      const key = pathKey(path)
      if (!known.has(key) && !this.#isLocked(path)) known.set(key, findStatistics(this, path, special))
      return known.get(key)
    }
  }

  get ordering(): SortKey[] {
    const leaves = leafTypesOf(this.view.file.root)
    const keys: SortKey[] = []
    for (const { leafIndex, descending, nullsFirst } of this.#group.sortingColumns ?? []) {
      const leaf = leaves[leafIndex]
      if (!leaf || leaf.repetitionLevel > 0 || leaf.leaf?.annotationIgnored) break
      keys.push({ path: leaf.path, descending, nullsFirst })
    }
    return keys
  }

  size(fields: readonly Field[]): { stored: number; decoded: number } {
    return this.chunks.size(readPlanOf(this.view.nodesFor(fields)))
  }

  open(context: RunContext): PartitionAccess {
    return new RowGroupAccess(this, context)
  }

  #isLocked(path: FieldPath): boolean {
    const node = this.unlock && nodeAt(this.view.file.root, path)
    return node?.leaf !== undefined && this.chunks.isLocked(node)
  }
}
