// Turns `x = 1 OR x = 2 OR ...` into one IN, and `x != 1 AND ...` into one NOT IN, which take one pass over the rows.
import { pathKey } from '../../common/field-path.ts'
import { compareScalars } from '../../common/statistics.ts'
import type { MemberSet } from '../condition.ts'
import type { Filter, Junction, Test } from '../filter.ts'

type MemberTest = Test & { check: MemberSet & { nan?: boolean } }

const merged = new WeakMap<Junction, Filter[]>()

/** Parts that pass the same rows as the junction's own. */
export function mergedParts(junction: Junction): readonly Filter[] {
  let parts = merged.get(junction)
  if (parts) return parts
  const groups = new Map<string, MemberTest[]>()
  const others: Filter[] = []
  for (const part of junction.parts) {
    if (!isMergeable(part, junction.kind === 'and')) others.push(part)
    else {
      const key = pathKey(part.path)
      if (!groups.get(key)?.push(part)) groups.set(key, [part])
    }
  }
  parts = Array.from(groups.values(), merge).concat(others)
  merged.set(junction, parts)
  return parts
}

function isMergeable(part: Filter, inAnd: boolean): part is MemberTest {
  if (part.kind !== 'test' || part.inverted || part.check.kind !== 'members' || part.check.negated !== inAnd)
    return false
  // In `any(x != 1) AND any(x != 2)`, different elements may pass.
  return part.route.every(({ kind }) => kind === 'field' || (kind === 'each' && !inAnd))
}

function merge(tests: MemberTest[]): Filter {
  const sorted = tests.flatMap(({ check }) => check.values).sort(compareScalars)
  const values = sorted.filter((value, i) => i === 0 || compareScalars(sorted[i - 1], value))
  return { ...tests[0], check: { ...tests[0].check, values, nan: tests.some(({ check }) => check.nan) } }
}
