// Rows that are kept in memory as they arrive, to be handed out in another order.
import { shrunkRowCount } from '../../common/byte-budget.ts'
import { concat } from '../../compute/concat.ts'
import { expandedByteLengthOf } from '../../compute/expanded-size.ts'
import { gather } from '../../compute/gather.ts'
import { withLayout } from '../../compute/layout.ts'
import { take } from '../../compute/take.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import { type Batch, createBatch } from '../../vectors/batch.ts'
import { byteLengthOf } from '../../vectors/size.ts'
import { sliceVector } from '../../vectors/slice.ts'
import type { Vector } from '../../vectors/vector.ts'
import { isFlat, LeafGatherer } from './leaf-gatherer.ts'
import { countBelow } from './parts.ts'
import { Permutation } from './permutation.ts'

/** Small batches are joined into chunks of up to this many rows and bytes, which stay in the processor's cache. */
const CHUNK_ROWS = 65_536
const CHUNK_BYTES = 2 ** 24
/** Values of this size on average are copied once, each by itself, since every further copy costs more than that. */
const LARGE_VALUE_BYTES = 1024
/** A larger column is not copied whole into the memory of a kernel. */
const MAX_LOADED_BYTES = 2 ** 28
/** Leaves room below what a vector's offsets can reach, for a batch that turns out larger than was guessed. */
const MAX_BATCH_BYTES = 2 ** 30

export class HeldRows {
  numRows = 0
  /** The size of the rows, with dictionaries expanded. */
  bytes = 0
  /** For each column and chunk, the vectors that are yet to be joined. */
  readonly #columns: Vector[][][] = []
  /** The row after each chunk. */
  readonly #ends: number[] = []
  #lastChunk = { rows: Number.POSITIVE_INFINITY, bytes: 0 }

  add(vectors: readonly Vector[], rows: number): void {
    const bytes = sizeOf(vectors)
    const last = this.#lastChunk
    const joins = last.rows + rows <= CHUNK_ROWS && last.bytes + bytes <= CHUNK_BYTES
    this.#lastChunk = joins ? { rows: last.rows + rows, bytes: last.bytes + bytes } : { rows, bytes }
    this.numRows += rows
    this.bytes += bytes
    const chunk = this.#ends.length - Number(joins)
    this.#ends[chunk] = this.numRows
    for (const [i, vector] of vectors.entries()) {
      this.#columns[i] ??= []
      this.#columns[i][chunk] ??= []
      this.#columns[i][chunk].push(vector)
    }
  }

  /** Puts a vector of all the rows among the columns. */
  insert(index: number, vector: Vector): void {
    const chunks = this.#ends.map((end, i) => [sliceVector(vector, this.#ends[i - 1] ?? 0, end)])
    this.#columns.splice(index, 0, chunks)
    this.bytes += sizeOf([vector])
  }

  /** All rows of one column. */
  column(index: number): Vector {
    return concat(this.#columns[index].flat())
  }

  /** The rows at `indices`, of every column. The rows are held no longer. */
  take(indices: Int32Array): Vector[] {
    return this.#permuted(indices, this.#columns.length, indices.length)(0, indices.length)
  }

  /** The rows at `indices` as batches of the plan, whose columns are the first here. The rows are held no longer. */
  *batches(indices: Int32Array, plan: ScanPlan): Generator<Batch> {
    if (indices.length === 0) return
    const rowsAt = this.#permuted(indices, plan.schema.length, CHUNK_ROWS)
    const room = Math.min(plan.batchBytes, MAX_BATCH_BYTES)
    let bytesPerRow = this.bytes / this.numRows
    for (let at = 0; at < indices.length; ) {
      const fitting = Math.max(1, Math.floor((0.9 * room) / (bytesPerRow || 1e-9)))
      let rows = Math.min(plan.batchRows, indices.length - at, fitting)
      for (;;) {
        const vectors = rowsAt(at, at + rows).map(vector => withLayout(vector, plan.read))
        const bytes = sizeOf(vectors)
        if (bytes <= room || rows === 1) {
          // The estimate falls gradually, since a batch that turns out too large is copied for nothing.
          bytesPerRow = Math.max(bytes / rows, bytesPerRow / 4)
          yield createBatch(plan.schema, vectors, rows)
          break
        }
        rows = Math.max(1, Math.min(rows - 1, Math.floor(shrunkRowCount(rows, bytes, room))))
      }
      at += rows
    }
  }

  /**
   * Returns a function that gives a stretch of the rows at `indices`, of the first `count` columns. No stretch may start
   * before an earlier one. They cost least if each has `pieceRows` rows.
   */
  #permuted(indices: Int32Array, count: number, pieceRows: number): (start: number, end: number) => Vector[] {
    const columns = this.#columns.splice(0).slice(0, count)
    let permutation: Permutation | undefined
    let leaves: LeafGatherer | undefined
    const takesMost = indices.length >= Math.max(CHUNK_ROWS, this.numRows / 4)
    const takers = columns.map((chunks): ((start: number, end: number) => Vector) => {
      const bytes = chunks.flat().reduce((sum, vector) => sum + byteLengthOf(vector), 0)
      if (bytes >= this.numRows * LARGE_VALUE_BYTES) {
        const gatherAt = gatherer(chunks.splice(0).flat())
        return (start, end) => gatherAt(indices.subarray(start, end))
      }
      if (takesMost && bytes <= MAX_LOADED_BYTES && chunks.flat().every(isFlat)) {
        leaves ??= new LeafGatherer(indices)
        return slicer(leaves.gather(chunks.splice(0).flat(), pieceRows), pieceRows)
      }
      if (chunks.length === 1) {
        const joined = concat(chunks[0].splice(0))
        return (start, end) => take(joined, indices.subarray(start, end))
      }
      permutation ??= new Permutation(this.#ends, indices)
      return permutation.taker(chunks)
    })
    return (start, end) => takers.map(taker => taker(start, end))
  }
}

/** Returns a function that gives a stretch of the rows of `pieces`, which have `rows` each. It frees those before it. */
function slicer(pieces: (Vector | undefined)[], rows: number): (start: number, end: number) => Vector {
  return (start, end) => {
    const first = Math.floor(start / rows)
    pieces.fill(undefined, 0, first)
    const sources = (pieces.slice(first, Math.ceil(end / rows)) as Vector[]).map((vector, i) => {
      const before = (first + i) * rows
      return { vector, ranges: [Math.max(0, start - before), Math.min(vector.length, end - before)] }
    })
    const { vector } = sources[0]
    return start === first * rows && end - start === vector.length ? vector : gather(sources)
  }
}

/** Returns a function that copies rows one by one from the vectors, whose rows are counted together. */
function gatherer(given: readonly Vector[]): (indices: Int32Array) => Vector {
  const vectors = given.map(vector => withLayout(vector, { dictionaries: 'expand', structLayout: 'any' }))
  const ends: number[] = []
  for (const { length } of vectors) ends.push((ends.at(-1) ?? 0) + length)
  return indices =>
    gather(
      Array.from(indices, index => {
        const at = countBelow(ends, index + 1)
        const row = index - ends[at] + vectors[at].length
        return { vector: vectors[at], ranges: [row, row + 1] }
      }),
    )
}

export function sizeOf(vectors: readonly Vector[]): number {
  return vectors.reduce((sum, vector) => sum + expandedByteLengthOf(vector), 0)
}
