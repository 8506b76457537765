import type { TableRequest } from '../table.ts'

/** Files of a remote log that are requested at once. */
const REQUESTS_AT_ONCE = 64
/** The same where most of the requests may be for files that are not there. */
export const PROBES_AT_ONCE = 16

/** Yields the result for each item in turn. For a remote table, the work on later items has started by then. */
export async function* inOrder<Item, Result>(
  items: readonly Item[],
  { folder, scope }: TableRequest,
  work: (item: Item) => Promise<Result>,
  atOnce = REQUESTS_AT_ONCE,
): AsyncGenerator<Result> {
  const ahead = folder.root.remote ? atOnce : 1
  const started: Promise<Result>[] = []
  for (let next = 0; next < items.length || started.length > 0; ) {
    await scope.yieldIfBusy()
    while (next < items.length && started.length < ahead) {
      const result = work(items[next++])
      // A failure is raised in the item's turn.
      result.catch(() => {})
      started.push(result)
    }
    yield await (started.shift() as Promise<Result>)
  }
}

/**
 * Reads files numbered from `first` until one is missing or `last` is read, where the store does not list. It looks a
 * little further than the first missing one, and `gap` is set if there is another file behind it.
 */
export async function readNumbered<Result>(
  first: number,
  last: number,
  read: (number: number) => Promise<Result | undefined>,
): Promise<{ found: Result[]; gap: boolean }> {
  const found: Result[] = []
  for (let count = 2; first + found.length <= last; count = Math.min(2 * count, PROBES_AT_ONCE)) {
    const start = first + found.length
    const length = Math.min(count, last - start + 1)
    const results = await Promise.all(Array.from({ length }, (_, i) => read(start + i)))
    const missing = results.indexOf(undefined)
    found.push(...((missing < 0 ? results : results.slice(0, missing)) as Result[]))
    if (missing < 0) continue
    const behind =
      missing === length - 1 && start + length <= last ? [await read(start + length)] : results.slice(missing)
    return { found, gap: behind.some(result => result !== undefined) }
  }
  return { found, gap: false }
}
