import { h } from './dom.ts'

/** A shared start shorter than this is not worth cutting. */
const MIN_SHARED = 8

/**
 * For each name, the start of the first word that differs from the most similar other name. It is 0 for a name that
 * shares little.
 */
export function distinctFrom(names: readonly string[]): number[] {
  const order = [...names.keys()].sort((a, b) => (names[a] < names[b] ? -1 : 1))
  const shared = names.map(() => 0)
  for (let i = 1; i < order.length; i++) {
    const [a, b] = [order[i - 1], order[i]]
    let length = 0
    while (length < names[a].length && names[a][length] === names[b][length]) length++
    shared[a] = Math.max(shared[a], length)
    shared[b] = length
  }
  return names.map((name, i) => {
    const start = name
      .slice(0, Math.min(shared[i], name.length - 1))
      .replace(/\p{Lu}?[\p{Ll}\p{N}]{0,6}\p{Cs}?$/u, '').length
    return start < MIN_SHARED ? 0 : start
  })
}

/** A name whose shared start is cut first when it lacks room. */
export function nameElement(name: string, distinctStart: number): HTMLElement {
  const shared = distinctStart > 0 && h('span.shared', {}, name.slice(0, distinctStart))
  return h('span.name', {}, shared, h('span.distinct', {}, name.slice(distinctStart)))
}
