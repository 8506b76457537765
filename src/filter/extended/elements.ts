// Evaluates an any() of several tests. Its lists lie on one chain: level 0 is the rows, level 1 the elements of the
// outermost list, and so on. A test holds or fails at its own level, and so for all that lies inside that element.
import { take } from '../../compute/take.ts'
import { fullBitmap, getBit, newBitmap } from '../../vectors/bitmap.ts'
import type { ListVector, Vector } from '../../vectors/vector.ts'
import { andInto, invert, orInto } from '../bits.ts'
import type { ColumnLookup, TestEvaluator } from '../extension.ts'
import { type AnyElement, type Filter, stepsToElements, type Test, testsOf } from '../filter.ts'
import { follow } from './follow.ts'
import { withSomeElement } from './items.ts'
import { compareVectors } from './pair.ts'

export function matchElements(
  { parts: [filter], inverted }: AnyElement,
  column: ColumnLookup,
  numRows: number,
  evaluateTest: TestEvaluator,
): Uint8Array {
  /** For each level but the last, where the elements of its slots start in the next. */
  const offsets: Int32Array[] = []
  const lengths = [numRows]
  const places = new Map<Test, { level: number; vector: Vector; rest: Test }>()
  for (const test of testsOf(filter)) {
    const steps = stepsToElements(test)
    let vector = column(test.column)
    let level = 0
    for (const step of test.route.slice(0, steps)) {
      const inner = follow(vector, step)
      if (step.kind === 'each') {
        offsets[level++] = (vector as ListVector).offsets
        lengths[level] = inner.length
      }
      vector = inner
    }
    places.set(test, { level, vector, rest: { ...test, route: test.route.slice(steps) } })
  }

  /** For each slot of level `to`, the slot of the outer level `from` that it lies in. */
  const ancestors = (from: number, to: number): Int32Array => {
    const parents = parentsOf(offsets[to - 1])
    if (from === to - 1) return parents
    const above = ancestors(from, to - 1)
    return parents.map(parent => above[parent])
  }

  /** The slots of a level that pass `part`, if its tests of deeper levels are taken to fail. */
  const passing = (part: Filter, at: number): Uint8Array => {
    if (part.kind === 'and' || part.kind === 'or') {
      const slots = part.kind === 'and' ? fullBitmap(lengths[at]) : newBitmap(lengths[at])
      for (const each of part.parts) (part.kind === 'and' ? andInto : orInto)(slots, passing(each, at))
      return slots
    }
    const operands = testsOf(part).flatMap(test => places.get(test) ?? [])
    if (operands.some(({ level }) => level > at)) return newBitmap(lengths[at])
    if (part.kind === 'pair') {
      const [left, right] = operands.map(({ level, vector, rest }) => {
        const values = rest.route.reduce(follow, vector)
        return level === at ? values : take(values, ancestors(level, at))
      })
      return compareVectors(part, left, right)
    }
    const [{ level, vector, rest }] = operands
    const slots = evaluateTest(rest, vector)
    return level === at ? slots : bitsAt(slots, ancestors(level, at))
  }

  // An element whose inner list is empty may still pass, by the tests of its own level.
  const testedLevels = new Set(Array.from(places.values(), ({ level }) => level))
  let slots = passing(filter, offsets.length)
  for (let level = offsets.length - 1; level >= 0; level--) {
    slots = withSomeElement(slots, offsets[level])
    if (level > 0 && testedLevels.has(level)) orInto(slots, passing(filter, level))
  }
  if (inverted) invert(slots, numRows)
  return slots
}

function parentsOf(offsets: Int32Array): Int32Array {
  const base = offsets[0]
  const parents = new Int32Array(offsets[offsets.length - 1] - base)
  for (let parent = 0, slot = 0; slot < parents.length; parent++) {
    for (const end = offsets[parent + 1] - base; slot < end; slot++) parents[slot] = parent
  }
  return parents
}

function bitsAt(bits: Uint8Array, positions: Int32Array): Uint8Array {
  const taken = newBitmap(positions.length)
  for (let i = 0; i < positions.length; i++) taken[i >>> 3] |= getBit(bits, positions[i]) << (i & 7)
  return taken
}
