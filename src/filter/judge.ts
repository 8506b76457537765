// Decides from statistics whether none, some or all rows pass a filter: for row groups, pages, partition folders and
// cached batches alike. No data is read, and a doubtful case is 'some'.
import type { DataType } from '../common/data-type.ts'
import type { FieldPath } from '../common/field-path.ts'
import {
  compareScalars,
  type LeafStatistics,
  type Scalar,
  type StatisticsLookup,
  type Verdict,
} from '../common/statistics.ts'
import type { Vector } from '../vectors/vector.ts'
import type { Condition, MemberSet, ValueSet } from './condition.ts'
import { isFloat } from './domain.ts'
import { extension, partsToTest } from './extension.ts'
import { distinctPaths, type Filter, lookupsOf, type Test, testsOf } from './filter.ts'
import { matchDictionary } from './match/leaf.ts'
import { isAbove, lowerBound } from './value-set.ts'

/** What a column chunk can tell of its values beyond statistics. */
export interface Probe {
  /** Asks the bloom filter. False proves that the value is absent. */
  mayContain?(value: Scalar): boolean
  /** The dictionary, if it holds every value that is not null. */
  dictionary?: Vector
}

export type ProbeLookup = (path: FieldPath) => Probe | undefined

/** Whether the test passes when the value at step `from` is null. A null list has no element that could. */
export function passesNull({ check, route }: Test, from: number): boolean {
  return check.kind === 'null' && !check.negated && !route.some((step, i) => i >= from && step.kind === 'each')
}

const OPPOSITE = { none: 'all', some: 'some', all: 'none' } as const

export function judge(filter: Filter, statistics: StatisticsLookup, probes?: ProbeLookup): Verdict {
  if (filter.kind === 'pair') return extension.judgePair(filter, statistics)
  if (filter.kind === 'test' || filter.kind === 'any') {
    let verdict: Verdict
    if (filter.kind === 'test') verdict = judgeTest(filter, statistics, probes)
    else verdict = judge(filter.parts[0], statistics, probes) === 'none' ? 'none' : 'some'
    return filter.inverted ? OPPOSITE[verdict] : verdict
  }
  const decisive = filter.kind === 'and' ? 'none' : 'all'
  let verdict: Verdict = OPPOSITE[decisive]
  for (const part of partsToTest(filter)) {
    const answer = judge(part, statistics, probes)
    if (answer === decisive) return answer
    if (answer === 'some') verdict = answer
  }
  return verdict
}

/** The leaves whose bloom filter (`equality`) or dictionary (`any`) could decide something. */
export function probedPaths(filter: Filter): { equality: FieldPath[]; any: FieldPath[] } {
  const asked = testsOf(filter).flatMap(test => [
    ...lookupsOf(test).map(({ keyPath, key }) => ({ path: keyPath, check: key })),
    ...(test.route.at(-1)?.kind === 'length' ? [] : [test]),
  ])
  const any = asked.filter(({ check }) => check.kind !== 'null' && check.kind !== 'variant')
  const equality = asked.filter(({ check }) => check.kind === 'members' && !check.nan)
  return { equality: distinctPaths(equality.map(({ path }) => path)), any: distinctPaths(any.map(({ path }) => path)) }
}

function judgeTest(test: Test, statistics: StatisticsLookup, probes: ProbeLookup | undefined): Verdict {
  // Whether each row has exactly one slot at the end of the route.
  let flat = true
  for (const [at, step] of test.route.entries()) {
    // Statistics say nothing of lengths, and do not count an item that is missing as a null.
    if (step.kind === 'length' || (step.kind === 'item' && passesNull(test, at))) return 'some'
    if (step.kind === 'lookup') {
      const keys = judgeValues(step.key, step.keyType, statistics(step.keyPath), probes?.(step.keyPath))
      const nullPasses = passesNull(test, at)
      if (keys === 'none' && !nullPasses) return 'none'
      // A missing key is a null that the counts of the values do not show.
      if (nullPasses) return keys === 'none' && flat ? 'all' : 'some'
    }
    if (step.kind === 'variant') {
      if (step.each || step.keys.some(key => typeof key === 'number')) return judgeWithoutStatistics(test)
    } else if (step.kind !== 'field') flat = false
  }
  const verdict = judgeSlots(test, statistics, probes)
  return flat || verdict === 'none' ? verdict : 'some'
}

/** Judges a test on a variant with no statistics, where only an empty IN list decides. */
function judgeWithoutStatistics({ check }: Test): Verdict {
  if (check.kind !== 'variant' || check.negated) return 'some'
  return check.operation.op === 'in' && check.operation.values.length === 0 ? 'none' : 'some'
}

/** How many of the slots at the end of the route pass, null ones included. */
function judgeSlots(test: Test, statistics: StatisticsLookup, probes: ProbeLookup | undefined): Verdict {
  const { check, path, leaf, type } = test
  const known = statistics(leaf)
  if (check.kind === 'null') {
    const nulls = judgeNulls(test, known)
    return check.negated ? OPPOSITE[nulls] : nulls
  }
  let verdict: Verdict
  if (check.kind !== 'variant') verdict = judgeValues(check, type, known, probes?.(path))
  else if (!known?.type) return judgeWithoutStatistics(test)
  else {
    const condition = extension.variantCondition(check, known.type)
    verdict = condition ? judgeValues(condition, known.type, known, undefined) : 'none'
  }
  return verdict === 'all' && known?.nullCount !== 0 ? 'some' : verdict
}

/** How many slots are null. */
function judgeNulls({ type, path, leaf, route }: Test, known: LeafStatistics | undefined): Verdict {
  if (type.kind === 'null') return 'all'
  if (!known) return 'some'
  // A variant's own nulls and the nulls at a path inside it are different things.
  if (type.kind === 'variant' && (route.at(-1)?.kind === 'variant') !== (known.type !== undefined)) return 'some'
  if (leaf.length === path.length && hasOnlyNulls(known)) return 'all'
  // A null group makes its leaf null too, unless a list between them leaves no slot at all.
  return known.nullCount === 0 && isFlatBelow(type, leaf.slice(path.length)) ? 'none' : 'some'
}

function isFlatBelow(type: DataType | undefined, steps: FieldPath): boolean {
  if (steps.length === 0) return true
  return type?.kind === 'struct' && isFlatBelow(type.fields.find(({ name }) => name === steps[0])?.type, steps.slice(1))
}

export function hasOnlyNulls({ valueCount, nullCount }: LeafStatistics): boolean {
  return valueCount === 0 || (valueCount !== undefined && nullCount === valueCount)
}

/** How many of the values that are not null pass. */
function judgeValues(condition: Condition, type: DataType, known: LeafStatistics = {}, probe?: Probe): Verdict {
  if (hasOnlyNulls(known)) return 'none'
  let verdict: Verdict
  if (condition.kind === 'box') {
    const { extent } = known
    verdict =
      extent?.edges === condition.edges && !extension.mayMeet(extent.box, condition.box, condition.edges)
        ? 'none'
        : 'some'
  } else if (condition.kind === 'pattern') {
    verdict = judgeBounds(condition.within, known, undefined) === 'none' ? 'none' : 'some'
  } else {
    const { valueCount, nullCount = 0, nanCount = 0 } = known
    const ofNans = condition.nan ? 'all' : 'none'
    verdict = nanCount > 0 && nanCount + nullCount === valueCount ? ofNans : judgeBounds(condition, known, probe)
    if (isFloat(type) && known.nanCount !== 0 && verdict !== ofNans) verdict = 'some'
  }
  if (condition.negated) verdict = OPPOSITE[verdict]
  if (verdict !== 'some' || !probe?.dictionary) return verdict
  const { count } = matchDictionary(condition, probe.dictionary)
  return count === 0 ? 'none' : count === probe.dictionary.length ? 'all' : 'some'
}

/** How many of the values that are neither null nor NaN are in the set. */
function judgeBounds(set: ValueSet, { min, max }: LeafStatistics, probe: Probe | undefined): Verdict {
  if (set.kind === 'members') return judgeMembers(set, min, max, probe)
  if ((max !== undefined && compareScalars(max, set.low) < 0) || (min !== undefined && isAbove(min, set))) return 'none'
  const lowHolds = min !== undefined && compareScalars(min, set.low) >= 0
  return lowHolds && (set.high === undefined || (max !== undefined && !isAbove(max, set))) ? 'all' : 'some'
}

function judgeMembers(set: MemberSet, min: Scalar | undefined, max: Scalar | undefined, probe?: Probe): Verdict {
  for (let at = min === undefined ? 0 : lowerBound(set, min); at < set.values.length; at++) {
    const value = set.values[at]
    if (max !== undefined && compareScalars(value, max) > 0) break
    if (min !== undefined && max !== undefined && compareScalars(min, max) === 0) return 'all'
    if (probe?.mayContain?.(value) ?? true) return 'some'
  }
  return 'none'
}
