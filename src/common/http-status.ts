import type { ParquetError } from './errors.ts'

/**
 * The status with which a server refused a request, or 0 for any other failure. It is taken from the start of the
 * reason, which is the part of an error that survives `locate` and the way from a worker.
 */
export function httpStatusOf(error: unknown): number {
  return Number(/^The server answered HTTP (\d+)/.exec((error as ParquetError | undefined)?.reason ?? '')?.[1] ?? 0)
}
