// Wraps finished buffers as vectors, without copying or checking them. `nulls` is undefined when there are none.
import { type DataType, isVariableWidth } from '../common/data-type.ts'
import { newBitmap, nullsOf } from './bitmap.ts'
import {
  BaseArray,
  BytesArray,
  DictionaryArray,
  FixedArray,
  ListArray,
  MapArray,
  StructArray,
  VariantArray,
} from './classes.ts'
import type { Parts } from './parts.ts'
import { valuesByteLength, viewAs } from './typed-arrays.ts'
import type { Nulls, Vector } from './vector.ts'

export type { Nulls }
export type StructLayout = 'aligned' | 'compact'

/** Gives the parts of every kind one shape, which keeps the constructors' property reads fast. */
function newParts(
  length: number,
  nulls: Nulls | undefined,
  offsets?: Int32Array,
  values?: ArrayBufferView,
  children?: readonly Vector[],
  dictionary?: Vector,
): Parts {
  return { length, nullCount: nulls?.nullCount ?? 0, validity: nulls?.validity, offsets, values, children, dictionary }
}

/** `values` may be any view of the right bytes, and is viewed as the kind's own typed array. Booleans are a bitmap. */
export function fixedVector(type: DataType, length: number, values: ArrayBufferView, nulls?: Nulls): Vector {
  return new FixedArray(type, newParts(length, nulls, undefined, values)) as Vector
}

export function bytesVector(type: DataType, offsets: Int32Array, data: Uint8Array, nulls?: Nulls): Vector {
  return new BytesArray(type, newParts(offsets.length - 1, nulls, offsets, data)) as Vector
}

export function nullVector(length: number): Vector {
  return new BaseArray({ kind: 'null' }, newParts(length, allNull(length))) as Vector
}

/** Null slots have index 0, and the dictionary itself has no nulls. */
export function dictionaryVector(indices: Int32Array, dictionary: Vector, nulls?: Nulls): Vector {
  const parts = newParts(indices.length, nulls, undefined, indices, undefined, dictionary)
  return new DictionaryArray(dictionary.type, parts) as Vector
}

export function listVector(type: DataType, offsets: Int32Array, child: Vector, nulls?: Nulls): Vector {
  return new ListArray(type, newParts(offsets.length - 1, nulls, offsets, undefined, [child])) as Vector
}

export function mapVector(type: DataType, offsets: Int32Array, keys: Vector, values: Vector, nulls?: Nulls): Vector {
  return new MapArray(type, newParts(offsets.length - 1, nulls, offsets, undefined, [keys, values])) as Vector
}

/**
 * Aligned children are null wherever the struct is. With `structOffsets`, the number of valid rows before each row,
 * the struct is compact and its children have one slot for each valid row.
 */
export function structVector(
  type: DataType,
  length: number,
  children: readonly Vector[],
  nulls?: Nulls,
  structOffsets?: Int32Array,
): Vector {
  return new StructArray(type, newParts(length, nulls, structOffsets, undefined, children)) as Vector
}

/**
 * Puts together what `partsOf` took apart. `values` may be any view of the right bytes. `variantVector` is that of
 * src/variant, which this layer cannot import.
 */
export function fromParts(
  type: DataType,
  parts: Parts,
  variantVector: (type: DataType, metadata: Vector, value: Vector, nulls?: Nulls) => Vector,
): Vector {
  const { length, dictionary, children = [] } = parts
  const offsets = parts.offsets as Int32Array
  const values = parts.values as ArrayBufferView
  const nulls = nullsOf(parts)
  if (dictionary) return dictionaryVector(viewAs(Int32Array, values), dictionary, nulls)
  if (isVariableWidth(type)) return bytesVector(type, offsets, viewAs(Uint8Array, values), nulls)
  switch (type.kind) {
    case 'null':
      return nullVector(length)
    case 'list':
      return listVector(type, offsets, children[0], nulls)
    case 'map':
      return mapVector(type, offsets, children[0], children[1], nulls)
    case 'struct':
      return structVector(type, length, children, nulls, parts.offsets)
    case 'variant':
      return variantVector(type, children[0], children[1], nulls)
    default:
      return fixedVector(type, length, values, nulls)
  }
}

/** A vector of any type in which every row is null. */
export function emptyOrNullVector(type: DataType, length: number, structLayout: StructLayout = 'aligned'): Vector {
  const nulls = allNull(length)
  const nested = (inner: DataType, slots: number): Vector => emptyOrNullVector(inner, slots, structLayout)
  if (isVariableWidth(type)) return bytesVector(type, new Int32Array(length + 1), new Uint8Array(0), nulls)
  switch (type.kind) {
    case 'null':
      return nullVector(length)
    case 'list':
      return listVector(type, new Int32Array(length + 1), nested(type.item.type, 0), nulls)
    case 'map':
      return mapVector(type, new Int32Array(length + 1), nested(type.key.type, 0), nested(type.value.type, 0), nulls)
    case 'struct': {
      const compact = structLayout === 'compact'
      const children = type.fields.map(field => nested(field.type, compact ? 0 : length))
      return structVector(type, length, children, nulls, compact ? new Int32Array(length) : undefined)
    }
    case 'variant': {
      const children = [nested({ kind: 'binary' }, length), nested({ kind: 'binary' }, length)]
      return new VariantArray(type, newParts(length, nulls, undefined, undefined, children)) as Vector
    }
    default:
      return fixedVector(type, length, new Uint8Array(valuesByteLength(type, length)), nulls)
  }
}

function allNull(length: number): Nulls | undefined {
  return length > 0 ? { validity: newBitmap(length), nullCount: length } : undefined
}
