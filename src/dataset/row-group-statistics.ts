import { type DataType, isVariableWidth } from '../common/data-type.ts'
import { type FieldPath, leavesOf } from '../common/field-path.ts'
import { onDemand } from '../common/on-demand.ts'
import type { LeafStatistics, Scalar } from '../common/statistics.ts'
import { canConvert, isNumeric } from '../compute/compatibility.ts'
import type { RowGroupChunks } from '../reader/row-group-chunks.ts'
import { nodeAt } from '../schema/build.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import type { FileView } from './file-view.ts'
import { chunkStatistics } from './statistics/trust.ts'

const TICKS_PER_SECOND = { ms: 1000n, us: 1_000_000n, ns: 1_000_000_000n }

interface DescribedRowGroup {
  readonly view: FileView
  readonly numRows: number
  readonly chunks: RowGroupChunks
}

const loadSpecial = /* @__PURE__ */ onDemand('filters', () => import('./statistics/special.ts'))
const hasSpecialLeaves = new WeakMap<ParquetType, boolean>()

type SpecialStatistics = Awaited<ReturnType<typeof loadSpecial>> | undefined

/** Loads the code for the statistics of geometries and variants, if the file has either. */
export async function specialStatisticsOf({ file: { root, footer } }: FileView): Promise<SpecialStatistics> {
  if (!hasSpecialLeaves.has(root)) {
    const leaves = leavesOf([{ name: '', type: root.type, nullable: false }])
    hasSpecialLeaves.set(
      root,
      leaves.some(({ field }) => /^(geo|variant)/.test(field.type.kind)),
    )
  }
  return hasSpecialLeaves.get(root) || footer.keyValues.has('geo') ? loadSpecial() : undefined
}

/** What a row group's metadata says of a leaf of the dataset's schema. */
export function findStatistics(
  group: DescribedRowGroup,
  path: FieldPath,
  special: SpecialStatistics,
): LeafStatistics | undefined {
  const { view, numRows } = group
  const { root, footer } = view.file
  const folder = view.schema.folders.get(path[0])
  if (folder) return folder.statistics(view.index, numRows)
  const statisticsOf = (leaf: ParquetType): LeafStatistics =>
    chunkStatistics(footer, leaf, group.chunks.chunkOf(leaf), numRows)
  const node = nodeAt(root, path)
  const { field, isRepeated } = view.fieldAt(path)
  if (!field) return special?.shreddedStatistics(root, path, statisticsOf)
  const conversion = view.conversions?.at(path)
  if (conversion) {
    const { bound } = conversion
    if (!bound || !node?.leaf) return undefined
    const { min, max, exact, valueCount, nullCount } = statisticsOf(node)
    const [low, high] = [min, max].map(value => (value === undefined ? value : bound(value as number | bigint)))
    // Without its bounds the column is read, and a value that cannot be converted is reported.
    const bounds = low !== undefined && high !== undefined && { min: low, max: high, exact }
    return { ...bounds, valueCount, nullCount, nanCount: node.type.kind.startsWith('float') ? undefined : 0 }
  }
  // A field that the file lacks is null in every row, unless what it lacks is a conflict that reading must report.
  if (!node) return isRepeated || !endsAtStruct(root, path) ? undefined : { valueCount: numRows, nullCount: numRows }
  if (!node.leaf || !canConvert(node.type, field.type)) return undefined
  const statistics = statisticsOf(node)
  if (special && isVariableWidth(node.type) && node.type.kind !== 'string') {
    const extent =
      special.storedExtent(node, group.chunks.chunkOf(node)) ?? special.coveredExtent(view.file, node, statisticsOf)
    if (extent) return { ...statistics, extent }
  }
  if (view.exactLeafAt(path)) return statistics
  const widen = (bound?: Scalar): Scalar | undefined =>
    bound === undefined ? bound : widened(bound, node.type, field.type)
  return { ...statistics, min: widen(statistics.min), max: widen(statistics.max) }
}

/** Whether the last stored node on the way to a missing one is a struct. */
function endsAtStruct(root: ParquetType, path: FieldPath): boolean {
  const parent = path.slice(0, -1)
  const node = nodeAt(root, parent)
  return node ? node.type.kind === 'struct' : endsAtStruct(root, parent)
}

/** A bound in the form of the type that its column is read as; undefined where that would not be exact. */
function widened(bound: Scalar, from: DataType, to: DataType): Scalar | undefined {
  if (typeof bound === 'object') return undefined
  if (isNumeric(from)) return to.kind === 'int64' || to.kind === 'uint64' ? BigInt(bound) : Number(bound)
  if (from.kind === 'decimal' && to.kind === 'decimal') return BigInt(bound) * 10n ** BigInt(to.scale - from.scale)
  if (from.kind !== 'timestamp' || to.kind !== 'timestamp') return undefined
  const factor = TICKS_PER_SECOND[to.unit] / TICKS_PER_SECOND[from.unit]
  return factor > 0n ? BigInt(bound) * factor : undefined
}
