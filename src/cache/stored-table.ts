import { badQuery } from '../common/errors.ts'
import type { Limits } from '../common/limits.ts'
import { pace } from '../common/next-task.ts'
import type { RunContext } from '../scan/provider.ts'
import type { ValueOptions } from '../vectors/vector.ts'
import { DictionaryPool } from './dictionaries.ts'
import type { NodeData } from './node-data.ts'
import { type CacheNode, type NodeProjection, type NodeTree, nodesOf } from './nodes.ts'
import type { OpenReaders } from './open-readers.ts'
import type { TableKey } from './ordering.ts'
import type { BatchExtent, Origin } from './origin.ts'
import { type Decoded, Refills } from './refill.ts'
import type { BatchStatistics } from './statistics/batch.ts'
import type { EvictionPolicy, Segment, Spill, Store } from './store.ts'

export interface StoredBatch extends BatchExtent {
  /** The batch's segments, by node index. */
  readonly segments: readonly Segment[]
  readonly statistics: BatchStatistics | undefined
}

interface TableParts {
  readonly tree: NodeTree
  readonly store: Store
  readonly limits: Limits
  readonly name: string
  /** The saved file that the segments' copies lie in. */
  readonly file?: { close(): void }
  readonly spill?: Spill
  readonly origin?: Origin
  readonly encrypted?: boolean
}

/** The most rows decoded again at once. Small batches go together, since each start costs a page and a dictionary. */
const DECODE_AHEAD_ROWS = 2 ** 16

/** A table's batches, wherever each segment of them is at the moment. */
export class StoredTable implements EvictionPolicy {
  tree: NodeTree
  readonly limits: Limits
  readonly name: string
  readonly spill: Spill | undefined
  readonly encrypted: boolean
  readonly batches: StoredBatch[] = []
  readonly dictionaries = new DictionaryPool()
  ordering: readonly TableKey[] = []
  /** The value defaults of the dataset that the batches came from. They are not saved. */
  values: ValueOptions | undefined
  numRows = 0
  byteLength = 0
  readonly #store: Store
  readonly #refills = new Refills()
  readonly #file: TableParts['file']
  #origin: Origin | undefined
  #dropped = false

  constructor({ tree, store, limits, name, file, spill, origin, encrypted = false }: TableParts) {
    this.tree = tree
    this.limits = limits
    this.name = name
    this.spill = spill
    this.encrypted = encrypted
    this.#store = store
    this.#file = file
    this.#origin = origin
  }

  get hasSource(): boolean {
    return this.#origin !== undefined
  }

  add(numRows: number, segments: readonly Segment[], statistics: BatchStatistics | undefined): void {
    this.batches.push({ index: this.batches.length, firstRow: this.numRows, numRows, segments, statistics })
    this.numRows += numRows
    for (const segment of segments) this.byteLength += segment.bytes
  }

  checkNotDropped(): void {
    if (this.#dropped) throw badQuery('The cached table has been dropped, or its cache disposed of')
  }

  /** Brings the selected nodes of one batch into memory. The result stays valid whatever is evicted afterwards. */
  async fetch(
    batch: StoredBatch,
    projections: readonly NodeProjection[],
    run: RunContext,
  ): Promise<(node: CacheNode) => NodeData> {
    this.checkNotDropped()
    const { counts } = this.#store
    const found: NodeData[] = []
    const missing: Segment[] = []
    // The segments in memory are taken first, so that loading the others cannot evict them unread.
    for (const node of nodesOf(projections)) {
      const segment = batch.segments[node.index]
      if (segment.data) {
        found[node.index] = segment.data
        this.#store.touch(segment)
      } else missing.push(segment)
      if (node.leaf >= 0) counts[segment.data ? 'hits' : 'misses']++
    }
    for (const segment of missing) {
      const turn = pace(run.signal)
      if (turn) await turn
      this.checkNotDropped()
      const data = segment.data ?? this.#readCopy(segment, run)
      if (data) found[segment.node.index] = data
    }
    const isMissing = (node: CacheNode): boolean => !found[node.index]
    if (missing.some(segment => isMissing(segment.node))) {
      const nodes = nodesOf(projections.filter(column => nodesOf([column]).some(isMissing)))
      const batches = this.#missingFrom(batch, nodes)
      const purpose = String(nodesOf(projections).map(({ index }) => index))
      const decode = (readers: OpenReaders, scope: RunContext) => this.#decodeAgain(batches, nodes, readers, scope)
      const decoded = await this.#refills.get(batches, nodes, run, purpose, decode)
      for (const node of nodes) found[node.index] = decoded.get(node) as NodeData
    }
    return node => found[node.index]
  }

  /** Reads a segment's copy on disk. Undefined if there is none, or it is damaged and the source can replace it. */
  #readCopy(segment: Segment, run: RunContext): NodeData | undefined {
    if (!segment.copy) return undefined
    let data: NodeData
    try {
      data = segment.copy.read()
    } catch (error) {
      if (!this.#origin) throw error
      segment.copy = undefined
      return undefined
    }
    run.counters.bytesRead += segment.bytes
    run.counters.requests++
    this.#store.put(segment, data)
    return data
  }

  /** Decodes `nodes` of the batches from the source, and stores them. */
  async #decodeAgain(
    batches: readonly StoredBatch[],
    nodes: readonly CacheNode[],
    readers: OpenReaders,
    scope: RunContext,
  ): Promise<Decoded> {
    const origin = this.#origin as Origin
    const decoded = await origin.decode(batches, this.tree, nodes, readers, scope)
    this.checkNotDropped()
    for (const [i, batch] of batches.entries()) {
      for (const node of nodes) {
        const segment = batch.segments[node.index]
        const fresh = decoded[i].get(node) as NodeData
        if (fresh.length !== segment.slots) throw origin.changed()
        const data = segment.data ?? this.dictionaries.own(node, fresh, true)
        if (!segment.data) this.#store.put(segment, data)
        decoded[i].set(node, data)
      }
    }
    return decoded
  }

  /** `first` and the batches after it that are also missing, as far as they are worth decoding along with it. */
  #missingFrom(first: StoredBatch, nodes: readonly CacheNode[]): StoredBatch[] {
    const batches: StoredBatch[] = []
    let bytes = 0
    for (let i = first.index; i < this.batches.length; i++) {
      const batch = this.batches[i]
      const segments = nodes.map(node => batch.segments[node.index])
      for (const segment of segments) bytes += segment.bytes
      const rows = batch.firstRow + batch.numRows - first.firstRow
      const isWorthIt =
        rows <= DECODE_AHEAD_ROWS &&
        bytes <= this.#store.maxBytes / 4 &&
        segments.some(segment => !segment.data && !segment.copy)
      if (batch !== first && !isWorthIt) break
      batches.push(batch)
    }
    return batches
  }

  /** Frees the table's memory and files. Batches that have been handed out stay valid. */
  drop(): void {
    this.#dropped = true
    this.#origin = undefined
    for (const batch of this.batches) {
      for (const segment of batch.segments) this.#store.release(segment)
    }
    this.#file?.close()
    this.spill?.close()
  }
}
