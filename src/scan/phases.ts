// The two phases of a filtered read: the filter's columns are evaluated, and joined with those read after them.
import type { Field } from '../common/data-type.ts'
import { conform } from '../compute/conform.ts'
import { withLayout } from '../compute/layout.ts'
import { mergeVectors } from '../compute/merge.ts'
import { take } from '../compute/take.ts'
import { evaluate } from '../filter/evaluate.ts'
import type { Filter } from '../filter/filter.ts'
import { setBitIndices } from '../vectors/bitmap.ts'
import type { Vector } from '../vectors/vector.ts'
import type { Phases, ScanPlan } from './plan.ts'

function byName(fields: readonly Field[], vectors: readonly Vector[]): Map<string, Vector> {
  return new Map(vectors.map((vector, i) => [fields[i].name, vector]))
}

/** A bit for each row of the early vectors, set if the row passes. */
export function passingBits(filter: Filter, phases: Phases, early: readonly Vector[], rows: number): Uint8Array {
  const vectors = byName(phases.early, early)
  return evaluate(filter, name => vectors.get(name) as Vector, rows)
}

/** Those of the early vectors that are also selected, cut down to the rows of `mask` if there is one. */
export function reusedVectors(
  phases: Phases,
  early: readonly Vector[],
  mask: Uint8Array | undefined,
  rows: number,
): Vector[] {
  const vectors = byName(phases.early, early)
  const reused = [...phases.reused].map(name => vectors.get(name) as Vector)
  return mask ? pickRows(reused, mask, rows) : reused
}

/** The vectors' rows whose bits are set in `mask`. */
export function pickRows(vectors: Vector[], mask: Uint8Array, rows: number): Vector[] {
  const positions = setBitIndices(mask, rows)
  return vectors.map(vector => take(vector, positions))
}

/** The selected columns, from the leaves that the filter has read and those that were read after it. */
export function joinPhases(
  { fields, read }: ScanPlan,
  phases: Phases,
  reused: readonly Vector[],
  late: readonly Vector[],
): Vector[] {
  const firsts = new Map([...phases.reused].map((name, i) => [name, reused[i]]))
  const seconds = byName(phases.late, late)
  return fields.map(({ name, type }) => {
    const first = firsts.get(name)
    const second = seconds.get(name)
    if (!first) return second as Vector
    return withLayout(second ? mergeVectors(type, first, second, [name]) : conform(first, type, [name]), read)
  })
}
