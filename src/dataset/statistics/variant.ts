// Statistics of a path inside a variant, from the column that it is shredded into.
import type { FieldPath } from '../../common/field-path.ts'
import type { LeafStatistics } from '../../common/statistics.ts'
import { nodeAt } from '../../schema/build.ts'
import { findByName } from '../../schema/find-by-name.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'

/** The `typed_value` leaf for a path that goes on into a variant, and the `value` beside it. */
export function shreddedColumns(
  root: ParquetType,
  path: FieldPath,
): { typed: ParquetType; value?: ParquetType } | undefined {
  const depth = path.findIndex((_, i) => nodeAt(root, path.slice(0, i))?.type.kind === 'variant')
  if (depth < 0) return undefined
  let slot = nodeAt(root, path.slice(0, depth))
  for (const key of path.slice(depth)) {
    const object: ParquetType | undefined = slot && findByName(slot.children, 'typed_value')
    slot = object?.type.kind === 'struct' ? findByName(object.children, key) : undefined
  }
  const typed = slot && findByName(slot.children, 'typed_value')
  return slot && typed?.leaf && { typed, value: findByName(slot.children, 'value') }
}

/** The typed column's statistics, which hold for the path only where no row has fallen back to `value`. */
export function shreddedStatistics(
  root: ParquetType,
  path: FieldPath,
  statisticsOf: (leaf: ParquetType) => LeafStatistics,
): LeafStatistics | undefined {
  const { typed, value } = shreddedColumns(root, path) ?? {}
  if (!typed) return undefined
  if (value) {
    const { valueCount, nullCount } = value.leaf ? statisticsOf(value) : ({} as LeafStatistics)
    if (nullCount === undefined || nullCount !== valueCount) return undefined
  }
  return { ...statisticsOf(typed), type: typed.type }
}
