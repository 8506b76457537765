// What a provider may offer beyond the caller's thread. src/parallel implements it for files.
import type { ScanOptions } from './options.ts'
import type { PartitionScan } from './partition-scan.ts'
import type { ScanPlan } from './plan.ts'
import type { Member, Partition } from './provider.ts'
import type { RunScope } from './run-scope.ts'

/** How a batch gets from the worker that decoded it to its consumer. */
export type TransferMode = 'handle' | 'transfer' | 'ipc'

/** Who takes a scan's batches: the caller's own code, `BatchCache.import` or `shuffle`. */
export type Consumer = 'caller' | 'cache' | 'shuffle'

export interface WorkerPlan {
  readonly count: number
  readonly dividedBy: 'rowGroup' | 'column'
  readonly transfer: TransferMode
  /** Why `transfer` is not the mode that was asked for. */
  readonly fallback?: string
}

/** A part of a scan, for `openSplit`. It survives JSON, and only these members are public. */
export interface Split {
  /** Of the format of splits. */
  readonly version: number
  /** The stored size of what it reads. */
  readonly bytes: number
}

export interface SplitOptions {
  /** Row groups are put together up to this stored size. Default 128 MiB. */
  targetBytes?: number
}

/** One run's way through one partition, on whichever thread. */
export type PartitionCursor = Pick<
  PartitionScan,
  'member' | 'partition' | 'query' | 'touched' | 'isDone' | 'prepare' | 'step' | 'commit' | 'close'
>

/** Does the decoding of one run, and ends with the run's signal. */
export interface Executor {
  /** How many partitions may be under way at once. */
  partitionsAhead(member: Member): number
  cursor(member: Member, partition: Partition): PartitionCursor
  /** Makes it end too if `owner` is collected, as happens to a run that its caller has dropped halfway. */
  endWith(owner: object): void
}

/** Undefined stands for the caller's thread. */
export interface Parallelism {
  plan(plan: ScanPlan, scope: RunScope): Promise<WorkerPlan | undefined>
  executor(plan: ScanPlan, scope: RunScope): Promise<Executor | undefined>
  splits(plan: ScanPlan, scan: ScanOptions, options: SplitOptions): Promise<Split[]>
}
