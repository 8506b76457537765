// The copies that the options of `toArrow` ask for.
import * as arrow from 'apache-arrow'
import { byteWidthOf } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { schemaMismatch } from '../compute/compatibility.ts'
import { getBit, newBitmap, setBit } from '../vectors/bitmap.ts'
import { spread } from '../vectors/spread.ts'
import { viewAs } from '../vectors/typed-arrays.ts'
import { unscaledAt } from '../vectors/values/scalars.ts'
import { UNITS_PER_MS } from '../vectors/values/temporal.ts'
import type { AnyFixedVector, ListVector, Vector } from '../vectors/vector.ts'

/** The greatest exponent whose power of ten a double holds exactly. */
const MAX_EXACT_SCALE = 22

/** A vector's values as `to` stores them. They are the vector's own unless an option has changed the type. */
export function valuesAs({ type, values, length }: AnyFixedVector, to: arrow.DataType): ArrayBufferView {
  if (type.kind === 'timestamp' && type.unit !== 'ms' && (to as arrow.Timestamp).unit === arrow.TimeUnit.MILLISECOND) {
    const perMs = BigInt(UNITS_PER_MS[type.unit])
    // Rounding down keeps an instant before 1970 in its own millisecond.
    return (values as BigInt64Array).map(ticks => (ticks < 0n ? ticks - perMs + 1n : ticks) / perMs)
  }
  if (!arrow.DataType.isFloat(to) || type.kind.startsWith('float')) return values
  const doubles = new Float64Array(length)
  const words = viewAs(Int32Array, values)
  if (type.kind === 'decimal') {
    const width = byteWidthOf(type) / 4
    const divisor = type.scale >= 0 && type.scale <= MAX_EXACT_SCALE ? Number(`1e${type.scale}`) : undefined
    for (let row = 0; row < length; row++) {
      const unscaled = safeIntegerAt(words, row * width, width)
      // Both branches round only once: the division has exact operands, and the parser is given every digit.
      doubles[row] =
        divisor && unscaled !== undefined
          ? unscaled / divisor
          : Number(`${unscaledAt(values as BigUint64Array, (row * width) / 2, width / 2)}e${-type.scale}`)
    }
    return doubles
  }
  for (let row = 0; row < length; row++) {
    const value = safeIntegerAt(words, row * 2, 2)
    if (value === undefined || (value < 0 && type.kind === 'uint64')) {
      throw badQuery(`int64: 'number' cannot hold ${values[row]} exactly; leave out the option or the column`)
    }
    doubles[row] = value
  }
  return doubles
}

/** The two's complement integer in `count` little-endian words from `at`, if it is a safe one. */
function safeIntegerAt(words: Int32Array, at: number, count: number): number | undefined {
  const high = words[at + 1]
  for (let i = 2; i < count; i++) if (words[at + i] !== high >> 31) return undefined
  const value = high * 2 ** 32 + (words[at] >>> 0)
  return Number.isSafeInteger(value) ? value : undefined
}

/** The items of a trimmed list as a FixedSizeList has them, with `size` null slots for each null row. */
export function fixedSizeItems({ offsets, child, validity, length }: ListVector, size: number): Vector {
  const filled = validity && newBitmap(length * size)
  for (let row = 0; row < length; row++) {
    if (validity && !getBit(validity, row)) continue
    const count = offsets[row + 1] - offsets[row]
    if (count !== size) {
      throw schemaMismatch(`A list has ${count} items, but its Arrow schema says ${size}; leave out fixedSizeLists`, [])
    }
    if (filled) for (let i = 0; i < size; i++) setBit(filled, row * size + i)
  }
  return filled ? spread(child, filled, length * size) : child
}
