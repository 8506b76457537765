// What a manifest entry says of a column: its metrics, narrowed by the partition values made from it.
import { compareScalars, type LeafStatistics, type Scalar } from '../../common/statistics.ts'
import type { Probe } from '../../filter/judge.ts'
import { IntegerMap } from '../encodings/avro-values.ts'
import { countOf } from '../encodings/json.ts'
import type { TableLeaf } from '../table.ts'
import { type ManifestEntry, partitionValueOf } from './manifests.ts'
import { bucketTest, sourceStatistics } from './transforms.ts'
import { decodeBound } from './values.ts'

/** An entry's metric for a column, such as its value in `lower_bounds`. */
export function metricOf({ file }: ManifestEntry, metric: string, id: number): unknown {
  const map = file[metric]
  return map instanceof IntegerMap ? map.get(id) : undefined
}

export function entryStatistics(entry: ManifestEntry, leaf: TableLeaf): LeafStatistics {
  const { id, type } = leaf[leaf.length - 1]
  let known = metricsOf(entry, leaf)
  for (const field of entry.spec) {
    const implied = field.sourceId === id && sourceStatistics(field.transform, partitionValueOf(entry, field), type)
    if (!implied) continue
    // Statistics with a count of values are those of a constant, to which nothing can be added.
    if (implied.valueCount !== undefined) return implied
    known = {
      ...known,
      nullCount: 0,
      min: tighter(known.min, implied.min, 1),
      max: tighter(known.max, implied.max, -1),
    }
  }
  return known
}

/** The bound that lies further in the direction `inward`. */
export function tighter(a: Scalar | undefined, b: Scalar | undefined, inward: 1 | -1): Scalar | undefined {
  return a === undefined || (b !== undefined && inward * compareScalars(b, a) > 0) ? b : a
}

function metricsOf(entry: ManifestEntry, leaf: TableLeaf): LeafStatistics {
  const { id, type } = leaf[leaf.length - 1]
  const metric = (name: string): unknown => metricOf(entry, name, id as number)
  const min = decodeBound(metric('lower_bounds'), type)
  const max = decodeBound(metric('upper_bounds'), type)
  const valueCount = countOf(metric('value_counts'))
  const nullCount = countOf(metric('null_value_counts'))
  // Early writers let NaN into the bounds, which spoils the other bound too.
  const hasBounds = !Number.isNaN(min) && !Number.isNaN(max)
  // Some writers do not count the rows in which a struct above the leaf is null.
  const mayLackNulls = leaf.length > 1 && valueCount !== countOf(entry.file.record_count)
  return {
    min: hasBounds ? min : undefined,
    max: hasBounds ? max : undefined,
    valueCount,
    nullCount: mayLackNulls && nullCount !== valueCount ? undefined : nullCount,
    nanCount: type.kind === 'float32' || type.kind === 'float64' ? countOf(metric('nan_value_counts')) : undefined,
  }
}

/** Rules out the values that hash to other buckets than the file's. */
export function entryProbe(entry: ManifestEntry, leaf: TableLeaf): Probe | undefined {
  const { id, type } = leaf[leaf.length - 1]
  const tests = entry.spec.flatMap(field => {
    const bucket = field.sourceId === id ? partitionValueOf(entry, field) : undefined
    return bucketTest(field.transform, bucket, bucket, type) ?? []
  })
  return tests.length > 0 ? { mayContain: value => tests.every(test => test(value)) } : undefined
}
