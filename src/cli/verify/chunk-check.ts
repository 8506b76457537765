import { isAscii, isUtf8 } from 'node:buffer'
import type { Scalar } from '../../common/statistics.ts'
import type { ColumnIndex } from '../../format/column-index.ts'
import type { Footer } from '../../format/metadata.ts'
import type { ChunkSource } from '../../reader/chunk-source.ts'
import { getBit } from '../../vectors/bitmap.ts'
import type { Vector } from '../../vectors/vector.ts'
import { hasOrder, storedBounds } from '../stated-bounds.ts'
import type { Indexes } from './indexes.ts'
import {
  checkBoundaryOrder,
  checkBounds,
  checkNanCount,
  checkNullCount,
  holdsAsSigned,
  isNullCountHarmless,
  showValue,
} from './statistics-checks.ts'
import { asSigned, MinMax, scalarReader, ValueCounts } from './value-counts.ts'

export interface ChunkProblem {
  readonly kind: 'bounds' | 'nullCount' | 'nanCount' | 'nullPage' | 'pageIndex' | 'bloomFilter' | 'text'
  /** Absent for a problem about the whole chunk. */
  readonly page?: number
  readonly message: string
  /** Set if the problem can mislead no reader, so that the file passes. */
  readonly harmless?: true
}

/** Takes all the values of one column chunk, in order, and then lists what the metadata says wrongly of them. */
export class ChunkCheck {
  readonly #source: ChunkSource
  readonly #indexes: Indexes
  readonly #isOrdered: boolean
  /** Counts for each page of the index, or for the whole chunk if there is no index. */
  readonly #pageCounts: ValueCounts[]
  /** The bounds under signed comparison, kept only for deprecated statistics on an unsigned type. */
  readonly #signed: MinMax | undefined
  #page = 0
  #missingFromBloom: Scalar | undefined
  #invalidStrings = 0

  constructor(footer: Footer, source: ChunkSource, indexes: Indexes) {
    const { node, chunk } = source
    this.#source = source
    this.#indexes = indexes
    this.#isOrdered = hasOrder(footer, node)
    this.#pageCounts = Array.from({ length: indexes.pages?.length ?? 1 }, () => new ValueCounts())
    const { min, isLegacy } = storedBounds(chunk.statistics)
    const isUnsigned = /^(uint(32|64)|string|binary|fixedBinary|uuid)$/.test(node.type.kind)
    this.#signed = min && isLegacy && isUnsigned ? new MinMax() : undefined
  }

  /** Adds rows [start, end) of the row group. `lists` has the offsets of each list above the leaf, top first. */
  add(leaf: Vector, lists: readonly Int32Array[], start: number, end: number): void {
    const { pages } = this.#indexes
    for (let row = start; row < end; ) {
      while (pages?.[this.#page + 1] && pages[this.#page + 1].firstRow <= row) this.#page++
      const next = Math.min(end, pages?.[this.#page + 1]?.firstRow ?? end)
      const counts = this.#pageCounts[this.#page]
      let [from, to] = [row - start, next - start]
      for (const offsets of lists) {
        for (let slot = from; slot < to; slot++) if (offsets[slot] === offsets[slot + 1]) counts.emptyLists++
        from = offsets[from]
        to = offsets[to]
      }
      if (leaf.kind === 'null') counts.nulls += to - from
      else this.#addSlots(leaf, from, to, counts)
      row = next
    }
  }

  #addSlots(leaf: Vector, from: number, to: number, counts: ValueCounts): void {
    const { validity } = leaf
    const { mayContain } = this.#indexes
    const read = scalarReader(leaf)
    const needsUtf8Check = leaf.kind === 'string' && !isAscii(leaf.data.subarray(leaf.offsets[from], leaf.offsets[to]))
    for (let slot = from; slot < to; slot++) {
      if (validity && !getBit(validity, slot)) {
        counts.nulls++
        continue
      }
      const value = read(slot)
      counts.values++
      if (Number.isNaN(value)) counts.nans++
      else counts.add(value)
      this.#signed?.add(asSigned(value))
      if (needsUtf8Check && !isUtf8(value as Uint8Array)) this.#invalidStrings++
      if (mayContain && !mayContain(value)) this.#missingFromBloom ??= value
    }
    counts.detach()
  }

  problems(): ChunkProblem[] {
    const { node, chunk } = this.#source
    const { columnIndex, fault } = this.#indexes
    const { statistics = {} } = chunk
    const whole = new ValueCounts()
    for (const counts of this.#pageCounts) whole.merge(counts)
    const stated = { ...statistics, ...storedBounds(statistics) }
    const skipsBounds = !this.#isOrdered || (this.#signed && holdsAsSigned(node, stated, this.#signed))
    const missing = this.#missingFromBloom
    return [
      ...found('text', this.#invalidStrings > 0 ? [`strings that are not valid UTF-8: ${this.#invalidStrings}`] : []),
      ...found('bounds', skipsBounds ? [] : checkBounds(node, stated, whole)),
      ...this.#nullCountProblems(statistics.nullCount, whole),
      ...found('nanCount', checkNanCount(statistics.nanCount, whole)),
      ...found('bloomFilter', missing === undefined ? [] : [`the bloom filter lacks ${showValue(node, missing)}`]),
      ...found('pageIndex', fault ? [fault] : []),
      ...found('pageIndex', columnIndex && this.#isOrdered ? checkBoundaryOrder(node, columnIndex) : []),
      ...(columnIndex ? this.#pageCounts.flatMap((counts, page) => this.#pageProblems(columnIndex, page, counts)) : []),
    ]
  }

  #nullCountProblems(stated: number | undefined, counts: ValueCounts, page?: number): ChunkProblem[] {
    const harmless = isNullCountHarmless(this.#source.node, stated ?? 0, counts) || undefined
    return found('nullCount', checkNullCount(stated, counts), page).map(problem => ({ ...problem, harmless }))
  }

  #pageProblems(index: ColumnIndex, page: number, counts: ValueCounts): ChunkProblem[] {
    const isSaidNull = index.nullPages[page]
    const stated = { min: index.minValues[page], max: index.maxValues[page] }
    return [
      ...found('nullPage', isSaidNull && counts.values > 0 ? ['it is marked as all null, but has values'] : [], page),
      ...found('bounds', this.#isOrdered && !isSaidNull ? checkBounds(this.#source.node, stated, counts) : [], page),
      ...this.#nullCountProblems(index.nullCounts?.[page], counts, page),
      ...found('nanCount', checkNanCount(index.nanCounts?.[page], counts), page),
    ]
  }
}

function found(kind: ChunkProblem['kind'], messages: readonly string[], page?: number): ChunkProblem[] {
  return messages.map(message => ({ kind, page, message }))
}
