// Converts leaf vectors to JavaScript values. Common kinds have loops of their own, which V8 can specialise.
// The loops see buffers and never a vector: V8 discards compiled code when the last object of a shape that it uses dies.
import { byteWidthOf } from '../../common/data-type.ts'
import { getBit } from '../bitmap.ts'
import { viewAs } from '../typed-arrays.ts'
import { type AnyBytesVector, type AnyFixedVector, isBytesVector, type Vector } from '../vector.ts'
import type { ValueForm } from './form.ts'
import { sharingRepeats } from './repeats.ts'
import {
  binaryValue,
  decimalValue,
  float16FromBits,
  floatValue,
  int64Value,
  smallInteger,
  unscaledAt,
  uuidText,
} from './scalars.ts'
import { decodeStrings } from './strings.ts'
import { dateFromWords, dateValue, timestampValue, timeValue, UNITS_PER_MS } from './temporal.ts'

type Leaf = AnyFixedVector | AnyBytesVector

/** `isField` says that the values go into objects, which box their floats, and not into an array, which need not. */
export function leafValues(vector: Leaf, start: number, end: number, form: ValueForm, isField: boolean): unknown[] {
  const { validity } = vector
  const each = (convert: (slot: number) => unknown): unknown[] => eachValid(validity, start, end, convert)
  const shared = (tag: number, convert: (slot: number) => unknown): unknown[] => {
    const words = viewAs(Int32Array, (vector as AnyFixedVector).values)
    return sharingRepeats(words, words.length / vector.length, validity, start, end, tag, convert)
  }
  switch (vector.kind) {
    case 'int8':
    case 'int16':
    case 'int32':
    case 'uint8':
    case 'uint16':
    case 'uint32':
      return integers(vector.values, validity, start, end)
    case 'float32':
    case 'float64': {
      const { values } = vector
      if (form.json) return each(slot => floatValue(values[slot], form))
      if (!validity && !isField) return floats(values, start, end)
      return shared(vector.kind === 'float32' ? 1 : 2, slot => values[slot])
    }
    case 'float16':
      return each(slot => floatValue(float16FromBits(vector.values[slot]), form))
    case 'int64':
    case 'uint64': {
      const { values } = vector
      const tag = vector.kind === 'int64' ? 3 : 4
      if (form.int64 === 'bigint') return shared(tag, slot => values[slot])
      if (form.int64 === 'string') return shared(tag + 8, slot => String(values[slot]))
      const words = viewAs(Int32Array, values)
      return each(slot => {
        const small = smallInteger(words, slot * 2, 2)
        return small >= 0 ? small : int64Value(values[slot], form)
      })
    }
    case 'boolean': {
      const { values } = vector
      return each(slot => getBit(values, slot) === 1)
    }
    case 'string':
      return withNulls(decodeStrings(vector.offsets, vector.data, start, end, form.lenient), validity, start)
    case 'uuid':
      return each(slot => uuidText(vector.values, slot * 16))
    case 'decimal': {
      const { scale } = vector.type
      const limbs = byteWidthOf(vector.type) / 8
      const words = viewAs(Int32Array, vector.values)
      return shared(scale * 8 + 5 + ['string', 'number', 'bigint'].indexOf(form.decimals), slot => {
        const small = smallInteger(words, slot * limbs * 2, limbs * 2)
        return decimalValue(Number.isNaN(small) ? unscaledAt(vector.values, slot * limbs, limbs) : small, scale, form)
      })
    }
    case 'time':
      return each(slot => timeValue(vector.values[slot], vector.type.unit, form))
    default:
      return each(slotConverter(vector, form))
  }
}

/** Whether a leaf's values are Dates or bytes in this form. Those can be written to, so no two rows may share one. */
export function givesObjects(vector: Vector, form: ValueForm): vector is Leaf {
  const { kind } = vector
  return kind === 'date' || kind === 'timestamp' ? form.temporal === 'date' : !form.json && BYTE_KINDS.includes(kind)
}

const BYTE_KINDS = ['binary', 'geometry', 'geography', 'fixedBinary', 'interval']

/** Returns a function that converts one slot of a vector of dates, timestamps or bytes. */
export function slotConverter(vector: Leaf, form: ValueForm): (slot: number) => unknown {
  if (isBytesVector(vector))
    return slot => binaryValue(vector.data, vector.offsets[slot], vector.offsets[slot + 1], form)
  if (vector.kind === 'date') {
    const days = vector.values
    return slot => dateValue(days[slot], form)
  }
  if (vector.kind !== 'timestamp') {
    const width = byteWidthOf(vector.type)
    return slot => binaryValue(vector.values as Uint8Array, slot * width, (slot + 1) * width, form)
  }
  const { type, values } = vector
  if (form.temporal !== 'date') return slot => timestampValue(values[slot], type, form)
  const words = viewAs(Int32Array, values)
  const unitsPerMs = UNITS_PER_MS[type.unit]
  return slot =>
    dateFromWords(words[slot * 2], words[slot * 2 + 1], unitsPerMs) ?? timestampValue(values[slot], type, form)
}

/** Gives `convert(slot)` for the valid slots in [start, end), and null for the others. */
export function eachValid(
  validity: Uint8Array | undefined,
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
