import { untilAborted } from '../../io/abort.ts'
import type { FileSource } from '../../io/source.ts'

const MAX_BYTES = 2 ** 25
/** A longer range is not kept. Its time goes to the transfer, and it would push out many short ones. */
const MAX_RANGE_BYTES = 2 ** 20
/** The least that a range is counted as, which bounds the number of ranges to search. */
const MIN_RANGE_BYTES = 2 ** 12

interface FetchedRange {
  readonly source: FileSource
  readonly start: number
  readonly end: number
  /** Resolves to undefined if the request was cancelled. */
  readonly bytes: Promise<Uint8Array | undefined>
}

const weightOf = ({ start, end }: FetchedRange): number => Math.max(end - start, MIN_RANGE_BYTES)

/**
 * Keeps the latest short ranges of a table's remote files, and those in flight. The viewer runs several scans for one
 * query (its rows, its first block, its pruning map, its cells), which would each request the same indexes and chunks.
 */
export class FetchedRanges {
  /** Bytes that have been requested and have not arrived. */
  pendingBytes = 0
  /** Oldest first. */
  readonly #ranges = new Set<FetchedRange>()
  #weight = 0

  /** Routes all further reads of `source` through this cache. */
  attach(source: FileSource): void {
    const fetchRange = source.read.bind(source)
    source.read = async (start, length, signal) => {
      const end = start + length
      const kept = this.#find(source, start, end)
      const keptBytes = kept && (await untilAborted(kept.bytes, signal))
      if (kept && keptBytes) return keptBytes.subarray(start - kept.start, end - kept.start)
      const request = Promise.resolve(fetchRange(start, length, signal))
      if (length <= MAX_RANGE_BYTES) this.#keep(source, start, end, request, signal)
      this.pendingBytes += length
      return request.finally(() => {
        this.pendingBytes -= length
      })
    }
  }

  #find(source: FileSource, start: number, end: number): FetchedRange | undefined {
    for (const range of this.#ranges)
      if (range.start <= start && end <= range.end && range.source === source) return range
    return undefined
  }

  #keep(source: FileSource, start: number, end: number, request: Promise<Uint8Array>, signal?: AbortSignal): void {
    const bytes = request.catch(error => {
      this.#drop(range)
      if (!signal?.aborted) throw error
      return undefined
    })
    // The read that made the request reports its failure, whether or not another is waiting.
    bytes.catch(() => {})
    const range: FetchedRange = { source, start, end, bytes }
    this.#ranges.add(range)
    this.#weight += weightOf(range)
    for (const oldest of this.#ranges) {
      if (this.#weight <= MAX_BYTES) break
      this.#drop(oldest)
    }
  }

  #drop(range: FetchedRange): void {
    if (this.#ranges.delete(range)) this.#weight -= weightOf(range)
  }
}
