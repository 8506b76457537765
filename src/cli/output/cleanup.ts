// Work that must be undone however the process ends: partial files, and a progress bar on the screen.

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
const pending = new Set<() => void>()
/** Set while there is work that cleans up by itself when it is cancelled. */
let cancellation: AbortController | undefined

function undoAll(): void {
  for (const undo of pending) undo()
  pending.clear()
}

/** Cleans up and raises the signal again, which tells a calling shell script to stop too. */
function onSignal(signal: NodeJS.Signals): void {
  if (cancellation && !cancellation.signal.aborted) {
    cancellation.abort(signal)
    return
  }
  undoAll()
  listen('off')
  process.kill(process.pid, signal)
}

function listen(method: 'on' | 'off'): void {
  process[method]('exit', undoAll)
  for (const signal of SIGNALS) process[method](signal, onSignal)
}

/** Calls `undo`, which must be synchronous, when the work ends or the process does. */
export async function withCleanup<T>(undo: () => void, work: () => Promise<T>): Promise<T> {
  if (pending.size === 0) listen('on')
  pending.add(undo)
  try {
    return await work()
  } finally {
    undo()
    pending.delete(undo)
    if (pending.size === 0) listen('off')
  }
}

/**
 * Runs work that cleans up when it is cancelled. The first signal cancels it and ends the process once it has stopped;
 * a second does not wait.
 */
export function withCancellation<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController()
  const { signal } = controller
  cancellation = controller
  const forget = (): void => {
    cancellation = undefined
  }
  return withCleanup(forget, () => work(signal).finally(() => signal.aborted && onSignal(signal.reason)))
}
