import { byteWidthOf } from '../common/data-type.ts'
import { childrenOf } from '../vectors/parts.ts'
import { byteLengthOf } from '../vectors/size.ts'
import { trim } from '../vectors/trim.ts'
import type { Vector } from '../vectors/vector.ts'

/** An upper bound on `byteLengthOf` once every dictionary is expanded, found without expanding any. */
export function expandedByteLengthOf(vector: Vector): number {
  return byteLengthOf(vector) + entryBytes(trim(vector))
}

function entryBytes(vector: Vector): number {
  if (vector.kind !== 'dictionary') return childrenOf(vector).reduce((sum, child) => sum + entryBytes(child), 0)
  const { dictionary, indices } = vector
  if (!('data' in dictionary)) return indices.length * byteWidthOf(vector.type)
  const { offsets } = dictionary
  let bytes = 4
  if (dictionary.length > 0)
    for (let i = 0; i < indices.length; i++) bytes += offsets[indices[i] + 1] - offsets[indices[i]]
  return bytes
}
