// Where a value falls in a set of values.
import { compareScalars, type Scalar } from '../common/statistics.ts'
import type { MemberSet, ValueRange, ValueSet } from './condition.ts'

/** Whether `value` is past the range's upper end. */
export function isAbove(value: Scalar, { high }: ValueRange): boolean {
  return high !== undefined && compareScalars(value, high) >= (typeof high === 'object' ? 0 : 1)
}

/** The position of the first member that is not below `value`. */
export function lowerBound({ values }: MemberSet, value: Scalar): number {
  let from = 0
  for (let to = values.length; from < to; ) {
    const middle = (from + to) >>> 1
    if (compareScalars(values[middle], value) < 0) from = middle + 1
    else to = middle
  }
  return from
}

export function contains(set: ValueSet, value: Scalar): boolean {
  if (Number.isNaN(value)) return set.nan === true
  if (set.kind === 'range') return compareScalars(value, set.low) >= 0 && !isAbove(value, set)
  const at = lowerBound(set, value)
  return at < set.values.length && compareScalars(set.values[at], value) === 0
}
