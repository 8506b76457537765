// Strings, binary and UUIDs, compared in place as unsigned bytes.
import { byteWidthOf } from '../../common/data-type.ts'
import { fullBitmap, newBitmap, setBit } from '../../vectors/bitmap.ts'
import { type FixedVector, isBytesVector, type Vector } from '../../vectors/vector.ts'
import { andInto, orInto } from '../bits.ts'
import type { ValueSet } from '../condition.ts'
import { filterKernels } from './kernels.ts'

interface Bytes {
  readonly offsets: Int32Array
  readonly data: Uint8Array
}

/** The ways in which a value may compare with a literal, as bits. */
const BELOW = 1
const EQUAL = 2
const ABOVE = 4

// The kernel's memory: offsets at 0, the literal, bits, then the values. It reads up to 16 bytes past those.
const CHUNK = 2048
const LITERAL = 4 * (CHUNK + 16)
const OUTPUT = LITERAL + 1024
const VALUES = OUTPUT + CHUNK / 8
const MAX_VALUE_BYTES = 2 ** 17 - 16 - VALUES

export function matchBytes(set: ValueSet, vector: Vector): Uint8Array {
  const bytes = bytesOf(vector)
  if (set.kind === 'range') {
    const { low, high } = set as { low: Uint8Array; high?: Uint8Array }
    if (set.isPrefix) return matchOrder(bytes, low, EQUAL, low.length)
    const slots = low.length > 0 ? matchOrder(bytes, low, EQUAL | ABOVE) : fullBitmap(vector.length)
    if (high) andInto(slots, matchOrder(bytes, high, BELOW))
    return slots
  }
  const slots = newBitmap(vector.length)
  for (const member of set.values as Uint8Array[]) orInto(slots, matchOrder(bytes, member, EQUAL))
  return slots
}

/** The slots whose value compares with `literal` in one of the `orders`, once it is cut to `longest` bytes. */
function matchOrder({ offsets, data }: Bytes, literal: Uint8Array, orders: number, longest = 2 ** 31 - 1): Uint8Array {
  const { kernels, memory } = filterKernels()
  const length = offsets.length - 1
  const slots = newBitmap(length)
  for (let first = 0; first < length; first += CHUNK) {
    const count = Math.min(CHUNK, length - first)
    const start = offsets[first]
    const end = offsets[first + count]
    // Long values mostly differ from the literal at once, so copying them would cost more than the kernel saves.
    if (end - start > MAX_VALUE_BYTES || literal.length > OUTPUT - LITERAL) {
      for (let slot = first; slot < first + count; slot++) {
        const order = compare(data, offsets[slot], Math.min(offsets[slot + 1], offsets[slot] + longest), literal)
        if (orders & (order < 0 ? BELOW : order > 0 ? ABOVE : EQUAL)) setBit(slots, slot)
      }
      continue
    }
    memory.set(new Uint8Array(offsets.buffer, offsets.byteOffset + 4 * first, 4 * count + 4))
    memory.set(literal, LITERAL)
    memory.set(data.subarray(start, end), VALUES)
    kernels.orderBytes(count, OUTPUT, VALUES - start, LITERAL, literal.length, longest, orders)
    slots.set(memory.subarray(OUTPUT, OUTPUT + ((count + 7) >>> 3)), first / 8)
  }
  return slots
}

/** The values of a vector of bytes, of any width or of one, in the layout of strings. */
export function bytesOf(vector: Vector): Bytes {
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
