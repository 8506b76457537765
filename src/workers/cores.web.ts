export function availableCores(): number {
  return globalThis.navigator?.hardwareConcurrency ?? 1
}

/** Whether there are threads: not in service workers or on Cloudflare Workers. */
export function canStartThreads(): boolean {
  return typeof Worker === 'function'
}
