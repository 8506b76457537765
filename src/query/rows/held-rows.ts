// Rows that are kept in memory as they arrive, to be handed out in another order.
import { shrunkRowCount } from '../../common/byte-budget.ts'
import { concat } from '../../compute/concat.ts'
import { expandedByteLengthOf } from '../../compute/expanded-size.ts'
import { withLayout } from '../../compute/layout.ts'
import { take } from '../../compute/take.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import { type Batch, createBatch } from '../../vectors/batch.ts'
import type { Vector } from '../../vectors/vector.ts'
import { countBelow } from './parts.ts'

/** Chunks of more bytes than this are not joined, since one vector's offsets reach only twice as far. */
const MAX_JOINED_BYTES = 2 ** 30
/** Joining a column's chunks costs less than taking from each, once this share of their rows is wanted. */
const JOIN_SHARE = 1 / 4

export class HeldRows {
  numRows = 0
  /** The size of the rows, with dictionaries expanded. */
  bytes = 0
  readonly #columns: HeldColumn[] = []

  add(vectors: readonly Vector[], numRows: number): void {
    for (const [i, vector] of vectors.entries()) {
      this.#columns[i] ??= new HeldColumn()
      this.bytes += this.#columns[i].add(vector)
    }
    this.numRows += numRows
  }

  /** All rows of one column. */
  column(index: number): Vector {
    return this.#columns[index].joined()
  }

  /** The rows at `indices`, of every column. */
  take(indices: Int32Array): Vector[] {
    return this.#columns.map(column => column.take(indices, indices.length >= this.numRows * JOIN_SHARE))
  }

  /** The rows at `indices` as batches of the plan, whose columns are the first that are held. */
  *batches(indices: Int32Array, plan: ScanPlan): Generator<Batch> {
    const columns = this.#columns.slice(0, plan.schema.length)
    const joins = indices.length >= this.numRows * JOIN_SHARE
    const room = Math.min(plan.batchBytes, MAX_JOINED_BYTES)
    let bytesPerRow = columns.reduce((sum, { bytes }) => sum + bytes, 0) / this.numRows
    for (let at = 0; at < indices.length; ) {
      const fitting = Math.max(1, Math.floor((0.9 * room) / (bytesPerRow || 1e-9)))
      let rows = Math.min(plan.batchRows, indices.length - at, fitting)
      for (;;) {
        const wanted = indices.subarray(at, at + rows)
        const vectors = columns.map(column => withLayout(column.take(wanted, joins), plan.read))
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
}

export function sizeOf(vectors: readonly Vector[]): number {
  return vectors.reduce((sum, vector) => sum + expandedByteLengthOf(vector), 0)
}

class HeldColumn {
  bytes = 0
  #chunks: Vector[] = []

  /** Returns the bytes added. */
  add(vector: Vector): number {
    const bytes = expandedByteLengthOf(vector)
    this.#chunks.push(vector)
    this.bytes += bytes
    return bytes
  }

  joined(): Vector {
    if (this.#chunks.length > 1) this.#chunks = [concat(this.#chunks)]
    return this.#chunks[0]
  }

  take(indices: Int32Array, joins: boolean): Vector {
    const isJoined = this.#chunks.length === 1 || (joins && this.bytes <= MAX_JOINED_BYTES)
    return isJoined ? take(this.joined(), indices) : takeFromChunks(this.#chunks, indices)
  }
}

/** Takes from each chunk its own rows, joins those, and puts them in the order of `indices`. */
function takeFromChunks(chunks: readonly Vector[], indices: Int32Array): Vector {
  const ends: number[] = []
  for (const { length } of chunks) ends.push((ends.at(-1) ?? 0) + length)
  const chunkOf = indices.map(row => countBelow(ends, row + 1))
  const starts = new Int32Array(chunks.length + 1)
  for (let i = 0; i < chunkOf.length; i++) starts[chunkOf[i] + 1]++
  for (let chunk = 0; chunk < chunks.length; chunk++) starts[chunk + 1] += starts[chunk]
  const next = starts.slice()
  const rows = new Int32Array(indices.length)
  const places = chunkOf.map((chunk, i) => {
    rows[next[chunk]] = indices[i] - ends[chunk] + chunks[chunk].length
    return next[chunk]++
  })
  const pieces = chunks.flatMap((vector, chunk) =>
    starts[chunk] < starts[chunk + 1] ? [take(vector, rows.subarray(starts[chunk], starts[chunk + 1]))] : [],
  )
  return take(concat(pieces), places)
}
