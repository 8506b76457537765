// The process's open files. Nobody closes a dataset, so a few descriptors are kept and closed once they are idle.
import { closeSync } from 'node:fs'

const MAX_OPEN = 16
const IDLE_MS = 200

/** By owner, oldest first. */
const descriptors = new Map<object, number>()
let sweeper: ReturnType<typeof setTimeout> | undefined

/** The owner's descriptor, from `open` if it has none. It is valid until the caller next waits or asks for another. */
export function descriptorOf(owner: object, open: () => number): number {
  let fd = descriptors.get(owner)
  if (fd !== undefined) return fd
  fd = openWithRoom(open)
  descriptors.set(owner, fd)
  if (sweeper) return fd
  sweeper = setTimeout(() => {
    sweeper = undefined
    closeOldest(0)
  }, IDLE_MS)
  sweeper.unref?.()
  return fd
}

function openWithRoom(open: () => number): number {
  closeOldest(MAX_OPEN - 1)
  try {
    return open()
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code !== 'EMFILE' && code !== 'ENFILE') throw error
    closeOldest(0)
    return open()
  }
}

function closeOldest(keep: number): void {
  for (const owner of descriptors.keys()) if (descriptors.size > keep) closeDescriptorOf(owner)
}

/** Closes the owner's descriptor, if it has one. */
export function closeDescriptorOf(owner: object): void {
  const fd = descriptors.get(owner)
  if (fd === undefined) return
  descriptors.delete(owner)
  try {
    closeSync(fd)
  } catch {
    // From the timer, a throw would end the process. A write that was lost shows in the checksum of a spilled section.
  }
}
