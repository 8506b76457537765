import type { Filter } from '../filter/filter.ts'
import { phasesOf, type ScanPlan } from './plan.ts'
import type { Member, Partition } from './provider.ts'
import { candidatesOf, judgeUnder } from './prune.ts'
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
 * them all. They are smaller still under a limit, which the next file may meet. A count has no first rows.
 */
function footersAfter({ offset, limit }: ScanPlan, opened: number): number {
  if (offset === Number.POSITIVE_INFINITY) return FOOTERS_AT_ONCE
  const size = limit === Number.POSITIVE_INFINITY ? 8 * opened : opened > 1 ? 4 * opened : 1
  return Math.max(1, Math.min(size, FOOTERS_AT_ONCE))
}

/** The plan's candidate members in order. `filter` is called for each, since the filter may have been narrowed. */
export async function* membersOf(
  plan: ScanPlan,
  filter: () => Filter | undefined,
  scope: RunScope,
): AsyncGenerator<MemberPartitions> {
  const members = await candidatesOf(plan)
  /** By the member's position. Undefined for a member that is pruned, or whose turn has come. */
  const footers: (Promise<readonly Partition[]> | undefined)[] = []
  const isPruned = async (member: Member) => (await judgeUnder(plan, filter(), member)) === 'none'
  let requested = 0
  let opened = 0
  // The files to come are taken to be like the last one, which may have ceased to be remote on opening.
  let last = members[0]
  for (const [position, member] of members.entries()) {
    const size = member.remote && last.remote ? footersAfter(plan, opened) : 1
    // Each footer that is taken makes room for the next. Under a limit only full waves overlap, and by half.
    const refills =
      plan.offset + plan.limit === Number.POSITIVE_INFINITY ||
      requested - opened <= (size === FOOTERS_AT_ONCE ? size / 2 : 0)
    while (refills && requested - opened < size && footers.length < members.length) {
      const next = members[footers.length]
      const footer = (await isPruned(next)) ? undefined : next.partitions(scope)
      // A failure is raised in the file's turn.
      footer?.catch(() => {})
      footers.push(footer)
      if (footer) requested++
      else await scope.yieldIfBusy()
    }
    const footer = footers[position]
    footers[position] = undefined
    if (footer) {
      opened++
      last = member
    }
    // A narrowed filter may rule out a member whose footer was requested under the wider one.
    const partitions = footer && filter() !== plan.filter && (await isPruned(member)) ? undefined : await footer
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
