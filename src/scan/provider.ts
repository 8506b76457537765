// What a scan reads from. Files and cached tables are two providers behind the one planner.
import type { Field } from '../common/data-type.ts'
import type { FieldPath } from '../common/field-path.ts'
import type { Limits } from '../common/limits.ts'
import type { Counters } from '../common/metrics.ts'
import type { RowRanges } from '../common/row-ranges.ts'
import type { LeafStatistics, StatisticsLookup } from '../common/statistics.ts'
import type { Filter } from '../filter/filter.ts'
import type { ProbeLookup } from '../filter/judge.ts'
import type { Lend } from '../kernels/heap.ts'
import type { ValueOptions, Vector } from '../vectors/vector.ts'

export interface Provider {
  readonly schema: readonly Field[]
  readonly limits: Limits
  /** The defaults for converting its batches to JavaScript values. */
  readonly values?: ValueOptions
  /** The files in order. A cached table is a single one. */
  readonly members: readonly Member[]
  /** The members, less some that the filter rules out. Set where that takes less time than judging each. */
  readonly candidates?: (members: readonly Member[], filter: Filter) => Promise<readonly Member[]>
  /** Set where the data already lies in batches. The readers then count the batches that they touch. */
  readonly countsBatches?: boolean
  /** The sort order of all rows, in the selected leaves, where it is known without comparing partitions. */
  ordering?(isSelected: (path: FieldPath) => boolean): SortKey[]
  /** A key that is equal for two providers only if they give the same rows. */
  identity?(signal?: AbortSignal): Promise<string | undefined>
  /** Whether the rows may have been decrypted. */
  encrypted?(): Promise<boolean>
  /** Fails if a file is known to have changed since it was opened. */
  checkUnchanged?(signal: AbortSignal | undefined): Promise<void>
}

/** One file of a provider, or the whole of a cached table. */
export interface Member {
  readonly name: string
  /** Reading is slow enough to be started ahead of need. */
  readonly remote?: boolean
  /** Whether all reads so far have come from a local store, so that guessing ahead would only cause requests. */
  readonly isWarm?: () => boolean | undefined
  /**
   * What is known without any reading, from `key=value` folders or a table's log. Its counts serve only to prune. It may
   * say less if that is enough to rule out `filter`.
   */
  readonly statistics?: (filter?: Filter) => Promise<StatisticsLookup>
  /** Rules out values without any reading, for a table that is partitioned by their hash. */
  readonly probes?: ProbeLookup
  /** The number of its rows, where a table's log gives it exactly. */
  readonly numRows?: number
  /** Reads the footer, if that has not been done. */
  partitions(context: RunContext): Promise<readonly Partition[]>
}

/** What one run of a scan shares with everything that works for it. */
export interface RunContext {
  readonly counters: Counters
  /** Aborted when the caller cancels and when the run ends. */
  readonly signal: AbortSignal
  /** Gives the event loop a turn if one is due. */
  yieldIfBusy?(): Promise<void>
}

/** A row group, or a run of cached batches. Row numbers in its methods count from its own first row. */
export interface Partition {
  /** Position of the first row in the member. */
  readonly firstRow: number
  readonly numRows: number
  /** Set if a table has deleted some of the stored rows. `numRows` and the methods count only those that are left. */
  readonly deleted?: DeletedRows
  /** For a provider that counts batches: how many are pruned along with the partition. */
  readonly numBatches?: number
  /** Reads nothing, but may have to load the code that interprets a file's statistics. */
  readonly statistics: () => Promise<StatisticsLookup>
  /** A leaf's statistics for short stretches of the rows, where those are in memory. */
  zones?(path: FieldPath): readonly LeafStatistics[]
  /** The order that the rows are known to have. */
  readonly ordering: readonly SortKey[]
  /** Bytes that reading these fields fetches, and about how many they take once decoded. */
  size(fields: readonly Field[]): { stored: number; decoded: number }
  /** Set for an encrypted file, whose fields have no statistics and cannot be read until this has resolved for them. */
  readonly unlock?: (fields: readonly Field[]) => Promise<void>
  /** Starts one run's use of the partition, and reads nothing yet. */
  open(context: RunContext): PartitionAccess
}

/** Relates a partition's rows to the stored ones, by which `rowNumber` counts. Both count from `firstRow`. */
export interface DeletedRows {
  storedRanges(live: RowRanges): RowRanges
  /** How many of the rows before a stored one are left. */
  liveBefore(storedRow: number): number
}

/** One key of a sort order. */
export interface SortKey {
  /** The leaf that is sorted by, as names from the top level down. */
  readonly path: FieldPath
  /** Whether larger values come first. */
  readonly descending: boolean
  /** Whether nulls come before all other values. */
  readonly nullsFirst: boolean
}

/** One run's use of one partition. */
export interface PartitionAccess {
  /**
   * The second step of pruning, for a partition whose own statistics left the answer open: by pages or batches, bloom
   * filters and dictionaries. `fields` will be read afterwards, so their indexes can come in the same round trip.
   */
  refine(filter: Filter, fields: readonly Field[]): Promise<Refinement>
  /** The page indexes of `fields` that cannot be trusted. Without `fetches`, only of those that `refine` has looked at. */
  ignoredIndexes?(fields: readonly Field[], fetches: boolean): Promise<IgnoredIndex[]>
  reader(fields: readonly Field[], options: ReadOptions): PartitionReader
  /** Ends all readers that `reader` has made. */
  close(): void
}

/** A page index that is not used. */
export interface IgnoredIndex {
  /** The column's path in the file. */
  readonly path: readonly string[]
  /** What is wrong with the index, or why it is in doubt. */
  readonly reason: string
}

export type PruningStage = 'statistics' | 'bloomFilter' | 'dictionary' | 'pageIndex' | 'batchStatistics'

/** What pruning leaves of a partition. */
export interface Refinement {
  /** Rows that may pass. */
  readonly candidates: RowRanges
  /** Those of the candidates that are known to pass. */
  readonly certain: RowRanges
  /** The last stage that removed rows. */
  readonly stage?: PruningStage
}

export interface ReadOptions {
  /** 'any' is for consumers that handle both forms: the provider gives whichever is cheaper. */
  readonly dictionaries: 'expand' | 'keep' | 'any'
  readonly structLayout: 'aligned' | 'compact' | 'any'
  readonly engine: 'vectorized' | 'row'
  /** Whether an offset index may be used to pass over pages. */
  readonly pruning: boolean
  /** From a consumer that is done with each batch before it asks for the next. A reader need not use it. */
  readonly lend?: Lend
}

export interface PartitionReader {
  /** Says which rows the coming reads will ask for, so that their bytes can be fetched ahead. Only a hint. */
  expect(ranges: RowRanges): void
  /** The row before which a read that starts at `row` must end, where the data lies in separate pieces. */
  boundary?(row: number): number
  /**
   * One vector per field, of exactly that field's type, holding the rows of `ranges`. When more than one row is asked
   * for and they take over `maxBytes`, the answer may be a number instead: about how many rows would fit. The shorter
   * read that follows may start earlier, since a mask takes in rows before the first that is wanted.
   */
  read(ranges: RowRanges, maxBytes: number, mask?: Uint8Array): Promise<Vector[] | number>
  /** Whether `read` may be given a `mask`: a bit for each row of `ranges`, clear for those that are to be left out. */
  readonly takesMask?: boolean
}
