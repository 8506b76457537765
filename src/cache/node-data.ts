// The parts of vectors as the cache stores them: one node of the schema at a time, cut to the rows that use them.
import type { DataType } from '../common/data-type.ts'
import { withLayout } from '../compute/layout.ts'
import { variantVector } from '../variant/vector.ts'
import { fromParts } from '../vectors/create.ts'
import { childrenOf, type Parts, partsOf } from '../vectors/parts.ts'
import { sliceVector } from '../vectors/slice.ts'
import { isBytesVector, type Vector } from '../vectors/vector.ts'
import type { CacheNode, NodeProjection } from './nodes.ts'

/** One node's parts in one batch, with its values as bytes. Offsets start at 0 and children have no unused slots. */
export interface NodeData extends Readonly<Omit<Parts, 'children'>> {
  readonly values?: Uint8Array
}

/** A node's buffers in the order in which they are written to disk, without those of its dictionary. */
export function viewsOf({ offsets, values, validity }: NodeData): Uint8Array[] {
  return [offsets, values, validity].filter(view => view !== undefined).map(bytesOf)
}

export function sizeOf({ offsets, values, validity }: NodeData): number {
  return (offsets?.byteLength ?? 0) + (values?.byteLength ?? 0) + (validity?.byteLength ?? 0)
}

function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength)
}

/** Views of a vector's own buffers, cut to its rows. Only offsets that do not start at 0 are copied. */
export function dataOf(vector: Vector): NodeData {
  const { length, nullCount, validity, offsets, values, dictionary } = partsOf(vector)
  if (vector.kind === 'null') return { length, nullCount }
  const first = 'offsets' in vector ? vector.offsets[0] : 0
  return {
    length,
    nullCount,
    validity: validity?.subarray(0, (length + 7) >>> 3),
    offsets: first === 0 ? offsets : offsets?.map(offset => offset - first),
    values: isBytesVector(vector) ? vector.data.subarray(first, vector.offsets[length]) : values && bytesOf(values),
    dictionary,
  }
}

/**
 * Copies the data into buffers that hold nothing else, so that the cache keeps no more alive than it counts. With
 * `adopt`, a buffer that already holds nothing else is not copied.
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

/** Calls `visit` for each selected node of `vector`, which has the projection's type. */
export function takeApart(
  projection: NodeProjection,
  vector: Vector,
  visit: (node: CacheNode, data: NodeData) => void,
): void {
  const storable = isStorable(vector) ? vector : withLayout(vector, { dictionaries: 'expand', structLayout: 'any' })
  visit(projection.node, dataOf(storable))
  const children = usedChildrenOf(storable)
  for (const [i, child] of projection.children.entries()) takeApart(child, children[i], visit)
}

/** A dictionary is stored only if it is a single node. */
function isStorable(vector: Vector): boolean {
  if (vector.kind !== 'dictionary') return true
  return !['dictionary', 'list', 'map', 'struct', 'variant', 'null'].includes(vector.dictionary.kind)
}

/** A vector's children, with those of a list or a map cut to the slots that its rows use. */
function usedChildrenOf(vector: Vector): readonly Vector[] {
  if (vector.kind !== 'list' && vector.kind !== 'map') return childrenOf(vector)
  return childrenOf(vector).map(child => sliceVector(child, vector.offsets[0], vector.offsets[vector.length]))
}

/** The vector of each node without children, for as long as its data is in memory. */
const leafVectors = /* @__PURE__ */ new WeakMap<NodeData, Vector>()

export function assemble({ node, type, children }: NodeProjection, dataAt: (node: CacheNode) => NodeData): Vector {
  const data = dataAt(node)
  let vector = leafVectors.get(data)
  if (vector) return vector
  vector = vectorOf(
    type,
    data,
    children.map(child => assemble(child, dataAt)),
  )
  // The bitmap of the null type is not one of the cache's buffers, so sending a batch to a thread would take it away.
  if (node.children.length === 0 && type.kind !== 'null') leafVectors.set(data, vector)
  return vector
}

export function vectorOf(type: DataType, data: NodeData, children: readonly Vector[] = []): Vector {
  return fromParts(type, { ...data, children }, variantVector)
}
