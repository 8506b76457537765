import type { Filter } from '../filter/filter.ts'
import { phasesOf, type ScanPlan } from './plan.ts'
import type { Member, Partition, RunContext } from './provider.ts'
import { judgeUnder } from './prune.ts'

/** Remote files whose footers are requested before their turn. */
const FOOTERS_AHEAD = 8

export interface MemberPartitions {
  readonly member: Member
  /** Undefined for a file that its folders rule out, whose footer is then not read. */
  readonly partitions: readonly Partition[] | undefined
}

/** The provider's members in order. `filter` is called for each, since the filter may have been narrowed. */
export async function* membersOf(
  plan: ScanPlan,
  filter: () => Filter | undefined,
  context: RunContext,
): AsyncGenerator<MemberPartitions> {
  const { members } = plan.provider
  const ahead = new Map<Member, Promise<readonly Partition[]>>()
  let unseen = 0
  for (const [position, member] of members.entries()) {
    const requested = ahead.get(member)
    ahead.delete(member)
    if ((await judgeUnder(plan, filter(), member)) === 'none') {
      yield { member, partitions: undefined }
      continue
    }
    if (member.remote && plan.limit === Number.POSITIVE_INFINITY) {
      for (unseen = Math.max(unseen, position + 1); unseen < members.length && ahead.size < FOOTERS_AHEAD; unseen++) {
        if ((await judgeUnder(plan, filter(), members[unseen])) === 'none') continue
        const partitions = members[unseen].partitions(context)
        // A failure is raised in the file's turn.
        partitions.catch(() => {})
        ahead.set(members[unseen], partitions)
      }
    }
    const partitions = await (requested ?? member.partitions(context))
    if (partitions.some(({ unlock }) => unlock)) {
      const { all } = phasesOf(plan, filter())
      for (const { unlock } of partitions) {
        context.signal.throwIfAborted()
        await unlock?.(all)
      }
    }
    yield { member, partitions }
  }
}
