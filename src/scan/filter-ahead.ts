// Evaluates a remote partition's filter before its rows are due. Only that tells which pages of the other columns are
// needed, and those of many steps and partitions can then come in one round trip.
import {
  appendRange,
  clipRanges,
  countRows,
  intersectRanges,
  type RowRanges,
  sliceRanges,
} from '../common/row-ranges.ts'
import { take } from '../compute/take.ts'
import type { Filter } from '../filter/filter.ts'
import { byteLengthOf } from '../vectors/size.ts'
import type { Vector } from '../vectors/vector.ts'
import { PassingRows } from './passing-rows.ts'
import { passingBits } from './phases.ts'
import type { ActiveFilter, ScanPlan } from './plan.ts'
import type { PartitionReader, RunContext } from './provider.ts'
import type { OffsetLimit } from './read-ahead.ts'

/** No more is decoded ahead once this much is kept for one partition. */
const MAX_KEPT_BYTES = 2 ** 24
const PIECE_ROWS = 2 ** 16

interface Piece {
  readonly ranges: RowRanges
  readonly vectors: Vector[]
}

/** The rows of a partition that a scan has yet to read, and how many it takes in a step. */
export interface UnreadRows {
  readonly query: ActiveFilter
  readonly candidates: RowRanges
  readonly certain: RowRanges
  readonly stepRows: number
}

/** What evaluating ahead has found. */
export interface Findings {
  /** The rows for which the other columns will be read. */
  readonly ranges: RowRanges
  /** The size of the vectors that are kept. */
  readonly bytes: number
  /** What is left of the offset and the limit after all candidates. Undefined if that is not known yet. */
  readonly windowAfter: OffsetLimit | undefined
}

/** The reader of a filter's columns. It keeps what it has decoded ahead, so that nothing is decoded twice. */
export class FilterAhead implements PartitionReader {
  readonly #reader: PartitionReader
  readonly #plan: ScanPlan
  readonly #context: RunContext
  readonly #pieces: Piece[] = []
  /** The row up to which the columns are being fetched. */
  #fetchedEnd = 0
  /** A failure ahead, which is raised when the reads get there. */
  #failure: { error: unknown } | undefined

  constructor(reader: PartitionReader, plan: ScanPlan, context: RunContext) {
    this.#reader = reader
    this.#plan = plan
    this.#context = context
  }

  expect(ranges: RowRanges): void {
    this.#reader.expect(ranges)
  }

  /** The end of the piece that has `row`, or infinity if it has not been decoded. Earlier pieces are let go. */
  boundary(row: number): number {
    const pieces = this.#pieces
    while (pieces.length > 0 && endOf(pieces[0].ranges) <= row) pieces.shift()
    return pieces.length > 0 ? endOf(pieces[0].ranges) : Number.POSITIVE_INFINITY
  }

  async read(ranges: RowRanges, maxBytes: number): Promise<Vector[] | number> {
    const [piece] = this.#pieces
    if (!piece && this.#failure) throw this.#failure.error
    if (!piece) return this.#reader.read(ranges, maxBytes)
    const positions = new Int32Array(countRows(ranges))
    if (positions.length === countRows(piece.ranges)) return piece.vectors
    for (let i = 0, j = 0, before = 0, at = 0; i < ranges.length; i += 2) {
      for (; piece.ranges[j + 1] <= ranges[i]; j += 2) before += piece.ranges[j + 1] - piece.ranges[j]
      for (let row = ranges[i]; row < ranges[i + 1]; row++) positions[at++] = before + row - piece.ranges[j]
    }
    return piece.vectors.map(vector => take(vector, positions))
  }

  /** Lets the columns be fetched for the candidates that will probably be evaluated, and gives their number. */
  fetch({ candidates, certain, stepRows }: UnreadRows, { skip, limit }: OffsetLimit): number {
    // Rows that are sure to pass are counted unread.
    const onlyCounts = this.#plan.schema.length === 0 && skip >= countRows(candidates)
    const needed = onlyCounts ? intersectRanges(candidates, [0, ...certain, Number.POSITIVE_INFINITY]) : candidates
    // Under a limit, the first few steps are taken singly, and the stretches then double.
    const rows = Math.max(skip + limit, stepRows, this.#context.counters.rowsDecoded - 2 * stepRows)
    const ranges = sliceRanges(needed, 0, rows)
    if (endOf(ranges) > this.#fetchedEnd) {
      this.#fetchedEnd = endOf(ranges)
      this.expect(ranges)
    }
    return rows
  }

  /** Decodes and evaluates the next candidates, unless they have been, or no other column will be read for them. */
  async evaluate(unread: UnreadRows, window: OffsetLimit): Promise<Findings | undefined> {
    const { candidates } = unread
    const { filter, phases } = unread.query
    if (this.boundary(candidates[0]) < Number.POSITIVE_INFINITY) return undefined
    const maxRows = this.fetch(unread, window)
    let { skip, limit } = window
    if (phases.late.length === 0 || skip >= countRows(candidates)) return undefined
    const found: number[] = []
    let bytes = 0
    let left = sliceRanges(candidates, 0, maxRows)
    let reached = 0
    try {
      for (let pieceRows = PIECE_ROWS; left.length > 0 && limit > 0 && bytes < MAX_KEPT_BYTES && !this.#failure; ) {
        await this.#context.yieldIfBusy?.()
        const ranges = sliceRanges(left, 0, pieceRows)
        const rows = countRows(ranges)
        const vectors = await this.#reader.read(ranges, Math.min(this.#plan.batchBytes, MAX_KEPT_BYTES))
        if (typeof vectors === 'number') {
          pieceRows = Math.max(1, Math.min(Math.floor(vectors), rows - 1))
          continue
        }
        this.#pieces.push({ ranges, vectors })
        for (const vector of vectors) bytes += byteLengthOf(vector)
        const passing = new PassingRows(ranges, passingBits(filter as Filter, phases, vectors, rows), rows, skip, limit)
        const late =
          passing.count === 0 ? [] : this.#plan.takesMask && passing.isDense(false) ? ranges : passing.lateRead().ranges
        for (let i = 0; i < late.length; i += 2) appendRange(found, late[i], late[i + 1])
        skip -= passing.skipped
        limit -= passing.count
        reached = endOf(ranges)
        left = clipRanges(left, reached, Number.POSITIVE_INFINITY)
      }
    } catch (error) {
      this.#failure = { error }
    }
    const isKnown = limit === 0 || reached === endOf(candidates)
    return { ranges: found, bytes, windowAfter: isKnown ? { skip, limit } : undefined }
  }
}

function endOf(ranges: RowRanges): number {
  return ranges[ranges.length - 1]
}
