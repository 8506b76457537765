// The operators that a filter can test a value with: their operands, how those are checked, and how they are printed.
// A new operator starts here. It then needs a method in predicate.ts, syntax in parse.ts and a meaning in condition.ts.
// If its meaning is a new kind of Condition, match/ evaluates that and judge.ts decides it from statistics.
import { badQuery } from '../common/errors.ts'
import type { Box, Edges } from '../common/statistics.ts'
import { describeLiteral, isStoredLiteral, NULL_HINT, type StoredLiteral } from './literal.ts'

const VALUES_SHOWN = 8
const SYMBOLS = { eq: '=', ne: '!=', lt: '<', lte: '<=', gt: '>', gte: '>=' }

export type Comparison = keyof typeof SYMBOLS

export type ValueOperation =
  | { readonly op: Comparison | 'startsWith'; readonly value: StoredLiteral }
  | { readonly op: 'in'; readonly values: readonly StoredLiteral[] }
  | { readonly op: 'between'; readonly low: StoredLiteral; readonly high: StoredLiteral }
  | { readonly op: 'intersects'; readonly box: Box; readonly edges?: Edges }

export type Operation = ValueOperation | { readonly op: 'isNull' } | { readonly op: 'isNotNull' }

/** A field's name, or a lookup in a map or variant. */
export type Accessor = string | { readonly key: StoredLiteral }

/** The value that an operator is applied to: a column path, then any accessors. */
export interface Subject {
  readonly path: string | readonly string[]
  readonly accessors?: readonly Accessor[]
}

export type TestNode = Subject & Operation

export function literalsOf(operation: ValueOperation): readonly StoredLiteral[] {
  if (operation.op === 'between') return [operation.low, operation.high]
  return operation.op === 'in' ? operation.values : operation.op === 'intersects' ? [] : [operation.value]
}

/** Throws unless `node` is a TestNode: a known operator, the operands that it takes, and a subject. */
export function checkTestNode(op: string, node: Record<string, unknown>): void {
  const { path, accessors = [] } = node
  const need = (holds: boolean, what: string): void => {
    if (!holds) throw badQuery(`Malformed predicate: "${op}" needs ${what}`)
  }
  const literal = (value: unknown): void => {
    if (value === null) throw badQuery(NULL_HINT)
    need(isStoredLiteral(value), 'values that are booleans, numbers, strings or tagged literals')
  }
  if (Object.hasOwn(SYMBOLS, op)) literal(node.value)
  else if (op === 'startsWith') need(typeof node.value === 'string', 'a string')
  else if (op === 'between') for (const end of [node.low, node.high]) literal(end)
  else if (op === 'in') {
    need(Array.isArray(node.values), 'an array of values')
    for (const value of node.values as unknown[]) literal(value)
  } else if (op === 'intersects') {
    const { box, edges = 'planar' } = node
    const isBox = Array.isArray(box) && box.length === 4 && [...box].every(Number.isFinite) && box[1] <= box[3]
    need(isBox, 'a box of four finite numbers, [xmin, ymin, xmax, ymax], with ymin <= ymax')
    need(edges === 'planar' || edges === 'spherical', `edges that are 'planar' or 'spherical'`)
  } else if (op !== 'isNull' && op !== 'isNotNull') {
    throw badQuery(`Malformed predicate: there is no operation ${JSON.stringify(op.slice(0, 40))}`)
  }
  const isName = (part: unknown): boolean => typeof part === 'string'
  need(isName(path) || (Array.isArray(path) && path.length > 0 && [...path].every(isName)), 'a column path')
  need(Array.isArray(accessors), 'its accessors in an array')
  for (const accessor of accessors as { key?: unknown }[]) if (!isName(accessor)) literal(accessor?.key)
}

function describeName(name: string): string {
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `"${name.replaceAll('"', '""')}"`
}

export function describeSubject({ path, accessors = [] }: Subject): string {
  const rest = accessors.map(step =>
    typeof step === 'string' ? `.${describeName(step)}` : `[${describeLiteral(step.key)}]`,
  )
  return (typeof path === 'string' ? path : path.map(describeName).join('.')) + rest.join('')
}

/** Prints a test as filter text, for explain() and for errors. */
export function describeTest(node: TestNode, negated: boolean): string {
  const subject = describeSubject(node)
  const not = negated ? 'NOT ' : ''
  switch (node.op) {
    case 'isNull':
    case 'isNotNull':
      return `${subject} IS ${negated === (node.op === 'isNull') ? 'NOT ' : ''}NULL`
    case 'in': {
      const shown = node.values.slice(0, VALUES_SHOWN).map(describeLiteral)
      if (node.values.length > VALUES_SHOWN) shown.push(`... ${node.values.length - VALUES_SHOWN} more`)
      return `${subject} ${not}IN (${shown.join(', ')})`
    }
    case 'between':
      return `${subject} ${not}BETWEEN ${describeLiteral(node.low)} AND ${describeLiteral(node.high)}`
    case 'startsWith':
      return `${subject} ${not}LIKE ${describeLiteral(`${node.value}%`)}`
    case 'intersects':
      return `${subject} ${not}INTERSECTS ${node.edges ? `${node.edges.toUpperCase()} ` : ''}BBOX(${node.box.join(', ')})`
    default:
      return `${not}${subject} ${SYMBOLS[node.op]} ${describeLiteral(node.value)}`
  }
}
