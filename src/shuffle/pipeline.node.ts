// Runs a shuffle on workers: several decode, and one more writes. This thread keeps the batches in order and forwards
// them without unpacking.
import { newChannel } from '#platform/workers/threads'
import { buffersIn } from '../handles/pack.ts'
import type { WorkerPlan } from '../scan/parallelism.ts'
import type { ScanPlan } from '../scan/plan.ts'
import { Run } from '../scan/run.ts'
import { createBatch } from '../vectors/batch.ts'
import { WorkerExecutor } from '../workers/executor.ts'
import { PooledThread } from '../workers/pool.ts'
import type { BatchPayload } from '../workers/protocol.ts'
import type { BatchReceiver } from '../workers/worker-group.ts'
import type { WriterSetup } from './writer.node.ts'
import type { WriteRequest } from './writer-stage.node.ts'

/** Two writes are queued, so that the writer has its next batch at hand when it finishes one. */
const WRITES_IN_FLIGHT = 2

/** Runs the shuffle and returns each file's number of rows. Once it settles, even by failing, no write is under way. */
export async function shuffleOnWorkers(plan: ScanPlan, workers: WorkerPlan, setup: WriterSetup): Promise<number[]> {
  const thread = PooledThread.pick([])
  const writer = thread.connect({})
  const writes: Promise<unknown>[] = []
  const receiver: BatchReceiver = {
    newPort() {
      const { port1, port2 } = newChannel()
      writer.notify('listen', port1, [port1])
      return port2
    },
    newStream: () => async (payload, numRows) => {
      if (writes.length === WRITES_IN_FLIGHT) await writes.shift()
      const request: WriteRequest = { payload, numRows }
      const write = writer.call('consume', request, buffersOf(payload))
      // A failed write is raised later, where it is awaited in order.
      write.catch(() => {})
      writes.push(write)
      return createBatch([], [], numRows)
    },
  }
  const run = async (): Promise<number[]> => {
    try {
      await writer.call('startConsumer', setup)
      const scan = new Run(plan, async (_, scope) => new WorkerExecutor(plan, scope, workers, receiver, thread))
      for await (const _ of scan.batches());
      return await writer.call('finish')
    } finally {
      await Promise.allSettled(writes)
    }
  }
  return writer.whileAwaited(run()).finally(() => writer.close())
}

function buffersOf(payload: BatchPayload): ArrayBuffer[] {
  if ('handle' in payload) return []
  return 'ipc' in payload ? [payload.ipc.buffer as ArrayBuffer] : buffersIn(payload.columns)
}
