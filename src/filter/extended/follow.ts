// Follows the steps of a route through vectors, to the values themselves.
import { take } from '../../compute/take.ts'
import { newBitmap, nullsOf, setBit } from '../../vectors/bitmap.ts'
import { fixedVector } from '../../vectors/create.ts'
import { spread } from '../../vectors/spread.ts'
import type { ListVector, MapVector, StructVector, Vector } from '../../vectors/vector.ts'
import type { RouteStep } from '../filter.ts'
import { match } from '../match/leaf.ts'
import { lastSetBit } from './items.ts'

/** The values that a step leads to. After 'each' they are the elements; after any other step, one for each slot. */
export function follow(vector: Vector, step: RouteStep): Vector {
  if (step.kind === 'field') return (vector as StructVector).field(step.name)
  const group = vector as ListVector | MapVector
  const { offsets, length } = group
  if (step.kind === 'length') {
    const lengths = new Int32Array(length)
    for (let row = 0; row < length; row++) lengths[row] = offsets[row + 1] - offsets[row]
    return fixedVector({ kind: 'int32' }, length, lengths, nullsOf(group))
  }
  const child = group.kind === 'list' ? group.child : group.values
  const base = offsets[0]
  if (step.kind === 'item') {
    const { index } = step
    return pickItems(child, offsets, (start, end) => (index < 0 ? end : start) + index)
  }
  if (step.kind !== 'lookup') return child.slice(base, offsets[length])
  const wanted = match(step.key, (group as MapVector).keys.slice(base, offsets[length]))
  return pickItems(child, offsets, (start, end) => base + lastSetBit(wanted, start - base, end - base))
}

/** For each list, the item at the slot that `choose` gives, or null if that is outside the list. */
function pickItems(child: Vector, offsets: Int32Array, choose: (start: number, end: number) => number): Vector {
  const length = offsets.length - 1
  const present = newBitmap(length)
  const slots = new Int32Array(length)
  let count = 0
  for (let row = 0; row < length; row++) {
    const slot = choose(offsets[row], offsets[row + 1])
    if (slot < offsets[row] || slot >= offsets[row + 1]) continue
    setBit(present, row)
    slots[count++] = slot
  }
  const items = take(child, slots.subarray(0, count))
  return count === length ? items : spread(items, present, length)
}
