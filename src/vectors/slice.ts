import { byteWidthOf } from '../common/data-type.ts'
import { rankBits, sliceBitmap } from './bitmap.ts'
import { childrenOf, derive, validityParts } from './parts.ts'
import type { StructVector, Vector } from './vector.ts'

/** The slot of a struct's children at which `row` starts. `row` may be the struct's length. */
export function childSlotOf(struct: StructVector, row: number): number {
  const { structOffsets, length, nullCount } = struct
  if (!structOffsets) return row
  return row < length ? structOffsets[row] : length - nullCount
}

/** Slices rows [start, end), which must lie within the vector. */
export function sliceVector(vector: Vector, start: number, end: number): Vector {
  const length = end - start
  if (length === vector.length) return vector
  const rows = validityParts(vector.validity && sliceBitmap(vector.validity, start, end), length)
  if ('offsets' in vector) return derive(vector, { ...rows, offsets: vector.offsets.subarray(start, end + 1) })
  switch (vector.kind) {
    case 'null':
      return derive(vector, rows)
    case 'boolean':
      return derive(vector, { ...rows, values: sliceBitmap(vector.values, start, end) })
    case 'dictionary':
      return derive(vector, { ...rows, values: vector.indices.subarray(start, end) })
    case 'struct': {
      const from = childSlotOf(vector, start)
      const to = childSlotOf(vector, end)
      const children = vector.children.map(child => sliceVector(child, from, to))
      return derive(vector, { ...rows, children, offsets: vector.structOffsets && rankBits(rows.validity, length) })
    }
    case 'variant':
      return derive(vector, { ...rows, children: childrenOf(vector).map(child => sliceVector(child, start, end)) })
    default: {
      const perValue = byteWidthOf(vector.type) / vector.values.BYTES_PER_ELEMENT
      return derive(vector, { ...rows, values: vector.values.subarray(start * perValue, end * perValue) })
    }
  }
}
