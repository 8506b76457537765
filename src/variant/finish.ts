// Turns what the engines read for a variant, the struct of its stored columns, into the vector that a scan hands out.
import { locate } from '../common/errors.ts'
import type { Limits } from '../common/limits.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { withChildren } from '../schema/project.ts'
import { childrenOf, derive } from '../vectors/parts.ts'
import type { StructVector, Vector } from '../vectors/vector.ts'
import { rebuildVariants } from './rebuild.ts'

/** Rebuilds each variant, at any depth, in a vector that was read for `node`. */
export function finishVariants(vector: Vector, node: ParquetType, limits: Limits): Vector {
  if (node.leaf) return vector
  if (node.type.kind !== 'variant') {
    // A map without values has one stored child, but two vectors.
    const children = childrenOf(vector).map((child, i) =>
      i < node.children.length ? finishVariants(child, node.children[i], limits) : child,
    )
    return derive(vector, { type: node.type, children })
  }
  try {
    return rebuildVariants(vector as StructVector, node.type, limits)
  } catch (error) {
    // Only running out of stack or memory throws anything but a ParquetError.
    throw locate(error, { path: node.path }, 'LIMIT')
  }
}

/**
 * Adds to `node` each unread `value` column that the rows of `vector` turn out to need, or returns `node` itself. Where
 * an object is shredded but a row has none, `value` may hold an array, and the path goes on into its items.
 */
export function withNeededValues(vector: Vector, node: ParquetType): ParquetType {
  if (node.leaf) return node
  const vectors = childrenOf(vector)
  const children = node.children.map((child, i) => withNeededValues(vectors[i], child))
  let { unreadValue } = node
  const present = ({ length, nullCount }: Vector): number => length - nullCount
  // Beside an unread `value`, `typed_value` is the last child.
  if (unreadValue && present(vectors[children.length - 1]) < present(vector)) {
    children.splice(-1, 0, unreadValue)
    unreadValue = undefined
  }
  if (children.every((child, i) => child === node.children[i])) return node
  return { ...(node.type.kind === 'variant' ? { ...node, children } : withChildren(node, children)), unreadValue }
}
