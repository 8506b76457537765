/** The deepest that options go: a name in the path of a term in `explain({ aggregate: { by } })`. */
const DEPTH = 5

/** Copies options as they are now, since they are read later and the caller may use its object again. Signals are shared. */
export function snapshot<T>(value: T, depth = DEPTH): T {
  const copy = (part: unknown): unknown => (depth > 1 ? snapshot(part, depth - 1) : part)
  if (Array.isArray(value)) return value.map(copy) as T
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, copy(part)])) as T
}
