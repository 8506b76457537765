import { byteWidthOf, type Field, isVariableWidth } from '../common/data-type.ts'
import { type ErrorLocation, locate } from '../common/errors.ts'
import { type FieldPath, pathKey } from '../common/field-path.ts'
import type { LeafStatistics, StatisticsLookup } from '../common/statistics.ts'
import type { ColumnDecryptor } from '../crypto/column-decryptor.ts'
import type { ColumnChunk, RowGroup } from '../format/metadata.ts'
import type { Partition, PartitionAccess, RunContext, SortKey } from '../scan/provider.ts'
import { leafTypesOf, nodeAt } from '../schema/build.ts'
import type { LeafColumn, ParquetType } from '../schema/parquet-type.ts'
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
  readonly location: ErrorLocation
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
    this.location = { file: view.file.source.name, rowGroup: index }
    this.unlock = view.file.decryptor && (fields => this.unlockNodes(view.nodesFor(fields)))
  }

  async unlockNodes(nodes: readonly ParquetType[]): Promise<void> {
    const location = { ...this.location, rowGroup: this.index }
    await this.view.file.decryptor?.unlock(this.#group, nodes.flatMap(leafTypesOf), location)
  }

  readonly statistics = async (): Promise<StatisticsLookup> => {
    const { findStatistics } = await loadFileFilters()
    this.#statisticsByPath ??= new Map()
    const known = this.#statisticsByPath
    return path => {
      const key = pathKey(path)
      if (!known.has(key) && !this.#isLocked(path)) known.set(key, findStatistics(this, path))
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
    let stored = 0
    let decoded = 0
    for (const leaf of this.view.nodesFor(fields).flatMap(leafTypesOf)) {
      const chunk = this.chunkOf(leaf)
      stored += chunk.totalCompressedSize
      decoded += decodedSize(leaf, chunk, this.numRows)
    }
    return { stored, decoded }
  }

  open(context: RunContext): PartitionAccess {
    return new RowGroupAccess(this, context)
  }

  chunkOf(node: ParquetType): ColumnChunk {
    const chunk = this.#storedChunkOf(node)
    return this.view.file.decryptor?.unlocked(chunk)?.chunk ?? chunk
  }

  decryptorOf(node: ParquetType): ColumnDecryptor | undefined {
    return this.view.file.decryptor?.unlocked(this.#storedChunkOf(node))?.decryptor
  }

  #isLocked(path: FieldPath): boolean {
    const node = this.unlock && nodeAt(this.view.file.root, path)
    return Boolean(node?.leaf && this.#storedChunkOf(node).crypto && !this.decryptorOf(node))
  }

  #storedChunkOf(node: ParquetType): ColumnChunk {
    try {
      return this.#group.column((node.leaf as LeafColumn).index)
    } catch (error) {
      throw locate(error, { ...this.location, path: node.path })
    }
  }
}

/** Guesses a chunk's size as a vector. Without size statistics, what a dictionary expands to is unknown. */
function decodedSize({ type, repetitionLevel }: ParquetType, chunk: ColumnChunk, numRows: number): number {
  const { numValues, sizeStatistics, totalUncompressedSize } = chunk
  const offsets = repetitionLevel > 0 ? 4 * numRows : 0
  if (!isVariableWidth(type)) return offsets + numValues * (byteWidthOf(type) + 0.125)
  return offsets + 4 * numValues + (sizeStatistics?.unencodedBytes ?? totalUncompressedSize)
}
