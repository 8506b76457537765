// Vectors to and from messages whose buffers are moved between threads.
import type { Field } from '../common/data-type.ts'
import { trim } from '../compute/trim.ts'
import { type Batch, createBatch } from '../vectors/batch.ts'
import { isShared } from '../vectors/shared-buffers.ts'
import type { Vector } from '../vectors/vector.ts'
import { fromPlain, type PlainVector, toPlain } from './plain.ts'

/** In the place of a dictionary: the same one as this column had in the message before. */
const UNCHANGED: PlainVector = { length: -1, nullCount: 0 }
/** Unused bytes beside a view that are too few to be anyone else's. */
const PADDING_BYTES = 7

export interface Packed {
  readonly columns: PlainVector[]
  readonly transfer: ArrayBuffer[]
}

/** Packs the vectors of one stream of messages. A dictionary is sent once for the run of batches that share it. */
export class Packer {
  /** By the position of their node: the bytes of the dictionaries that were sent last. */
  readonly #sent = new Map<number, unknown>()

  /** Buffers that nothing else can be using are listed for moving, and what is needed of the others is copied. */
  pack(vectors: readonly Vector[]): Packed {
    const columns = vectors.map(vector => toPlain(trim(vector)))
    const nodes = nodesOf(columns)
    const dictionaries: PlainVector[] = []
    for (const [position, node] of nodes.entries()) {
      if (!node.dictionary) continue
      // Only a dictionary of leaf values is known by one of its arrays; any other is sent each time.
      const { offsets, values, children, dictionary } = node.dictionary
      const identity = children || dictionary ? {} : (offsets ?? values ?? {})
      if (this.#sent.get(position) === identity) node.dictionary = UNCHANGED
      else dictionaries.push(node.dictionary)
      this.#sent.set(position, identity)
    }

    const kept = nodesOf(dictionaries).flatMap(arraysOf)
    const arrays = nodes.flatMap(arraysOf)
    const movable = whollyViewed(arrays.map(({ view }) => view))
    for (const { view } of kept) movable.delete(view.buffer)
    const transfer = [...movable] as ArrayBuffer[]
    for (const { node, name, view } of [...arrays, ...kept]) {
      if (movable.has(view.buffer) || isSharedMemory(view.buffer)) continue
      const copy = new Uint8Array(view.byteLength)
      copy.set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength))
      Object.assign(node, { [name]: copy })
      transfer.push(copy.buffer)
    }
    return { columns, transfer }
  }
}

/** The other end of one Packer. It must see every message, in order. */
export class Unpacker {
  readonly #received = new Map<number, PlainVector>()

  vectors(fields: readonly Field[], columns: PlainVector[]): Vector[] {
    for (const [position, node] of nodesOf(columns).entries()) {
      if (node.dictionary?.length === UNCHANGED.length) node.dictionary = this.#received.get(position)
      else if (node.dictionary) this.#received.set(position, node.dictionary)
    }
    return fields.map(({ type }, i) => fromPlain(type, columns[i]))
  }

  batch(schema: readonly Field[], columns: PlainVector[], numRows: number): Batch {
    return createBatch(schema, this.vectors(schema, columns), numRows)
  }
}

/** For a message that is passed on unopened: the buffers that came with it. */
export function buffersIn(columns: readonly PlainVector[]): ArrayBuffer[] {
  const nodes = nodesOf(columns)
  const all = [...nodes, ...nodesOf(nodes.flatMap(node => node.dictionary ?? []))]
  const buffers = new Set(all.flatMap(arraysOf).map(({ view }) => view.buffer))
  return [...buffers].filter(buffer => !isSharedMemory(buffer)) as ArrayBuffer[]
}

/** Dictionaries are not entered. */
function nodesOf(vectors: readonly PlainVector[], into: PlainVector[] = []): PlainVector[] {
  for (const vector of vectors) {
    into.push(vector)
    if (vector.children) nodesOf(vector.children, into)
  }
  return into
}

function arraysOf(node: PlainVector): { node: PlainVector; name: string; view: ArrayBufferView }[] {
  return Object.entries(node).flatMap(([name, view]) => (ArrayBuffer.isView(view) ? [{ node, name, view }] : []))
}

/** The buffers that have no owner besides `views`: they are not marked as shared, and no part is left for another. */
function whollyViewed(views: ArrayBufferView[]): Set<ArrayBufferLike> {
  const reach = new Map<ArrayBufferLike, number>()
  for (const { buffer, byteOffset, byteLength } of views.sort((a, b) => a.byteOffset - b.byteOffset)) {
    const end = reach.get(buffer) ?? 0
    if (byteLength > 0 && byteOffset <= end + PADDING_BYTES) reach.set(buffer, Math.max(end, byteOffset + byteLength))
  }
  const whole = new Set<ArrayBufferLike>()
  for (const [buffer, end] of reach) {
    if (end + PADDING_BYTES >= buffer.byteLength && !isShared(buffer) && !isSharedMemory(buffer)) whole.add(buffer)
  }
  return whole
}

export function isSharedMemory(buffer: ArrayBufferLike): boolean {
  return buffer[Symbol.toStringTag] === 'SharedArrayBuffer'
}
