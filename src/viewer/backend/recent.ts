import type { CachedTable } from '../../cache/cached-table.ts'

/** Cached tables by key. Those used longest ago are dropped once all of them together weigh over the budget. */
export class RecentTables<Item extends { readonly table: CachedTable }> {
  readonly #entries = new Map<string, Item>()
  #weight = 0
  readonly #budget: number
  readonly #weigh: (table: CachedTable) => number

  constructor(budget: number, weigh: (table: CachedTable) => number) {
    this.#budget = budget
    this.#weigh = weigh
  }

  get(key: string): Item | undefined {
    const entry = this.#entries.get(key)
    if (entry && this.#entries.delete(key)) this.#entries.set(key, entry)
    return entry
  }

  /** Adds an entry. If two requests raced for one key, the first entry stays. */
  add(key: string, entry: Item): void {
    const known = this.#entries.get(key)
    if (known) {
      if (known.table !== entry.table) void entry.table.drop()
      return
    }
    this.#weight += this.#weigh(entry.table)
    for (const [oldest, { table }] of this.#entries) {
      if (this.#weight <= this.#budget) break
      this.#entries.delete(oldest)
      this.#weight -= this.#weigh(table)
      void table.drop()
    }
    this.#entries.set(key, entry)
  }
}
