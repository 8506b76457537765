/** Values by key. Those used longest ago are dropped once all of them together weigh over the budget. */
export class LruCache<Value> {
  readonly #entries = new Map<string, { value: Value; weight: number }>()
  readonly #budget: number
  readonly #onDrop: ((value: Value) => void) | undefined
  #weight = 0

  constructor(budget: number, onDrop?: (value: Value) => void) {
    this.#budget = budget
    this.#onDrop = onDrop
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key)
    if (entry && this.#entries.delete(key)) this.#entries.set(key, entry)
    return entry?.value
  }

  /** Adds a value. If two requests raced for one key, the first value stays. */
  add(key: string, value: Value, weight = 1): void {
    if (this.#entries.has(key)) return
    this.#weight += weight
    for (const [oldest, entry] of this.#entries) {
      if (this.#weight <= this.#budget) break
      this.#entries.delete(oldest)
      this.#weight -= entry.weight
      this.#onDrop?.(entry.value)
    }
    this.#entries.set(key, { value, weight })
  }
}
