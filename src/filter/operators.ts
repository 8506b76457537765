// The operators that a filter can test a value with: their operands, how those are checked, and how they are printed.
// A new operator starts here. It then needs a method in predicate.ts, syntax in parse.ts and a meaning in condition.ts.
// If its meaning is a new kind of Condition, extended/ evaluates that and judge.ts decides it from statistics.
// bind.ts words the advice for a column of the wrong type, and extended/variant.ts applies operators to variants.
import { badQuery } from '../common/errors.ts'
import type { Box, Edges } from '../common/statistics.ts'
import { quoteName } from '../schema/resolve.ts'
import { describeLiteral, isStoredLiteral, NULL_HINT, type StoredLiteral } from './literal.ts'

const VALUES_SHOWN = 8
const SYMBOLS = { eq: '=', ne: '!=', lt: '<', lte: '<=', gt: '>', gte: '>=' }

export type Comparison = keyof typeof SYMBOLS

export type ValueOperation =
  | { readonly op: Comparison | 'startsWith'; readonly value: StoredLiteral }
  /** The pieces in their order, with any text between one and the next: a LIKE pattern, cut at each `%`. */
  | { readonly op: 'like'; readonly pieces: readonly string[]; readonly ignoreCase?: boolean }
  | { readonly op: 'in'; readonly values: readonly StoredLiteral[] }
  | { readonly op: 'between'; readonly low: StoredLiteral; readonly high: StoredLiteral }
  | { readonly op: 'intersects'; readonly box: Box; readonly edges?: Edges }

export type Operation = ValueOperation | { readonly op: 'isNull' } | { readonly op: 'isNotNull' } | ColumnComparison

export interface ColumnComparison {
  readonly op: Comparison
  readonly other: Subject
}

/** A field's name, a lookup, a position, or the length of a list or map. In text, a position is written as a lookup. */
export type Accessor = string | { readonly key?: StoredLiteral; readonly index?: number; readonly length?: true }

/** The value that an operator is applied to: a column path, then any accessors. */
export interface Subject {
  readonly path: string | readonly string[]
  readonly accessors?: readonly Accessor[]
}

export type TestNode = Subject & Operation

export function literalsOf(operation: ValueOperation): readonly StoredLiteral[] {
  if (operation.op === 'between') return [operation.low, operation.high]
  return operation.op === 'in' ? operation.values : 'value' in operation ? [operation.value] : []
}

/** Throws unless `node` is a TestNode: a known operator, the operands that it takes, and a subject. */
export function checkTestNode(op: string, node: Record<string, unknown>): void {
  const need = (holds: boolean, what: string): void => {
    if (!holds) throw badQuery(`Malformed predicate: "${op}" needs ${what}`)
  }
  const literal = (value: unknown): void => {
    if (value === null) throw badQuery(NULL_HINT)
    need(isStoredLiteral(value), 'values that are booleans, numbers, strings or tagged literals')
  }
  const isText = (part: unknown): boolean => typeof part === 'string'
  const areTexts = (parts: unknown): boolean => Array.isArray(parts) && parts.length > 0 && [...parts].every(isText)
  const subject = ({ path, accessors = [] }: Partial<Subject>): void => {
    need(isText(path) || areTexts(path), 'a column path')
    need(Array.isArray(accessors), 'its accessors in an array')
    for (const step of accessors) {
      if (typeof step === 'string' || step?.length === true) continue
      if (step?.index === undefined) literal(step?.key)
      else need(Number.isInteger(step.index), 'positions that are whole numbers')
    }
  }
  if ('other' in node) {
    need(Object.hasOwn(SYMBOLS, op), 'a value, not a column')
    subject(node.other ?? {})
  } else if (Object.hasOwn(SYMBOLS, op)) literal(node.value)
  else if (op === 'startsWith') need(isText(node.value), 'a string')
  else if (op === 'like') need(areTexts(node.pieces), 'strings to look for')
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
  subject(node)
}

export function describeSubject({ path, accessors = [] }: Subject): string {
  let text = typeof path === 'string' ? path : path.map(quoteName).join('.')
  for (const step of accessors) {
    if (typeof step === 'string') text += `.${quoteName(step)}`
    else text = step.length === true ? `len(${text})` : `${text}[${describeLiteral(keyOf(step))}]`
  }
  return text
}

/** The name, key or position that an accessor asks for. */
export function keyOf(step: Accessor): StoredLiteral {
  return typeof step === 'string' ? step : (step.index ?? (step.key as StoredLiteral))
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
    case 'like': {
      const pattern = describeLiteral(node.pieces.map(piece => piece.replace(/[%_\\]/g, '\\$&')).join('%'))
      return `${subject} ${not}${node.ignoreCase ? 'I' : ''}LIKE ${pattern}${pattern.includes('\\') ? " ESCAPE '\\'" : ''}`
    }
    case 'intersects':
      return `${subject} ${not}INTERSECTS ${node.edges ? `${node.edges.toUpperCase()} ` : ''}BBOX(${node.box.join(', ')})`
    default:
      return `${not}${subject} ${SYMBOLS[node.op]} ${'other' in node ? describeSubject(node.other) : describeLiteral(node.value)}`
  }
}
