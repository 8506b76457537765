import { corrupt } from '../common/errors.ts'
import { childrenOf } from '../vectors/parts.ts'
import { valuesByteLength } from '../vectors/typed-arrays.ts'
import { isBytesVector, type Vector } from '../vectors/vector.ts'

/** Throws CORRUPT unless a vector made from outside buffers has enough values, and offsets in order and in range. */
export function validateLevel(vector: Vector): void {
  const fault = faultOf(vector)
  if (fault) throw corrupt(`A ${vector.kind} vector is damaged: ${fault}`)
}

function faultOf(vector: Vector): string | undefined {
  const { length } = vector
  if (!Number.isInteger(length) || length < 0) return `its length is ${length}`
  const children = childrenOf(vector)
  if (children.some(child => child.length !== children[0].length)) return 'its children differ in length'
  if ('offsets' in vector) {
    const { offsets } = vector
    const limit = (isBytesVector(vector) ? vector.data : children[0]).length
    if (offsets[0] < 0 || offsets[length] > limit) return 'its offsets are out of range'
    for (let i = 0; i < length; i++) if (offsets[i + 1] < offsets[i]) return `its offsets go backwards at row ${i}`
  } else if ('values' in vector && vector.values.byteLength !== valuesByteLength(vector.type, length)) {
    return 'its values are too short'
  }
  return undefined
}
