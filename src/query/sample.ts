// Draws a uniform sample in one pass, by Li's Algorithm L. The choice depends only on the seed and on each row's rank
// among those that pass, so it is the same however the rows are divided into files, row groups and batches.
import { ANYTHING, checkOptions } from '../scan/check-options.ts'
import type { SampleOptions } from '../scan/options.ts'
import type { ScanPlan } from '../scan/plan.ts'
import { memberStretches, positionAt } from './rows/parts.ts'
import { passingRows } from './rows/passing.ts'
import type { QueryScope } from './rows/query-scope.ts'

/** A drawn row's position, and its row in its partition. */
const BYTES_PER_ROW = 12
const DRAWS_BETWEEN_PAUSES = 65_536

/** The plan's sample, if it has one, once the options that planning leaves alone are checked. */
export function sampleOf({ query }: ScanPlan): SampleOptions | undefined {
  if (query?.sample)
    checkOptions('sample', query.sample, { rows: ANYTHING, seed: ['a finite number', Number.isFinite] })
  return query?.sample
}

/** The positions of the sampled rows, ascending. */
export async function drawSample(plan: ScanPlan, sample: SampleOptions, scope: QueryScope): Promise<Float64Array> {
  const { rows: size, seed = Math.random() } = sample
  let reservoir = new Float64Array(0)
  if (size === 0) return reservoir
  const random = seededRandom(seed)
  // If each row had a random weight, the reservoir would hold the lightest. This is the greatest weight among those.
  let weight = 1
  const rowsToNextDraw = (): number => {
    weight *= Math.exp(Math.log(random()) / size)
    return Math.floor(Math.log(random()) / Math.log1p(-weight)) + 1
  }
  let next = size < Number.POSITIVE_INFINITY ? size - 1 + rowsToNextDraw() : size
  let seen = 0
  let draws = 0
  for await (const stretch of plan.filter ? passingRows(plan, scope) : memberStretches(plan, scope.run)) {
    const end = seen + stretch.count
    const filled = Math.min(size, end)
    if (filled > reservoir.length) {
      scope.checkMemory(filled * BYTES_PER_ROW, "The positions of the sample's rows", 'Sample fewer rows')
      const larger = new Float64Array(Math.min(size, Math.max(filled, 2 * reservoir.length)))
      larger.set(reservoir)
      reservoir = larger
    }
    for (let rank = seen; rank < filled; rank++) reservoir[rank] = positionAt(stretch, rank - seen)
    for (; next < end; next += rowsToNextDraw()) {
      reservoir[Math.floor(random() * size)] = positionAt(stretch, next - seen)
      if (++draws % DRAWS_BETWEEN_PAUSES === 0) await scope.run.yieldIfBusy()
    }
    seen = end
  }
  return reservoir.subarray(0, Math.min(size, seen)).sort()
}

/** Numbers between 0 and 1, both left out, from Doty-Humphrey's generator sfc32. */
function seededRandom(seed: number): () => number {
  // Adding 0 turns -0 into 0.
  const [low, high] = new Int32Array(Float64Array.of(seed + 0).buffer)
  const state = Int32Array.of(0, low, high, 1)
  const word = (): number => {
    const b = state[1]
    const c = state[2]
    const sum = (state[0] + b + state[3]++) | 0
    state[0] = b ^ (b >>> 9)
    state[1] = c + (c << 3)
    state[2] = ((c << 21) | (c >>> 11)) + sum
    return sum >>> 0
  }
  // Seeds that differ in one bit take some rounds to give unrelated numbers.
  for (let round = 0; round < 20; round++) word()
  return () => ((word() >>> 12) * 2 ** 32 + word() + 0.5) / 2 ** 52
}
