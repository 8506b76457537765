// Packs vectors into messages whose buffers are transferred between threads, and unpacks them.
import type { Field } from '../common/data-type.ts'
import { type Batch, createBatch } from '../vectors/batch.ts'
import { isShared } from '../vectors/shared-buffers.ts'
import { trim } from '../vectors/trim.ts'
import type { Vector } from '../vectors/vector.ts'
import { fromPlain, type PlainVector, toPlain } from './plain.ts'

/** Marks a dictionary that is not sent, because the same node had it in the previous message. */
const UNCHANGED: PlainVector = { length: -1, nullCount: 0 }
/** The largest gap beside a view that counts as alignment padding, not as another owner's bytes. */
const PADDING_BYTES = 7

interface PackedVectors {
  readonly columns: PlainVector[]
  readonly transfer: ArrayBuffer[]
}

/** Packs the vectors of one stream of messages. A dictionary is sent once for the run of batches that share it. */
export class Packer {
  /** For each node's position, an array that identifies the dictionary last sent for it. */
  readonly #sent = new Map<number, unknown>()

  /** Lists for transfer the buffers that nothing else can be using, and copies the needed bytes of the others. */
  pack(vectors: readonly Vector[]): PackedVectors {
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

    const dictionaryArrays = nodesOf(dictionaries).flatMap(arraysOf)
    const arrays = nodes.flatMap(arraysOf)
    const transferable = transferableBuffers(arrays.map(({ view }) => view))
    for (const { view } of dictionaryArrays) transferable.delete(view.buffer)
    const transfer = [...transferable] as ArrayBuffer[]
    for (const { node, name, view } of [...arrays, ...dictionaryArrays]) {
      if (transferable.has(view.buffer) || isSharedMemory(view.buffer)) continue
      const copy = new Uint8Array(view.byteLength)
      copy.set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength))
      Object.assign(node, { [name]: copy })
      transfer.push(copy.buffer)
    }
    return { columns, transfer }
  }
}

/** Unpacks the messages of one Packer. Dictionaries are sent once, so every message must be unpacked, in order. */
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

/** The buffers to transfer when a received message is forwarded without being unpacked. */
export function buffersIn(columns: readonly PlainVector[]): ArrayBuffer[] {
  const nodes = nodesOf(columns)
  const all = [...nodes, ...nodesOf(nodes.flatMap(node => node.dictionary ?? []))]
  const buffers = new Set(all.flatMap(arraysOf).map(({ view }) => view.buffer))
  return [...buffers].filter(buffer => !isSharedMemory(buffer)) as ArrayBuffer[]
}

/** Lists the vectors and their descendants, parents first, leaving out dictionaries. */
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

/** The buffers that have no owner besides `views`: they are not marked as shared, and the views cover them. */
function transferableBuffers(views: ArrayBufferView[]): Set<ArrayBufferLike> {
  const coveredTo = new Map<ArrayBufferLike, number>()
  for (const { buffer, byteOffset, byteLength } of views.sort((a, b) => a.byteOffset - b.byteOffset)) {
    const end = coveredTo.get(buffer) ?? 0
    if (byteLength > 0 && byteOffset <= end + PADDING_BYTES)
      coveredTo.set(buffer, Math.max(end, byteOffset + byteLength))
  }
  const whole = new Set<ArrayBufferLike>()
  for (const [buffer, end] of coveredTo) {
    if (end + PADDING_BYTES >= buffer.byteLength && !isShared(buffer) && !isSharedMemory(buffer)) whole.add(buffer)
  }
  return whole
}

export function isSharedMemory(buffer: ArrayBufferLike): boolean {
  return buffer[Symbol.toStringTag] === 'SharedArrayBuffer'
}
