// The process's open files. Nobody closes a dataset, so descriptors are borrowed for one read at a time.
import { closeSync } from 'node:fs'

const MAX_OPEN = 16
const IDLE_MS = 200

interface Descriptor {
  readonly fd: number
  /** Reads in flight. A descriptor that has any is never closed. */
  users: number
}

/** The open descriptors by owner, least recently used first. */
const descriptors = new Map<object, Descriptor>()
let sweeper: ReturnType<typeof setTimeout> | undefined

/** Returns the owner's descriptor, from `open` if it has none. Every call must be matched by `release`. */
export function borrow(owner: object, open: () => number): Descriptor {
  const descriptor = descriptors.get(owner) ?? { fd: openWithRoom(open), users: 0 }
  descriptors.delete(owner)
  descriptors.set(owner, descriptor)
  descriptor.users++
  return descriptor
}

export function release(descriptor: Descriptor): void {
  descriptor.users--
  if (sweeper) return
  sweeper = setTimeout(() => {
    sweeper = undefined
    closeIdle(0)
  }, IDLE_MS)
  sweeper.unref?.()
}

/** Whether one more descriptor may be held across an `await` without the bound being passed. */
export function canHoldAnother(): boolean {
  let busy = 0
  for (const { users } of descriptors.values()) if (users > 0) busy++
  return busy < MAX_OPEN
}

function openWithRoom(open: () => number): number {
  closeIdle(MAX_OPEN - 1)
  try {
    return open()
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code !== 'EMFILE' && code !== 'ENFILE') throw error
    closeIdle(0)
    return open()
  }
}

function closeIdle(keep: number): void {
  for (const [owner, { fd, users }] of descriptors) {
    if (descriptors.size <= keep) return
    if (users > 0) continue
    descriptors.delete(owner)
    try {
      closeSync(fd)
    } catch {
      // Nothing was written, so nothing is lost; from the timer, a throw would end the process.
    }
  }
}
