// Puts the many rows of a flat column in another order, by kernels. One column at a time is copied into their memory,
// where it stays in the processor's cache while all of its rows are taken.
import { byteWidthOf } from '../../common/data-type.ts'
import { ParquetError } from '../../common/errors.ts'
import { concat } from '../../compute/concat.ts'
import { checkOffset } from '../../compute/gather.ts'
import { take } from '../../compute/take.ts'
import { wasm } from '../../kernels/generated/gather.ts'
import { instantiate } from '../../kernels/instantiate.ts'
import { fullBitmap } from '../../vectors/bitmap.ts'
import { fixedVector } from '../../vectors/create.ts'
import { derive, type Parts, validityParts } from '../../vectors/parts.ts'
import { viewAs } from '../../vectors/typed-arrays.ts'
import {
  type AnyBytesVector,
  type AnyFixedVector,
  type FixedVector,
  isBytesVector,
  type StructVector,
  type Vector,
} from '../../vectors/vector.ts'

/** The exports of src/kernels/assembly/gather, where each is described. */
interface GatherKernels {
  readonly memory: WebAssembly.Memory
  gatherFixed(source: number, width: number, indices: number, count: number, target: number): void
  shiftOffsets(offsets: number, count: number, shift: number): void
  gatherOffsets(offsets: number, indices: number, count: number, starts: number, target: number): number
  gatherBytes(starts: number, offsets: number, count: number, target: number): void
}

/** Room before the first array and after each, for what the kernels read and write in passing. */
const PADDING = 64
const WASM_PAGE = 2 ** 16

/** Whether a vector is a leaf with values of its own, or an aligned struct of such. */
export function isFlat(vector: Vector): boolean {
  if (vector.kind === 'struct') return !vector.structOffsets && vector.children.every(isFlat)
  return isBytesVector(vector) || (vector.kind !== 'map' && 'values' in vector)
}

export class LeafGatherer {
  readonly #kernels = instantiate<GatherKernels>(wasm)
  readonly #indices: Int32Array
  readonly #indicesAt: number
  /** The end of the arrays that are in use. */
  #top = PADDING

  constructor(indices: Int32Array) {
    this.#indices = indices
    this.#indicesAt = this.#load([indices])
  }

  /** The rows at the indices, `rows` to a vector. The given vectors are flat, and their rows are counted together. */
  gather(vectors: readonly Vector[], rows: number): Vector[] {
    const [first] = vectors
    const top = this.#top
    const validityAt =
      vectors.some(({ validity }) => validity) && bitTaker(vectors, v => v.validity ?? fullBitmap(v.length))
    const partsAt = this.#partsTaker(vectors, rows)
    const pieces: Vector[] = []
    for (let start = 0; start < this.#indices.length; start += rows) {
      const indices = this.#indices.subarray(start, start + rows)
      const loaded = this.#top
      const nulls = validityParts(validityAt ? validityAt(indices) : undefined, indices.length)
      pieces.push(derive(first, { ...nulls, ...partsAt(start, indices.length) }))
      this.#top = loaded
    }
    this.#top = top
    return pieces
  }

  /** Loads the vectors, and returns a function that gives the values or children for a stretch of the indices. */
  #partsTaker(vectors: readonly Vector[], rows: number): (start: number, count: number) => Partial<Parts> {
    const [first] = vectors
    if (first.kind === 'struct') {
      const children = first.children.map((_, i) =>
        this.gather(
          vectors.map(vector => (vector as StructVector).children[i]),
          rows,
        ),
      )
      return start => ({ children: children.map(pieces => pieces[start / rows]) })
    }
    if (first.kind === 'boolean') {
      const bitsAt = bitTaker(vectors, vector => (vector as typeof first).values)
      return (start, count) => ({ values: bitsAt(this.#indices.subarray(start, start + count)) })
    }
    if (isBytesVector(first)) return this.#bytesTaker(vectors as AnyBytesVector[])
    const width = byteWidthOf(first.type)
    const source = this.#load(vectors.map(vector => (vector as AnyFixedVector).values))
    return (start, count) => {
      const target = this.#allocate(count * width)
      this.#kernels.gatherFixed(source, width, this.#indicesAt + 4 * start, count, target)
      return { values: this.#copyOut(target, count * width) }
    }
  }

  #bytesTaker(vectors: readonly AnyBytesVector[]): (start: number, count: number) => Partial<Parts> {
    const kernels = this.#kernels
    let end = this.#load(vectors.map(({ data, offsets, length }) => data.subarray(offsets[0], offsets[length])))
    // The offsets become addresses. Each vector's last is left out, since it is the first of the next.
    const addresses = this.#load([
      ...vectors.map(({ offsets, length }) => offsets.subarray(0, length)),
      Int32Array.of(0),
    ])
    let at = addresses
    for (const { offsets, length } of vectors) {
      kernels.shiftOffsets(at, length, end - offsets[0])
      at += 4 * length
      end += offsets[length] - offsets[0]
    }
    kernels.shiftOffsets(at, 1, end)
    return (start, count) => {
      const starts = this.#allocate(4 * count)
      const offsets = this.#allocate(4 * count + 4)
      const size = kernels.gatherOffsets(addresses, this.#indicesAt + 4 * start, count, starts, offsets)
      checkOffset(size)
      const target = this.#allocate(size)
      kernels.gatherBytes(starts, offsets, count, target)
      return { offsets: viewAs(Int32Array, this.#copyOut(offsets, 4 * count + 4)), values: this.#copyOut(target, size) }
    }
  }

  /** Copies arrays end to end, and returns their address. */
  #load(arrays: readonly ArrayBufferView[]): number {
    const address = this.#allocate(arrays.reduce((size, { byteLength }) => size + byteLength, 0))
    let at = address
    for (const array of arrays) {
      new Uint8Array(this.#kernels.memory.buffer, at, array.byteLength).set(viewAs(Uint8Array, array))
      at += array.byteLength
    }
    return address
  }

  /** Unlike `slice`, the constructor does not zero the new buffer first. */
  #copyOut(address: number, size: number): Uint8Array {
    return new Uint8Array(new Uint8Array(this.#kernels.memory.buffer, address, size))
  }

  #allocate(size: number): number {
    const { memory } = this.#kernels
    const address = this.#top
    this.#top += PADDING * Math.ceil(size / PADDING + 1)
    const lacking = this.#top - memory.buffer.byteLength
    try {
      if (lacking > 0) memory.grow(Math.ceil(lacking / WASM_PAGE))
    } catch (cause) {
      throw new ParquetError('LIMIT', 'There is not enough memory to put the rows in order', {}, { cause })
    }
    return address
  }
}

/** Joins a bitmap of each vector, and returns a function that takes from them. */
function bitTaker(
  vectors: readonly Vector[],
  bitsOf: (vector: Vector) => Uint8Array,
): (indices: Int32Array) => Uint8Array {
  const bits = concat(vectors.map(vector => fixedVector({ kind: 'boolean' }, vector.length, bitsOf(vector))))
  return indices => (take(bits, indices) as FixedVector<'boolean'>).values
}
