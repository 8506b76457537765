// Predicates as plain data, and the functions that build them. Nothing here knows a schema.

import { badQuery } from '../common/errors.ts'
import type { Box, Edges } from '../common/statistics.ts'
import { type Literal, storeLiteral } from './literal.ts'
import type { Accessor, Comparison, Operation, Subject, TestNode } from './operators.ts'

/** A condition on rows, for `where`. Built by `col`, `and`, `or`, `not` and `any`; plain data that survives JSON. */
export interface Predicate {
  /** The operator's name, such as `'eq'` or `'and'`. */
  readonly op: string
}

/** A column, or a value inside one, to build a predicate on. As in SQL, a null passes no test but `isNull`. */
export interface ColumnRef {
  /** True where the value equals `value`. */
  eq: (value: Literal) => Predicate
  /** True where the value differs from `value`. */
  ne: (value: Literal) => Predicate
  /** True where the value is less than `value`. */
  lt: (value: Literal) => Predicate
  /** True where the value is at most `value`. */
  lte: (value: Literal) => Predicate
  /** True where the value is greater than `value`. */
  gt: (value: Literal) => Predicate
  /** True where the value is at least `value`. */
  gte: (value: Literal) => Predicate
  /** True where the value equals one of `values`. */
  in(values: Iterable<Literal>): Predicate
  /** True where the value lies from `low` to `high`, both included. */
  between(low: Literal, high: Literal): Predicate
  /** True where a string, binary value or UUID starts with `prefix`. */
  startsWith(prefix: string): Predicate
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
  /** Refers to a field of a struct or variant, which is how a path continues after `key()`. */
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
  const compare = (op: Comparison | 'startsWith') => (value: Literal) => test({ op, value: storeLiteral(value) })
  const follow = (accessor: Accessor) => reference({ ...subject, accessors: [...(subject.accessors ?? []), accessor] })
  return {
    eq: compare('eq'),
    ne: compare('ne'),
    lt: compare('lt'),
    lte: compare('lte'),
    gt: compare('gt'),
    gte: compare('gte'),
    startsWith: compare('startsWith'),
    in: values => test({ op: 'in', values: listOf(values, 'in').map(storeLiteral) }),
    between: (low, high) => test({ op: 'between', low: storeLiteral(low), high: storeLiteral(high) }),
    isNull: () => test({ op: 'isNull' }),
    isNotNull: () => test({ op: 'isNotNull' }),
    intersects(corners, options) {
      const box = listOf(corners, 'intersects') as readonly number[] as Box
      return test({ op: 'intersects', box, ...(options?.edges && { edges: options.edges }) })
    },
    key: key => follow({ key: storeLiteral(key) }),
    field: follow,
  }
}

function listOf<Item>(items: Iterable<Item>, method: string): Item[] {
  if (typeof items !== 'object' || !items?.[Symbol.iterator]) {
    throw badQuery(`${method}() takes its values as one array or other iterable`)
  }
  return Array.from(items)
}

/** True when every part is, so also when there are none. */
export function and(...parts: Predicate[]): Predicate {
  return junction('and', parts)
}

/** True when some part is. */
export function or(...parts: Predicate[]): Predicate {
  return junction('or', parts)
}

/** Builds a flat AND or OR, so that a chain built part by part does not count against `limits.predicateDepth`. */
function junction(op: 'and' | 'or', given: Predicate[]): PredicateNode {
  let parts: PredicateNode[] = []
  for (const part of given as PredicateNode[]) {
    if (part?.op === op && Array.isArray(part.parts)) parts = parts.concat(part.parts)
    else parts.push(part)
  }
  return { op, parts }
}

/** True when `part` is false. As in SQL, a comparison with a null is unknown, and so is its negation. */
export function not(part: Predicate): Predicate {
  return { op: 'not', part } as PredicateNode
}

/** True when some element of the lists on the test's path passes it. */
export function any(test: Predicate): Predicate {
  return { op: 'any', part: test } as PredicateNode
}
