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
import { Inbox } from './inbox.ts'
import { type PooledThread, threadsRespond } from './pool.ts'
import { TaskScheduler } from './task-scheduler.ts'
import { type BatchReceiver, WorkerGroup } from './worker-group.ts'

const abandoned = /* @__PURE__ */ new FinalizationRegistry<RunScope>(scope => scope.end())

export class WorkerExecutor implements Executor {
  readonly #scope: RunScope
  readonly #group: WorkerGroup
  readonly #scheduler: TaskScheduler

  constructor(plan: ScanPlan, scope: RunScope, workers: WorkerPlan, receiver: BatchReceiver, reserved?: PooledThread) {
    this.#scope = scope
    this.#group = new WorkerGroup(plan, scope, workers, receiver, reserved)
    this.#scheduler = new TaskScheduler(workers.count)
  }

  partitionsAhead(member: Member): number {
    return this.#group.workers.dividedBy === 'column' ? 1 : this.#scheduler.tasksAhead(member)
  }

  cursor(member: Member, partition: Partition): PartitionCursor {
    const group = this.#group
    if (group.workers.dividedBy === 'rowGroup') return new RowGroupCursor(group, this.#scheduler, member, partition)
    return new PartitionScan(group.plan, member, this.divided(partition), this.#scope)
  }

  divided(partition: Partition): Partition {
    return dividedByColumn(this.#group, partition)
  }

  endWith(owner: object): void {
    const scope = this.#scope
    abandoned.register(owner, scope, scope)
    scope.signal.addEventListener('abort', () => abandoned.unregister(scope))
  }
}

/** Creates the executor for a consumer on the coordinator's thread. Undefined if 'auto' finds that no thread starts. */
export async function localExecutor(
  plan: ScanPlan,
  scope: RunScope,
  workers: WorkerPlan,
): Promise<Executor | undefined> {
  if (plan.workers === 'auto' && !(await untilAborted(threadsRespond(workers.count), scope.signal))) return undefined
  const inbox = new Inbox(plan.schema, scope.signal)
  return new WorkerExecutor(plan, scope, workers, {
    newPort() {
      const { port1, port2 } = newChannel()
      inbox.listen(port1)
      return port2
    },
    newStream() {
      const unpacker = new Unpacker()
      return (payload, numRows) =>
        'handle' in payload
          ? inbox.take(payload.handle)
          : unpacker.batch(plan.schema, (payload as { columns: PlainVector[] }).columns, numRows)
    },
  })
}
