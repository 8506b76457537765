// Compares what a file says of a page or a chunk with what it holds. Each check returns its problems as messages.
import { compareScalars, type Scalar } from '../../common/statistics.ts'
import type { ColumnIndex } from '../../format/column-index.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import { boundOf, boundValue } from '../stated-bounds.ts'
import { asSigned, type MinMax, type ValueCounts } from './value-counts.ts'

const SHOWN_LENGTH = 60

interface StatedBounds {
  readonly min?: Uint8Array
  readonly max?: Uint8Array
  readonly minExact?: boolean
  readonly maxExact?: boolean
}

export function showValue({ type }: ParquetType, value: Scalar): string {
  const text = String(boundValue(type, value))
  const short = text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH).replace(/\p{Cs}$/u, '')}…` : text
  return typeof value === 'object' ? `"${short}"` : short
}

/**
 * Checks that the stated bounds hold the values. A bound may be loose unless it is marked exact, and a NaN bound is
 * ignored.
 */
export function checkBounds(node: ParquetType, stated: StatedBounds, actual: MinMax): string[] {
  return (['min', 'max'] as const).flatMap(side => {
    const bytes = stated[side]
    const value = actual[side]
    if (!bytes || value === undefined) return []
    const name = side === 'min' ? 'minimum' : 'maximum'
    const bound = boundOf(node, bytes)
    if (bound === undefined) return [`the ${name} is not a value of the column's type`]
    if (Number.isNaN(bound)) return []
    const slack = compareScalars(bound, value) * (side === 'min' ? -1 : 1)
    if (slack === 0 || (slack > 0 && !stated[`${side}Exact`])) return []
    const given = `the ${name} is given as ${slack > 0 ? 'exactly ' : ''}${showValue(node, bound)}`
    return [`${given}, but is ${showValue(node, value)}`]
  })
}

/** Whether deprecated bounds hold under signed comparison, by which the format defines them for every type. */
export function holdsAsSigned(node: ParquetType, stated: StatedBounds, signed: MinMax): boolean {
  const [min, max] = [stated.min, stated.max].map(bytes => bytes && boundOf(node, bytes))
  if (min === undefined || max === undefined || signed.min === undefined || signed.max === undefined) return false
  return compareScalars(asSigned(min), signed.min) <= 0 && compareScalars(asSigned(max), signed.max) >= 0
}

/**
 * Checks a stated null count; a negative one means unknown. Writers disagree on whether null and empty lists count, so
 * both readings pass.
 */
export function checkNullCount(stated: number | undefined, { nulls, emptyLists }: ValueCounts): string[] {
  if (stated === undefined || stated < 0 || stated === nulls || stated === nulls + emptyLists) return []
  const actual = emptyLists > 0 ? `${nulls}, or ${nulls + emptyLists} with null and empty lists` : nulls
  return [`the null count is given as ${stated}, but is ${actual}`]
}

/**
 * Whether a wrong null count can mislead no reader. Under a list the format does not say what is counted, so only "no
 * nulls" and "all nulls" can.
 */
export function isNullCountHarmless(
  node: ParquetType,
  stated: number,
  { values, nulls, emptyLists }: ValueCounts,
): boolean {
  return node.repetitionLevel > 0 && stated > 0 && stated < values + nulls + emptyLists
}

export function checkNanCount(stated: number | undefined, { nans }: ValueCounts): string[] {
  if (stated === undefined || stated < 0 || stated === nans) return []
  return [`the NaN count is given as ${stated}, but is ${nans}`]
}

export function checkBoundaryOrder(node: ParquetType, index: ColumnIndex): string[] {
  const { boundaryOrder, nullPages, minValues, maxValues } = index
  if (boundaryOrder !== 'ASCENDING' && boundaryOrder !== 'DESCENDING') return []
  const direction = boundaryOrder === 'ASCENDING' ? 1 : -1
  const isSorted = (list: readonly Uint8Array[]): boolean =>
    list
      .flatMap((bytes, page) => (nullPages[page] ? [] : [boundOf(node, bytes) ?? Number.NaN]))
      .filter(bound => !Number.isNaN(bound))
      .every((bound, i, bounds) => i === 0 || compareScalars(bound, bounds[i - 1]) * direction >= 0)
  if (isSorted(minValues) && isSorted(maxValues)) return []
  return [`the pages' bounds are said to be ${boundaryOrder.toLowerCase()}, but are not`]
}
