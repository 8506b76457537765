import { corrupt } from '../common/errors.ts'
import { countBits, getBit } from '../vectors/bitmap.ts'
import { childrenOf } from '../vectors/parts.ts'
import { valuesByteLength } from '../vectors/typed-arrays.ts'
import { type DictionaryVector, isBytesVector, type StructVector, type Vector } from '../vectors/vector.ts'

/** Throws CORRUPT unless this vector's lengths, offsets and indices are in range. Its children are not entered. */
export function validateLevel(vector: Vector): void {
  const fault = faultOf(vector)
  if (fault) throw corrupt(`A ${vector.kind} vector is damaged: ${fault}`)
}

function faultOf(vector: Vector): string | undefined {
  const { length, validity, nullCount } = vector
  if (!Number.isInteger(length) || length < 0) return `its length is ${length}`
  if (validity && validity.length * 8 < length) return 'its validity is too short'
  if (nullCount !== (validity ? length - countBits(validity, length) : 0)) return 'its null count is wrong'
  const children = childrenOf(vector)
  if (children.some(child => child.length !== children[0].length)) return 'its children differ in length'
  if ('offsets' in vector) {
    return offsetsFault(vector.offsets, validity, (isBytesVector(vector) ? vector.data : children[0]).length)
  }
  switch (vector.kind) {
    case 'null':
    case 'variant':
      return undefined
    case 'dictionary':
      return dictionaryFault(vector)
    case 'struct':
      return structFault(vector)
    default:
      return vector.values.byteLength === valuesByteLength(vector.type, length) ? undefined : 'its values are too short'
  }
}

function offsetsFault(offsets: Int32Array, validity: Uint8Array | undefined, limit: number): string | undefined {
  const length = offsets.length - 1
  if (offsets[0] < 0 || offsets[length] > limit) return 'its offsets are out of range'
  for (let i = 0; i < length; i++) {
    if (offsets[i + 1] < offsets[i]) return `its offsets go backwards at row ${i}`
    if (validity && offsets[i + 1] > offsets[i] && !getBit(validity, i)) return `null row ${i} is not empty`
  }
  return undefined
}

function dictionaryFault({ indices, dictionary, validity }: DictionaryVector): string | undefined {
  if (dictionary.nullCount > 0) return 'its dictionary holds nulls'
  for (let i = 0; i < indices.length; i++) {
    const limit = !validity || getBit(validity, i) ? dictionary.length : 1
    if (indices[i] < 0 || indices[i] >= limit) return `index ${indices[i]} at row ${i} is out of range`
  }
  return undefined
}

function structFault({ children, structOffsets, validity, length, nullCount }: StructVector): string | undefined {
  const slots = structOffsets ? length - nullCount : length
  if (children.length > 0 && children[0].length !== slots) return 'its children are of the wrong length'
  if (!structOffsets) return undefined
  if (structOffsets.length !== length) return 'its struct offsets are of the wrong length'
  for (let i = 0, slot = 0; i < length; i++) {
    if (structOffsets[i] !== slot) return `its struct offset at row ${i} is wrong`
    slot += validity ? getBit(validity, i) : 1
  }
  return undefined
}
