import { rankBits, setBitIndices } from '../vectors/bitmap.ts'
import type { StructLayout } from '../vectors/create.ts'
import { childrenOf, derive, mapChildren } from '../vectors/parts.ts'
import { spread } from '../vectors/spread.ts'
import { trimLevel } from '../vectors/trim.ts'
import type { DictionaryVector, StructVector, Vector } from '../vectors/vector.ts'
import { take } from './take.ts'

interface LayoutOptions {
  /** Neither 'keep' nor 'any' makes a dictionary where there is none. */
  readonly dictionaries: 'expand' | 'keep' | 'any'
  readonly structLayout: StructLayout | 'any'
}

/** Converts a vector to the given layout, at every depth. Returns `vector` itself when nothing has to change. */
export function withLayout(vector: Vector, layout: LayoutOptions): Vector {
  if (isLaidOut(vector, layout)) return vector
  if (vector.kind === 'dictionary') return withLayout(expand(vector), layout)
  // A slice's children hold other rows too, which need not be converted.
  const level = vector.kind === 'struct' ? withStructLayout(vector, layout.structLayout) : trimLevel(vector)
  return mapChildren(level, child => withLayout(child, layout))
}

function isLaidOut(vector: Vector, layout: LayoutOptions): boolean {
  if (vector.kind === 'dictionary') return layout.dictionaries !== 'expand'
  if (vector.kind === 'struct' && layout.structLayout !== 'any' && structLayoutOf(vector) !== layout.structLayout) {
    return false
  }
  return childrenOf(vector).every(child => isLaidOut(child, layout))
}

export function structLayoutOf(struct: StructVector): StructLayout {
  return struct.structOffsets ? 'compact' : 'aligned'
}

/** Changes the layout of this struct alone, not of those inside it. */
export function withStructLayout(struct: StructVector, layout: StructLayout | 'any'): StructVector {
  if (layout === 'any' || layout === structLayoutOf(struct)) return struct
  const { validity, length } = struct
  const offsets = layout === 'compact' ? rankBits(validity, length) : undefined
  if (!validity) return derive(struct, { offsets })
  const validRows = offsets && setBitIndices(validity, length)
  const children = struct.children.map(child => (validRows ? take(child, validRows) : spread(child, validity, length)))
  return derive(struct, { children, offsets })
}

/** Replaces each index of a dictionary vector with its entry. */
export function expand({ dictionary, indices, validity, length, type }: DictionaryVector): Vector {
  const entries = dictionary.type === type ? dictionary : derive(dictionary, { type })
  if (!validity) return take(entries, indices)
  const used = setBitIndices(validity, length)
  for (let i = 0; i < used.length; i++) used[i] = indices[used[i]]
  return spread(take(entries, used), validity, length)
}
