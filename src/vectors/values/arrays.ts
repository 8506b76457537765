/**
 * Does what `slice` does. Short arrays are made by literals, because V8 learns which literals make long-lived objects
 * and then allocates those in the old generation, where the garbage collector never has to copy them.
 */
export function sliceItems(a: unknown[], i: number, end: number): unknown[] {
  switch (end - i) {
    case 0:
      return []
    case 1:
      return [a[i]]
    case 2:
      return [a[i], a[i + 1]]
    case 3:
      return [a[i], a[i + 1], a[i + 2]]
    case 4:
      return [a[i], a[i + 1], a[i + 2], a[i + 3]]
    case 5:
      return [a[i], a[i + 1], a[i + 2], a[i + 3], a[i + 4]]
    case 6:
      return [a[i], a[i + 1], a[i + 2], a[i + 3], a[i + 4], a[i + 5]]
    case 7:
      return [a[i], a[i + 1], a[i + 2], a[i + 3], a[i + 4], a[i + 5], a[i + 6]]
    case 8:
      return [a[i], a[i + 1], a[i + 2], a[i + 3], a[i + 4], a[i + 5], a[i + 6], a[i + 7]]
    case 9:
      return [a[i], a[i + 1], a[i + 2], a[i + 3], a[i + 4], a[i + 5], a[i + 6], a[i + 7], a[i + 8]]
    case 10:
      return [a[i], a[i + 1], a[i + 2], a[i + 3], a[i + 4], a[i + 5], a[i + 6], a[i + 7], a[i + 8], a[i + 9]]
    default:
      return a.slice(i, end)
  }
}
