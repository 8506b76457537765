/** Settles like `work`, or rejects as soon as the signal aborts, since a caller's code may ignore its signal. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => reject(signal.reason))
    work.then(resolve, reject).finally(forget)
  })
}

const listenersOf = /* @__PURE__ */ new WeakMap<AbortSignal, Set<() => void>>()

/**
 * Calls `listener` when the signal is or becomes aborted, and returns the function that unsubscribes. All who wait on
 * one signal share one event listener, because Node warns of a leak from the eleventh on.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener()
  if (!signal || signal.aborted) return () => {}
  const listeners = listenersOf.get(signal) ?? new Set()
  listenersOf.set(signal, listeners.add(listener))
  signal.addEventListener('abort', notify)
  return () => {
    listeners.delete(listener)
    if (listeners.size === 0) signal.removeEventListener('abort', notify)
  }
}

function notify(this: AbortSignal): void {
  for (const listener of listenersOf.get(this) ?? []) listener()
}
