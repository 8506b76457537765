import { findByName } from './find-by-name.ts'

interface Named {
  readonly name: string
}

/**
 * Wanted and stored names that are equal, or differ only in case. With more than one on either side, the match is
 * ambiguous.
 */
export interface NameMatch<Wanted, Stored> {
  readonly wanted: Wanted[]
  readonly stored: Stored[]
}

/** Pairs equal names, and then groups the rest by their lower-case form. Names with no counterpart are left out. */
export function matchNames<Wanted extends Named, Stored extends Named>(
  wanted: readonly Wanted[],
  stored: readonly Stored[],
): NameMatch<Wanted, Stored>[] {
  const equal: NameMatch<Wanted, Stored>[] = []
  const folded = new Map<string, NameMatch<Wanted, Stored>>()
  for (const [i, item] of wanted.entries()) {
    const same = stored[i]?.name === item.name ? stored[i] : findByName(stored, item.name)
    if (same) equal.push({ wanted: [item], stored: [same] })
    else {
      const key = item.name.toLowerCase()
      if (!folded.has(key)) folded.set(key, { wanted: [], stored: [] })
      folded.get(key)?.wanted.push(item)
    }
  }
  if (folded.size === 0) return equal
  for (const item of stored) if (!findByName(wanted, item.name)) folded.get(item.name.toLowerCase())?.stored.push(item)
  return equal.concat([...folded.values()].filter(match => match.stored.length > 0))
}

export function isUnique({ wanted, stored }: NameMatch<unknown, unknown>): boolean {
  return wanted.length === 1 && stored.length === 1
}
