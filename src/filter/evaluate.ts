// Evaluates a filter on vectors: down the route of each test to a leaf, and back up with one bit per slot.
import type { StructType } from '../common/data-type.ts'
import { locate } from '../common/errors.ts'
import { fullBitmap, getBit, newBitmap, setBit } from '../vectors/bitmap.ts'
import type { ListVector, MapVector, StructVector, VariantVector, Vector } from '../vectors/vector.ts'
import { andInto, invert, isEmpty, orInto } from './bits.ts'
import type { Condition } from './condition.ts'
import { extension, isExtended, partsToTest } from './extension.ts'
import type { Filter, Test } from './filter.ts'
import { passesNull } from './judge.ts'
import { match } from './match/leaf.ts'

/** Returns a new bitmap of the rows that pass. The vectors hold at least the `filterPaths`, in any layout. */
export function evaluate(filter: Filter, column: (name: string) => Vector, numRows: number): Uint8Array {
  if (filter.kind === 'test') return evaluateTest(filter, column(filter.column))
  if (filter.kind === 'pair') return extension.matchPair(filter, column)
  if (filter.kind === 'any') return extension.matchElements(filter, column, numRows, evaluateTest)
  const isAnd = filter.kind === 'and'
  if (isAnd && isExtended(filter)) return extension.matchConjunction(filter, column, numRows, evaluate)
  let rows: Uint8Array | undefined
  for (const part of partsToTest(filter)) {
    const passing = evaluate(part, column, numRows)
    if (!rows) rows = passing
    else if (isAnd) andInto(rows, passing)
    else orInto(rows, passing)
    if (isAnd && isEmpty(rows)) break
  }
  return rows ?? (isAnd ? fullBitmap(numRows) : newBitmap(numRows))
}

function evaluateTest(test: Test, vector: Vector): Uint8Array {
  try {
    const rows = evaluateRoute(test, 0, vector)
    if (test.inverted) invert(rows, vector.length)
    return rows
  } catch (error) {
    throw locate(error, { path: test.path })
  }
}

/** Returns the slots of `vector` that pass. `vector` is what the first `at` steps of the route lead to. */
function evaluateRoute(test: Test, at: number, vector: Vector): Uint8Array {
  const step = test.route.at(at)
  if (!step) {
    if (test.check.kind !== 'null') return match(test.check as Condition, vector)
    const slots = fullBitmap(vector.length)
    if (vector.validity) andInto(slots, vector.validity)
    if (!test.check.negated) invert(slots, vector.length)
    return slots
  }
  if (step.kind === 'variant') return extension.matchVariants(test, step, vector as VariantVector)
  if (step.kind === 'item' || step.kind === 'length') return evaluateRoute(test, at + 1, extension.follow(vector, step))
  if (step.kind === 'field') {
    const struct = vector as StructVector
    const index = (struct.type as StructType).fields.findIndex(field => field.name === step.name)
    const slots = evaluateRoute(test, at + 1, struct.children[index])
    return struct.structOffsets && struct.validity ? toStructRows(slots, struct, passesNull(test, at)) : slots
  }
  return extension.matchItems(test, at, vector as ListVector | MapVector, evaluateRoute)
}

/** Spreads one bit per child slot to one per row. The children of a compact struct have no slots for null rows. */
function toStructRows(slots: Uint8Array, struct: StructVector, nullPasses: boolean): Uint8Array {
  const validity = struct.validity as Uint8Array
  const rows = newBitmap(struct.length)
  for (let row = 0, slot = 0; row < struct.length; row++) {
    if (getBit(validity, row) ? getBit(slots, slot++) : nullPasses) setBit(rows, row)
  }
  return rows
}
