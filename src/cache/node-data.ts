// Takes vectors apart into the buffers of each node, and puts them together again without copying.
import { type DataType, isVariableWidth } from '../common/data-type.ts'
import { withLayout } from '../compute/layout.ts'
import { variantVector } from '../variant/vector.ts'
import { childrenOf } from '../vectors/children.ts'
import {
  bytesVector,
  dictionaryVector,
  fixedVector,
  listVector,
  mapVector,
  nullVector,
  structVector,
} from '../vectors/create.ts'
import { sliceVector } from '../vectors/slice.ts'
import { isBytesVector, type Vector } from '../vectors/vector.ts'
import type { Node, Selection } from './nodes.ts'

/** One node's own buffers in one batch. Offsets start at 0 and children have no unused slots. */
export interface NodeData {
  readonly length: number
  readonly nullCount: number
  readonly validity?: Uint8Array
  /** Of a list, a map, variable-width values or a compact struct. */
  readonly offsets?: Int32Array
  /** Fixed-width values, the bytes of variable-width ones, or dictionary indices. */
  readonly values?: Uint8Array
  readonly dictionary?: Vector
}

/** In the order in which they are written to disk. A dictionary's are not among them. */
export function viewsOf({ offsets, values, validity }: NodeData): Uint8Array[] {
  return [offsets, values, validity].filter(view => view !== undefined).map(bytesOf)
}

export function sizeOf({ offsets, values, validity }: NodeData): number {
  return (offsets?.byteLength ?? 0) + (values?.byteLength ?? 0) + (validity?.byteLength ?? 0)
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength)
}

/** Views of a vector's own buffers, cut to its rows. Only offsets that do not start at 0 are copied. */
export function dataOf(vector: Vector): NodeData {
  const { length, nullCount } = vector
  if (vector.kind === 'null') return { length, nullCount }
  const validity = vector.validity?.subarray(0, (length + 7) >>> 3)
  if ('offsets' in vector) {
    const first = vector.offsets[0]
    const offsets = first === 0 ? vector.offsets : vector.offsets.map(offset => offset - first)
    const values = isBytesVector(vector) ? vector.data.subarray(first, vector.offsets[length]) : undefined
    return { length, nullCount, validity, offsets, values }
  }
  switch (vector.kind) {
    case 'struct':
      return { length, nullCount, validity, offsets: vector.structOffsets }
    case 'variant':
      return { length, nullCount, validity }
    case 'dictionary':
      return { length, nullCount, validity, values: bytesOf(vector.indices), dictionary: vector.dictionary }
    default:
      return { length, nullCount, validity, values: bytesOf(vector.values) }
  }
}

/**
 * The same data in buffers that hold nothing else, so that it pins no more than it counts for. With `adopt`, a buffer
 * that already has that form is kept.
 */
export function ownData(data: NodeData, adopt: boolean): NodeData {
  const own = (view: ArrayBufferView): ArrayBufferLike =>
    adopt && view.byteLength === view.buffer.byteLength ? view.buffer : new Uint8Array(bytesOf(view)).buffer
  return {
    ...data,
    validity: data.validity && new Uint8Array(own(data.validity)),
    offsets: data.offsets && new Int32Array(own(data.offsets)),
    values: data.values && new Uint8Array(own(data.values)),
  }
}

/** Calls `visit` for each selected node of `vector`, which has the selection's type. */
export function takeApart(selection: Selection, vector: Vector, visit: (node: Node, data: NodeData) => void): void {
  const storable = isStorable(vector) ? vector : withLayout(vector, { dictionaries: 'expand', structLayout: 'any' })
  visit(selection.node, dataOf(storable))
  const children = usedChildrenOf(storable)
  for (const [i, child] of selection.children.entries()) takeApart(child, children[i], visit)
}

/** A dictionary is stored only if it is a single node. */
function isStorable(vector: Vector): boolean {
  if (vector.kind !== 'dictionary') return true
  return !['dictionary', 'list', 'map', 'struct', 'variant', 'null'].includes(vector.dictionary.kind)
}

/** Those of a list or a map are cut to the slots that its rows use. */
function usedChildrenOf(vector: Vector): readonly Vector[] {
  if (vector.kind !== 'list' && vector.kind !== 'map') return childrenOf(vector)
  return childrenOf(vector).map(child => sliceVector(child, vector.offsets[0], vector.offsets[vector.length]))
}

export function assemble({ node, type, children }: Selection, dataAt: (node: Node) => NodeData): Vector {
  const vectors = children.map(child => assemble(child, dataAt))
  return vectorOf(type, dataAt(node), vectors)
}

export function vectorOf(type: DataType, data: NodeData, children: readonly Vector[] = []): Vector {
  const { length, nullCount, validity, dictionary } = data
  const nulls = validity && { validity, nullCount }
  const offsets = data.offsets as Int32Array
  const values = data.values as Uint8Array
  if (dictionary) return dictionaryVector(new Int32Array(values.buffer, values.byteOffset, length), dictionary, nulls)
  if (isVariableWidth(type)) return bytesVector(type, offsets, values, nulls)
  switch (type.kind) {
    case 'null':
      return nullVector(length)
    case 'list':
      return listVector(type, offsets, children[0], nulls)
    case 'map':
      return mapVector(type, offsets, children[0], children[1], nulls)
    case 'struct':
      return structVector(type, length, children, nulls, data.offsets)
    case 'variant':
      return variantVector(type, children[0], children[1], nulls)
    default:
      return fixedVector(type, length, values, nulls)
  }
}
