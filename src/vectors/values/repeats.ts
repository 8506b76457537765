// BigInts, fractions and strings each take an object on the heap, and the garbage collector's work grows with their
// number. Most columns repeat their values, so rows with equal values are given the same one.
import { getBit } from '../bitmap.ts'

const CACHE_BITS = 15
/** A call gives the cache up after this many misses, and allows MISSES_PER_HIT more for each hit. */
const MISSES_ALLOWED = 128
const MISSES_PER_HIT = 4

/** For each entry: the value's low word, its high word, its tag, and whether `cached` holds it. */
let keys: Int32Array | undefined
let cached: unknown[]

/**
 * Gives `convert(slot)` for the valid slots in [start, end) and null for the others, reusing earlier results for equal
 * values. `convert` must give primitives, and each way of converting has a `tag` of its own, which is not 0. A value
 * is `stride` of the `words`.
 */
export function sharingRepeats(
  words: Int32Array,
  stride: number,
  validity: Uint8Array | undefined,
  start: number,
  end: number,
  tag: number,
  convert: (slot: number) => unknown,
): unknown[] {
  if (!keys) {
    keys = new Int32Array(4 << CACHE_BITS)
    cached = new Array(1 << CACHE_BITS).fill(null)
  }
  const table = keys
  const known = cached
  const result = new Array<unknown>(end - start)
  let missesLeft = MISSES_ALLOWED
  for (let slot = start; slot < end; slot++) {
    let value: unknown
    if (validity !== undefined && !getBit(validity, slot)) value = null
    else if (missesLeft === 0) value = convert(slot)
    else {
      const at = slot * stride
      const low = words[at]
      const high = stride > 1 ? words[at + 1] : 0
      let isWider = false
      for (let i = 2; i < stride; i++) if (words[at + i] !== high >> 31) isWider = true
      // Neighbouring integers get neighbouring entries, which keeps them apart and in few cache lines.
      const entry =
        (low + (Math.imul(high ^ (low >>> CACHE_BITS) ^ tag, 0x9e3779b1) >>> CACHE_BITS)) & ((1 << CACHE_BITS) - 1)
      const key = entry * 4
      if (isWider || table[key] !== low || table[key + 1] !== high || table[key + 2] !== tag) {
        // A value is kept only when it is met again, so that unique ones stay short-lived.
        value = convert(slot)
        table[key] = low
        table[key + 1] = high
        table[key + 2] = isWider ? 0 : tag
        table[key + 3] = 0
        missesLeft--
      } else {
        if (table[key + 3] === 0) known[entry] = convert(slot)
        table[key + 3] = 1
        value = known[entry]
        missesLeft += MISSES_PER_HIT
      }
    }
    result[slot - start] = value
  }
  return result
}
