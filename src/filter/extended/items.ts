// Takes the answers for the items of lists and maps up to their rows.
import { getBit, newBitmap, setBit } from '../../vectors/bitmap.ts'
import type { ListVector, MapVector, Vector } from '../../vectors/vector.ts'
import type { RouteEvaluator } from '../extension.ts'
import type { Test } from '../filter.ts'
import { passesNull } from '../judge.ts'
import { match } from '../match/leaf.ts'

/** Returns the slots of `group` that pass, where step `at` of the test's route is to each item or to a key's value. */
export function matchItems(
  test: Test,
  at: number,
  group: ListVector | MapVector,
  evaluateRoute: RouteEvaluator,
): Uint8Array {
  const step = test.route[at]
  const { offsets, length } = group
  const base = offsets[0]
  const own = (child: Vector): Vector => child.slice(base, offsets[length])
  const passing = evaluateRoute(test, at + 1, own(group.kind === 'list' ? group.child : group.values))
  if (step.kind !== 'lookup') return withSomeElement(passing, offsets)
  const wanted = match(step.key, own((group as MapVector).keys))
  const missing = passesNull(test, at)
  const rows = newBitmap(length)
  for (let row = 0; row < length; row++) {
    const slot = lastSetBit(wanted, offsets[row] - base, offsets[row + 1] - base)
    if (slot < 0 ? missing : getBit(passing, slot)) setBit(rows, row)
  }
  return rows
}

/** The lists of which some element has its bit set. */
export function withSomeElement(elements: Uint8Array, offsets: Int32Array): Uint8Array {
  const lists = newBitmap(offsets.length - 1)
  const base = offsets[0]
  for (let at = 0, list = 0; at < elements.length; at++) {
    if (elements[at] === 0) continue
    for (let rest = elements[at]; rest !== 0; rest &= rest - 1) {
      const slot = base + 8 * at + 31 - Math.clz32(rest & -rest)
      while (offsets[list + 1] <= slot) list++
      setBit(lists, list)
    }
    // The rest of a long list need not be looked at.
    at = Math.max(at, ((offsets[list + 1] - base) >>> 3) - 1)
  }
  return lists
}

/** The position of the last set bit in [start, end), or -1. */
export function lastSetBit(bitmap: Uint8Array, start: number, end: number): number {
  for (let top = end - 1; top >= start; top = (top & ~7) - 1) {
    const byte = bitmap[top >>> 3] & (0xff >>> (7 - (top & 7)))
    if (byte === 0) continue
    const position = (top & ~7) + 31 - Math.clz32(byte)
    return position >= start ? position : -1
  }
  return -1
}
