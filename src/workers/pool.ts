// The process's worker threads. They are started on demand, shared by all runs, and never keep the process alive.
import { newChannel, startThread } from '#platform/workers/threads'
import { locate } from '../common/errors.ts'
import { type Handlers, Link, workerLost } from './link.ts'
import type { Thread } from './thread.ts'

/** WebAssembly memory never shrinks, so a thread that has had no work for this long is ended. */
const IDLE_MS = 30_000

const threads = new Set<PooledThread>()

export class PooledThread {
  readonly #thread: Thread
  readonly #links = new Set<Link>()
  #idle: ReturnType<typeof setTimeout> | undefined

  constructor() {
    this.#thread = startThread((reason, cause) => this.#end(reason, cause))
    threads.add(this)
  }

  /** The least busy thread that is not among `taken`, or a new one. */
  static pick(taken: readonly (PooledThread | undefined)[]): PooledThread {
    const free = [...threads].filter(thread => !taken.includes(thread))
    try {
      return free.sort((a, b) => a.#links.size - b.#links.size)[0] ?? new PooledThread()
    } catch (error) {
      throw locate(error, {}, 'WORKER')
    }
  }

  /** Opens a new link to the worker. Closing the link frees all that the worker holds for it. */
  connect(handlers: Handlers, onClose?: (error: unknown) => void): Link {
    const { port1, port2 } = newChannel()
    const link = new Link(port1, handlers, error => {
      this.#links.delete(link)
      // In Node a thread's ports close before its exit is reported, and a retry must not pick it in between.
      if (link.closedAbruptly) this.#end('its port was closed')
      else if (this.#links.size === 0 && threads.has(this)) this.#startIdleTimer()
      onClose?.(error)
    })
    clearTimeout(this.#idle)
    this.#links.add(link)
    this.#thread.connect(port2)
    return link
  }

  #startIdleTimer(): void {
    this.#idle = setTimeout(() => this.#end('it was idle'), IDLE_MS)
    this.#idle.unref?.()
  }

  #end(reason: string, cause?: unknown): void {
    if (!threads.delete(this)) return
    clearTimeout(this.#idle)
    this.#thread.terminate()
    for (const link of this.#links) link.close(workerLost(reason, cause))
  }
}

/** Whether `count` threads are running or can be started. A page's security policy may forbid them. */
export async function threadsRespond(count: number): Promise<boolean> {
  const picked: PooledThread[] = []
  const links: Link[] = []
  try {
    while (picked.length < count) {
      const thread = PooledThread.pick(picked)
      picked.push(thread)
      links.push(thread.connect({}))
    }
    await Promise.all(links.map(link => link.whileAwaited(link.call('ping'))))
    return true
  } catch {
    return false
  } finally {
    for (const link of links) link.close()
  }
}
