// A predicate bound to a schema. It is plain data, so it can be sent to another thread.
import type { DataType } from '../common/data-type.ts'
import { type FieldPath, pathKey } from '../common/field-path.ts'
import { compareScalars } from '../common/statistics.ts'
import type { Condition } from './condition.ts'
import type { Comparison, ValueOperation } from './operators.ts'

/**
 * A tree of ANDs and ORs over tests, with every NOT moved down into a test. So it only matters whether a part is true:
 * false and unknown never need telling apart.
 */
export type Filter = Junction | Test | ColumnPair | AnyElement

/** An AND or an OR. No part is a junction of the same kind. */
export interface Junction {
  readonly kind: 'and' | 'or'
  readonly parts: readonly Filter[]
}

/** A comparison of two values of one row or element. Each part is the test that one of them is not null. */
export interface ColumnPair {
  readonly kind: 'pair'
  readonly parts: readonly Test[]
  readonly op: Comparison
  readonly negated: boolean
  readonly text: string
}

/** An any() of more than one test, whose only part must hold for one element. Its lists lie on one chain. */
export interface AnyElement {
  readonly kind: 'any'
  readonly parts: readonly Filter[]
  readonly inverted: boolean
  readonly text: string
}

/** One check on the values at one path. */
export interface Test {
  readonly kind: 'test'
  readonly column: string
  /** The steps from the column to the values that are checked. */
  readonly route: readonly RouteStep[]
  /** The path at which the route ends. Inside a variant, the path goes as far as object keys lead. */
  readonly path: FieldPath
  readonly type: DataType
  /** `path` itself or, for a group, the leaf below it that is read to learn of the group's nulls. */
  readonly leaf: FieldPath
  readonly check: Check
  /** NOT any(...): true for exactly the rows where the rest of the test is not. */
  readonly inverted: boolean
  readonly text: string
}

export type RouteStep =
  | { readonly kind: 'field'; readonly name: string }
  /** Steps to every item of a list or value of a map, of which one must pass. */
  | { readonly kind: 'each' }
  /** Steps to one item of a list, which counts from the end if `index` is negative. */
  | { readonly kind: 'item'; readonly index: number }
  /** Steps to the length of a list or map. It is the last step, and adds nothing to the path. */
  | { readonly kind: 'length' }
  | LookupStep
  | VariantStep

interface LookupStep {
  readonly kind: 'lookup'
  readonly key: Condition
  readonly keyPath: FieldPath
  readonly keyType: DataType
}

/** A path inside a variant. Always the last step of a route. */
export interface VariantStep {
  readonly kind: 'variant'
  /** Object keys and array positions. */
  readonly keys: readonly (string | number)[]
  /** Whether arrays on the way are searched, as any() asks. */
  readonly each: boolean
}

export type Check = Condition | NullCheck | VariantCheck

interface NullCheck {
  readonly kind: 'null'
  readonly negated: boolean
}

/** An operation on a value in a variant. It becomes a Condition only once that value's type is known. */
export interface VariantCheck {
  readonly kind: 'variant'
  readonly operation: ValueOperation
  readonly negated: boolean
}

const PARTS_SHOWN = 20

/** Returns `a AND b`, less the ranges of `a` that `b` tightens, so a threshold that keeps moving stays one test. */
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

/** Whether the filter passes exactly the rows whose one value at its path lies in a range. */
function isPlainRange(filter: Filter): filter is Test & { check: { kind: 'range' } } {
  if (filter.kind !== 'test' || filter.inverted || filter.check.kind !== 'range') return false
  return !filter.check.negated && filter.route.every(step => step.kind === 'field')
}

/** Prints a filter on one line in the style of filter text, with long lists and chains cut short. */
export function describeFilter(filter: Filter): string {
  if ('text' in filter) return filter.text
  const { kind, parts } = filter
  if (parts.length === 0) return kind === 'and' ? 'TRUE' : 'FALSE'
  const shown = parts.slice(0, PARTS_SHOWN).map(part => ('text' in part ? part.text : `(${describeFilter(part)})`))
  if (parts.length > PARTS_SHOWN) shown.push(`... ${parts.length - PARTS_SHOWN} more`)
  return shown.join(` ${kind.toUpperCase()} `)
}

/** The leaves that evaluating the filter needs, each once. */
export function filterPaths(filter: Filter): FieldPath[] {
  return distinctPaths(testsOf(filter).flatMap(test => [...lookupsOf(test).map(lookup => lookup.keyPath), test.leaf]))
}

export function testsOf(filter: Filter): Test[] {
  return filter.kind === 'test' ? [filter] : filter.parts.flatMap(testsOf)
}

/** How many steps of the test's route lead to the elements of its innermost list or map. */
export function stepsToElements({ route }: Test): number {
  return route.map(step => step.kind).lastIndexOf('each') + 1
}

export function lookupsOf(test: Test): LookupStep[] {
  return test.route.filter(step => step.kind === 'lookup')
}

export function distinctPaths(paths: readonly FieldPath[]): FieldPath[] {
  return [...new Map(paths.map(path => [pathKey(path), path])).values()]
}
