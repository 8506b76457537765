// The worker script for Node. scripts/build-workers.mjs turns it into a string.
import { parentPort } from 'node:worker_threads'
import { onDemand } from './common/on-demand.ts'
import { LocalFile } from './io/local/local-file.node.ts'
import { lowerThreadPriority } from './workers/priority.node.ts'
import { serveConnection } from './workers/thread/decode-stage.ts'

const loadShuffle = onDemand('the shuffle', () => import('./shuffle/writer-stage.node.ts'))

lowerThreadPriority()

parentPort?.on('message', port =>
  serveConnection(port, {
    openPath: path => new LocalFile(path),
    loadIpcEncoder: async () => (await loadShuffle()).encodeIpcBatch,
    startConsumer: async (setup, signal) => new (await loadShuffle()).WriterStage(setup, signal),
  }),
)
