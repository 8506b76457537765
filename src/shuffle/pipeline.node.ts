// Decoding workers that feed a writer on one more worker. This thread keeps the order and passes on what it is given.
import { newChannel } from '#platform/workers/threads'
import { buffersIn } from '../handles/pack.ts'
import type { WorkerPlan } from '../scan/parallelism.ts'
import type { ScanPlan } from '../scan/plan.ts'
import { Run } from '../scan/run.ts'
import { createBatch } from '../vectors/batch.ts'
import type { Receiver } from '../workers/crew.ts'
import { WorkerExecutor } from '../workers/executor.ts'
import { PooledThread } from '../workers/pool.ts'
import type { Cargo } from '../workers/protocol.ts'
import type { WriterSetup } from '../workers/writer-setup.ts'
import type { Consignment } from './writer-stage.node.ts'

/** So that the writer has its next batch at hand when it finishes one. */
const WRITES_IN_FLIGHT = 2

/** Gives the number of rows in each file. However it ends, nothing is being written any more. */
export async function shuffleOnWorkers(plan: ScanPlan, workers: WorkerPlan, setup: WriterSetup): Promise<number[]> {
  const thread = PooledThread.pick([])
  const writer = thread.connect({})
  const writes: Promise<unknown>[] = []
  const receiver: Receiver = {
    newPort() {
      const { port1, port2 } = newChannel()
      writer.notify('listen', port1, [port1])
      return port2
    },
    newStream: () => async (cargo, numRows) => {
      if (writes.length === WRITES_IN_FLIGHT) await writes.shift()
      const consignment: Consignment = { cargo, numRows }
      const write = writer.call('consume', consignment, buffersOf(cargo))
      // A failure is raised when its turn to be awaited comes.
      write.catch(() => {})
      writes.push(write)
      return createBatch([], [], numRows)
    },
  }
  const run = async (): Promise<number[]> => {
    try {
      await writer.call('write', setup)
      const scan = new Run(plan, async (_, scope) => new WorkerExecutor(plan, scope, workers, receiver, thread))
      for await (const _ of scan.batches());
      return await writer.call('finish')
    } finally {
      await Promise.allSettled(writes)
    }
  }
  return writer.whileAwaited(run()).finally(() => writer.close())
}

function buffersOf(cargo: Cargo): ArrayBuffer[] {
  if ('handle' in cargo) return []
  return 'ipc' in cargo ? [cargo.ipc.buffer as ArrayBuffer] : buffersIn(cargo.columns)
}
