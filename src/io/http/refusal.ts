// Turns a reply whose status is a refusal into an error.

/** What a refusal means for the request. */
interface Refusal {
  readonly reason: string
  /** How long to wait before another attempt. Undefined if none would help. */
  readonly retryAfterMs?: number
}

interface RefusedExchange {
  body(maxBytes: number): Promise<Uint8Array | undefined>
}

/** What a refusal says beyond its status, in words that are safe to print. */
export type Explain = (body: string, headers: Headers) => string | undefined

const MAX_BODY_BYTES = 64 * 1024
const STATUS_HINTS: Record<number, string> = {
  401: 'Unauthorized: credentials are missing or wrong',
  403: 'Forbidden: access is denied, or a signature has expired',
  404: 'Not Found',
  429: 'Too Many Requests',
}

/** Describes a refusal. Its body is read only if there is an `explain` for it. */
export async function readRefusal(
  status: number,
  headers: Headers,
  exchange: RefusedExchange,
  explain: Explain | undefined,
): Promise<Refusal> {
  const body = explain && (await exchange.body(MAX_BODY_BYTES).catch(() => undefined))
  const hint = explain?.(new TextDecoder().decode(body), headers) ?? STATUS_HINTS[status]
  const reason = `The server answered HTTP ${status}${hint ? ` ${hint}` : ''}`
  const isTransient = status === 408 || status === 429 || (status >= 500 && status !== 501)
  return isTransient ? { reason, retryAfterMs: retryAfter(headers.get('retry-after')) } : { reason }
}

/** Converts Retry-After, which holds seconds or a date, to milliseconds from now. */
function retryAfter(header: string | null): number {
  if (!header) return 0
  return Math.max(0, /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0
}
