import { countRows, type RowRanges, sliceRanges } from '../common/row-ranges.ts'
import { membersOf } from './members.ts'
import { type Phases, phasesOf, type ScanPlan } from './plan.ts'
import type { IgnoredIndex, Member, Partition, PartitionAccess, PruningStage } from './provider.ts'
import { judgeUnder, prunePartition } from './prune.ts'
import { withRunScope } from './run-scope.ts'

/** What pruning leaves of one partition. */
export interface PartitionOutcome {
  readonly member: Member
  readonly partition: Partition
  /** The partition's position in its member. */
  readonly index: number
  readonly candidates: RowRanges
  readonly certainRows: number
  /** The last stage that removed rows. */
  readonly stage?: PruningStage | 'offset' | 'limit'
  readonly ignoredIndexes?: readonly IgnoredIndex[]
}

export interface DryRun {
  readonly phases: Phases
  readonly outcomes: readonly PartitionOutcome[]
  readonly prunedMembers: number
  /** The part of the offset that could not be taken out of the candidates. */
  readonly skip: number
}

/** Prunes as a run would, reading metadata and indexes but no data page, up to the file that meets the limit. */
export function dryRun(plan: ScanPlan, checksIndexes = false): Promise<DryRun> {
  return withRunScope(plan.signal, async scope => {
    const phases = phasesOf(plan, plan.filter)
    const outcomes: PartitionOutcome[] = []
    let prunedMembers = 0
    let skip = plan.offset
    // Rows that are sure to pass, and whether they are all that have passed so far.
    let assured = 0
    let isExact = true
    const wanted = plan.offset + plan.limit
    for await (const { member, partitions } of membersOf(plan, () => plan.filter, scope)) {
      if (!partitions) prunedMembers++
      for (const [index, partition] of (partitions ?? []).entries()) {
        if (assured >= wanted) {
          outcomes.push({ member, partition, index, candidates: [], certainRows: 0, stage: 'limit' })
          continue
        }
        if (
          plan.answer &&
          (await judgeUnder(plan, plan.filter, partition)) === 'all' &&
          (await plan.answer(partition))
        ) {
          outcomes.push({ member, partition, index, candidates: [], certainRows: 0, stage: 'statistics' })
          continue
        }
        let access: PartitionAccess | undefined
        const open = (): PartitionAccess => {
          access ??= partition.open(scope)
          return access
        }
        const refinement = await prunePartition(plan, plan.filter, partition, open, []).finally(() => access?.close())
        let { candidates, stage }: Pick<PartitionOutcome, 'candidates' | 'stage'> = refinement
        const rows = countRows(candidates)
        let certainRows = countRows(refinement.certain)
        isExact &&= certainRows === rows
        const before = assured
        assured += certainRows
        if (isExact && rows > 0) {
          const skipped = Math.min(skip, rows)
          candidates = sliceRanges(candidates, skipped, wanted - before - skipped)
          certainRows = countRows(candidates)
          if (certainRows < rows) stage = skipped > 0 ? 'offset' : 'limit'
          skip -= skipped
        }
        // A reader turns to the offset indexes only where it has rows to pass over.
        const skipsRows = candidates.length > 2 || candidates[0] > 0
        const looks = checksIndexes && plan.read.pruning && (access || skipsRows)
        const ignoredIndexes = looks ? await open().ignoredIndexes?.(phases.all, skipsRows) : undefined
        outcomes.push({ member, partition, index, candidates, certainRows, stage, ignoredIndexes })
        await scope.yieldIfBusy()
      }
      if (assured >= wanted) break
    }
    return { phases, outcomes, prunedMembers, skip }
  })
}
