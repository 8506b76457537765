// What `meta` says of a file, as plain data.
import { describeType } from '../common/data-type.ts'
import { locate } from '../common/errors.ts'
import { type FieldPath, ITEM, KEY, VALUE } from '../common/field-path.ts'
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
  /** Whether the reader prunes by `min` and `max`. Absent when they are. */
  readonly boundsTrusted?: boolean
  readonly hasPageIndex: boolean
  readonly hasBloomFilter: boolean
}

interface StoredChunk {
  readonly chunk: ColumnChunk
  readonly numRows: number
}

export async function reportFile(file: LoadedFile, nodes: readonly ParquetType[]): Promise<FileReport> {
  const { source, footer, decryptor } = file
  const leaves = nodes.flatMap(leafTypesOf)
  const names = nodes.flatMap(node =>
    leafPathsOf(node, [node.name]).map(path => formatPath([{ ...node, nullable: true }], path)),
  )
  const { numRows, createdBy, keyValues, rowGroups } = await metadataOf(file)
  const chunksByGroup = rowGroups.map((group, rowGroup): StoredChunk[] => {
    try {
      const { columns, numRows } = group
      return leaves.map(({ leaf }) => ({ chunk: columns[(leaf as LeafColumn).index], numRows }))
    } catch (error) {
      throw locate(error, { file: source.name, rowGroup })
    }
  })
  const reportColumns = (groups: readonly StoredChunk[][]): ColumnReport[] =>
    leaves.map((leaf, i) => {
      const stored = groups.map(chunks => chunks[i])
      return reportColumn(footer, leaf, names[i], stored)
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

function reportColumn(footer: Footer, node: ParquetType, name: string, stored: readonly StoredChunk[]): ColumnReport {
  const chunks = stored.map(({ chunk }) => chunk)
  const sum = (count: (chunk: ColumnChunk) => number): number => chunks.reduce((total, each) => total + count(each), 0)
  const nullCount = sum(chunk => chunk.statistics?.nullCount ?? Number.NaN)
  const bounded = stored.filter(
    ({ chunk }) => chunk.numValues > (chunk.statistics?.nullCount ?? 0) || storedBounds(chunk.statistics).min,
  )
  const [min, max] = (['min', 'max'] as const).map(side => {
    const bound = hasOrder(footer, node) ? overallBound(node, bounded, side) : undefined
    return bound === undefined ? undefined : boundValue(node.type, bound)
  })
  const isTrusted = ({ chunk, numRows }: StoredChunk): boolean =>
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
function overallBound(node: ParquetType, stored: readonly StoredChunk[], side: 'min' | 'max'): Scalar | undefined {
  let result: Scalar | undefined
  for (const { chunk } of stored) {
    const bytes = storedBounds(chunk.statistics)[side]
    const bound = bytes && boundOf(node, bytes)
    if (bound === undefined || Number.isNaN(bound)) return undefined
    if (result === undefined || compareScalars(bound, result) * (side === 'min' ? -1 : 1) > 0) result = bound
  }
  return result
}
