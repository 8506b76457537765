import { childrenOf } from '../vectors/parts.ts'
import { trim } from '../vectors/trim.ts'
import type { Vector } from '../vectors/vector.ts'
import { gather } from './gather.ts'
import { structLayoutOf, withLayout } from './layout.ts'

/**
 * Joins one or more vectors of one type, end to end. Dictionaries stay if every vector has the same ones. Where struct
 * layouts differ, the result is compact.
 */
export function concat(vectors: readonly Vector[]): Vector {
  const filled = vectors.filter(vector => vector.length > 0)
  if (filled.length <= 1) return trim(filled[0] ?? vectors[0])
  const differ = (test: NodeTest): boolean => filled.some(vector => someNodes(filled[0], vector, test))
  const dictionaries = differ((a, b) => dictionaryOf(a) !== dictionaryOf(b)) ? 'expand' : 'any'
  const structLayout = differ(structLayoutsDiffer) ? 'compact' : 'any'
  return gather(
    filled.map(vector => ({ vector: withLayout(vector, { dictionaries, structLayout }), ranges: [0, vector.length] })),
  )
}

type NodeTest = (a: Vector, b: Vector) => boolean

function someNodes(a: Vector, b: Vector, test: NodeTest): boolean {
  if (test(a, b)) return true
  const others = childrenOf(b)
  return a.kind === b.kind && childrenOf(a).some((child, i) => someNodes(child, others[i], test))
}

function dictionaryOf(vector: Vector): Vector | undefined {
  return vector.kind === 'dictionary' ? vector.dictionary : undefined
}

function structLayoutsDiffer(a: Vector, b: Vector): boolean {
  return a.kind === 'struct' && b.kind === 'struct' && structLayoutOf(a) !== structLayoutOf(b)
}
