// Turning millions of rows into objects is mostly garbage collection. V8 learns which literals in the code make
// long-lived objects and then allocates those in the old generation, where they are never copied. So objects and short
// arrays are made by literals, in code that is generated because their shapes are known only at run time.

let isAllowed = true

/**
 * Compiles a function, or returns undefined where a Content-Security-Policy or the runtime forbids that. A browser may
 * report each refusal, so there is no second attempt.
 */
export function generate<Generated>(parameters: readonly string[], body: string): Generated | undefined {
  try {
    return isAllowed ? (new Function(...parameters, body) as Generated) : undefined
  } catch {
    isAllowed = false
    return undefined
  }
}

type Slicer = (items: unknown[], from: number, to: number) => unknown[]

const LONGEST_LITERAL = 16

export const sliceArray: Slicer = (items, from, to) => items.slice(from, to)

let generatedSlicer: Slicer | undefined

/** Returns a function that does what `sliceArray` does, with an array literal for each short length. */
export function literalSlicer(): Slicer {
  if (generatedSlicer) return generatedSlicer
  const items: string[] = []
  let cases = ''
  for (let length = 0; length <= LONGEST_LITERAL; length++) {
    cases += `case ${length}:return[${items}];`
    items.push(`items[from+${length}]`)
  }
  const body = `switch(to-from){${cases}}return items.slice(from,to)`
  generatedSlicer = generate<Slicer>(['items', 'from', 'to'], body) ?? sliceArray
  return generatedSlicer
}
