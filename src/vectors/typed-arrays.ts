// The typed arrays that hold fixed-width values, and views of the same bytes as other arrays.
import { byteWidthOf, type DataType } from '../common/data-type.ts'
import type { AnyFixedVector, Layouts } from './vector.ts'

interface ArrayClass<T> {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): T
  readonly BYTES_PER_ELEMENT: number
}

/** Views the same bytes as another class of typed array. Bytes that are not aligned for that class are copied. */
export function viewAs<T>(Class: ArrayClass<T>, view: ArrayBufferView, byteLength = view.byteLength): T {
  const width = Class.BYTES_PER_ELEMENT
  if (view.byteOffset % width === 0) return new Class(view.buffer, view.byteOffset, byteLength / width)
  return new Class(new Uint8Array(view.buffer, view.byteOffset, byteLength).slice().buffer, 0, byteLength / width)
}

export function arrayClassOf(type: DataType): ArrayClass<Layouts[keyof Layouts]> {
  switch (type.kind) {
    case 'int8':
      return Int8Array
    case 'int16':
      return Int16Array
    case 'uint16':
    case 'float16':
      return Uint16Array
    case 'int32':
    case 'date':
      return Int32Array
    case 'uint32':
      return Uint32Array
    case 'int64':
    case 'timestamp':
      return BigInt64Array
    case 'uint64':
    case 'decimal':
      return BigUint64Array
    case 'time':
      return type.unit === 'ms' ? Int32Array : BigInt64Array
    case 'float32':
      return Float32Array
    case 'float64':
      return Float64Array
    default:
      return Uint8Array
  }
}

/** Bytes in the `values` of a fixed-width or boolean vector. */
export function valuesByteLength(type: DataType, length: number): number {
  return type.kind === 'boolean' ? (length + 7) >>> 3 : length * byteWidthOf(type)
}

export type Words = Int32Array | Uint16Array | Uint8Array

/** Views fixed-width values as the widest integers that tile them, so that moving one makes no BigInt and keeps NaN bits. */
export function wordsOf({ type, values }: AnyFixedVector): { words: Words; wordsPerValue: number } {
  const width = byteWidthOf(type)
  const alignment = width | values.byteOffset
  const Class = alignment & 1 ? Uint8Array : alignment & 2 ? Uint16Array : Int32Array
  return { words: viewAs<Words>(Class, values), wordsPerValue: width / Class.BYTES_PER_ELEMENT }
}

export function newWords(like: Words, length: number): Words {
  return new (like.constructor as new (length: number) => Words)(length)
}
