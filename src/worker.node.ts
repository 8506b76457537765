// The worker script for Node. scripts/build-workers.mjs turns it into a string.
import { parentPort } from 'node:worker_threads'
import { LocalFile } from './io/local/local-file.node.ts'
import { lowerThreadPriority } from './workers/priority.node.ts'
import { serveSession } from './workers/thread/session.ts'

lowerThreadPriority()

parentPort?.on('message', port =>
  serveSession(port, {
    openPath: path => new LocalFile(path),
    loadIpcEncoder: async () => (await import('./shuffle/ipc-cargo.ts')).toIpcCargo,
    startWriter: async (setup, signal) =>
      new (await import('./shuffle/writer-stage.node.ts')).WriterStage(setup, signal),
  }),
)
