// How an aggregation is spread over workers: each gives the groups of a row group, and the coordinator merges those.
import type { ScanPlan } from '../../scan/plan.ts'
import type { Batch } from '../../vectors/batch.ts'
import type { PartialGroups } from './aggregator.ts'
import type { Aggregation } from './bind.ts'

/** A plan whose rows are only aggregated, so that a run may hand out a PartialBatch in place of some. */
export interface AggregatePlan extends ScanPlan {
  readonly aggregation?: Aggregation
}

/** Stands for `numRows` rows, and has their groups in place of columns. */
export interface PartialBatch extends Batch {
  readonly groups: PartialGroups
}
