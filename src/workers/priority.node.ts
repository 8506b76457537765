// Lowers the workers' priority, so that the caller's thread does not wait for a core while all are decoding.
import { access } from 'node:fs/promises'
import { getPriority, setPriority } from 'node:os'

/** Only Linux has a priority for each thread. Deno would ask for a permission, and Bun has pools of its own. */
const APPLIES = process.platform === 'linux' && !process.versions.deno && !process.versions.bun

/** Starts Node's shared thread pool. It inherits the priority of its first user, which must not be a worker. */
export function startSharedPool(): void {
  if (APPLIES) access('.').catch(() => {})
}

export function lowerThreadPriority(): void {
  try {
    if (APPLIES) setPriority(Math.min(19, getPriority() + 5))
  } catch {
    // A sandbox may forbid it.
  }
}
