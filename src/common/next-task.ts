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

/** How long all the work of this thread together may keep the event loop waiting. */
const BUSY_MS = 10

/** The time slice that is running. It ends with the event loop's next turn. */
let slice: { start: number; isSpent?: boolean } | undefined

/**
 * Yields to the event loop if this thread's time slice is spent: it returns a promise then, and otherwise undefined.
 * Call it right before a step of work, and await only a promise: during any other await, every scan would pass the
 * check before the first has taken its step. The caller that spent the slice ends it but waits one turn more, so the
 * next slice goes to the waiter behind it. Waiters share no promise, since in workerd a request cannot wait for
 * another's.
 */
export function pace(signal?: AbortSignal): Promise<void> | undefined {
  signal?.throwIfAborted()
  // In Node, the first use of `performance` loads several modules.
  const now = Date.now()
  const current = slice ?? { start: now }
  const end = (): boolean => {
    if (slice !== current) return false
    slice = undefined
    return true
  }
  if (!slice) nextTask().then(() => current.isSpent || end())
  slice = current
  if (Math.abs(now - current.start) <= BUSY_MS) return undefined
  current.isSpent = true
  return nextTask()
    .then(() => end() && nextTask())
    .then(() => pace(signal))
}

/** Maps a list that may be long, without blocking the event loop. */
export async function mapPaced<T, R>(items: Iterable<T>, map: (item: T, index: number) => R): Promise<R[]> {
  const results: R[] = []
  for (const item of items) if (results.push(map(item, results.length)) % 256 === 0) await pace()
  return results
}
