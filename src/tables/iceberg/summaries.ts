// What a manifest list says of a column: the range of the partition values that a manifest's files have for it.
import type { DataType } from '../../common/data-type.ts'
import { compareScalars, type LeafStatistics, type Scalar } from '../../common/statistics.ts'
import { isFloat } from '../../filter/domain.ts'
import type { Probe } from '../../filter/judge.ts'
import type { JsonObject } from '../encodings/json.ts'
import type { TableLeaf } from '../table.ts'
import type { ManifestSummary } from './manifests.ts'
import { tighter } from './statistics.ts'
import { bucketTest, keepsNulls, resultTypeOf, sourceBounds } from './transforms.ts'
import { decodeBound } from './values.ts'

export function summaryStatistics({ spec, partitions }: ManifestSummary, leaf: TableLeaf): LeafStatistics {
  const { id, type } = leaf[leaf.length - 1]
  let known: LeafStatistics = {}
  for (let i = 0; i < spec.length; i++) {
    const { sourceId, transform } = spec[i]
    if (sourceId !== id || !keepsNulls(transform)) continue
    const summary = partitions[i]
    const range = rangeOf(summary, transform, type)
    const { min, max } = range ? sourceBounds(transform, range.min, range.max, type) : known
    known = {
      min: tighter(known.min, min, 1),
      max: tighter(known.max, max, -1),
      nullCount: summary.contains_null === false ? 0 : known.nullCount,
      nanCount: summary.contains_nan === false && range && isFloat(type) ? 0 : known.nanCount,
    }
  }
  return known
}

/** Rules out the values that hash to buckets outside the manifest's range. */
export function summaryProbe({ spec, partitions }: ManifestSummary, leaf: TableLeaf): Probe | undefined {
  const { id, type } = leaf[leaf.length - 1]
  const at = spec.findIndex(({ sourceId, transform }) => sourceId === id && transform.startsWith('bucket'))
  const range = at < 0 ? undefined : rangeOf(partitions[at], spec[at].transform, type)
  const mayContain = range && bucketTest(spec[at].transform, range.min, range.max, type)
  return mayContain && { mayContain }
}

/** The lowest and the highest partition value, if the summary has both and they are in order. */
function rangeOf(
  summary: JsonObject,
  transform: string,
  sourceType: DataType,
): { min: Scalar; max: Scalar } | undefined {
  const type = resultTypeOf(transform, sourceType)
  const min = decodeBound(summary.lower_bound, type)
  const max = decodeBound(summary.upper_bound, type)
  if (min === undefined || max === undefined || Number.isNaN(min) || Number.isNaN(max)) return undefined
  // Java orders UUIDs as signed numbers, which turns the bounds round where that order differs.
  return compareScalars(min, max) <= 0 ? { min, max } : undefined
}
