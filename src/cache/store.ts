// The memory budget. Everything here is synchronous, so no caller ever sees the cache over its budget.
import { ParquetError } from '../common/errors.ts'
import { markShared } from '../vectors/shared-buffers.ts'
import { dataOf, type NodeData, sizeOf, viewsOf } from './node-data.ts'
import type { CacheNode } from './nodes.ts'

/** A cache's size, and its counters since it was made. */
export interface CacheUsage {
  /** Size of the buffers in memory. One that several batches or tables use counts once. */
  readonly bytes: number
  /** Size of the spill files. */
  readonly spilledBytes: number
  /** Times that a scan found a leaf of a batch in memory. */
  readonly hits: number
  /** Times that a scan had to read a leaf of a batch from disk or decode it again. */
  readonly misses: number
  /** Times that a leaf of a batch left memory for want of room. */
  readonly evictions: number
}

/** A copy on disk. */
export interface DiskCopy {
  /** Reads the copy, synchronously. Throws if it is damaged. */
  read(): NodeData
}

export interface Spill {
  write(node: CacheNode, data: NodeData): DiskCopy
  /** Removes all that was written. */
  close(): void
}

/** What becomes of a table's data when there is no room for it. */
export interface EvictionPolicy {
  /** Whether the data can be decoded again from its source. */
  readonly hasSource: boolean
  readonly spill?: Spill
  /** Whether the data was decrypted, which is a reason for having no spill. */
  readonly encrypted?: boolean
}

/** One node of one batch: the unit that is in memory or is not. */
export class Segment {
  data: NodeData | undefined = undefined
  copy: DiskCopy | undefined = undefined
  /** The neighbours in the LRU ring of evictable segments. A segment outside the ring points to itself. */
  older: Segment = this
  newer: Segment = this

  constructor(
    readonly node: CacheNode,
    readonly slots: number,
    /** Size of its own buffers, a dictionary's left out. */
    readonly bytes: number,
    readonly policy: EvictionPolicy,
  ) {}
}

export class Store {
  readonly counts = { bytes: 0, spilledBytes: 0, hits: 0, misses: 0, evictions: 0 }
  readonly #referenceCounts = new Map<ArrayBufferLike, number>()
  /** The ring's sentinel: its `newer` is the least recently used segment, and its `older` the most. */
  readonly #ring = new Segment(undefined as never, 0, 0, { hasSource: false })

  constructor(readonly maxBytes: number) {}

  touch(segment: Segment): void {
    if (segment.newer !== segment) this.#makeNewest(segment)
  }

  /** Keeps `data` in memory if room can be made. Otherwise evicts it at once, or throws if that would lose it. */
  put(segment: Segment, data: NodeData): void {
    segment.data = data
    this.#count(data, 1)
    const fits = sizeOf(data) + (data.dictionary ? sizeOf(dataOf(data.dictionary)) : 0) <= this.maxBytes
    const failure = fits ? this.#makeRoom() : undefined
    const { policy } = segment
    const isRecoverable = segment.copy || policy.hasSource || policy.spill
    if (this.counts.bytes <= this.maxBytes) {
      if (isRecoverable) this.#makeNewest(segment)
      return
    }
    try {
      if (isRecoverable) this.#evict(segment)
      else throw failure ?? this.#overBudgetError(policy)
    } finally {
      this.release(segment)
    }
  }

  release(segment: Segment): void {
    if (segment.data) this.#count(segment.data, -1)
    segment.data = undefined
    unlink(segment)
  }

  /** Evicts segments until the budget holds. Returns the error if one could not be spilled. */
  #makeRoom(): unknown {
    while (this.counts.bytes > this.maxBytes && this.#ring.newer !== this.#ring) {
      const oldest = this.#ring.newer
      try {
        this.#evict(oldest)
      } catch (error) {
        this.#makeNewest(oldest)
        return error
      }
    }
    return undefined
  }

  #evict(segment: Segment): void {
    const { spill, hasSource } = segment.policy
    try {
      segment.copy ??= spill?.write(segment.node, segment.data as NodeData)
    } catch (error) {
      if (!hasSource) throw error
    }
    this.release(segment)
    if (segment.node.leaf >= 0) this.counts.evictions++
  }

  #overBudgetError({ encrypted }: EvictionPolicy): ParquetError {
    const reason = `The batches do not fit in the cache's maxBytes of ${this.maxBytes}, and have no file to be decoded from again`
    return new ParquetError(
      'LIMIT',
      `${reason}; raise it, or give a spillDirectory${encrypted ? ' and spillDecrypted' : ''}`,
    )
  }

  #count(data: NodeData, change: 1 | -1): void {
    for (const { buffer } of viewsOf(data)) {
      const before = this.#referenceCounts.get(buffer) ?? 0
      if (before + change === 0) this.#referenceCounts.delete(buffer)
      else this.#referenceCounts.set(buffer, before + change)
      if (before === 0) markShared(buffer)
      if (before === 0 || before + change === 0) this.counts.bytes += change * buffer.byteLength
    }
    if (data.dictionary) this.#count(dataOf(data.dictionary), change)
  }

  #makeNewest(segment: Segment): void {
    unlink(segment)
    segment.older = this.#ring.older
    segment.newer = this.#ring
    segment.older.newer = segment
    this.#ring.older = segment
  }
}

function unlink(segment: Segment): void {
  segment.older.newer = segment.newer
  segment.newer.older = segment.older
  segment.older = segment
  segment.newer = segment
}
