import { corrupt } from '../../src/common/errors.ts'
import { validateLevel } from '../../src/compute/validate.ts'
import { countBits, getBit } from '../../src/vectors/bitmap.ts'
import { childrenOf } from '../../src/vectors/parts.ts'

/** Throws CORRUPT unless every length, offset and index, at every depth, stays within what it points at. */
export function validateVector(vector) {
  validateLevel(vector)
  const fault = faultOf(vector)
  if (fault) throw corrupt(`A ${vector.kind} vector is damaged: ${fault}`)
  if (vector.kind === 'dictionary') validateVector(vector.dictionary)
  for (const child of childrenOf(vector)) validateVector(child)
}

/** The invariants that `validateLevel` leaves out, because only the library's own code can break them. */
function faultOf(vector) {
  const { length, validity, nullCount, offsets } = vector
  if (validity && validity.length * 8 < length) return 'its validity is too short'
  if (nullCount !== (validity ? length - countBits(validity, length) : 0)) return 'its null count is wrong'
  for (let i = 0; offsets && validity && i < length; i++) {
    if (offsets[i + 1] > offsets[i] && !getBit(validity, i)) return `null row ${i} is not empty`
  }
  if (vector.kind === 'dictionary') return dictionaryFault(vector)
  return vector.kind === 'struct' ? structFault(vector) : undefined
}

function dictionaryFault({ indices, dictionary, validity }) {
  if (dictionary.nullCount > 0) return 'its dictionary holds nulls'
  for (let i = 0; i < indices.length; i++) {
    const limit = !validity || getBit(validity, i) ? dictionary.length : 1
    if (indices[i] < 0 || indices[i] >= limit) return `index ${indices[i]} at row ${i} is out of range`
  }
  return undefined
}

function structFault({ children, structOffsets, validity, length, nullCount }) {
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
