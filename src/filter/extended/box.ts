import { envelopeMeets } from '../../geo/envelope.ts'
import { getBit, newBitmap, setBit } from '../../vectors/bitmap.ts'
import type { AnyBytesVector } from '../../vectors/vector.ts'
import type { BoxCondition } from '../condition.ts'

/** Returns the slots whose geometry has an envelope that meets the box. */
export function matchBox(
  { box, edges }: BoxCondition,
  { offsets, data, length, validity }: AnyBytesVector,
): Uint8Array {
  const view = new DataView(data.buffer, data.byteOffset, data.byteLength)
  const slots = newBitmap(length)
  for (let slot = 0; slot < length; slot++) {
    if (validity && !getBit(validity, slot)) continue
    if (envelopeMeets(view, offsets[slot], offsets[slot + 1], box, edges)) setBit(slots, slot)
  }
  return slots
}
