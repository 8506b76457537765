// Hashes values, not their layout: slices, dictionaries, struct layouts and integer widths make no difference.
// Files that were shuffled at different times are joined by partition, so the function must never change.
import { byteWidthOf } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { getBit } from '../vectors/bitmap.ts'
import { childrenOf } from '../vectors/parts.ts'
import { trimLevel } from '../vectors/trim.ts'
import { float16FromBits } from '../vectors/values/scalars.ts'
import { type AnyFixedVector, isBytesVector, type Vector } from '../vectors/vector.ts'
import { withStructLayout } from './layout.ts'

const SEED = 0x2545f491
const NULL_HASH = 0x6b43a9b5

/** MurmurHash3's finaliser, over the running hash and one more word. */
function mix(hash: number, word: number): number {
  let mixed = (Math.imul(hash, 0x9e3779b1) + word) | 0
  mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b)
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35)
  return mixed ^ (mixed >>> 16)
}

/** One hash for each row of the key columns together. */
export function hashRows(keys: readonly Vector[], length: number): Int32Array {
  const hashes = new Int32Array(length).fill(SEED)
  for (const key of keys) {
    const own = hashValues(key)
    for (let row = 0; row < length; row++) hashes[row] = mix(hashes[row], own[row])
  }
  return hashes
}

function hashValues(vector: Vector): Int32Array {
  const hashes = hashSlots(vector)
  const { validity, length } = vector
  if (validity) for (let row = 0; row < length; row++) if (!getBit(validity, row)) hashes[row] = NULL_HASH
  return hashes
}

function hashSlots(vector: Vector): Int32Array {
  const { length } = vector
  const hashes = new Int32Array(length)
  if (isBytesVector(vector)) {
    const { offsets, data } = vector
    for (let row = 0; row < length; row++) hashes[row] = hashBytes(data, offsets[row], offsets[row + 1])
    return hashes
  }
  switch (vector.kind) {
    case 'null':
      return hashes
    case 'variant':
      throw new ParquetError('UNSUPPORTED', 'A variant cannot be a shuffle key')
    case 'dictionary': {
      const entries = hashValues(vector.dictionary)
      return vector.indices.map(index => entries[index])
    }
    case 'struct':
      return hashRows(withStructLayout(vector, 'aligned').children, length)
    case 'list':
    case 'map': {
      const level = trimLevel(vector)
      const { offsets } = level
      const items = hashRows(childrenOf(level), offsets[length])
      // A map's entries have no order, so their hashes are summed.
      const isOrdered = vector.kind === 'list'
      for (let row = 0; row < length; row++) {
        let hash = SEED
        for (let i = offsets[row]; i < offsets[row + 1]; i++)
          hash = isOrdered ? mix(hash, items[i]) : (hash + items[i]) | 0
        hashes[row] = hash
      }
      return hashes
    }
    default:
      hashFixed(vector, hashes)
      return hashes
  }
}

function hashFixed({ kind, type, values, length }: AnyFixedVector, hashes: Int32Array): void {
  const width = byteWidthOf(type)
  if (kind === 'boolean') {
    for (let row = 0; row < length; row++) hashes[row] = mix(SEED, Number(getBit(values, row)))
  } else if (kind === 'float16' || kind === 'float32' || kind === 'float64') {
    const double = new Float64Array(1)
    const halves = new Int32Array(double.buffer)
    for (let row = 0; row < length; row++) {
      // Adding zero makes -0 into 0. NaNs differ in their bits, so all get one fixed hash.
      const value = (kind === 'float16' ? float16FromBits(values[row]) : values[row]) + 0
      double[0] = value
      hashes[row] = Number.isNaN(value) ? SEED : mix(mix(SEED, halves[0]), halves[1])
    }
  } else if (kind === 'fixedBinary' || kind === 'uuid' || kind === 'interval') {
    for (let row = 0; row < length; row++) hashes[row] = hashBytes(values, row * width, (row + 1) * width)
  } else if (width <= 4) {
    for (let row = 0; row < length; row++) {
      const value = values[row] as number
      hashes[row] = mix(mix(SEED, value | 0), value < 0 ? -1 : 0)
    }
  } else {
    // The low 64 bits of a decimal are the same at every precision, and tell values apart well enough.
    const words = new Int32Array(values.buffer, values.byteOffset, values.byteLength / 4)
    for (let row = 0, at = 0; row < length; row++, at += width / 4)
      hashes[row] = mix(mix(SEED, words[at]), words[at + 1])
  }
}

/** Hashes bytes with FNV-1a. */
function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0
  for (let i = start; i < end; i++) hash = Math.imul(hash ^ bytes[i], 0x01000193)
  return hash
}
