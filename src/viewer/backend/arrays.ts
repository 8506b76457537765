/** The position of the first of the ascending values that is at least `wanted`, or their length if none is. */
export function firstAtLeast(values: readonly number[], wanted: number): number {
  let [low, high] = [0, values.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (values[middle] < wanted) low = middle + 1
    else high = middle
  }
  return low
}

/** Maps the items with at most `width` of them at work at once. No more are started after a failure. */
export async function mapConcurrently<Item, Result>(
  items: readonly Item[],
  width: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = []
  let next = 0
  const runNext = async (): Promise<void> => {
    for (let at = next++; at < items.length; at = next++) results[at] = await work(items[at])
  }
  await Promise.all(Array.from({ length: width }, runNext)).finally(() => {
    next = items.length
  })
  return results
}
