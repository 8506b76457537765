// What judging and evaluating ask of extended/, the code that only some filters need. It is loaded by prepare.ts.
import type { DataType } from '../common/data-type.ts'
import type { Box, Edges, Scalar, StatisticsLookup, Verdict } from '../common/statistics.ts'
import type { AnyBytesVector, ListVector, MapVector, VariantVector, Vector } from '../vectors/vector.ts'
import type { BoxCondition, Condition, MemberSet, PatternCondition, ValueSet } from './condition.ts'
import type {
  AnyElement,
  Check,
  ColumnPair,
  Filter,
  Junction,
  RouteStep,
  Test,
  VariantCheck,
  VariantStep,
} from './filter.ts'

export type ColumnLookup = (name: string) => Vector
export type FilterEvaluator = (filter: Filter, column: ColumnLookup, numRows: number) => Uint8Array
export type TestEvaluator = (test: Test, vector: Vector) => Uint8Array
export type RouteEvaluator = (test: Test, at: number, vector: Vector) => Uint8Array

export interface Extension {
  follow(vector: Vector, step: RouteStep): Vector
  judgePair(pair: ColumnPair, statistics: StatisticsLookup): Verdict
  matchBox(condition: BoxCondition, vector: AnyBytesVector): Uint8Array
  matchConjunction(and: Junction, column: ColumnLookup, numRows: number, evaluate: FilterEvaluator): Uint8Array
  matchElements(filter: AnyElement, column: ColumnLookup, numRows: number, evaluateTest: TestEvaluator): Uint8Array
  matchItems(test: Test, at: number, group: ListVector | MapVector, evaluateRoute: RouteEvaluator): Uint8Array
  matchByteMembers(set: MemberSet, vector: Vector): Uint8Array
  matchMembers(set: MemberSet, values: ArrayBufferView, width: number): Uint8Array
  matchOtherWidth(values: ArrayBufferView, width: number, low: Scalar, high: Scalar): Uint8Array
  matchPair(pair: ColumnPair, column: ColumnLookup): Uint8Array
  matchPattern(pattern: PatternCondition, vector: Vector): Uint8Array
  matchVariants(test: Test, step: VariantStep, vector: VariantVector): Uint8Array
  mayMeet(extent: Box, box: Box, edges: Edges): boolean
  mergedParts(junction: Junction): readonly Filter[]
  variantCondition(check: VariantCheck, type: DataType): Condition | undefined
  widenHalves(halves: Uint16Array): Float32Array
}

/** Empty until `prepareFilter` has been awaited for a filter that needs it. */
export const extension = {} as Extension

/** Whether a set is tested by hashing. Up to 6 members, one pass for each member is faster. */
export function isHashed(set: Check | ValueSet): boolean {
  return set.kind === 'members' && set.values.length > 6
}

/** A junction of more parts than this has its equalities on one column merged into a set. */
const MANY_PARTS = 16

export function partsToTest(junction: Junction): readonly Filter[] {
  return junction.parts.length > MANY_PARTS ? extension.mergedParts(junction) : junction.parts
}

const EXTENDED_CHECKS = /box|pattern|variant/
/** The kinds of number that take neither 4 nor 8 bytes. */
const OTHER_WIDTHS = /decimal|8|16/

/** Whether judging or evaluating the filter calls on the extension. */
export function isExtended(filter: Filter): boolean {
  if (filter.kind !== 'test')
    return 'text' in filter || filter.parts.length > MANY_PARTS || filter.parts.some(isExtended)
  const { check, route, type } = filter
  return (
    isHashed(check) ||
    EXTENDED_CHECKS.test(check.kind) ||
    OTHER_WIDTHS.test(type.kind) ||
    route.some(step => step.kind !== 'field')
  )
}
