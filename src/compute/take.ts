// Selects rows. Results have offsets from 0 and no unused child slots, and keep dictionaries and struct layout.
import { countRows, type RowRanges } from '../common/row-ranges.ts'
import { getBit, newBitmap, rankBits } from '../vectors/bitmap.ts'
import { childrenOf, derive, validityParts } from '../vectors/parts.ts'
import { sliceVector } from '../vectors/slice.ts'
import { trim } from '../vectors/trim.ts'
import { newWords, type Words, wordsOf } from '../vectors/typed-arrays.ts'
import { isBytesVector, type StructVector, type Vector } from '../vectors/vector.ts'
import { checkOffset, gather } from './gather.ts'

/** The average run length, in rows, from which copying whole runs beats taking rows one by one. */
export const LONG_RUN = 32
/** The length, in bytes, from which `Uint8Array.set` beats a loop. */
const LONG_VALUE = 128

/** Copies the rows at `indices`, which may repeat and be in any order. */
export function take(vector: Vector, indices: Int32Array): Vector {
  const { length } = indices
  const validity = vector.validity && takeBits(vector.validity, indices)
  const base = validityParts(validity, length)
  if ('offsets' in vector) {
    const offsets = takeOffsets(vector.offsets, indices)
    if (isBytesVector(vector)) {
      return derive(vector, { ...base, offsets, values: takeBytes(vector.data, vector.offsets, indices, offsets) })
    }
    const children = childrenOf(vector).map(itemTaker(vector.offsets, indices, offsets[length]))
    return derive(vector, { ...base, offsets, children })
  }
  switch (vector.kind) {
    case 'null':
      return derive(vector, base)
    case 'boolean':
      return derive(vector, { ...base, values: takeBits(vector.values, indices) })
    case 'dictionary':
      return derive(vector, { ...base, values: takeWords(vector.indices, 1, indices) })
    case 'struct': {
      const slots = structSlots(vector, indices, length - base.nullCount)
      const offsets = vector.structOffsets && rankBits(validity, length)
      return derive(vector, { ...base, offsets, children: vector.children.map(child => take(child, slots)) })
    }
    case 'variant':
      return derive(vector, { ...base, children: childrenOf(vector).map(child => take(child, indices)) })
    default: {
      const { words, wordsPerValue } = wordsOf(vector)
      return derive(vector, { ...base, values: takeWords(words, wordsPerValue, indices) })
    }
  }
}

/** Takes the rows in `ranges`. A single range shares the vector's values, and several are copied. */
export function takeRanges(vector: Vector, ranges: RowRanges): Vector {
  if (ranges.length === 2) return trim(sliceVector(vector, ranges[0], ranges[1]))
  const length = countRows(ranges)
  if (length >= (ranges.length / 2) * LONG_RUN) return gather([{ vector, ranges }])
  const indices = new Int32Array(length)
  for (let r = 0, at = 0; r < ranges.length; r += 2) {
    for (let row = ranges[r]; row < ranges[r + 1]; row++) indices[at++] = row
  }
  return take(vector, indices)
}

/** Returns a function that takes from a child the `count` items of the lists at `indices`. */
function itemTaker(offsets: Int32Array, indices: Int32Array, count: number): (child: Vector) => Vector {
  if (count >= indices.length * LONG_RUN) {
    const ranges: number[] = []
    for (let i = 0; i < indices.length; i++) ranges.push(offsets[indices[i]], offsets[indices[i] + 1])
    return vector => gather([{ vector, ranges }])
  }
  const items = new Int32Array(count)
  for (let i = 0, at = 0; i < indices.length; i++) {
    for (let item = offsets[indices[i]], end = offsets[indices[i] + 1]; item < end; item++) items[at++] = item
  }
  return child => take(child, items)
}

function structSlots({ structOffsets, validity }: StructVector, indices: Int32Array, validCount: number): Int32Array {
  if (!structOffsets || !validity) return indices
  const slots = new Int32Array(validCount)
  for (let i = 0, at = 0; i < indices.length; i++) {
    if (getBit(validity, indices[i])) slots[at++] = structOffsets[indices[i]]
  }
  return slots
}

function takeBits(bits: Uint8Array, indices: Int32Array): Uint8Array {
  const taken = newBitmap(indices.length)
  const pair = (i: number): number => getBit(bits, indices[i]) | (getBit(bits, indices[i + 1]) << 1)
  const whole = indices.length & ~7
  for (let i = 0; i < whole; i += 8)
    taken[i >>> 3] = pair(i) | (pair(i + 2) << 2) | (pair(i + 4) << 4) | (pair(i + 6) << 6)
  for (let i = whole; i < indices.length; i++) taken[i >>> 3] |= getBit(bits, indices[i]) << (i & 7)
  return taken
}

function takeWords(words: Words, wordsPerValue: number, indices: Int32Array): Words {
  const taken = newWords(words, indices.length * wordsPerValue)
  if (wordsPerValue === 1) {
    for (let i = 0; i < indices.length; i++) taken[i] = words[indices[i]]
  } else if (wordsPerValue === 2) {
    for (let i = 0; i < indices.length; i++) {
      const from = indices[i] * 2
      taken[i * 2] = words[from]
      taken[i * 2 + 1] = words[from + 1]
    }
  } else if (wordsPerValue === 4) {
    for (let i = 0; i < indices.length; i++) {
      const from = indices[i] * 4
      taken[i * 4] = words[from]
      taken[i * 4 + 1] = words[from + 1]
      taken[i * 4 + 2] = words[from + 2]
      taken[i * 4 + 3] = words[from + 3]
    }
  } else {
    for (let i = 0, to = 0; i < indices.length; i++) {
      for (let from = indices[i] * wordsPerValue, end = from + wordsPerValue; from < end; from++)
        taken[to++] = words[from]
    }
  }
  return taken
}

function takeOffsets(offsets: Int32Array, indices: Int32Array): Int32Array {
  const taken = new Int32Array(indices.length + 1)
  let total = 0
  for (let i = 0; i < indices.length; i++) {
    total += offsets[indices[i] + 1] - offsets[indices[i]]
    taken[i + 1] = total
  }
  checkOffset(total)
  return taken
}

function takeBytes(data: Uint8Array, offsets: Int32Array, indices: Int32Array, takenOffsets: Int32Array): Uint8Array {
  const taken = new Uint8Array(takenOffsets[indices.length])
  const source = new DataView(data.buffer, data.byteOffset, data.length)
  const target = new DataView(taken.buffer)
  for (let i = 0; i < indices.length; i++) {
    const from = offsets[indices[i]]
    const to = takenOffsets[i]
    const size = takenOffsets[i + 1] - to
    if (size >= LONG_VALUE) taken.set(data.subarray(from, from + size), to)
    else if (size + 8 <= data.length - from && size + 8 <= taken.length - to) {
      // Copies eight bytes at a time. The next values overwrite whatever is written past this one's end.
      for (let n = 0; n < size; n += 8) {
        target.setInt32(to + n, source.getInt32(from + n, true), true)
        target.setInt32(to + n + 4, source.getInt32(from + n + 4, true), true)
      }
    } else for (let n = 0; n < size; n++) taken[to + n] = data[from + n]
  }
  return taken
}
