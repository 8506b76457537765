// The one way to take a vector apart: operations, the cache and messages between threads all work on these parts.
import type { DataType } from '../common/data-type.ts'
import { countBits } from './bitmap.ts'
import { isBytesVector, type Vector } from './vector.ts'

/** A vector's contents without its type and methods, under the same names for every kind. */
export interface Parts<Nested = Vector> {
  length: number
  nullCount: number
  validity?: Uint8Array
  /** The `offsets` of a list, a map or variable-width values, or the `structOffsets` of a compact struct. */
  offsets?: Int32Array
  /** Fixed-width values, the `data` of variable-width ones, or dictionary indices. */
  values?: ArrayBufferView
  dictionary?: Nested
  /** A list's items, a map's keys and values, a struct's fields, or a variant's metadata and value. */
  children?: readonly Nested[]
}

/** Takes one level of a vector apart, sharing every array. `fromParts` is the reverse. */
export function partsOf(vector: Vector): Parts {
  const { length, nullCount, validity } = vector
  if (isBytesVector(vector)) return { length, nullCount, validity, offsets: vector.offsets, values: vector.data }
  switch (vector.kind) {
    case 'null':
      return { length, nullCount, validity }
    case 'dictionary':
      return { length, nullCount, validity, values: vector.indices, dictionary: vector.dictionary }
    case 'list':
    case 'map':
      return { length, nullCount, validity, offsets: vector.offsets, children: childrenOf(vector) }
    case 'struct':
      return { length, nullCount, validity, offsets: vector.structOffsets, children: vector.children }
    case 'variant':
      return { length, nullCount, validity, children: childrenOf(vector) }
    default:
      return { length, nullCount, validity, values: vector.values }
  }
}

/** The parts for `length` rows with this validity, whose nulls are counted. */
export function validityParts(validity: Uint8Array | undefined, length: number): Parts {
  return { length, nullCount: validity ? length - countBits(validity, length) : 0, validity }
}

/**
 * Makes a vector of the same class with its type or some parts replaced. Operations use this, not the classes, so that
 * the classes can import the operations.
 */
export function derive<V extends Vector>(vector: V, changes: Partial<Parts> & { type?: DataType }): V {
  const Class = vector.constructor as new (type: DataType, parts: Parts) => V
  return new Class(changes.type ?? vector.type, Object.assign(partsOf(vector), changes))
}

/** The vectors nested directly in this one. A dictionary is not among them: its slots are not the rows'. */
export function childrenOf(vector: Vector): readonly Vector[] {
  switch (vector.kind) {
    case 'list':
      return [vector.child]
    case 'map':
      return [vector.keys, vector.values]
    case 'struct':
      return vector.children
    case 'variant':
      return [vector.metadata, vector.value]
    default:
      return []
  }
}

/** Replaces each child with what `change` gives. Returns `vector` itself when no child changes. */
export function mapChildren<V extends Vector>(vector: V, change: (child: Vector, index: number) => Vector): V {
  const before = childrenOf(vector)
  const children = before.map(change)
  return children.every((child, i) => child === before[i]) ? vector : derive(vector, { children })
}
