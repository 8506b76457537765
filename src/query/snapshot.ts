/** The deepest that options go: a name in the path of a term in `explain({ aggregate: { by } })`. */
const DEPTH = 5

/** Copies options as they are now, since they are read later and the caller may use its object again. Signals are shared. */
export function snapshot<T>(value: T, depth = DEPTH): T {
  if (!value || depth === 0) return value
  const copy = (part: unknown): unknown => snapshot(part, depth - 1)
  if (Array.isArray(value)) return value.map(copy) as T
  // A plain object's prototype has no prototype, whichever realm it comes from.
  if (Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype)) return value
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, copy(part)])) as T
}
