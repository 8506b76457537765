import { childrenOf } from './parts.ts'
import { childSlotOf } from './slice.ts'
import { valuesByteLength } from './typed-arrays.ts'
import { isBytesVector, type Vector } from './vector.ts'

/** The bytes that this vector's rows use: a slice counts its own part. A dictionary's entries are not counted. */
export function byteLengthOf(vector: Vector): number {
  return byteLengthOfRows(vector, 0, vector.length)
}

/** The `byteLengthOf` of rows [start, end), found without slicing and in the same time for any number of rows. */
function byteLengthOfRows(vector: Vector, start: number, end: number): number {
  const length = end - start
  const validity = vector.validity ? (length + 7) >>> 3 : 0
  if ('offsets' in vector) {
    const from = vector.offsets[start]
    const to = vector.offsets[end]
    return validity + (length + 1) * 4 + (isBytesVector(vector) ? to - from : childBytes(vector, from, to))
  }
  switch (vector.kind) {
    case 'dictionary':
      return validity + length * 4
    case 'struct': {
      const offsets = vector.structOffsets ? length * 4 : 0
      return validity + offsets + childBytes(vector, childSlotOf(vector, start), childSlotOf(vector, end))
    }
    case 'variant':
      return validity + childBytes(vector, start, end)
    default:
      return validity + valuesByteLength(vector.type, length)
  }
}

function childBytes(vector: Vector, start: number, end: number): number {
  let bytes = 0
  for (const child of childrenOf(vector)) bytes += byteLengthOfRows(child, start, end)
  return bytes
}
