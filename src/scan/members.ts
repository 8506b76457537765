import type { Filter } from '../filter/filter.ts'
import { phasesOf, type ScanPlan } from './plan.ts'
import type { Member, Partition } from './provider.ts'
import { judgeUnder } from './prune.ts'
import type { RunScope } from './run-scope.ts'

/** The most footers of remote files that are requested together. */
export const FOOTERS_AT_ONCE = 128

export interface MemberPartitions {
  readonly member: Member
  /** Undefined for a file that its folders rule out, whose footer is then not read. */
  readonly partitions: readonly Partition[] | undefined
}

/**
 * How many footers to request together. The first waves are small, or in a browser the first rows would queue behind
 * them all. They are smaller still under a limit, which the next file may meet.
 */
function footersAfter({ offset, limit }: ScanPlan, opened: number): number {
  const size = offset + limit === Number.POSITIVE_INFINITY ? 8 * opened : opened > 1 ? 4 * opened : 1
  return Math.max(1, Math.min(size, FOOTERS_AT_ONCE))
}

/** The provider's members in order. `filter` is called for each, since the filter may have been narrowed. */
export async function* membersOf(
  plan: ScanPlan,
  filter: () => Filter | undefined,
  scope: RunScope,
): AsyncGenerator<MemberPartitions> {
  const { members } = plan.provider
  /** The members from `position` up to `next`: the footer, unless it is pruned, and the filter that it was judged by. */
  const ahead = new Map<number, [Promise<readonly Partition[]> | undefined, Filter | undefined]>()
  let next = 0
  let requested = 0
  let opened = 0
  for (const [position, member] of members.entries()) {
    const size = member.remote ? footersAfter(plan, opened) : 1
    // Full waves overlap by half, so that the network is busy while footers are parsed.
    const refills = requested - opened <= (size === FOOTERS_AT_ONCE ? size / 2 : 0)
    for (; refills && requested - opened < size && next < members.length; next++) {
      const judgedBy = filter()
      const footer =
        (await judgeUnder(plan, judgedBy, members[next])) === 'none' ? undefined : members[next].partitions(scope)
      // A failure is raised in the file's turn.
      footer?.catch(() => {})
      ahead.set(next, [footer, judgedBy])
      if (footer) requested++
      else await scope.yieldIfBusy()
    }
    const [footer, judgedBy] = ahead.get(position) ?? []
    ahead.delete(position)
    if (footer) opened++
    const isPrunedSince = footer && filter() !== judgedBy && (await judgeUnder(plan, filter(), member)) === 'none'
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
