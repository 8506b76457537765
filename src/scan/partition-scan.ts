import { shrunkRowCount } from '../common/byte-budget.ts'
import type { Field } from '../common/data-type.ts'
import { checkLimit } from '../common/limits.ts'
import { clipRanges, countRows, intersectRanges, type RowRanges, sliceRanges } from '../common/row-ranges.ts'
import { expandedByteLengthOf } from '../compute/expanded-size.ts'
import type { Filter } from '../filter/filter.ts'
import { INDEX_DISAGREES } from '../kernels/assembly/decode/layout.ts'
import type { KernelFault } from '../kernels/fault.ts'
import { type Batch, createBatch } from '../vectors/batch.ts'
import { countBits } from '../vectors/bitmap.ts'
import { byteLengthOf } from '../vectors/size.ts'
import type { Vector } from '../vectors/vector.ts'
import { repeatedText, rowNumbers } from './extra-columns.ts'
import type { FilterAhead, Findings, UnreadRows } from './filter-ahead.ts'
import type { PassingRows } from './passing-rows.ts'
import type { ActiveFilter, Phases, ScanPlan } from './plan.ts'
import type { Member, Partition, PartitionAccess, PartitionReader, ReadOptions, RunContext } from './provider.ts'
import { loadFilters, prunePartition } from './prune.ts'
import type { OffsetLimit, Turn } from './read-ahead.ts'

/** Stands for the `numRows` rows of `batch` whose bits are set in `mask`. It has no columns of its own. */
export interface MaskedBatch extends Batch {
  readonly batch: Batch
  readonly mask: Uint8Array
}

/** The outcome of reading a stretch of a partition. A step changes nothing until it is committed. */
export interface ScanStep {
  /** The row after the stretch. */
  readonly end: number
  readonly skipped: number
  readonly decoded: number
  readonly batch?: Batch
  /** The batch's expanded size, where another thread has measured it. */
  readonly bytes?: number
}

/** Prunes one partition for one run, and then reads it step by step on this thread. */
export class PartitionScan {
  /** The query for which the candidates were found. */
  query!: ActiveFilter
  /** Whether any row has been decoded. */
  touched = false
  #candidates: RowRanges = []
  #certain: RowRanges = []
  #nextRow = 0
  #stepRows = 0
  #phases!: Phases
  #unfiltered!: Phases
  #opened: PartitionAccess | undefined
  readonly #readers: Partial<Record<'early' | 'late', { fields: readonly Field[]; reader: PartitionReader }>> = {}
  /** Set by `prepare` for a query with a filter. No other query uses it. */
  #filters!: Awaited<ReturnType<typeof loadFilters>>
  readonly #plan: ScanPlan
  readonly #context: RunContext

  constructor(
    plan: ScanPlan,
    readonly member: Member,
    readonly partition: Partition,
    context: RunContext,
  ) {
    this.#plan = plan
    this.#context = context
  }

  get isDone(): boolean {
    return this.#candidates.length === 0
  }

  /**
   * Prunes the rows not yet read, and lets the readers start fetching. `unfiltered` serves where every row passes.
   * With a `turn`, the fetching waits for room, and `window` is only a bound until the turn gives the exact one.
   */
  async prepare(query: ActiveFilter, unfiltered: Phases, window: OffsetLimit, turn?: Turn): Promise<void> {
    const { partition } = this
    const plan = this.#plan
    if (query.filter) this.#filters = await loadFilters()
    if (partition.unlock) {
      // A narrowed filter may have brought in another column, and a phase may need a leaf only to find a group's nulls.
      const { all, early, late } = query.phases
      for (const fields of new Set([all, early, late, unfiltered.late])) await partition.unlock(fields)
    }
    const refinement = await prunePartition(
      plan,
      query.filter,
      partition,
      this.#access,
      query.phases.all,
      this.#nextRow,
    )
    const { candidates, certain } = refinement
    // What was decoded ahead has only the rows that were candidates then.
    const hasNewRows = countRows(intersectRanges(candidates, this.#candidates)) < countRows(candidates)
    if (hasNewRows && this.member.remote) this.#readers.early = undefined
    this.query = query
    this.#unfiltered = unfiltered
    this.#candidates = candidates
    this.#certain = certain
    this.#phases = countRows(certain) === countRows(candidates) ? unfiltered : query.phases
    await this.#startFetching(window, turn)
  }

  /** Reads the next stretch; undefined if it was too large and must be shorter. Repeatable until `commit`. */
  async step(window: OffsetLimit): Promise<ScanStep | undefined> {
    try {
      return await this.#readStretch(window)
    } catch (error) {
      // The index that pruned the rows has proved false, and is now ignored. Before the first row, nothing is lost yet.
      if ((error as { cause?: KernelFault } | undefined)?.cause?.fault !== INDEX_DISAGREES || this.#nextRow > 0)
        throw error
      this.close()
      this.#opened = this.#readers.early = this.#readers.late = undefined
      await this.prepare(this.query, this.#unfiltered, window)
      return undefined
    }
  }

  async #readStretch(window: OffsetLimit): Promise<ScanStep | undefined> {
    const candidates = this.#candidates
    const certain = this.#certain
    const phases = this.#phases
    const start = candidates[0]
    const startsCertain = certain[0] === start
    if (window.skip > 0 && startsCertain) {
      const skipped = Math.min(window.skip, certain[1] - start)
      return { end: start + skipped, skipped, decoded: 0 }
    }
    if (!startsCertain && this.member.remote) {
      const found = await this.#ahead?.evaluate(this.#unread, window)
      if (found?.ranges.length) this.#reader('late').expect(found.ranges)
    }
    let end = this.#reader(phases.early.length > 0 ? 'early' : 'late').boundary?.(start) ?? this.partition.numRows
    if (window.skip > 0 && certain.length > 0) end = Math.min(end, certain[0])
    let ranges = clipRanges(sliceRanges(candidates, 0, this.#nextStepRows), start, end)
    const firstRows = sliceRanges(ranges, 0, window.limit)
    const allPass = window.skip === 0 && countRows(intersectRanges(firstRows, certain)) === countRows(firstRows)
    if (allPass) ranges = firstRows
    const rows = countRows(ranges)
    end = ranges[ranges.length - 1]

    const earlyFields = allPass && phases.reused.size === 0 ? [] : phases.early
    const early = await this.#read('early', earlyFields, ranges, this.#plan.batchBytes)
    if (typeof early === 'number') return this.#shorten(early, rows)
    let passing: PassingRows | undefined
    let skipped = 0
    if (!allPass) {
      const bits = this.#filters.passingBits(this.query.filter as Filter, phases, early, rows)
      const count = countBits(bits, rows)
      skipped = Math.min(count, window.skip)
      if (skipped === count) {
        this.#adapt(sizeOf(early, byteLengthOf), rows)
        return { end, skipped, decoded: rows }
      }
      if (count < rows || skipped > 0 || count > window.limit) {
        passing = new this.#filters.PassingRows(ranges, bits, rows, skipped, window.limit)
      }
    }
    const masked = this.#plan.takesMask && passing?.isDense(this.#reader('early').takesMask) ? passing : undefined
    let batch = await this.#materialise(ranges, masked ? undefined : passing, early)
    if (masked && typeof batch !== 'number') {
      batch = Object.assign(createBatch([], [], masked.count), { batch, mask: masked.mask }) satisfies MaskedBatch
    }
    return typeof batch === 'number' ? this.#shorten(batch, rows) : { end, skipped, decoded: rows, batch }
  }

  commit({ end, decoded }: ScanStep): void {
    this.#nextRow = end
    this.touched ||= decoded > 0
    this.#candidates = clipRanges(this.#candidates, end, this.partition.numRows)
    this.#certain = clipRanges(this.#certain, end, this.partition.numRows)
  }

  close(): void {
    this.#opened?.close()
  }

  /** The batch of the passing rows, or of all rows; or how many rows of `ranges` to take instead. */
  async #materialise(
    ranges: RowRanges,
    passing: PassingRows | undefined,
    early: readonly Vector[],
  ): Promise<Batch | number> {
    const plan = this.#plan
    const phases = this.#phases
    const rows = countRows(ranges)
    const length = passing?.count ?? rows
    const reused = phases.reused.size > 0 ? this.#filters.reusedVectors(phases, early, passing?.mask, rows) : []
    const extras: Vector[] = []
    if (plan.rowNumber) {
      extras.push(rowNumbers(this.partition, passing?.exactRanges() ?? ranges))
    }
    if (plan.fileName) extras.push(repeatedText(this.member.name, length, false))

    const measure = plan.read.dictionaries === 'expand' ? expandedByteLengthOf : byteLengthOf
    const spent = sizeOf([...reused, ...extras], measure)
    const room = Math.min(plan.batchBytes, plan.provider.limits.rowBytes, 2 ** 31 - 1)
    if (spent > room && length > 1) return shrunkRowCount(rows, spent, room)
    if (length === 1) checkLimit(plan.provider.limits, 'rowBytes', spent, "A row's size")

    const lateRead = passing && phases.late.length > 0 ? passing.lateRead() : { ranges }
    const late = await this.#read('late', phases.late, lateRead.ranges, Math.max(0, room - spent), lateRead.mask)
    if (typeof late === 'number') return (rows * late) / countRows(lateRead.ranges)
    // A reader's budget covers what it decodes, not fields that are widened, filled with nulls or taken from folders.
    const bytes = spent + sizeOf(late, byteLengthOf)
    if (bytes > room && length > 1) return shrunkRowCount(rows, bytes, room)
    this.#adapt(Math.max(bytes, sizeOf(early, byteLengthOf)), rows)

    const columns = phases.late === plan.fields ? late : this.#filters.joinPhases(plan, phases, reused, late)
    // File names are expanded only now that they are known to fit.
    if (plan.fileName && plan.read.dictionaries === 'expand')
      extras[extras.length - 1] = repeatedText(this.member.name, length, true)
    columns.push(...extras)
    return createBatch(plan.schema, columns, length)
  }

  /** Asks for the filter's columns, and then for the others in the rows that pass. */
  async #startFetching(window: OffsetLimit, turn: Turn | undefined): Promise<void> {
    const { partition } = this
    const { early, late } = this.#phases
    const candidates = this.#candidates
    const wanted = sliceRanges(candidates, 0, window.skip + window.limit)
    const allPass = countRows(intersectRanges(wanted, this.#certain)) === countRows(wanted)
    await turn?.takeEarly(allPass ? 0 : partition.size(early).stored)
    if (!allPass && this.member.remote) this.#ahead?.fetch(this.#unread, window)
    else if (!allPass && window.skip === 0 && window.limit >= countRows(candidates))
      this.#reader('early').expect(candidates)
    const { skip, limit } = (await turn?.window()) ?? window
    let found: Findings | undefined
    if (allPass) {
      const ranges = sliceRanges(candidates, skip, limit)
      const windowAfter = { skip: Math.max(0, skip - countRows(candidates)), limit: limit - countRows(ranges) }
      found = { ranges, bytes: 0, windowAfter }
    } else found = await this.#ahead?.evaluate(this.#unread, { skip, limit })
    const ranges = found?.ranges ?? []
    const bytes = (found?.bytes ?? 0) + (turn && ranges.length > 0 ? partition.size(late).stored : 0)
    const isEndless = skip === Number.POSITIVE_INFINITY || (skip === 0 && limit === Number.POSITIVE_INFINITY)
    await turn?.takeLate(bytes, isEndless ? { skip, limit } : found?.windowAfter)
    if (ranges.length > 0) this.#reader('late').expect(ranges)
  }

  /** The reader of a remote partition's filter columns. */
  get #ahead(): FilterAhead | undefined {
    return this.member.remote && this.#phases.early.length > 0 ? (this.#reader('early') as FilterAhead) : undefined
  }

  get #unread(): UnreadRows {
    return { query: this.query, candidates: this.#candidates, certain: this.#certain, stepRows: this.#nextStepRows }
  }

  async #read(
    phase: 'early' | 'late',
    fields: readonly Field[],
    ranges: RowRanges,
    maxBytes: number,
    mask?: Uint8Array,
  ): Promise<Vector[] | number> {
    if (fields.length === 0) return []
    const reader = this.#reader(phase)
    if (!mask || reader.takesMask) return reader.read(ranges, maxBytes, mask)
    const vectors = await reader.read(ranges, maxBytes)
    return typeof vectors === 'number' ? vectors : this.#filters.pickRows(vectors, mask, countRows(ranges))
  }

  readonly #access = (): PartitionAccess => {
    this.#opened ??= this.partition.open(this.#context)
    return this.#opened
  }

  /** A phase's reader, which keeps its position through a change of filter that leaves its fields the same. */
  #reader(phase: 'early' | 'late'): PartitionReader {
    const fields = this.#phases[phase]
    let known = this.#readers[phase]
    if (!known || (known.fields !== fields && JSON.stringify(known.fields) !== JSON.stringify(fields))) {
      const { read } = this.#plan
      const options: ReadOptions = phase === 'early' ? { ...read, dictionaries: 'any' } : read
      const reader = this.#access().reader(fields, options)
      known = {
        fields,
        reader:
          phase === 'early' && this.member.remote
            ? new this.#filters.FilterAhead(reader, this.#plan, this.#context)
            : reader,
      }
      this.#readers[phase] = known
    }
    known.fields = fields
    return known.reader
  }

  /** At first a guess from the metadata, which is not parsed for rows that are only counted. */
  get #nextStepRows(): number {
    this.#stepRows ||= this.#rowsThatFit(this.partition.size(this.#phases.all).decoded / this.partition.numRows)
    return this.#stepRows
  }

  #shorten(fitting: number, tried: number): undefined {
    this.#stepRows = Math.max(1, Math.min(Math.floor(fitting), tried - 1))
    return undefined
  }

  /** Sizes the next stretch. Growth is gradual, since a stretch that turns out too large is decoded for nothing. */
  #adapt(bytes: number, rows: number): void {
    this.#stepRows = Math.min(this.#rowsThatFit(bytes / rows), this.#stepRows * 4)
  }

  #rowsThatFit(bytesPerRow: number): number {
    const { batchRows, batchBytes } = this.#plan
    return Math.max(1, Math.min(batchRows, Math.floor((0.9 * batchBytes) / (bytesPerRow || 1e-9))))
  }
}

function sizeOf(vectors: readonly Vector[], measure: (vector: Vector) => number): number {
  let bytes = 0
  for (const vector of vectors) bytes += measure(vector)
  return bytes
}
