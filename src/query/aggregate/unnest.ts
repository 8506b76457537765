// Finds an aggregation's columns in a batch, and lines up those outside a list with its items.
import type { StructType } from '../../common/data-type.ts'
import { type FieldPath, KEY } from '../../common/field-path.ts'
import { expand } from '../../compute/layout.ts'
import { rowIndices } from '../../compute/sort.ts'
import { take } from '../../compute/take.ts'
import { type Batch, columnsOf } from '../../vectors/batch.ts'
import { nullsOf } from '../../vectors/bitmap.ts'
import { dictionaryVector } from '../../vectors/create.ts'
import { isBytesVector, type StructVector, type Vector } from '../../vectors/vector.ts'

/** The vector at a path through aligned structs, with a slot for each item of the lists on the way. Only bytes stay in a dictionary. */
export function vectorAt(batch: Batch, [name, ...steps]: FieldPath): Vector {
  let vector = columnsOf(batch)[batch.schema.findIndex(field => field.name === name)]
  for (const step of steps) {
    if (vector.kind === 'list') vector = vector.child
    else if (vector.kind === 'map') vector = step === KEY ? vector.keys : vector.values
    else
      vector = (vector as StructVector).children[
        (vector.type as StructType).fields.findIndex(field => field.name === step)
      ]
  }
  return vector.kind === 'dictionary' && !isBytesVector(vector.dictionary) ? expand(vector) : vector
}

/** For the innermost items from `start` on, the slots that hold them at the outermost of these levels of lists. */
export function ownersOf(levels: readonly Int32Array[], start: number, count: number): Int32Array {
  const slots = rowIndices(count).map(i => start + i)
  for (const offsets of levels.toReversed()) {
    let list = 0
    for (let last = offsets.length - 2; list < last; ) {
      const middle = (list + last) >>> 1
      if (offsets[middle + 1] > slots[0]) last = middle
      else list = middle + 1
    }
    for (let i = 0; i < count; i++) {
      while (offsets[list + 1] <= slots[i]) list++
      slots[i] = list
    }
  }
  return slots
}

/** The values at `slots`, which ascend. Bytes become a dictionary, so that a long value is not copied for each item. */
export function repeated(vector: Vector, slots: Int32Array): Vector {
  if (!isBytesVector(vector)) return take(vector, slots)
  const distinct = slots.filter((slot, i) => slot !== slots[i - 1])
  const entries = take(vector, distinct)
  let entry = -1
  const indices = slots.map((slot, i) => (slot === slots[i - 1] ? entry : ++entry))
  return take(dictionaryVector(rowIndices(distinct.length), entries, nullsOf(entries)), indices)
}
