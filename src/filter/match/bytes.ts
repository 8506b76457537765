// Strings, binary and UUIDs, compared in place as unsigned bytes.
import { byteWidthOf } from '../../common/data-type.ts'
import { newBitmap, setBit } from '../../vectors/bitmap.ts'
import { type FixedVector, isBytesVector, type Vector } from '../../vectors/vector.ts'
import type { ValueSet } from '../condition.ts'

export function matchBytes(set: ValueSet, vector: Vector): Uint8Array {
  const { offsets, data } = bytesOf(vector)
  const { length } = vector
  const slots = newBitmap(length)
  if (set.kind === 'range') {
    const low = set.low as Uint8Array
    const high = set.high as Uint8Array | undefined
    for (let slot = 0; slot < length; slot++) {
      const start = offsets[slot]
      const end = offsets[slot + 1]
      if (compare(data, start, end, low) >= 0 && (!high || compare(data, start, end, high) < 0)) setBit(slots, slot)
    }
    return slots
  }

  for (const member of set.values as readonly Uint8Array[]) {
    for (let slot = 0; slot < length; slot++)
      if (equals(data, offsets[slot], offsets[slot + 1], member)) setBit(slots, slot)
  }
  return slots
}

/** The values of a vector of bytes, of any width or of one, in the layout of strings. */
export function bytesOf(vector: Vector): { offsets: Int32Array; data: Uint8Array } {
  if (isBytesVector(vector)) return vector
  const { type, length, values } = vector as FixedVector<'fixedBinary'>
  const width = byteWidthOf(type)
  const offsets = new Int32Array(length + 1)
  for (let slot = 1; slot <= length; slot++) offsets[slot] = slot * width
  return { offsets, data: values }
}

function compare(data: Uint8Array, start: number, end: number, other: Uint8Array): number {
  const shared = Math.min(end - start, other.length)
  for (let i = 0; i < shared; i++) if (data[start + i] !== other[i]) return data[start + i] - other[i]
  return end - start - other.length
}

/** Compares from the last byte back, because keys tend to share their beginnings. */
export function equals(data: Uint8Array, start: number, end: number, other: Uint8Array): boolean {
  if (end - start !== other.length) return false
  for (let i = other.length - 1; i >= 0; i--) if (data[start + i] !== other[i]) return false
  return true
}
