// Tracks buffers that have an owner besides the batches that view them: a cache or an Arrow table.
import { partsOf } from './parts.ts'
import type { Vector } from './vector.ts'

const shared = /* @__PURE__ */ new WeakSet<ArrayBufferLike>()

/** Marks a buffer as one that must be copied to another thread, not transferred. */
export function markShared(buffer: ArrayBufferLike): void {
  shared.add(buffer)
}

export function isShared(buffer: ArrayBufferLike): boolean {
  return shared.has(buffer)
}

/** Marks every buffer of these vectors as shared. */
export function shareBuffers(vectors: readonly Vector[]): void {
  for (const vector of vectors) buffersOf(vector, shared)
}

/** Adds every buffer that the vector keeps alive to a set, those of its dictionaries included. */
export function buffersOf(vector: Vector, into: { add(buffer: ArrayBufferLike): unknown }): void {
  const { validity, offsets, values, dictionary, children = [] } = partsOf(vector)
  for (const array of [validity, offsets, values]) if (array) into.add(array.buffer)
  for (const nested of dictionary ? [dictionary] : children) buffersOf(nested, into)
}
