import { countRows, type RowRanges, sliceRanges } from '../common/row-ranges.ts'
import { membersOf } from './members.ts'
import { type Phases, phasesOf, type ScanPlan } from './plan.ts'
import type { IgnoredIndex, Member, Partition, PartitionAccess, PruningStage, Refinement } from './provider.ts'
import { candidatesOf, judgeUnder, prunePartition } from './prune.ts'
import { BYTES_AHEAD, pruningBytesOf, waveSize } from './read-ahead.ts'
import { type RunScope, withRunScope } from './run-scope.ts'

/** The most remote partitions whose indexes are fetched together. */
const PARTITIONS_AT_ONCE = 128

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

type Place = Pick<PartitionOutcome, 'member' | 'partition' | 'index'>

interface Pruned {
  readonly refinement: Refinement
  /** Set if pruning had to look inside the partition. */
  readonly access?: PartitionAccess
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
    let prunedMembers = plan.provider.members.length - (await candidatesOf(plan)).length
    let skip = plan.offset
    // Rows that are sure to pass, and whether they are all that have passed so far.
    let assured = 0
    let isExact = true
    const wanted = plan.offset + plan.limit
    let wave: Place[] = []
    let waveBytes = 0
    let pruned = 0
    let lastMember: Member | undefined

    // It counts before its first wait, so partitions must be given in order.
    const outcomeOf = async (place: Place, { refinement, access }: Pruned): Promise<PartitionOutcome> => {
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
      const ignoredIndexes = looks
        ? await (access ?? place.partition.open(scope)).ignoredIndexes?.(phases.all, skipsRows)
        : undefined
      return { ...place, candidates, certainRows, stage, ignoredIndexes }
    }
    const finishWave = async (): Promise<void> => {
      const results = assured < wanted ? await Promise.all(wave.map(place => prune(plan, place, scope))) : []
      const added: (PartitionOutcome | Promise<PartitionOutcome>)[] = []
      for (const [i, place] of wave.entries()) {
        if (assured < wanted) added.push(outcomeOf(place, results[i]))
        else if (place.member === (lastMember ?? place.member))
          added.push({ ...place, candidates: [], certainRows: 0, stage: 'limit' })
        else break
        lastMember = place.member
      }
      outcomes.push(...(await Promise.all(added)))
      pruned += wave.length
      wave = []
      waveBytes = 0
      await scope.yieldIfBusy()
    }

    for await (const { member, partitions } of membersOf(plan, () => plan.filter, scope)) {
      if (!partitions) prunedMembers++
      for (const [index, partition] of (partitions ?? []).entries()) {
        wave.push({ member, partition, index })
        const fetches = member.remote && plan.filter
        if (fetches) waveBytes += pruningBytesOf(partition, phases)
        const size = fetches ? Math.min(waveSize(plan, pruned), PARTITIONS_AT_ONCE) : 1
        if (wave.length >= size || waveBytes >= BYTES_AHEAD) await finishWave()
      }
      if (assured >= wanted) break
    }
    await finishWave()
    return { phases, outcomes, prunedMembers, skip }
  })
}

/** Prunes one partition. Nothing is left of one that the plan answers from its statistics. */
async function prune(plan: ScanPlan, { partition }: Place, scope: RunScope): Promise<Pruned> {
  if (plan.answer && (await judgeUnder(plan, plan.filter, partition)) === 'all' && (await plan.answer(partition))) {
    return { refinement: { candidates: [], certain: [], stage: 'statistics' } }
  }
  let access: PartitionAccess | undefined
  const open = (): PartitionAccess => {
    access = partition.open(scope)
    return access
  }
  const refinement = await prunePartition(plan, plan.filter, partition, open, []).finally(() => access?.close())
  return { refinement, access }
}
