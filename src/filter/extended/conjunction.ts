// Evaluates an AND of which some parts cost much more than others. Those come last, and see only the rows that are left.
import { take } from '../../compute/take.ts'
import { countBits, fullBitmap, newBitmap, setBit, setBitIndices } from '../../vectors/bitmap.ts'
import { andInto } from '../bits.ts'
import type { Condition } from '../condition.ts'
import { isBytes } from '../domain.ts'
import { type ColumnLookup, type FilterEvaluator, isHashed, partsToTest } from '../extension.ts'
import type { Filter, Junction, Test } from '../filter.ts'
import { match } from '../match/leaf.ts'
import { follow } from './follow.ts'

/** With fewer than one row in so many left, copying their values costs less than a costly test of all. */
const SPARSE = 10

export function matchConjunction(
  and: Junction,
  column: ColumnLookup,
  numRows: number,
  evaluate: FilterEvaluator,
): Uint8Array {
  const parts = partsToTest(and)
  let rows = fullBitmap(numRows)
  let left = numRows
  for (const part of [...parts.filter(part => !isCostly(part)), ...parts.filter(isCostly)]) {
    const narrowed = left * SPARSE < numRows && isCostly(part) && matchAmong(rows, part as Test, column, numRows)
    if (narrowed) rows = narrowed
    else andInto(rows, evaluate(part, column, numRows))
    left = countBits(rows, numRows)
    if (left === 0) break
  }
  return rows
}

/** Whether the part tests one value of each row, and takes several times as long for it as a range of numbers does. */
function isCostly(part: Filter): boolean {
  if (part.kind !== 'test' || part.inverted || part.check.kind === 'null') return false
  const { route, type, check } = part
  return route.every(step => step.kind === 'field') && (type.kind === 'decimal' || isBytes(type) || isHashed(check))
}

/** Those of `rows` that pass. Undefined for a dictionary, whose indices cost less to test than to copy. */
function matchAmong(rows: Uint8Array, test: Test, column: ColumnLookup, numRows: number): Uint8Array | undefined {
  const values = test.route.reduce(follow, column(test.column))
  if (values.kind === 'dictionary') return undefined
  const positions = setBitIndices(rows, numRows)
  const passing = setBitIndices(match(test.check as Condition, take(values, positions)), positions.length)
  const narrowed = newBitmap(numRows)
  for (let i = 0; i < passing.length; i++) setBit(narrowed, positions[passing[i]])
  return narrowed
}
