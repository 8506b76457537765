import { childrenOf, derive, mapChildren } from './parts.ts'
import { sliceVector } from './slice.ts'
import { isBytesVector, type Vector } from './vector.ts'

/** Makes this vector's own offsets start at 0 and cuts its data or children to what they span. Values are shared. */
export function trimLevel<V extends Vector>(vector: V): V
export function trimLevel(vector: Vector): Vector {
  if (!('offsets' in vector)) return vector
  const start = vector.offsets[0]
  const end = vector.offsets[vector.length]
  const children = childrenOf(vector)
  if (end - start === (isBytesVector(vector) ? vector.data : children[0]).length) return vector
  let offsets = vector.offsets
  if (start > 0) {
    offsets = offsets.slice()
    for (let i = 0; i < offsets.length; i++) offsets[i] -= start
  }
  if (isBytesVector(vector)) return derive(vector, { offsets, values: vector.data.subarray(start, end) })
  return derive(vector, { offsets, children: children.map(child => sliceVector(child, start, end)) })
}

/** Applies `trimLevel` at every depth. */
export function trim(vector: Vector): Vector {
  return mapChildren(trimLevel(vector), trim)
}
