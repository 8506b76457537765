/** Resolves once the event loop has had a turn. */
export function nextTask(): Promise<unknown> {
  return new Promise(resolve => {
    if (typeof setImmediate === 'function') setImmediate(resolve)
    else if (typeof MessageChannel === 'undefined') setTimeout(resolve)
    else {
      // Browsers delay a timer by 4 ms or, in a hidden tab, a second. They do not delay a message.
      const { port1, port2 } = new MessageChannel()
      port1.onmessage = () => resolve(port1.close())
      port2.postMessage(0)
    }
  })
}

/** Work that never waits gives the event loop a turn once that has had none for this long. */
export const BUSY_MS = 10

/** Returns a function to call between small steps of work. It gives a promise to wait for when a turn is due. */
export function createPacer(signal?: AbortSignal): () => Promise<void> | undefined {
  let busySince = performance.now()
  return () =>
    performance.now() - busySince > BUSY_MS
      ? nextTask().then(() => {
          busySince = performance.now()
          signal?.throwIfAborted()
        })
      : undefined
}

/** Maps a list that may be long, without blocking the event loop. */
export async function mapPaced<T, R>(items: Iterable<T>, map: (item: T, index: number) => R): Promise<R[]> {
  const pace = createPacer()
  const results: R[] = []
  for (const item of items) if (results.push(map(item, results.length)) % 256 === 0) await pace()
  return results
}
