import { compareBytes } from '../common/statistics.ts'
import type { Vector } from '../vectors/vector.ts'
import { dataOf, type NodeData, ownData, vectorOf, viewsOf } from './node-data.ts'
import type { CacheNode } from './nodes.ts'

/**
 * Gives the batches of a table one copy of each dictionary. Batches that crossed a thread or came from Arrow bring
 * equal dictionaries as separate objects, so each is also compared with the last one of its node. The pool keeps no
 * dictionary alive once its batches have left.
 */
export class DictionaryPool {
  readonly #known = new WeakMap<Vector, Vector>()
  readonly #last = new Map<CacheNode, WeakRef<Vector>>()

  intern(node: CacheNode, dictionary: Vector, adopt: boolean): Vector {
    let stored = this.#known.get(dictionary)
    if (stored) return stored
    const data = dataOf(dictionary)
    stored = this.#last.get(node)?.deref()
    if (!stored || !haveSameBytes(dataOf(stored), data)) {
      stored = vectorOf(node.type, ownData(data, adopt))
      this.#last.set(node, new WeakRef(stored))
    }
    this.#known.set(dictionary, stored)
    return stored
  }

  /** Returns `data` as the cache keeps it: in buffers of its own, with the pool's copy of its dictionary. */
  own(node: CacheNode, data: NodeData, adopt: boolean): NodeData {
    return ownData(data.dictionary ? { ...data, dictionary: this.intern(node, data.dictionary, adopt) } : data, adopt)
  }
}

export function haveSameBytes(a: NodeData, b: NodeData): boolean {
  const others = viewsOf(b)
  return a.length === b.length && viewsOf(a).every((view, i) => compareBytes(view, others[i]) === 0)
}
