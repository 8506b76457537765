// A predicate bound to a schema. It is plain data, so it can be sent to another thread.
import type { DataType } from '../common/data-type.ts'
import { type FieldPath, pathKey } from '../common/field-path.ts'
import { compareScalars } from '../common/statistics.ts'
import type { Condition } from './condition.ts'
import type { ValueOperation } from './predicate.ts'

/**
 * Every NOT has been moved down into a test. That leaves one question to ask of any part, whether it is true:
 * false and unknown never need telling apart.
 */
export type Filter = Junction | Test

/** No part is a junction of the same kind. */
export interface Junction {
  readonly kind: 'and' | 'or'
  readonly parts: readonly Filter[]
}

export interface Test {
  readonly kind: 'test'
  readonly column: string
  /** From the column to the values that are checked. */
  readonly route: readonly Step[]
  /** Where the route ends. Inside a variant it goes as far as object keys lead. */
  readonly path: FieldPath
  readonly type: DataType
  /** `path` itself or, for a group, the leaf below it that is read to learn of the group's nulls. */
  readonly leaf: FieldPath
  readonly check: Check
  /** NOT any(...): true for exactly the rows where the rest of the test is not. */
  readonly inverted: boolean
  readonly text: string
}

export type Step =
  | { readonly kind: 'field'; readonly name: string }
  /** To every item of a list or value of a map, of which one must pass. */
  | { readonly kind: 'each' }
  | Lookup
  | VariantStep

export interface Lookup {
  readonly kind: 'lookup'
  readonly key: Condition
  readonly keyPath: FieldPath
  readonly keyType: DataType
}

/** Always the last step. */
export interface VariantStep {
  readonly kind: 'variant'
  /** Object keys and array positions. */
  readonly keys: readonly (string | number)[]
  /** Whether arrays on the way are searched, as any() asks. */
  readonly each: boolean
}

export type Check = Condition | NullCheck | VariantCheck

export interface NullCheck {
  readonly kind: 'null'
  readonly negated: boolean
}

/** Becomes a condition only once a value's type is known. */
export interface VariantCheck {
  readonly kind: 'variant'
  readonly operation: ValueOperation
  readonly negated: boolean
}

const PARTS_SHOWN = 20

/** A range of `a` that `b` tightens is dropped, so a threshold that moves with every batch stays a single test. */
export function conjoin(a: Filter | undefined, b: Filter): Filter {
  if (!a) return b
  const [earlier, added] = [a, b].map(filter => (filter.kind === 'and' ? filter.parts : [filter]))
  return { kind: 'and', parts: [...earlier.filter(wide => !added.some(part => tightens(part, wide))), ...added] }
}

function tightens(narrow: Filter, wide: Filter): boolean {
  if (!isPlainRange(narrow) || !isPlainRange(wide) || pathKey(narrow.path) !== pathKey(wide.path)) return false
  const [inner, outer] = [narrow.check, wide.check]
  if (compareScalars(inner.low, outer.low) < 0 || (inner.nan && !outer.nan)) return false
  return outer.high === undefined || (inner.high !== undefined && compareScalars(inner.high, outer.high) <= 0)
}

/** Whether it passes the rows whose one value at its path lies in a range. */
function isPlainRange(filter: Filter): filter is Test & { check: { kind: 'range' } } {
  if (filter.kind !== 'test' || filter.inverted || filter.check.kind !== 'range') return false
  return !filter.check.negated && filter.route.every(step => step.kind === 'field')
}

/** One or more filters that all hold exactly when this one does. */
export function conjunctsOf(filter: Filter): Filter[] {
  return filter.kind === 'and' && filter.parts.length > 0 ? [...filter.parts] : [filter]
}

/** One line in the style of filter text, with long lists and chains cut short. */
export function describeFilter(filter: Filter): string {
  if (filter.kind === 'test') return filter.text
  const { kind, parts } = filter
  if (parts.length === 0) return kind === 'and' ? 'TRUE' : 'FALSE'
  const shown = parts
    .slice(0, PARTS_SHOWN)
    .map(part => (part.kind === 'test' ? part.text : `(${describeFilter(part)})`))
  if (parts.length > PARTS_SHOWN) shown.push(`... ${parts.length - PARTS_SHOWN} more`)
  return shown.join(` ${kind.toUpperCase()} `)
}

/** The leaves that evaluating the filter needs, each once. */
export function filterPaths(filter: Filter): FieldPath[] {
  return distinct(testsOf(filter).flatMap(test => [...lookupsOf(test).map(lookup => lookup.keyPath), test.leaf]))
}

export function testsOf(filter: Filter): Test[] {
  return filter.kind === 'test' ? [filter] : filter.parts.flatMap(testsOf)
}

export function lookupsOf(test: Test): Lookup[] {
  return test.route.filter(step => step.kind === 'lookup')
}

export function distinct(paths: readonly FieldPath[]): FieldPath[] {
  return [...new Map(paths.map(path => [pathKey(path), path])).values()]
}

/** Whether the test passes when the value at step `from` is null. A null list has no element that could. */
export function passesNull({ check, route }: Test, from: number): boolean {
  return check.kind === 'null' && !check.negated && !route.some((step, i) => i >= from && step.kind === 'each')
}
