// With every core decoding, the caller's thread would wait its turn, so workers step back.
import { access } from 'node:fs/promises'
import { getPriority, setPriority } from 'node:os'

/** Only Linux has a priority for each thread. Deno would ask for a permission, and Bun has pools of its own. */
const APPLIES = process.platform === 'linux' && !process.versions.deno && !process.versions.bun

/** Node's shared thread pool takes the priority of the thread that first uses it, which must not be a worker. */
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
