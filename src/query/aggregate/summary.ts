// Answers for a partition from its statistics, where they are exact and put all of its rows in one group.
import { type DataType, isVariableWidth } from '../../common/data-type.ts'
import { compareScalars, type LeafStatistics, type Scalar } from '../../common/statistics.ts'
import type { Partition } from '../../scan/provider.ts'
import { bytesVector, emptyOrNullVector, fixedVector } from '../../vectors/create.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { Summary } from './aggregator.ts'
import type { Aggregation, Key, Value } from './bind.ts'
import { inOneBucket, integerVector } from './buckets.ts'
import { fitsWord, isFloating, vectorOfWords } from './words.ts'

/** Whether statistics can hold all that the aggregation's values need. */
export function canSummarise({ values, lists }: Aggregation): boolean {
  return values.every(
    ({ op, input }) => !input || (/^(count|min|max)$/.test(op) && input.lists.length === lists.length),
  )
}

/** For a partition whose rows all pass the filter. Undefined where it must be read. */
export async function summarise(aggregation: Aggregation, partition: Partition): Promise<Summary | undefined> {
  const { keys, values, lists } = aggregation
  if (aggregation.leaves.length === 0)
    return { keys: [], slots: partition.numRows, values: values.map(() => ({ nulls: 0 })) }
  // No statistics say how many items the deleted rows had.
  if (lists.length > 0 && partition.deleted) return undefined
  const statisticsOf = await partition.statistics()
  const keyVectors = keys.map(key => keyOf(key, statisticsOf(key.input.path) ?? {}))
  if (keyVectors.includes(undefined)) return undefined
  const innermost = [...keys, ...values].flatMap(({ input }) => (input?.lists.length === lists.length ? [input] : []))
  const slots =
    lists.length === 0
      ? partition.numRows
      : innermost.map(({ path }) => statisticsOf(path)?.valueCount).find(count => count !== undefined)
  const answers = values.map(value => answerOf(value, (value.input && statisticsOf(value.input.path)) ?? {}, slots))
  if (answers.includes(undefined) || (slots === undefined && values.length === 0)) {
    return undefined
  }
  // Without a count of the items there are only extremes, and those show that there is at least one item.
  return { keys: keyVectors as Vector[], slots: slots ?? 1, values: answers as Summary['values'] }
}

function keyOf({ input: { type }, bucket }: Key, statistics: LeafStatistics): Vector | undefined {
  const { min, max, nullCount, valueCount, nanCount } = statistics
  if (nullCount !== undefined && nullCount === valueCount) return emptyOrNullVector(type, 1)
  if (nullCount !== 0 || min === undefined || max === undefined || (isFloating(type) && nanCount !== 0))
    return undefined
  return compareScalars(min, max) === 0 || (bucket && inOneBucket(bucket, min, max)) ? vectorOf(type, min) : undefined
}

function answerOf(
  { op, input }: Value,
  statistics: LeafStatistics,
  slots: number | undefined,
): Summary['values'][number] | undefined {
  const nulls = input ? statistics.nullCount : 0
  const isCounted = nulls !== undefined && slots !== undefined
  if (op === 'count' || (isCounted && nulls === slots)) return isCounted ? { nulls } : undefined
  const type = input?.type as DataType
  const bound = statistics[op as 'min' | 'max']
  if (bound === undefined || !statistics.exact) return undefined
  // The bounds of floats leave out NaN, and do not tell which zero occurs.
  if (isFloating(type) && (bound === 0 || (op === 'max' && statistics.nanCount !== 0))) return undefined
  return { nulls: isCounted ? nulls : 0, extreme: vectorOf(type, bound) }
}

function vectorOf(type: DataType, value: Scalar): Vector {
  if (typeof value === 'object') {
    return isVariableWidth(type)
      ? bytesVector(type, Int32Array.of(0, value.length), value)
      : fixedVector(type, 1, value)
  }
  if (!fitsWord(type)) return integerVector({ length: 1, nullCount: 0 }, type, 'A bound', () => BigInt(value))
  const word = isFloating(type) ? Float64Array.of(Number(value)) : BigInt64Array.of(BigInt(value))
  return vectorOfWords(type, word, undefined)
}
