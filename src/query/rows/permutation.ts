// Takes rows from many chunks in two steps that each stay within the processor's cache: every chunk is put in order by
// itself, and a stretch of the result then interleaves one slice of each. Taking from all chunks at once would miss the
// cache for each value, which costs several times as much as the extra copies.
import { concat } from '../../compute/concat.ts'
import { take } from '../../compute/take.ts'
import { sliceVector } from '../../vectors/slice.ts'
import type { Vector } from '../../vectors/vector.ts'
import { countBelow } from './parts.ts'

/** A row's chunk is looked for from that of the first row in its block of 2^10. */
const BLOCK_BITS = 10

/** How the places from `start` up to `end` are filled from a slice of each chunk. All columns share it. */
interface Interleaving {
  readonly start: number
  readonly end: number
  /** Where each chunk's slice starts once the slices are joined, and where the last ends. */
  readonly bounds: Int32Array
  /** For each place, its row in the joined slices. */
  readonly places: Int32Array
}

export class Permutation {
  /** For each place in the result, its chunk. */
  readonly #chunks: Int32Array
  /** For each chunk, the rows that are wanted from it, in the result's order. */
  readonly #rows: Int32Array[]
  /** How many rows each chunk gives to the places before the latest stretch. */
  readonly #used: Int32Array
  #latest: Interleaving | undefined

  /** `ends` has the row after each chunk, and `indices` count rows over all chunks. */
  constructor(ends: readonly number[], indices: Int32Array) {
    const starts = Int32Array.from([0, ...ends])
    const chunks = chunksOf(starts, indices)
    const bounds = boundsOf(chunks, ends.length)
    const rows = rowsByChunk(chunks, bounds.slice(), starts, indices)
    this.#chunks = chunks
    this.#rows = ends.map((_, chunk) => rows.subarray(bounds[chunk], bounds[chunk + 1]))
    this.#used = new Int32Array(ends.length)
  }

  /**
   * Returns a function that gives one column's values for the places from `start` up to `end`. No `start` may be less
   * than one before it, in any column. `chunks` has the vectors that make up each chunk, and is emptied to free them.
   */
  taker(chunks: Vector[][]): (start: number, end: number) => Vector {
    const arranged = this.#rows.map((rows, chunk) => {
      const vectors = chunks[chunk].splice(0)
      return rows.length > 0 ? take(concat(vectors), rows) : undefined
    })
    return (start, end) => {
      const { bounds, places } = this.#stretchOf(start, end)
      const used = this.#used
      const slices: Vector[] = []
      for (const [chunk, vector] of arranged.entries()) {
        const count = bounds[chunk + 1] - bounds[chunk]
        if (count > 0) slices.push(sliceVector(vector as Vector, used[chunk], used[chunk] + count))
      }
      return take(concat(slices), places)
    }
  }

  #stretchOf(start: number, end: number): Interleaving {
    const latest = this.#latest
    if (latest?.start === start && latest.end === end) return latest
    countInto(this.#used, this.#chunks.subarray(latest?.start ?? 0, start))
    const chunks = this.#chunks.subarray(start, end)
    const bounds = boundsOf(chunks, this.#used.length)
    this.#latest = { start, end, bounds, places: placesOf(chunks, bounds.slice()) }
    return this.#latest
  }
}

function chunksOf(starts: Int32Array, indices: Int32Array): Int32Array {
  const blocks = new Int32Array((starts[starts.length - 1] >>> BLOCK_BITS) + 1)
  const firstChunks = blocks.map((_, block) => countBelow(starts, (block << BLOCK_BITS) + 1) - 1)
  const chunks = new Int32Array(indices.length)
  for (let i = 0; i < indices.length; i++) {
    let chunk = firstChunks[indices[i] >>> BLOCK_BITS]
    while (indices[i] >= starts[chunk + 1]) chunk++
    chunks[i] = chunk
  }
  return chunks
}

function countInto(counts: Int32Array, chunks: Int32Array): Int32Array {
  for (let i = 0; i < chunks.length; i++) counts[chunks[i]]++
  return counts
}

/** Where each chunk's entries start once they are grouped by chunk, and where the last one's end. */
function boundsOf(chunks: Int32Array, count: number): Int32Array {
  const bounds = new Int32Array(count + 1)
  countInto(bounds.subarray(1), chunks)
  for (let i = 1; i <= count; i++) bounds[i] += bounds[i - 1]
  return bounds
}

function rowsByChunk(chunks: Int32Array, next: Int32Array, starts: Int32Array, indices: Int32Array): Int32Array {
  const rows = new Int32Array(indices.length)
  for (let i = 0; i < indices.length; i++) rows[next[chunks[i]]++] = indices[i] - starts[chunks[i]]
  return rows
}

function placesOf(chunks: Int32Array, next: Int32Array): Int32Array {
  const places = new Int32Array(chunks.length)
  for (let i = 0; i < chunks.length; i++) places[i] = next[chunks[i]]++
  return places
}
