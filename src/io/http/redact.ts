import { percentDecode } from '../percent.ts'

const MAX_CAUSES = 4
/** The shortest value that is redacted. A shorter one is no secret, and too likely to occur by chance. */
const MIN_SECRET_LENGTH = 6

/**
 * A copy of an error from fetch that is safe to log. HTTP libraries quote the URL in their messages and attach the
 * request, so only names, codes and cleaned messages are kept.
 */
export function redactError(error: unknown, url: string, headers: Headers): Error {
  const query = /\?([^#]*)/.exec(url)?.[1] ?? ''
  const values = query.split('&').map(pair => pair.slice(pair.indexOf('=') + 1))
  const secrets = [query, ...values, ...values.map(percentDecode)]
  for (const [name, value] of headers) {
    if (name !== 'range' && name !== 'accept-encoding') secrets.push(value, ...value.split(' '))
  }
  const clean = (text: string) =>
    secrets
      .filter(secret => secret.length >= MIN_SECRET_LENGTH)
      .reduce((rest, secret) => rest.replaceAll(secret, '...'), text)
      .replace(/(:\/\/)[^\s/@]*@/g, '$1')
      .replace(/(\/[^\s?]*)\?\S+/g, '$1')
  const copy = (original: unknown, depth: number): Error => {
    const { name, message, code, cause } = Object(original) as Error & { code?: unknown }
    const options = cause && depth < MAX_CAUSES ? { cause: copy(cause, depth + 1) } : {}
    const safe = new Error(clean(String(message ?? original)), options)
    if (typeof name === 'string' && name !== 'Error') safe.name = name
    return typeof code === 'string' ? Object.assign(safe, { code }) : safe
  }
  return copy(error, 0)
}
