import { newChannel } from '#platform/workers/threads'
import { Unpacker } from '../handles/pack.ts'
import type { PlainVector } from '../handles/plain.ts'
import { untilAborted } from '../io/abort.ts'
import type { Executor, PartitionCursor, WorkerPlan } from '../scan/parallelism.ts'
import { PartitionScan } from '../scan/partition-scan.ts'
import type { ScanPlan } from '../scan/plan.ts'
import type { Member, Partition } from '../scan/provider.ts'
import type { RunScope } from '../scan/run-scope.ts'
import { dividedByColumn } from './by-column.ts'
import { RowGroupCursor } from './by-row-group.ts'
import { Crew, type Receiver } from './crew.ts'
import { Inbox } from './inbox.ts'
import { type PooledThread, threadsAnswer } from './pool.ts'
import { Seats, tasksPerWorker } from './seats.ts'

/** Row groups beyond those being decoded, so that a worker that finishes early has one to go on with. */
const SPARE_ROW_GROUPS = 2

const abandoned = /* @__PURE__ */ new FinalizationRegistry<RunScope>(scope => scope.end())

export class WorkerExecutor implements Executor {
  readonly #crew: Crew
  readonly #seats: Seats

  constructor(
    plan: ScanPlan,
    private readonly scope: RunScope,
    workers: WorkerPlan,
    receiver: Receiver,
    reserved?: PooledThread,
  ) {
    this.#crew = new Crew(plan, scope, workers, receiver, reserved)
    this.#seats = new Seats(workers.count)
  }

  partitionsAhead(member: Member): number {
    const { count, dividedBy } = this.#crew.workers
    return dividedBy === 'column' ? 1 : count * tasksPerWorker(member) + SPARE_ROW_GROUPS
  }

  cursor(member: Member, partition: Partition): PartitionCursor {
    const crew = this.#crew
    if (crew.workers.dividedBy === 'rowGroup') return new RowGroupCursor(crew, this.#seats, member, partition)
    return new PartitionScan(crew.plan, member, dividedByColumn(crew, partition), this.scope)
  }

  endWith(owner: object): void {
    const { scope } = this
    abandoned.register(owner, scope, scope)
    scope.signal.addEventListener('abort', () => abandoned.unregister(scope))
  }
}

/** For a consumer on the coordinator's own thread: the caller, or a cache. */
export async function localExecutor(
  plan: ScanPlan,
  scope: RunScope,
  workers: WorkerPlan,
): Promise<Executor | undefined> {
  if (plan.workers === 'auto' && !(await untilAborted(threadsAnswer(workers.count), scope.signal))) return undefined
  const inbox = new Inbox(plan.schema, scope.signal)
  return new WorkerExecutor(plan, scope, workers, {
    newPort() {
      const { port1, port2 } = newChannel()
      inbox.listen(port1)
      return port2
    },
    newStream() {
      const unpacker = new Unpacker()
      return (cargo, numRows) =>
        'handle' in cargo
          ? inbox.take(cargo.handle)
          : unpacker.batch(plan.schema, (cargo as { columns: PlainVector[] }).columns, numRows)
    },
  })
}
