// What a provider may offer beyond the caller's thread. open.ts supplies it for files.
import type { ScanOptions, TransferMode } from './options.ts'
import type { PartitionScan } from './partition-scan.ts'
import type { ScanPlan } from './plan.ts'
import type { Member, Partition, Provider } from './provider.ts'
import type { RunScope } from './run-scope.ts'

/** How a scan is spread over workers. */
export interface WorkerPlan {
  /** The number of worker threads. */
  readonly count: number
  /** Whether each worker takes whole row groups, or some columns of each. */
  readonly dividedBy: 'rowGroup' | 'column'
  /** How batches get from the workers to their consumer. */
  readonly transfer: TransferMode
  /** Why `transfer` is not the mode that was asked for. */
  readonly fallback?: string
}

/** A part of a scan, for `openSplit`. A split survives JSON, and only these members are public. */
export interface Split {
  /** The version of the format of splits. */
  readonly version: number
  /** The stored size of what the split reads. */
  readonly bytes: number
}

/** Options of `Scan.splits`. */
export interface SplitOptions {
  /** Row groups are put together up to this stored size. Default 128 MiB. */
  targetBytes?: number
}

/** One run's position in one partition, whichever thread decodes it. */
export type PartitionCursor = Pick<
  PartitionScan,
  'member' | 'partition' | 'query' | 'touched' | 'isDone' | 'prepare' | 'step' | 'commit' | 'close'
>

/** Does the decoding of one run, and ends with the run's signal. */
export interface Executor {
  /** How many partitions may be under way at once. */
  partitionsAhead(member: Member): number
  cursor(member: Member, partition: Partition): PartitionCursor
  /** The partition with readers that share out its columns among the workers. */
  divided(partition: Partition): Partition
  /** Ends the executor too if `owner` is collected, as happens to a run that its caller has dropped halfway. */
  endWith(owner: object): void
}

/** Workers and splits for a provider. Where a method resolves to undefined, the scan runs on the caller's thread. */
export interface Parallelism {
  plan(plan: ScanPlan, scope: RunScope): Promise<WorkerPlan | undefined>
  executor(plan: ScanPlan, scope: RunScope): Promise<Executor | undefined>
  splits(plan: ScanPlan, scan: ScanOptions, options: SplitOptions): Promise<Split[]>
}

/** A provider that may offer workers and splits. */
export interface ParallelProvider extends Provider {
  readonly parallelism?: Parallelism
}

/** Undefined for a provider whose scans run on the caller's thread and have no splits, such as a cached table. */
export function parallelismOf({ provider }: { provider: ParallelProvider }): Parallelism | undefined {
  return provider.parallelism
}
