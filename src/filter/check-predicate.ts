// A predicate may have come over a network, so its shape is checked before anything relies on it.
import { badQuery } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import { isStoredLiteral, NULL_HINT } from './literal.ts'
import type { PredicateNode } from './predicate.ts'

/** Checks one node, `depth` levels below the top, and leaves its parts for their own turn. */
export function checkNode(given: unknown, depth: number, limits: Limits): PredicateNode {
  checkDepth(depth, limits)
  const node = (given ?? {}) as Record<string, unknown>
  const { op, path, accessors = [] } = node
  if (typeof op !== 'string') {
    const found = given === null ? 'null' : typeof given === 'object' ? 'an object without "op"' : typeof given
    throw badQuery(`Expected a predicate such as col('id').eq(1), but found ${found}`)
  }
  const need = (holds: boolean, what: string): void => {
    if (!holds) throw badQuery(`Malformed predicate: "${op}" needs ${what}`)
  }
  const literal = (value: unknown): void => {
    if (value === null) throw badQuery(NULL_HINT)
    need(isStoredLiteral(value), 'values that are booleans, numbers, strings or tagged literals')
  }

  switch (op) {
    case 'and':
    case 'or':
      need(Array.isArray(node.parts), 'an array of parts')
      return given as PredicateNode
    case 'not':
    case 'any':
      return given as PredicateNode
    case 'eq':
    case 'ne':
    case 'lt':
    case 'lte':
    case 'gt':
    case 'gte':
      literal(node.value)
      break
    case 'startsWith':
      need(typeof node.value === 'string', 'a string')
      break
    case 'between':
      literal(node.low)
      literal(node.high)
      break
    case 'in':
      need(Array.isArray(node.values), 'an array of values')
      for (const value of node.values as unknown[]) literal(value)
      break
    case 'intersects': {
      const { box, edges = 'planar' } = node
      const isBox = Array.isArray(box) && box.length === 4 && [...box].every(Number.isFinite) && box[1] <= box[3]
      need(isBox, 'a box of four finite numbers, [xmin, ymin, xmax, ymax], with ymin <= ymax')
      need(edges === 'planar' || edges === 'spherical', `edges that are 'planar' or 'spherical'`)
      break
    }
    case 'isNull':
    case 'isNotNull':
      break
    default:
      throw badQuery(`Malformed predicate: there is no operation ${JSON.stringify(op.slice(0, 40))}`)
  }
  const isName = (part: unknown): boolean => typeof part === 'string'
  need(isName(path) || (Array.isArray(path) && path.length > 0 && [...path].every(isName)), 'a column path')
  need(Array.isArray(accessors), 'its accessors in an array')
  for (const accessor of accessors as { key?: unknown }[]) if (!isName(accessor)) literal(accessor?.key)
  return given as PredicateNode
}

export function checkDepth(depth: number, limits: Limits): void {
  checkLimit(limits, 'predicateDepth', depth, "The filter's nesting")
}
