// From the batches that the kernels have finished, one for each leaf, to the vectors of top-level columns.
import type { DataType } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
import type { Heap } from '../kernels/heap.ts'
import { fieldOf } from '../schema/build.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import {
  bytesVector,
  dictionaryVector,
  fixedVector,
  listVector,
  mapVector,
  nullVector,
  structVector,
} from '../vectors/create.ts'
import { arrayClassOf, valuesByteLength } from '../vectors/typed-arrays.ts'
import type { Nulls, Vector } from '../vectors/vector.ts'
import type { ReadPlan } from './read-plan.ts'
import { copyOut, ResultBuffers } from './result-buffers.ts'

/** What has been copied out for one node. Its buffers are numbers of `ResultBuffers`, or -1. */
interface NodeBatch {
  readonly length: number
  readonly nullCount: number
  readonly validity: number
  /** A group's or a byte array's offsets, or dictionary keys. */
  offsets: number
  values: number
  valueBytes: number
  dictionary: Vector | undefined
}

/** Collects the columns of one batch, in any order, and joins them. */
export class BatchBuilder {
  readonly buffers: ResultBuffers = new ResultBuffers()
  readonly #plan: ReadPlan
  /** For each node of the plan, in pre-order. */
  readonly #nodes: NodeBatch[]
  #next = 0

  constructor(plan: ReadPlan) {
    this.#plan = plan
    this.#nodes = new Array((plan.records.length - plan.leaves.length * layout.LEAF_SIZE) / layout.NODE_SIZE)
  }

  /** Copies out the batch that a kernel has just finished. `dictionary` is the column's, if the batch is keys. */
  add(heap: Heap, column: number, dictionary: Vector | undefined): void {
    const { records, leaves } = this.#plan
    const { batch } = heap
    const { buffers } = this
    const leaf = column * layout.LEAF_SIZE
    const first = (records[leaf + layout.LEAF_FIRST_NODE] - leaves.length * layout.LEAF_SIZE) / layout.NODE_SIZE
    const count = records[leaf + layout.LEAF_NODE_COUNT]
    for (let i = 0, shape = layout.BATCH_SHAPES; i < count; i++, shape += layout.SHAPE_SIZE) {
      const length = batch[shape + layout.SHAPE_LENGTH]
      const nullCount = batch[shape + layout.SHAPE_NULL_COUNT]
      const offsets = batch[shape + layout.SHAPE_OFFSETS]
      this.#nodes[first + i] = {
        length,
        nullCount,
        validity: nullCount ? buffers.add(heap, batch[shape + layout.SHAPE_VALIDITY], (length + 7) >>> 3) : -1,
        offsets: offsets ? buffers.add(heap, offsets, (length + 1) * 4) : -1,
        values: -1,
        valueBytes: 0,
        dictionary: undefined,
      }
    }
    const node = this.#nodes[first + count - 1]
    const { length } = node
    const conversion = records[leaf + layout.LEAF_CONVERSION]
    let values = batch[layout.BATCH_VALUES]
    if (dictionary) {
      node.dictionary = dictionary
      node.offsets = buffers.add(heap, values, length * 4)
      return
    }
    if (conversion === layout.AS_BYTES) {
      node.offsets = buffers.add(heap, values, (length + 1) * 4)
      node.valueBytes = heap.view.getUint32(values + length * 4, true)
      values = batch[layout.BATCH_DATA]
    } else
      node.valueBytes =
        conversion === layout.AS_BITMAP ? (length + 7) >>> 3 : length * records[leaf + layout.LEAF_WIDTH]
    node.values = buffers.add(heap, values, node.valueBytes)
  }

  /** One vector for each top-level node. A variant becomes the struct of its stored parts. */
  finish(): Vector[] {
    const { nodes } = this.#plan
    const vectors: Vector[] = []
    for (let i = 0; i < nodes.length; i++) vectors.push(this.#vectorOf(nodes[i]))
    return vectors
  }

  #vectorOf(node: ParquetType): Vector {
    const { buffers } = this
    const { type } = node
    const batch = this.#nodes[this.#next++]
    const { length, nullCount, dictionary } = batch
    const nulls = nullCount
      ? { validity: buffers.view(Uint8Array, batch.validity, (length + 7) >>> 3), nullCount }
      : undefined
    if (dictionary) return dictionaryVector(buffers.view(Int32Array, batch.offsets, length), dictionary, nulls)
    const offsets = batch.offsets < 0 ? undefined : buffers.view(Int32Array, batch.offsets, length + 1)
    if (!node.leaf) return this.#groupOf(node, length, nulls, offsets)
    if (offsets) return bytesVector(type, offsets, buffers.view(Uint8Array, batch.values, batch.valueBytes), nulls)
    if (type.kind === 'null') return nullVector(length)
    const Class = arrayClassOf(type)
    return fixedVector(
      type,
      length,
      buffers.view(Class, batch.values, batch.valueBytes / Class.BYTES_PER_ELEMENT),
      nulls,
    )
  }

  /** A group's shape comes from the levels of its first leaf. The other leaves must agree on the number of slots. */
  #groupOf(node: ParquetType, length: number, nulls: Nulls | undefined, offsets: Int32Array | undefined): Vector {
    const slots = offsets ? offsets[length] : length
    const children: Vector[] = []
    for (let i = 0; i < node.children.length; i++) {
      const child = this.#vectorOf(node.children[i])
      if (child.length !== slots) {
        const reason = `The column has ${child.length} slots where the columns beside it have ${slots}`
        throw corrupt(reason, { path: node.children[i].path })
      }
      children.push(child)
    }
    const { type } = node
    if (type.kind === 'list') return listVector(type, offsets as Int32Array, children[0], nulls)
    if (type.kind === 'map') {
      if (children[0].nullCount > 0) throw corrupt('A map has a null key', { path: node.path })
      return mapVector(type, offsets as Int32Array, children[0], children[1] ?? nullVector(slots), nulls)
    }
    const struct: DataType = type.kind === 'struct' ? type : { kind: 'struct', fields: node.children.map(fieldOf) }
    return structVector(struct, length, children, nulls, offsets?.subarray(0, length))
  }
}

/** Copies out the dictionary that a kernel has just described. It outlives its batch, so it shares no block. */
export function copyDictionary(heap: Heap, type: DataType, isBytes: boolean): Vector {
  const { batch } = heap
  const entries = batch[layout.BATCH_ENTRIES]
  if (!isBytes)
    return fixedVector(type, entries, copyOut(heap, batch[layout.BATCH_VALUES], valuesByteLength(type, entries)))
  const offsets = new Int32Array(copyOut(heap, batch[layout.BATCH_ENTRY_OFFSETS], (entries + 1) * 4).buffer)
  return bytesVector(type, offsets, copyOut(heap, batch[layout.BATCH_ENTRY_DATA], offsets[entries]))
}
