// The typed arrays that hold fixed-width values, and views of the same bytes as other arrays.
import { byteWidthOf, type DataType } from '../common/data-type.ts'
import type { AnyFixedVector, Layouts } from './vector.ts'

export interface ArrayClass<T> {
  new (length: number): T
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): T
  readonly BYTES_PER_ELEMENT: number
}

/** Views the same bytes as another class of typed array. Bytes that are not aligned for that class are copied. */
export function viewAs<T>(Class: ArrayClass<T>, view: ArrayBufferView, byteLength = view.byteLength): T {
  if (view.constructor === Class && view.byteLength === byteLength) return view as T
  const width = Class.BYTES_PER_ELEMENT
  if (view.byteOffset % width === 0) return new Class(view.buffer, view.byteOffset, byteLength / width)
  return new Class(new Uint8Array(view.buffer, view.byteOffset, byteLength).slice().buffer, 0, byteLength / width)
}

/** The kinds that are missing here are held as bytes. */
const ARRAY_CLASSES: { [Kind in DataType['kind']]?: ArrayClass<Layouts[keyof Layouts]> } = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  decimal: BigUint64Array,
  date: Int32Array,
  time: BigInt64Array,
  timestamp: BigInt64Array,
}

export function arrayClassOf(type: DataType): ArrayClass<Layouts[keyof Layouts]> {
  return type.kind === 'time' && type.unit === 'ms' ? Int32Array : (ARRAY_CLASSES[type.kind] ?? Uint8Array)
}

/** Bytes in the `values` of a fixed-width or boolean vector. */
export function valuesByteLength(type: DataType, length: number): number {
  return type.kind === 'boolean' ? (length + 7) >>> 3 : length * byteWidthOf(type)
}

export type Words = Int32Array | Uint16Array | Uint8Array

/** Views values as the widest integers that tile them, so that copying one makes no BigInt and keeps NaN bits. */
export function wordsOf({ type, values }: AnyFixedVector): { words: Words; wordsPerValue: number } {
  const width = byteWidthOf(type)
  const alignment = width | values.byteOffset
  const Class = alignment & 1 ? Uint8Array : alignment & 2 ? Uint16Array : Int32Array
  return { words: viewAs<Words>(Class, values), wordsPerValue: width / Class.BYTES_PER_ELEMENT }
}

export function newWords(like: Words, length: number): Words {
  return new (like.constructor as new (length: number) => Words)(length)
}
