// Converts leaf vectors to JavaScript values. Common kinds have loops of their own, which V8 can specialise.
import { byteWidthOf } from '../../common/data-type.ts'
import { getBit } from '../bitmap.ts'
import { viewAs } from '../typed-arrays.ts'
import type { AnyBytesVector, AnyFixedVector, Vector } from '../vector.ts'
import type { ValueForm } from './form.ts'
import { binaryValue, decimalValue, float16FromBits, floatValue, int64Value, unscaledAt, uuidText } from './scalars.ts'
import { decodeStrings } from './strings.ts'
import { dateFromWords, dateValue, timestampValue, timeValue, UNITS_PER_MS } from './temporal.ts'

export function leafValues(
  vector: AnyFixedVector | AnyBytesVector,
  start: number,
  end: number,
  form: ValueForm,
): unknown[] {
  const each = (convert: (slot: number) => unknown): unknown[] => eachValid(vector, start, end, convert)
  switch (vector.kind) {
    case 'int8':
    case 'int16':
    case 'int32':
    case 'uint8':
    case 'uint16':
    case 'uint32':
      return integers(vector.values, vector.validity, start, end)
    case 'float32':
    case 'float64':
      if (form.json) return each(slot => floatValue(vector.values[slot], form))
      return vector.validity
        ? nullableFloats(vector.values, vector.validity, start, end)
        : floats(vector.values, start, end)
    case 'float16':
      return each(slot => floatValue(float16FromBits(vector.values[slot]), form))
    case 'int64':
    case 'uint64':
      if (form.int64 === 'bigint') return bigints(vector.values, vector.validity, start, end)
      return each(slot => int64Value(vector.values[slot], form))
    case 'boolean':
      return each(slot => getBit(vector.values, slot) === 1)
    case 'string':
      return withNulls(decodeStrings(vector.offsets, vector.data, start, end, form.lenient), vector.validity, start)
    case 'binary':
    case 'geometry':
    case 'geography':
      return each(slot => binaryValue(vector.data, vector.offsets[slot], vector.offsets[slot + 1], form))
    case 'fixedBinary':
    case 'interval': {
      const width = byteWidthOf(vector.type)
      return each(slot => binaryValue(vector.values, slot * width, (slot + 1) * width, form))
    }
    case 'uuid':
      return each(slot => uuidText(vector.values, slot * 16))
    case 'decimal': {
      const { scale } = vector.type
      const limbs = byteWidthOf(vector.type) / 8
      const words = viewAs(Int32Array, vector.values)
      return each(slot => {
        const unscaled = smallInteger(words, slot * limbs * 2, limbs * 2)
        return decimalValue(unscaled ?? unscaledAt(vector.values, slot * limbs, limbs), scale, form)
      })
    }
    case 'date':
      return each(slot => dateValue(vector.values[slot], form))
    case 'time':
      return each(slot => timeValue(vector.values[slot], vector.type.unit, form))
    case 'timestamp': {
      const { type } = vector
      const exactly = (slot: number): unknown => timestampValue(vector.values[slot], type, form)
      if (form.temporal !== 'date') return each(exactly)
      const words = viewAs(Int32Array, vector.values)
      const unitsPerMs = UNITS_PER_MS[type.unit]
      return each(slot => dateFromWords(words[slot * 2], words[slot * 2 + 1], unitsPerMs) ?? exactly(slot))
    }
  }
}

/** Gives `convert(slot)` for the valid slots in [start, end), and null for the others. */
export function eachValid(
  { validity }: Vector,
  start: number,
  end: number,
  convert: (slot: number) => unknown,
): unknown[] {
  const values = new Array<unknown>(end - start)
  for (let slot = start; slot < end; slot++) {
    values[slot - start] = validity === undefined || getBit(validity, slot) ? convert(slot) : null
  }
  return values
}

export function withNulls(values: unknown[], validity: Uint8Array | undefined, start: number): unknown[] {
  if (validity) for (let i = 0; i < values.length; i++) if (!getBit(validity, start + i)) values[i] = null
  return values
}

function integers(source: ArrayLike<number>, validity: Uint8Array | undefined, start: number, end: number): unknown[] {
  const values = new Array<unknown>(end - start)
  for (let slot = start; slot < end; slot++) {
    values[slot - start] = validity === undefined || getBit(validity, slot) ? source[slot] : null
  }
  return values
}

/** Converts floats without nulls. This loop is separate so that V8 can keep the numbers unboxed. */
function floats(source: ArrayLike<number>, start: number, end: number): unknown[] {
  const values = new Array<number>(end - start)
  for (let slot = start; slot < end; slot++) values[slot - start] = source[slot]
  return values
}

function nullableFloats(source: ArrayLike<number>, validity: Uint8Array, start: number, end: number): unknown[] {
  const values = new Array<unknown>(end - start)
  for (let slot = start; slot < end; slot++) values[slot - start] = getBit(validity, slot) ? source[slot] : null
  return values
}

function bigints(source: ArrayLike<bigint>, validity: Uint8Array | undefined, start: number, end: number): unknown[] {
  const values = new Array<unknown>(end - start)
  for (let slot = start; slot < end; slot++) {
    values[slot - start] = validity === undefined || getBit(validity, slot) ? source[slot] : null
  }
  return values
}

/** The little-endian two's complement integer in `count` words, if a double holds it exactly. */
function smallInteger(words: Int32Array, at: number, count: number): number | undefined {
  const high = words[at + 1]
  const sign = high >> 31
  if (high >> 20 !== sign) return undefined
  for (let i = 2; i < count; i++) if (words[at + i] !== sign) return undefined
  return high * 2 ** 32 + (words[at] >>> 0)
}
