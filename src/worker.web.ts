// The worker script for browsers. scripts/build-workers.mjs turns it into a string.
import { serveConnection } from './workers/thread/decode-stage.ts'

self.onmessage = ({ data }: MessageEvent<MessagePort>) => serveConnection(data, {})

/** The page learns that this worker has ended from the release of a lock, where the context has locks. */
async function holdLockForLife(): Promise<void> {
  const name = `intarsia-worker-${crypto.randomUUID()}`
  await navigator.locks.request(name, () => new Promise(() => self.postMessage(name)))
}

holdLockForLife().catch(() => self.postMessage(null))
