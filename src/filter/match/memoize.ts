/** Keeps the result of `compute` for each pair of arguments, as long as both objects live. */
export function memoizePairs<A extends object, B extends object, Result>(
  compute: (a: A, b: B) => Result,
): (a: A, b: B) => Result {
  const results = new WeakMap<A, WeakMap<B, Result>>()
  return (a, b) => {
    let ofA = results.get(a)
    if (!ofA) {
      ofA = new WeakMap()
      results.set(a, ofA)
    }
    if (!ofA.has(b)) ofA.set(b, compute(a, b))
    return ofA.get(b) as Result
  }
}
