import { type DataType, describeType, type Field } from '../common/data-type.ts'
import { badQuery, ParquetError } from '../common/errors.ts'
import type { Limits } from '../common/limits.ts'
import { conditionOf } from './condition.ts'
import { isBytes } from './domain.ts'
import { type Check, describeFilter, type Filter, stepsToElements, type Test, testsOf } from './filter.ts'
import { describeLiteral } from './literal.ts'
import { nativeIntersects } from './native-geometry.ts'
import {
  type ColumnComparison,
  checkTestNode,
  describeSubject,
  describeTest,
  literalsOf,
  type Subject,
  type TestNode,
  type ValueOperation,
} from './operators.ts'
import { checkDepth, parsePredicate } from './parse.ts'
import type { Predicate, PredicateNode } from './predicate.ts'
import { findRoute } from './route.ts'

const LITERAL_HINTS: Partial<Record<DataType['kind'], string>> = {
  boolean: 'true or false',
  string: 'a string',
  binary: "bytes such as X'00FF'",
  uuid: "a string such as '123e4567-e89b-12d3-a456-426614174000'",
  date: "a date such as '2024-01-31'",
  time: "a time such as '10:00:00.5'",
  timestamp: "a timestamp such as '2024-01-31T10:00:00Z'",
}

/** Checks a predicate, or filter text, against a schema and converts its literals to the types of their columns. */
export function bindFilter(where: Predicate | string, schema: readonly Field[], limits: Limits): Filter {
  const bind = (given: unknown, depth: number, negated: boolean, inAny: boolean): Filter => {
    const node = checkNode(given, depth, limits)
    if (node.op === 'and' || node.op === 'or') {
      const kind = (node.op === 'and') !== negated ? 'and' : 'or'
      const bound = Array.from(node.parts, part => bind(part, depth + 1, negated, inAny))
      const parts = bound.flatMap(part => (part.kind === kind ? part.parts : [part]))
      return parts.length === 1 ? parts[0] : { kind, parts }
    }
    if (node.op === 'not') return bind(node.part, depth + 1, !negated, inAny)
    if (node.op === 'intersects' && node.edges !== 'spherical') {
      const isNative = findRoute(node, node, schema, true).type.kind === 'struct'
      if (isNative) return bind(nativeIntersects(node, node.box, negated, inAny), depth, negated, inAny)
    }
    if (node.op !== 'any') return bindTest(node as TestNode, schema, inAny, negated)
    if (inAny) throw badQuery('any() cannot hold another any(). Its tests go through inner lists by themselves')
    const part = bind(node.part, depth + 1, false, true)
    const shared = { inverted: negated, text: `${negated ? 'NOT ' : ''}any(${describeFilter(part)})` }
    if (part.kind === 'test') return { ...part, ...shared }
    checkOneElement(part)
    return { kind: 'any', parts: [part], ...shared }
  }

  try {
    return bind(typeof where === 'string' ? parsePredicate(where, schema, limits) : where, 0, false, false)
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause
    throw new ParquetError(
      'LIMIT',
      'The filter nests too deeply for the stack; lower limits.predicateDepth',
      {},
      { cause },
    )
  }
}

/** Checks the shape of one node, but not of its parts. A predicate may have come over a network. */
function checkNode(given: unknown, depth: number, limits: Limits): PredicateNode {
  checkDepth(depth, limits)
  const node = (given ?? {}) as Record<string, unknown>
  const { op } = node
  if (typeof op !== 'string') {
    const found = given === null ? 'null' : typeof given === 'object' ? 'an object without "op"' : typeof given
    throw badQuery(`Expected a predicate such as col('id').eq(1), but found ${found}`)
  }
  if (op === 'and' || op === 'or') {
    if (!Array.isArray(node.parts)) throw badQuery(`Malformed predicate: "${op}" needs an array of parts`)
  } else if (op !== 'not' && op !== 'any') checkTestNode(op, node)
  return given as PredicateNode
}

/** Throws unless there is such a thing as one element for all the tests in an any(). */
function checkOneElement(filter: Filter): void {
  const tests = testsOf(filter)
  const refuse = (a: Test, b: Test, problem: string): ParquetError =>
    badQuery(`${a.text} and ${b.text} cannot share an any(): ${problem}. Give each an any() of its own`)
  const [first, second] = tests.filter(test => test.type.kind === 'variant')
  if (second) throw refuse(first, second, 'both look into variants')
  let deepest = { way: '', test: tests[0] }
  for (const test of tests) {
    const steps = [test.column, ...test.route.slice(0, stepsToElements(test))]
    const way = JSON.stringify(steps, (_, value) => (typeof value === 'bigint' ? `${value}` : value)).slice(0, -1)
    if (steps.length === 1 || deepest.way.startsWith(way)) continue
    if (!way.startsWith(deepest.way)) throw refuse(deepest.test, test, 'they go through unrelated lists')
    deepest = { way, test }
  }
}

function bindTest(node: TestNode, schema: readonly Field[], inAny: boolean, negated: boolean): Filter {
  const text = describeTest(node, negated)
  const testOf = (subject: Subject): Test => {
    const found = findRoute(node, subject, schema, inAny)
    if (!('other' in node))
      return { kind: 'test', ...found, check: bindCheck(node, found.type, negated), inverted: false, text }
    return {
      kind: 'test',
      ...found,
      check: { kind: 'null', negated: true },
      inverted: false,
      text: describeSubject(subject),
    }
  }
  if (!('other' in node)) return testOf(node)
  const parts = [node, node.other].map(testOf)
  const families = parts.filter(({ type }) => type.kind !== 'null').map(({ type }) => familyOf(type))
  if (families.every(family => family && family === families[0]))
    return { kind: 'pair', parts, op: node.op, negated, text }
  const [left, right] = parts.map(({ text, type }) => `${text}, which is ${describeType(type)}`)
  throw badQuery(`Cannot filter ${left}: it cannot be compared with ${right}`)
}

/** A name that is the same for types whose values can be compared with each other. */
function familyOf(type: DataType): string | undefined {
  const { kind } = type
  if (/int\d|float|decimal/.test(kind)) return 'number'
  if (kind === 'date') return 'timestamp'
  return /boolean|time|uuid/.test(kind) ? kind : isBytes(type) ? 'bytes' : undefined
}

function bindCheck(node: Exclude<TestNode, ColumnComparison>, type: DataType, negated: boolean): Check {
  if (node.op === 'isNull' || node.op === 'isNotNull')
    return { kind: 'null', negated: negated === (node.op === 'isNull') }
  if (type.kind === 'variant' && node.op !== 'intersects') {
    return { kind: 'variant', operation: node, negated }
  }
  const condition = conditionOf(node, type, negated)
  if (condition) return condition
  throw badQuery(`Cannot filter ${describeSubject(node)}, which is ${describeType(type)}: ${mismatchHint(node, type)}`)
}

function mismatchHint(operation: ValueOperation, type: DataType): string {
  if (operation.op === 'intersects') return 'INTERSECTS takes a column of geometries, and SPHERICAL one of WKB'
  if (type.kind === 'struct') return 'name one of its fields, or use IS NULL'
  if (type.kind === 'geometry' || type.kind === 'geography') return 'use INTERSECTS or IS NULL'
  if (type.kind === 'interval') return 'intervals have no order, so only IS NULL applies'
  if (operation.op === 'startsWith' || operation.op === 'like')
    return 'a match of text takes a column of strings or bytes'
  const literals = literalsOf(operation)
  const culprit = literals.find(value => !conditionOf({ op: 'eq', value }, type, false)) ?? literals[0]
  const hint = LITERAL_HINTS[type.kind === 'fixedBinary' ? 'binary' : type.kind] ?? 'a number'
  return `it cannot be compared with ${describeLiteral(culprit)}; give ${hint}`
}
