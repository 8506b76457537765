import { availableParallelism } from 'node:os'

export function availableCores(): number {
  return availableParallelism()
}

/** Whether threads are allowed: not under Node's permission model without --allow-worker. */
export function canStartThreads(): boolean {
  const { permission } = process as { permission?: { has(scope: string): boolean } }
  return permission?.has('worker') ?? true
}
