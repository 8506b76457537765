// What `meta` says of a file, or of many together, as plain data.
import { describeType } from '../common/data-type.ts'
import { locate } from '../common/errors.ts'
import { type FieldPath, ITEM, KEY, pathKey, VALUE } from '../common/field-path.ts'
import { compareScalars, type Scalar } from '../common/statistics.ts'
import { type LoadedFile, metadataOf } from '../dataset/file.ts'
import { chunkStatistics } from '../dataset/statistics/trust.ts'
import type { ColumnChunk, Footer } from '../format/metadata.ts'
import { leafTypesOf } from '../schema/build.ts'
import { formatPath } from '../schema/format-path.ts'
import type { LeafColumn, ParquetType } from '../schema/parquet-type.ts'
import { boundOf, boundValue, hasOrder, storedBounds } from './stated-bounds.ts'

export interface FileReport {
  readonly file: string
  readonly bytes: number
  readonly createdBy?: string
  readonly numRows: number
  readonly isEncrypted: boolean
  readonly keyValues: Readonly<Record<string, string | null>>
  /** Each leaf's totals over all row groups. */
  readonly columns: readonly ColumnReport[]
  readonly rowGroups: readonly { readonly numRows: number; readonly columns: readonly ColumnReport[] }[]
}

export interface ColumnReport {
  /** The leaf's name as `--columns`, filters and `explain` spell it, without the names of list items. */
  readonly name: string
  readonly path: readonly string[]
  readonly type: string
  readonly physicalType: string
  readonly compressedBytes: number
  readonly uncompressedBytes: number
  readonly codecs: readonly string[]
  readonly encodings: readonly string[]
  readonly numValues: number
  readonly nullCount?: number
  readonly min?: string | number | boolean
  readonly max?: string | number | boolean
  /** False if the reader distrusts `min` and `max` and does not prune by them. Absent if there are no bounds. */
  readonly boundsTrusted?: boolean
  readonly hasPageIndex: boolean
  readonly hasBloomFilter: boolean
}

/** The totals of several files. */
export interface SummaryReport {
  readonly numFiles: number
  readonly bytes: number
  readonly writers: readonly string[]
  /** The stored rows, including those that a table has deleted. */
  readonly numRows: number
  readonly rowGroupRows: readonly number[]
  /** A leaf is here once for each type that it has, with the totals of the files that store it so. */
  readonly columns: readonly (ColumnReport & { readonly numFiles: number })[]
}

interface StoredChunk {
  readonly footer: Footer
  readonly node: ParquetType
  readonly chunk: ColumnChunk
  readonly numRows: number
}

export interface SelectedFile {
  readonly file: LoadedFile
  /** The top-level nodes to report on. */
  readonly nodes: readonly ParquetType[]
}

/** The file's metadata, its selected leaves with their names, and each row group's chunks of those leaves. */
async function chunksOf({ file, nodes }: SelectedFile) {
  const { source, footer } = file
  const leaves = nodes.flatMap(leafTypesOf)
  const names = nodes.flatMap(node =>
    leafPathsOf(node, [node.name]).map(path => formatPath([{ ...node, nullable: true }], path)),
  )
  const metadata = await metadataOf(file)
  const chunksByGroup = metadata.rowGroups.map((group, rowGroup): StoredChunk[] => {
    try {
      const { columns, numRows } = group
      return leaves.map(node => ({ footer, node, chunk: columns[(node.leaf as LeafColumn).index], numRows }))
    } catch (error) {
      throw locate(error, { file: source.name, rowGroup })
    }
  })
  return { metadata, leaves, names, chunksByGroup }
}

export async function summarizeFiles(selected: readonly SelectedFile[]): Promise<SummaryReport> {
  const columns = new Map<string, { leaf: ParquetType; name: string; stored: StoredChunk[]; numFiles: number }>()
  const writers = new Set<string>()
  const rowGroupRows: number[] = []
  let bytes = 0
  let numRows = 0
  for (const each of selected) {
    const { metadata, leaves, names, chunksByGroup } = await chunksOf(each)
    bytes += each.file.source.byteLength
    numRows += metadata.numRows
    if (metadata.createdBy !== undefined) writers.add(metadata.createdBy)
    for (const group of metadata.rowGroups) rowGroupRows.push(group.numRows)
    for (const [i, leaf] of leaves.entries()) {
      const key = pathKey([names[i], describeType(leaf.type), (leaf.leaf as LeafColumn).physicalType])
      const column = columns.get(key) ?? { leaf, name: names[i], stored: [], numFiles: 0 }
      columns.set(key, column)
      column.numFiles++
      for (const chunks of chunksByGroup) column.stored.push(chunks[i])
    }
  }
  return {
    numFiles: selected.length,
    bytes,
    writers: [...writers],
    numRows,
    rowGroupRows,
    columns: Array.from(columns.values(), ({ leaf, name, stored, numFiles }) => ({
      ...reportColumn(leaf, name, stored),
      numFiles,
    })),
  }
}

export async function reportFile(selected: SelectedFile): Promise<FileReport> {
  const { source, decryptor } = selected.file
  const { metadata, leaves, names, chunksByGroup } = await chunksOf(selected)
  const { numRows, createdBy, keyValues, rowGroups } = metadata
  const reportColumns = (groups: readonly StoredChunk[][]): ColumnReport[] =>
    leaves.map((leaf, i) => {
      const stored = groups.map(chunks => chunks[i])
      return reportColumn(leaf, names[i], stored)
    })
  return {
    file: source.name,
    bytes: source.byteLength,
    createdBy,
    numRows,
    isEncrypted: decryptor !== undefined,
    keyValues: Object.fromEntries(keyValues),
    columns: reportColumns(chunksByGroup),
    rowGroups: chunksByGroup.map((chunks, i) => ({ numRows: rowGroups[i].numRows, columns: reportColumns([chunks]) })),
  }
}

function leafPathsOf({ leaf, type, children }: ParquetType, path: FieldPath): FieldPath[] {
  if (leaf) return [path]
  const steps = type.kind === 'list' ? [ITEM] : type.kind === 'map' ? [KEY, VALUE] : children.map(({ name }) => name)
  return children.flatMap((child, i) => leafPathsOf(child, [...path, steps[i]]))
}

function reportColumn(node: ParquetType, name: string, stored: readonly StoredChunk[]): ColumnReport {
  const chunks = stored.map(({ chunk }) => chunk)
  const sum = (count: (chunk: ColumnChunk) => number): number => chunks.reduce((total, each) => total + count(each), 0)
  const nullCount = sum(chunk => chunk.statistics?.nullCount ?? Number.NaN)
  const bounded = stored.filter(
    ({ chunk }) => chunk.numValues > (chunk.statistics?.nullCount ?? 0) || storedBounds(chunk.statistics).min,
  )
  const [min, max] = (['min', 'max'] as const).map(side => {
    const bound = overallBound(bounded, side)
    return bound === undefined ? undefined : boundValue(node.type, bound)
  })
  const isTrusted = ({ footer, node, chunk, numRows }: StoredChunk): boolean =>
    chunkStatistics(footer, node, chunk, numRows).min !== undefined
  return {
    name,
    path: node.path,
    type: describeType(node.type),
    physicalType: (node.leaf as LeafColumn).physicalType,
    compressedBytes: sum(chunk => chunk.totalCompressedSize),
    uncompressedBytes: sum(chunk => chunk.totalUncompressedSize),
    codecs: [...new Set(chunks.map(chunk => chunk.codec))],
    encodings: [...new Set(chunks.flatMap(chunk => chunk.encodings))],
    numValues: sum(chunk => chunk.numValues),
    nullCount: Number.isNaN(nullCount) ? undefined : nullCount,
    min,
    max,
    boundsTrusted: (min ?? max) === undefined ? undefined : bounded.every(isTrusted),
    hasPageIndex: chunks.some(chunk => Boolean(chunk.columnIndexOffset)),
    hasBloomFilter: chunks.some(chunk => Boolean(chunk.bloomFilterOffset)),
  }
}

/** The least minimum or the greatest maximum of the chunks; undefined unless every chunk has that bound. */
function overallBound(stored: readonly StoredChunk[], side: 'min' | 'max'): Scalar | undefined {
  let result: Scalar | undefined
  for (const { footer, node, chunk } of stored) {
    const bytes = storedBounds(chunk.statistics)[side]
    const bound = bytes && hasOrder(footer, node) ? boundOf(node, bytes) : undefined
    if (bound === undefined || Number.isNaN(bound)) return undefined
    if (result === undefined || compareScalars(bound, result) * (side === 'min' ? -1 : 1) > 0) result = bound
  }
  return result
}
