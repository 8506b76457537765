import type { DataType } from '../common/data-type.ts'
import { type FieldPath, leavesOf } from '../common/field-path.ts'
import { countRows } from '../common/row-ranges.ts'
import { compareScalars, type LeafStatistics, type Scalar } from '../common/statistics.ts'
import { formatPath } from '../schema/format-path.ts'
import { dryRun } from './dry-run.ts'
import type { ScanPlan } from './plan.ts'
import { statisticsUnder } from './prune.ts'

/** What metadata and indexes tell of a scan's result. */
export interface Estimate {
  /** No more rows than this are returned. */
  readonly rows: number
  /** About how many bytes those rows take as vectors. */
  readonly bytes: number
  /** Whether `rows` is exactly the number returned. */
  readonly exact: boolean
  /** An estimate for each selected leaf. */
  readonly columns: readonly ColumnEstimate[]
}

/** What statistics tell of one leaf of a scan's result. */
export interface ColumnEstimate {
  /** The leaf's dotted path. */
  readonly path: string
  /** No value but null and NaN is below this. Decimals are unscaled, and times are the vector's integers. */
  readonly min?: Bound
  /** No value but null and NaN is above this. It has the same form as `min`. */
  readonly max?: Bound
  /** Both bounds occur in the result. */
  readonly boundsExact: boolean
  /** No more nulls than this are returned. */
  readonly nullCount?: number
  /** Whether `nullCount` is exactly the number returned. */
  readonly nullCountExact: boolean
}

export type Bound = boolean | number | bigint | string | Uint8Array

/** `keep` gives how many rows a query returns of so many, where one chooses among the plan's. */
export async function estimate(plan: ScanPlan, keep = (rows: number) => rows): Promise<Estimate> {
  const { outcomes, skip } = await dryRun(plan)
  const left = outcomes.filter(({ candidates }) => candidates.length > 0)
  let candidates = 0
  let certain = 0
  let bytes = 0
  for (const outcome of left) {
    const rows = countRows(outcome.candidates)
    candidates += rows
    certain += outcome.certainRows
    bytes += (outcome.partition.size(plan.fields).decoded * rows) / outcome.partition.numRows
  }
  const returned = (rows: number): number => keep(Math.min(plan.limit, Math.max(0, rows - skip)))
  const rows = returned(candidates)
  const isWhole = rows === candidates && left.every(({ partition, certainRows }) => certainRows === partition.numRows)
  const lookups = await Promise.all(left.map(({ partition }) => statisticsUnder(plan, partition)))
  const summarise = (path: FieldPath, type: DataType): ColumnEstimate => {
    const parts = lookups.map(lookup => lookup(path) ?? {})
    return { path: formatPath(plan.fields, path), ...combine(parts, type, isWhole) }
  }
  return {
    rows,
    bytes: rows && Math.ceil((bytes * rows) / candidates),
    exact: rows === returned(certain),
    columns: leavesOf(plan.fields).map(({ path, field }) => summarise(path, field.type)),
  }
}

function combine(parts: readonly LeafStatistics[], type: DataType, isWhole: boolean): Omit<ColumnEstimate, 'path'> {
  const filled = parts.filter(({ nullCount, valueCount }) => nullCount === undefined || nullCount !== valueCount)
  const bound = (side: 'min' | 'max', sign: number): Bound | undefined => {
    const values = filled.map(part => part[side])
    if (values.length === 0 || values.includes(undefined)) return undefined
    return publicBound(
      (values as Scalar[]).reduce((a, b) => (sign * compareScalars(a, b) <= 0 ? a : b)),
      type,
    )
  }
  const [min, max] = [bound('min', 1), bound('max', -1)]
  const hasCounts = parts.every(part => part.nullCount !== undefined)
  const nullCount = hasCounts ? parts.reduce((sum, part) => sum + (part.nullCount as number), 0) : undefined
  return {
    min,
    max,
    boundsExact: isWhole && min !== undefined && max !== undefined && filled.every(part => part.exact),
    nullCount,
    nullCountExact: hasCounts && (isWhole || nullCount === 0),
  }
}

function publicBound(value: Scalar, { kind }: DataType): Bound {
  if (kind === 'boolean') return value === 1
  if (typeof value !== 'object') return value
  try {
    if (kind === 'string') return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(value)
  } catch {
    // A bound that was cut short may end inside a character, and then stays bytes.
  }
  return new Uint8Array(value)
}
