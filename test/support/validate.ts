import { validateLevel } from '../../src/compute/validate.ts'
import { childrenOf } from '../../src/vectors/parts.ts'

/** Throws CORRUPT unless every length, offset and index, at every depth, stays within what it points at. */
export function validateVector(vector) {
  validateLevel(vector)
  if (vector.kind === 'dictionary') validateVector(vector.dictionary)
  for (const child of childrenOf(vector)) validateVector(child)
}
