import type { Filter } from '../filter/filter.ts'
import { phasesOf, type ScanPlan } from './plan.ts'
import type { Member, Partition } from './provider.ts'
import { judgeUnder } from './prune.ts'
import type { RunScope } from './run-scope.ts'

/** The most footers of remote files that are requested together. */
export const FOOTERS_AT_ONCE = 64

export interface MemberPartitions {
  readonly member: Member
  /** Undefined for a file that its folders rule out, whose footer is then not read. */
  readonly partitions: readonly Partition[] | undefined
}

/**
 * How many more files or partitions a scan may start at once, after `finished` of them. One with a limit may end at
 * any moment, so it starts small. A lookup of one row takes the first few singly, and then only doubles.
 */
export function waveSize({ offset, limit }: ScanPlan, finished: number): number {
  const wanted = offset + limit
  return wanted === Number.POSITIVE_INFINITY ? wanted : Math.max(1, wanted === 1 ? finished - 2 : 3 * finished)
}

/** The provider's members in order. `filter` is called for each, since the filter may have been narrowed. */
export async function* membersOf(
  plan: ScanPlan,
  filter: () => Filter | undefined,
  scope: RunScope,
): AsyncGenerator<MemberPartitions> {
  const { members } = plan.provider
  for (let next = 0, opened = 0; next < members.length; ) {
    const wave: [Member, Promise<readonly Partition[]> | undefined][] = []
    // The first waves are small, or in a browser the first rows would queue behind all those footers.
    const size = members[next].remote ? Math.min(waveSize(plan, opened), 8 * opened || 1, FOOTERS_AT_ONCE) : 1
    const judgedUnder = filter()
    await scope.yieldIfBusy()
    for (let requested = 0; requested < size && next < members.length; next++) {
      const member = members[next]
      const isPruned = (await judgeUnder(plan, judgedUnder, member)) === 'none'
      const footer = isPruned ? undefined : member.partitions(scope)
      // A failure is raised in the file's turn.
      footer?.catch(() => {})
      wave.push([member, footer])
      if (isPruned) await scope.yieldIfBusy()
      else requested++
    }
    opened += size
    for (const [member, footer] of wave) {
      const isPrunedSince = footer && filter() !== judgedUnder && (await judgeUnder(plan, filter(), member)) === 'none'
      const partitions = isPrunedSince ? undefined : await footer
      if (partitions?.some(({ unlock }) => unlock)) {
        const { all } = phasesOf(plan, filter())
        for (const { unlock } of partitions) {
          scope.signal.throwIfAborted()
          await unlock?.(all)
        }
      }
      yield { member, partitions }
      await scope.yieldIfBusy()
    }
  }
}
