// An operation and its literals, turned into the set of a type's values that pass.
import { byteWidthOf, type DataType } from '../common/data-type.ts'
import { type Box, compareScalars, type Edges, type Scalar } from '../common/statistics.ts'
import {
  adjacentFloat,
  encodeText,
  fromHex,
  type IntegerDomain,
  integerDomain,
  isBytes,
  isFloat,
  toBytes,
  toFloat,
  toInteger,
  toNeighbours,
} from './domain.ts'
import type { StoredLiteral } from './literal.ts'
import type { ValueOperation } from './operators.ts'

/**
 * A range that is not empty. Numbers pass from `low` to `high`, both included. Bytes pass from `low` up to but not
 * including `high`, and have no upper end without one.
 */
export interface ValueRange {
  readonly kind: 'range'
  readonly low: Scalar
  readonly high?: Scalar
  /** Whether these are exactly the bytes that start with `low`. */
  readonly isPrefix?: boolean
}

export interface MemberSet {
  readonly kind: 'members'
  /** Ascending and distinct. */
  readonly values: readonly Scalar[]
}

/** Ranges and members never hold NaN: `nan` says whether it is in the set. */
export type ValueSet = (ValueRange | MemberSet) & { readonly nan?: boolean }

/** The geometries whose envelope meets a box. */
export interface BoxCondition {
  readonly kind: 'box'
  readonly box: Box
  readonly edges: Edges
}

/** The strings or bytes that consist of the pieces, in order, with anything between one and the next. */
export interface PatternCondition {
  readonly kind: 'pattern'
  readonly pieces: readonly string[]
  readonly ignoreCase: boolean
  /** A set that holds every match, for pruning. */
  readonly within: ValueSet
}

/** A value passes when it is in the set or, if `negated`, when it is not. A null passes neither way. */
export type Condition = (ValueSet | BoxCondition | PatternCondition) & { readonly negated: boolean }

interface RangeEnd {
  readonly literal: StoredLiteral
  readonly open?: boolean
}

const EMPTY_SET: ValueSet = { kind: 'members', values: [] }

/** Converts an operation to a condition on `type`. Undefined if the operator or a literal does not fit the type. */
export function conditionOf(operation: ValueOperation, type: DataType, negated: boolean): Condition | undefined {
  if (type.kind === 'null') return { ...EMPTY_SET, negated: false }
  const set = setOf(operation, type)
  return set && { ...set, negated: negated !== (operation.op === 'ne') }
}

function setOf(operation: ValueOperation, type: DataType): ValueSet | BoxCondition | PatternCondition | undefined {
  switch (operation.op) {
    case 'eq':
    case 'ne':
      return membersOf([operation.value], type)
    case 'in':
      return membersOf(operation.values, type)
    case 'lt':
    case 'lte':
      return rangeOf(type, undefined, { literal: operation.value, open: operation.op === 'lt' })
    case 'gt':
    case 'gte':
      return rangeOf(type, { literal: operation.value, open: operation.op === 'gt' }, undefined)
    case 'between':
      return rangeOf(type, { literal: operation.low }, { literal: operation.high })
    case 'startsWith':
      return prefixRange(operation.value as string, type)
    case 'like': {
      const { pieces, ignoreCase } = operation
      const within = type.kind === 'uuid' ? undefined : prefixRange(ignoreCase ? '' : pieces[0], type)
      return within && { kind: 'pattern', pieces: [...pieces], ignoreCase: !!ignoreCase, within }
    }
    case 'intersects':
      if (type.kind !== 'geometry' && type.kind !== 'geography' && type.kind !== 'binary') return undefined
      return {
        kind: 'box',
        box: [...operation.box],
        edges: operation.edges ?? (type.kind === 'geography' ? 'spherical' : 'planar'),
      }
  }
}

/** Converts literals to a set of the type's values, leaving out those that no value of the type can equal. */
function membersOf(literals: readonly StoredLiteral[], type: DataType): ValueSet | undefined {
  const domain = integerDomain(type)
  const width = byteWidthOf(type)
  const float = isFloat(type)
  if (!domain && !float && !isBytes(type)) return undefined
  const values: Scalar[] = []
  let nan = false
  const isWhole = domain && type.kind !== 'boolean' && type.kind !== 'decimal'
  const [least, most] = [Number(domain?.min), Number(domain?.max)]
  for (const literal of literals) {
    if (isWhole && typeof literal === 'number' && Number.isSafeInteger(literal)) {
      if (literal >= least && literal <= most) values.push(domain.wide ? BigInt(literal) : literal)
    } else if (domain) {
      const near = toNeighbours(literal, type)
      if (!near) return undefined
      const { floor, ceiling } = near
      if (floor === ceiling && floor >= domain.min && floor <= domain.max) values.push(toInteger(floor, domain))
    } else if (float) {
      const value = toFloat(literal)
      if (value === undefined) return undefined
      if (Number.isNaN(value)) nan = true
      else if (width === 8 || Math.fround(value) === value) values.push(value + 0)
    } else {
      const bytes = toBytes(literal, type)
      if (!bytes) return undefined
      if (width === 0 || bytes.length === width) values.push(bytes)
    }
  }
  const sorted = sortScalars(values, type)
  return { kind: 'members', values: sorted.filter((value, i) => i === 0 || compareScalars(sorted[i - 1], value)), nan }
}

/** Sorts in a typed array where one fits, which needs no comparator and is several times faster. */
function sortScalars(values: Scalar[], type: DataType): Scalar[] {
  if (values.length < 2 || isBytes(type) || type.kind === 'decimal') return values.sort(compareScalars)
  if (typeof values[0] === 'number') return [...new Float64Array(values as number[]).sort()]
  return [...(type.kind === 'uint64' ? BigUint64Array : BigInt64Array).from(values as bigint[]).sort()]
}

function rangeOf(type: DataType, low: RangeEnd | undefined, high: RangeEnd | undefined): ValueSet | undefined {
  const domain = integerDomain(type)
  if (domain) return integerRange(type, domain, low, high)
  if (isFloat(type)) return floatRange(low, high)
  if (!isBytes(type)) return undefined
  const from = low ? toBytes(low.literal, type) : new Uint8Array()
  const to = high && toBytes(high.literal, type)
  if (!from || (high && !to)) return undefined
  return bytesRange(low?.open ? successorOf(from) : from, to && (high?.open ? to : successorOf(to)))
}

function integerRange(type: DataType, domain: IntegerDomain, low?: RangeEnd, high?: RangeEnd): ValueSet | undefined {
  let { min, max } = domain
  if (low) {
    const near = toNeighbours(low.literal, type)
    if (!near) return undefined
    const first = low.open ? near.floor + 1n : near.ceiling
    if (first > min) min = first
  }
  if (high) {
    const near = toNeighbours(high.literal, type)
    if (!near) return undefined
    const last = high.open ? near.ceiling - 1n : near.floor
    if (last < max) max = last
  }
  if (min > max) return EMPTY_SET
  if (min === max) return { kind: 'members', values: [toInteger(min, domain)] }
  return { kind: 'range', low: toInteger(min, domain), high: toInteger(max, domain) }
}

/** Builds a range of floats, in which NaN is the greatest value, one step above Infinity. */
function floatRange(low?: RangeEnd, high?: RangeEnd): ValueSet | undefined {
  let from = low ? toFloat(low.literal) : -Infinity
  let to = high ? toFloat(high.literal) : Number.NaN
  if (from === undefined || to === undefined) return undefined
  if ((low?.open && Number.isNaN(from)) || (high?.open && to === -Infinity)) return EMPTY_SET
  if (low?.open) from = from === Infinity ? Number.NaN : adjacentFloat(from, 1)
  if (high?.open) to = Number.isNaN(to) ? Infinity : adjacentFloat(to, -1)
  const nan = Number.isNaN(to)
  if (nan) to = Infinity
  return from <= to ? { kind: 'range', low: from, high: to, nan } : { ...EMPTY_SET, nan }
}

function prefixRange(prefix: string, type: DataType): ValueSet | undefined {
  if (type.kind === 'uuid') {
    const digits = prefix.replaceAll('-', '')
    if (!/^[\da-f]{0,32}$/i.test(digits)) return undefined
    return bytesRange(fromHex(digits.padEnd(32, '0')), successorOf(fromHex(digits.padEnd(32, 'f'))))
  }
  if (!isBytes(type)) return undefined
  const low = encodeText(prefix)
  if (low.length === 0) return bytesRange(low, undefined)
  // UTF-8 has no byte 0xFF, so there is never a carry.
  const high = low.slice()
  high[high.length - 1]++
  return { kind: 'range', low, high, isPrefix: true }
}

function bytesRange(low: Uint8Array, high: Uint8Array | undefined): ValueSet {
  return high && compareScalars(low, high) >= 0 ? EMPTY_SET : { kind: 'range', low, high }
}

/** The least byte string above `bytes`. */
function successorOf(bytes: Uint8Array): Uint8Array {
  const next = new Uint8Array(bytes.length + 1)
  next.set(bytes)
  return next
}
