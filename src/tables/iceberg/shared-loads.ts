import type { RunContext } from '../../scan/provider.ts'
import type { ManifestEntry } from './manifests.ts'

/** Reads each delete file once. Only a success is shared between runs, so that one's cancellation cannot fail another. */
export class SharedLoads<Result> {
  readonly #done = new Map<ManifestEntry, Result>()
  readonly #started = new WeakMap<RunContext, Map<ManifestEntry, Promise<Result>>>()

  has(entry: ManifestEntry): boolean {
    return this.#done.has(entry)
  }

  async get(entry: ManifestEntry, context: RunContext, load: () => Promise<Result>): Promise<Result> {
    if (!this.has(entry)) {
      const started = this.#started.get(context) ?? new Map<ManifestEntry, Promise<Result>>()
      const loading = started.get(entry) ?? load()
      this.#started.set(context, started.set(entry, loading))
      this.#done.set(entry, await loading)
    }
    return this.#done.get(entry) as Result
  }
}
