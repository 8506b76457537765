// Predicates as plain data, and the functions that build them. Nothing here knows a schema.

import { badQuery } from '../common/errors.ts'
import type { Box, Edges } from '../common/statistics.ts'
import { type Literal, NULL_HINT, type StoredLiteral } from './literal.ts'
import type { Accessor, Comparison, Operation, Subject, TestNode } from './operators.ts'

/** A condition on rows, for `where`. Built by `col`, `and`, `or`, `not` and `any`; plain data that survives JSON. */
export interface Predicate {
  /** The operator's name, such as `'eq'` or `'and'`. */
  readonly op: string
}

/** A column, or a value inside one, to build a predicate on. As in SQL, a null passes no test but `isNull`. */
export interface ColumnRef {
  /** True where the value equals `value`, which in all six comparisons may be another column. */
  eq: (value: Literal | ColumnRef) => Predicate
  /** True where the value differs from `value`. */
  ne: (value: Literal | ColumnRef) => Predicate
  /** True where the value is less than `value`. */
  lt: (value: Literal | ColumnRef) => Predicate
  /** True where the value is at most `value`. */
  lte: (value: Literal | ColumnRef) => Predicate
  /** True where the value is greater than `value`. */
  gt: (value: Literal | ColumnRef) => Predicate
  /** True where the value is at least `value`. */
  gte: (value: Literal | ColumnRef) => Predicate
  /** True where the value equals one of `values`. */
  in(values: Iterable<Literal>): Predicate
  /** True where the value lies from `low` to `high`, both included. */
  between(low: Literal, high: Literal): Predicate
  /** True where a string, binary value or UUID starts with `prefix`. */
  startsWith(prefix: string, options?: { ignoreCase?: boolean }): Predicate
  /** True where a string or binary value ends with `suffix`. */
  endsWith(suffix: string, options?: { ignoreCase?: boolean }): Predicate
  /** True where a string or binary value holds `part`, in which `%` and `_` are ordinary characters. */
  contains(part: string, options?: { ignoreCase?: boolean }): Predicate
  /** True where the value is null. */
  isNull(): Predicate
  /** True where the value is not null. */
  isNotNull(): Predicate
  /**
   * True where a geometry's envelope meets `[xmin, ymin, xmax, ymax]`. A box with xmin > xmax crosses the
   * antimeridian. Edges are spherical in a geography column and planar in any other, unless `edges` is set.
   */
  intersects(box: readonly number[], options?: { edges?: Edges }): Predicate
  /** Refers to a map's value at `key`, or to a key or array position in a variant. */
  key(key: Literal): ColumnRef
  /** Refers to a list's item, counted from 0, or from the end if `index` is negative. It is null if there is none. */
  at(index: number): ColumnRef
  /** Refers to the number of items in a list, or of entries in a map. It is null if the list or map is. */
  length(): ColumnRef
  /** Refers to a field of a struct or variant, which is how a path continues after `key()` or `at()`. */
  field(name: string): ColumnRef
}

export type PredicateNode =
  | TestNode
  | { readonly op: 'and' | 'or'; readonly parts: readonly PredicateNode[] }
  | { readonly op: 'not' | 'any'; readonly part: PredicateNode }

/** Refers to a column or a nested field, by a dotted path or by the path's parts. */
export function col(path: string | readonly string[]): ColumnRef {
  return reference({ path: Array.isArray(path) ? [...path] : path })
}

function reference(subject: Subject): ColumnRef {
  const test = (operation: Operation): TestNode => ({ ...operation, ...subject })
  const compare = (op: Comparison) => (value: Literal | ColumnRef) => {
    if (typeof (value as ColumnRef)?.isNull !== 'function') return test({ op, value: storeLiteral(value as Literal) })
    // A reference shows its subject only in the tests that it builds.
    const { op: _, ...other } = (value as ColumnRef).isNull() as TestNode
    return test({ op, other })
  }
  const like = (pieces: string[], options?: { ignoreCase?: boolean }) =>
    test({ op: 'like', pieces, ...(options?.ignoreCase && { ignoreCase: true }) })
  const follow = (accessor: Accessor) => reference({ ...subject, accessors: [...(subject.accessors ?? []), accessor] })
  return {
    eq: compare('eq'),
    ne: compare('ne'),
    lt: compare('lt'),
    lte: compare('lte'),
    gt: compare('gt'),
    gte: compare('gte'),
    startsWith: (prefix, options) =>
      options?.ignoreCase ? like([prefix, ''], options) : test({ op: 'startsWith', value: storeLiteral(prefix) }),
    endsWith: (suffix, options) => like(['', suffix], options),
    contains: (part, options) => like(['', part, ''], options),
    in: values => test({ op: 'in', values: listOf(values, 'in').map(storeLiteral) }),
    between: (low, high) => test({ op: 'between', low: storeLiteral(low), high: storeLiteral(high) }),
    isNull: () => test({ op: 'isNull' }),
    isNotNull: () => test({ op: 'isNotNull' }),
    intersects(corners, options) {
      const box = listOf(corners, 'intersects') as readonly number[] as Box
      return test({ op: 'intersects', box, ...(options?.edges && { edges: options.edges }) })
    },
    key: key => follow({ key: storeLiteral(key) }),
    at: index => follow({ index }),
    length: () => follow({ length: true }),
    field: follow,
  }
}

function storeLiteral(value: Literal): StoredLiteral {
  if (typeof value === 'string' || typeof value === 'boolean') return value
  // Adding 0 turns -0, which JSON would lose, into the 0 that it equals.
  if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : { number: String(value) }
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : { number: String(value) }
  // Not instanceof, which fails for values from another realm, such as a frame or a Jest sandbox.
  const kind = Object.prototype.toString.call(value)
  if (kind === '[object Uint8Array]') {
    let bytes = ''
    for (const byte of value as Uint8Array) bytes += (byte < 16 ? '0' : '') + byte.toString(16)
    return { bytes }
  }
  if (kind === '[object Date]') {
    if (Number.isNaN(Number(value))) throw badQuery('A filter cannot compare with an invalid Date')
    return { timestamp: (value as Date).toISOString() }
  }
  if (value === null) throw badQuery(NULL_HINT)
  throw badQuery(`A filter value must be a boolean, number, bigint, string, Date or Uint8Array, not ${typeof value}`)
}

function listOf<Item>(items: Iterable<Item>, method: string): Item[] {
  if (typeof items !== 'object' || !items?.[Symbol.iterator]) {
    throw badQuery(`${method}() takes its values as one array or other iterable`)
  }
  return Array.from(items)
}

/** True when every part is, so also when there are none. Parts that are `undefined` are left out. */
export function and(...parts: (Predicate | undefined)[]): Predicate {
  return junction('and', parts)
}

/** True when some part is, so false when there are none. Parts that are `undefined` are left out. */
export function or(...parts: (Predicate | undefined)[]): Predicate {
  return junction('or', parts)
}

/** A junction of up to this many parts is copied at once into one that is built on it. */
const SHORT_CHAIN = 64
/** For each junction that is flattened only when its `parts` are read, the parts that it was given. */
const givenParts = /* @__PURE__ */ new WeakMap<Predicate, Predicate[]>()

/**
 * Builds a flat AND or OR, so that a chain built part by part does not count against `limits.predicateDepth`. A long
 * chain is flattened on first use, since copying it for each new part would take quadratic time.
 */
function junction(op: 'and' | 'or', all: (Predicate | undefined)[]): PredicateNode {
  const given = all.filter(part => part !== undefined)
  const isLong = (part: Predicate) => givenParts.has(part) || partsOf(op, part).length > SHORT_CHAIN
  if (!given.some(isLong)) return { op, parts: flatten(op, given) }
  let parts: PredicateNode[] | undefined
  const node = {
    op,
    get parts() {
      parts ??= flatten(op, given)
      return parts
    },
  }
  givenParts.set(node, given)
  return node
}

function flatten(op: string, given: Predicate[]): PredicateNode[] {
  const parts: PredicateNode[] = []
  for (const pending = [...given].reverse(); pending.length > 0; ) {
    const part = pending.pop() as Predicate
    const inner = part?.op === op && givenParts.get(part)
    if (inner) for (let i = inner.length - 1; i >= 0; i--) pending.push(inner[i])
    else for (const each of partsOf(op, part)) parts.push(each)
  }
  return parts
}

/** The parts of a junction of the kind `op`. Any other predicate is its own only part. */
function partsOf(op: string, predicate: Predicate & { parts?: unknown }): PredicateNode[] {
  return predicate?.op === op && Array.isArray(predicate.parts) ? predicate.parts : [predicate as PredicateNode]
}

/** True when `part` is false. As in SQL, a comparison with a null is unknown, and so is its negation. */
export function not(part: Predicate): Predicate {
  return { op: 'not', part } as PredicateNode
}

/** True when some element of the lists on the test's paths passes it. In `any(and(a, b))`, one must pass both. */
export function any(test: Predicate): Predicate {
  return { op: 'any', part: test } as PredicateNode
}
