export function availableCores(): number {
  return globalThis.navigator?.hardwareConcurrency ?? 1
}

/** False in service workers and on Cloudflare Workers. */
export function canStartThreads(): boolean {
  return typeof Worker === 'function'
}
