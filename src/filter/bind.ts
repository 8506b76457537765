import { type DataType, describeType, type Field } from '../common/data-type.ts'
import { badQuery, ParquetError } from '../common/errors.ts'
import type { Limits } from '../common/limits.ts'
import { conditionOf } from './condition.ts'
import type { Check, Filter, Test } from './filter.ts'
import { describeLiteral } from './literal.ts'
import {
  checkTestNode,
  describeSubject,
  describeTest,
  literalsOf,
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
  const bind = (given: unknown, depth: number, negated: boolean): Filter => {
    let node = checkNode(given, depth, limits)
    if (node.op === 'and' || node.op === 'or') {
      const kind = (node.op === 'and') !== negated ? 'and' : 'or'
      const bound = Array.from(node.parts, part => bind(part, depth + 1, negated))
      const parts = bound.flatMap(part => (part.kind === kind ? part.parts : [part]))
      return parts.length === 1 ? parts[0] : { kind, parts }
    }
    if (node.op === 'not') return bind(node.part, depth + 1, !negated)
    if (node.op !== 'any') return bindTest(node as TestNode, schema, false, negated)

    let elementNegated = false
    for (node = checkNode(node.part, ++depth, limits); node.op === 'not'; elementNegated = !elementNegated) {
      node = checkNode(node.part, ++depth, limits)
    }
    if (node.op === 'and' || node.op === 'or' || node.op === 'any') {
      throw badQuery(
        'any() holds one test. Combine several as any(...) AND any(...), which different elements may pass',
      )
    }
    const test = bindTest(node as TestNode, schema, true, elementNegated)
    return { ...test, inverted: negated, text: `${negated ? 'NOT ' : ''}any(${test.text})` }
  }

  try {
    return bind(typeof where === 'string' ? parsePredicate(where, limits) : where, 0, false)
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

function bindTest(node: TestNode, schema: readonly Field[], inAny: boolean, negated: boolean): Test {
  const found = findRoute(node, schema, inAny)
  const check = bindCheck(node, found.type, negated)
  return { kind: 'test', ...found, check, inverted: false, text: describeTest(node, negated) }
}

function bindCheck(node: TestNode, type: DataType, negated: boolean): Check {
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
  if (operation.op === 'intersects') return 'INTERSECTS takes a column of geometries'
  if (type.kind === 'struct') return 'name one of its fields, or use IS NULL'
  if (type.kind === 'geometry' || type.kind === 'geography') return 'use INTERSECTS or IS NULL'
  if (type.kind === 'interval') return 'intervals have no order, so only IS NULL applies'
  if (operation.op === 'startsWith') return 'a prefix match takes a column of strings or bytes'
  const literals = literalsOf(operation)
  const culprit = literals.find(value => !conditionOf({ op: 'eq', value }, type, false)) ?? literals[0]
  const hint = LITERAL_HINTS[type.kind === 'fixedBinary' ? 'binary' : type.kind] ?? 'a number'
  return `it cannot be compared with ${describeLiteral(culprit)}; give ${hint}`
}
