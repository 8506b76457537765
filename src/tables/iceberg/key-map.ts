/** The highest number given for each key. It spreads over several Maps, since one holds at most 2^24 keys. */
export class KeyMap {
  readonly #maps = [new Map<unknown, number>()]

  /** -1 for an unknown key. */
  get(key: unknown): number {
    for (let i = this.#maps.length - 1; i >= 0; i--) {
      const number = this.#maps[i].get(key)
      if (number !== undefined) return number
    }
    return -1
  }

  raise(key: unknown, number: number): void {
    if (this.get(key) >= number) return
    if (this.#maps[this.#maps.length - 1].size === 2 ** 23) this.#maps.push(new Map())
    this.#maps[this.#maps.length - 1].set(key, number)
  }
}
