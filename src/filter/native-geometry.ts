// INTERSECTS on GeoParquet's native encodings, which are structs of x and y inside any number of lists. The test is
// rewritten as comparisons of the coordinates, so their statistics prune it.
import type { Box } from '../common/statistics.ts'
import type { Subject } from './operators.ts'
import type { PredicateNode } from './predicate.ts'

/**
 * True where the envelope of the subject's vertices meets the box: where for each side, some vertex is not beyond it.
 * The result is for binding under the same `negated`, and inside an any() it tests the one vertex at hand.
 */
export function nativeIntersects(
  { path, accessors = [] }: Subject,
  [xmin, ymin, xmax, ymax]: Box,
  negated: boolean,
  inAny: boolean,
): PredicateNode {
  const some = (axis: string, low: number, high: number): PredicateNode => {
    const part = { path, accessors: [...accessors, axis], op: 'between', low, high } as const
    return inAny ? part : { op: 'any', part }
  }
  const far = Number.MAX_VALUE
  const meets: PredicateNode = {
    op: 'and',
    parts: [
      { op: xmin > xmax ? 'or' : 'and', parts: [some('x', xmin, far), some('x', -far, xmax)] },
      some('y', ymin, far),
      some('y', -far, ymax),
    ],
  }
  // NOT any(...) is true of a null, which must pass neither way.
  return negated ? { op: 'or', parts: [meets, { path, accessors, op: 'isNull' }] } : meets
}
