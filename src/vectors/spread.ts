import { getBit, newBitmap, rankBits, setBitIndices } from './bitmap.ts'
import { derive, mapChildren } from './parts.ts'
import { newWords, wordsOf } from './typed-arrays.ts'
import type { Vector } from './vector.ts'

/** Moves a vector's rows to the set bits of `validity`, with nulls between. This aligns a compact struct's child. */
export function spread(vector: Vector, validity: Uint8Array, length: number): Vector {
  return spreadTo(vector, setBitIndices(validity, length), validity, length)
}

function spreadTo(vector: Vector, rows: Int32Array, outer: Uint8Array, length: number): Vector {
  const validity = vector.validity ? scatterBits(vector.validity, rows, length) : outer
  const base = { length, validity, nullCount: vector.nullCount + length - rows.length }
  if ('offsets' in vector) return derive(vector, { ...base, offsets: spreadOffsets(vector.offsets, outer, length) })
  switch (vector.kind) {
    case 'null':
      return derive(vector, base)
    case 'boolean':
      return derive(vector, { ...base, values: scatterBits(vector.values, rows, length) })
    case 'dictionary': {
      const indices = new Int32Array(length)
      for (let i = 0; i < rows.length; i++) indices[rows[i]] = vector.indices[i]
      return derive(vector, { ...base, values: indices })
    }
    case 'struct':
    case 'variant':
      // A compact struct's children have no slots for null rows, so they stay as they are.
      if ('structOffsets' in vector) return derive(vector, { ...base, offsets: rankBits(validity, length) })
      return mapChildren(derive(vector, base), child => spreadTo(child, rows, outer, length))
    default: {
      const { words, wordsPerValue } = wordsOf(vector)
      const values = newWords(words, length * wordsPerValue)
      for (let i = 0, from = 0; i < rows.length; i++) {
        for (let to = rows[i] * wordsPerValue, end = to + wordsPerValue; to < end; to++) values[to] = words[from++]
      }
      return derive(vector, { ...base, values })
    }
  }
}

function scatterBits(bits: Uint8Array, rows: Int32Array, length: number): Uint8Array {
  const scattered = newBitmap(length)
  for (let i = 0; i < rows.length; i++) scattered[rows[i] >>> 3] |= getBit(bits, i) << (rows[i] & 7)
  return scattered
}

function spreadOffsets(offsets: Int32Array, validity: Uint8Array, length: number): Int32Array {
  const result = new Int32Array(length + 1)
  result[0] = offsets[0]
  for (let row = 0, slot = 0; row < length; row++) {
    slot += getBit(validity, row)
    result[row + 1] = offsets[slot]
  }
  return result
}
