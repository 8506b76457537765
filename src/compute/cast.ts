import { byteWidthOf, type DataType, describeType } from '../common/data-type.ts'
import { nullsOf } from '../vectors/bitmap.ts'
import { fixedVector } from '../vectors/create.ts'
import { arrayClassOf, viewAs } from '../vectors/typed-arrays.ts'
import { float16FromBits, unscaledAt } from '../vectors/values/scalars.ts'
import { UNITS_PER_MS } from '../vectors/values/temporal.ts'
import type { AnyFixedVector, Vector } from '../vectors/vector.ts'
import { schemaMismatch } from './compatibility.ts'

/** Whether values of two convertible leaf types are stored differently. */
export function needsCast(from: DataType, to: DataType): boolean {
  if (from.kind !== to.kind) return true
  if ('unit' in from && 'unit' in to) return from.unit !== to.unit
  return 'scale' in from && 'scale' in to && (from.scale !== to.scale || byteWidthOf(from) !== byteWidthOf(to))
}

/** Converts numbers, decimals or times to another type that `canConvert` allows. */
export function cast(vector: AnyFixedVector, type: DataType, path: readonly string[]): Vector {
  const { length, values } = vector
  const from = vector.type
  const target = viewAs(arrayClassOf(type), new Uint8Array(length * byteWidthOf(type)))
  const isBig = target.BYTES_PER_ELEMENT === 8 && type.kind !== 'float64'
  const slots = target as { [slot: number]: number | bigint }
  if ('unit' in from && 'unit' in type) {
    const source = BigInt(UNITS_PER_MS[from.unit])
    const wanted = BigInt(UNITS_PER_MS[type.unit])
    for (let i = 0; i < length; i++) {
      const scaled = BigInt(values[i]) * wanted
      const value = scaled / source
      const problem =
        value * source !== scaled ? 'loses digits' : BigInt.asIntN(isBig ? 64 : 32, value) !== value && 'overflows'
      if (problem) {
        throw schemaMismatch(`The ${describeType(from)} value ${values[i]} ${problem} as ${describeType(type)}`, path)
      }
      slots[i] = isBig ? value : Number(value)
    }
  } else if (from.kind === 'decimal' && type.kind === 'decimal') {
    const factor = 10n ** BigInt(type.scale - from.scale)
    const sourceLimbs = byteWidthOf(from) / 8
    const limbs = byteWidthOf(type) / 8
    for (let i = 0; i < length; i++) {
      let value = unscaledAt(values as BigUint64Array, i * sourceLimbs, sourceLimbs) * factor
      if (BigInt.asIntN(limbs * 64, value) !== value) {
        throw schemaMismatch(`A ${describeType(from)} value overflows as ${describeType(type)}`, path)
      }
      for (let limb = 0; limb < limbs; limb++, value >>= 64n) slots[i * limbs + limb] = value
    }
  } else if (isBig) {
    const halves = viewAs(Int32Array, target)
    for (let i = 0; i < length; i++) {
      halves[i * 2] = values[i] as number
      halves[i * 2 + 1] = values[i] < 0 ? -1 : 0
    }
  } else if (from.kind === 'float16') {
    for (let i = 0; i < length; i++) slots[i] = float16FromBits(values[i] as number)
  } else (target as Float64Array).set(values as Float64Array)
  return fixedVector(type, length, target, nullsOf(vector))
}
