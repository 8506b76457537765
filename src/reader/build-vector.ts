// From the buffers that the kernels have handed over to the vectors of top-level columns.
import type { DataType } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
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
import { type ArrayClass, arrayClassOf } from '../vectors/typed-arrays.ts'
import type { Nulls, Vector } from '../vectors/vector.ts'

/** One finished batch. */
export interface BatchResults {
  /** A result record of assembly/decode/layout.ts for each node of the plan, in pre-order. */
  readonly records: Float64Array
  readonly blocks: readonly ArrayBuffer[]
  /** By the position of their node's record: the dictionaries that earlier batches brought. New ones are added. */
  readonly dictionaries: Map<number, Vector>
  /** The position of the next node's record. */
  next: number
}

/** The vectors of sibling nodes whose records come next. A variant becomes the struct of its stored parts. */
export function buildVectors(nodes: readonly ParquetType[], results: BatchResults): Vector[] {
  const vectors: Vector[] = []
  for (let i = 0; i < nodes.length; i++) vectors.push(buildVector(nodes[i], results))
  return vectors
}

function viewOf<T>(Class: ArrayClass<T>, blocks: readonly ArrayBuffer[], place: number, length: number): T {
  const offset = place % layout.STAGING_BYTES
  return new Class(blocks[(place - offset) / layout.STAGING_BYTES], offset, length)
}

function buildVector(node: ParquetType, results: BatchResults): Vector {
  const { records, blocks, next: at } = results
  const { type } = node
  results.next += layout.RESULT_SIZE
  const length = records[at + layout.RESULT_LENGTH] | 0
  const nullCount = records[at + layout.RESULT_NULL_COUNT] | 0
  const nulls = nullCount
    ? { validity: viewOf(Uint8Array, blocks, records[at + layout.RESULT_VALIDITY], (length + 7) >>> 3), nullCount }
    : undefined
  const offsetsPlace = records[at + layout.RESULT_OFFSETS]
  const offsets = offsetsPlace < 0 ? undefined : viewOf(Int32Array, blocks, offsetsPlace, length + 1)
  if (!node.leaf) return buildGroup(node, buildVectors(node.children, results), length, nulls, offsets)

  const values = records[at + layout.RESULT_VALUES]
  const bytes = records[at + layout.RESULT_VALUE_BYTES] | 0
  if (offsets) return bytesVector(type, offsets, viewOf(Uint8Array, blocks, values, bytes), nulls)
  if (records[at + layout.RESULT_DICTIONARY] >= 0) {
    const block = records[at + layout.RESULT_DICTIONARY] / layout.STAGING_BYTES
    const entries = bytesVector(type, new Int32Array(blocks[block]), new Uint8Array(blocks[block + 1]))
    if (!records[at + layout.RESULT_HAS_KEYS]) return entries
    results.dictionaries.set(at, entries)
  }
  if (records[at + layout.RESULT_HAS_KEYS]) {
    return dictionaryVector(viewOf(Int32Array, blocks, values, length), results.dictionaries.get(at) as Vector, nulls)
  }
  if (type.kind === 'null') return nullVector(length)
  const Class = arrayClassOf(type)
  return fixedVector(type, length, viewOf(Class, blocks, values, bytes / Class.BYTES_PER_ELEMENT), nulls)
}

/** A group's shape comes from the levels of its first leaf. The other leaves must agree on the number of slots. */
function buildGroup(
  node: ParquetType,
  children: Vector[],
  length: number,
  nulls: Nulls | undefined,
  offsets: Int32Array | undefined,
): Vector {
  const slots = offsets ? offsets[length] : length
  for (let i = 0; i < children.length; i++) {
    if (children[i].length === slots) continue
    const reason = `The column has ${children[i].length} slots where the columns beside it have ${slots}`
    throw corrupt(reason, { path: node.children[i].path })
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
