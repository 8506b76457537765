/** A running worker script, as each platform's `startThread` gives it. */
export interface Thread {
  /** Has the worker serve one connection on this port. */
  connect(port: MessagePort): void
  terminate(): void
}

/** Called when the thread has ended, for whatever reason, and maybe more than once. */
export type OnExit = (reason: string, cause?: unknown) => void
