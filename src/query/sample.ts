// Draws a uniform sample in one pass, by Li's Algorithm L. The choice depends only on the seed and on each row's rank
// among those that pass, so it is the same however the rows are divided into files, row groups and batches.
import { ANYTHING, checkOptions } from '../scan/check-options.ts'
import type { SampleOptions } from '../scan/options.ts'
import type { ScanPlan } from '../scan/plan.ts'
import { memberStretches, positionAt, type Stretch } from './rows/parts.ts'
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
  if (size === 0) return new Float64Array(0)
  const reservoir = new Reservoir(size, seededRandom(seed))
  for await (const stretch of plan.filter ? passingRows(plan, scope) : memberStretches(plan, scope.run)) {
    const held = Math.min(size, reservoir.seen + stretch.count)
    scope.checkMemory(held * BYTES_PER_ROW, "The positions of the sample's rows", 'Sample fewer rows')
    reservoir.fill(stretch)
    while (!reservoir.draw(stretch)) await scope.run.yieldIfBusy()
  }
  return reservoir.sorted()
}

class Reservoir {
  /** The rows before the current stretch. */
  seen = 0
  readonly #size: number
  readonly #random: () => number
  #positions = new Float64Array(0)
  /** If each row had a random weight, the reservoir would hold the lightest. This is the greatest weight among those. */
  #weight = 1
  /** The rank of the next row that takes another's place. */
  #next: number

  constructor(size: number, random: () => number) {
    this.#size = size
    this.#random = random
    this.#next = size < Number.POSITIVE_INFINITY ? size - 1 + this.#rowsToNextDraw() : size
  }

  /** Takes rows of the stretch while there are free places. */
  fill(stretch: Stretch): void {
    const { seen } = this
    const filled = Math.min(this.#size, seen + stretch.count)
    if (filled > this.#positions.length) {
      const larger = new Float64Array(Math.min(this.#size, Math.max(filled, 2 * this.#positions.length)))
      larger.set(this.#positions)
      this.#positions = larger
    }
    for (let rank = seen; rank < filled; rank++) this.#positions[rank] = positionAt(stretch, rank - seen)
  }

  /** Lets rows of the stretch take the places of others. Returns false if it has paused, and must be called again. */
  draw(stretch: Stretch): boolean {
    const end = this.seen + stretch.count
    for (let draws = 0; this.#next < end; this.#next += this.#rowsToNextDraw()) {
      if (draws++ === DRAWS_BETWEEN_PAUSES) return false
      this.#positions[Math.floor(this.#random() * this.#size)] = positionAt(stretch, this.#next - this.seen)
    }
    this.seen = end
    return true
  }

  sorted(): Float64Array {
    return this.#positions.subarray(0, Math.min(this.#size, this.seen)).sort()
  }

  #rowsToNextDraw(): number {
    this.#weight *= Math.exp(Math.log(this.#random()) / this.#size)
    return Math.floor(Math.log(this.#random()) / Math.log1p(-this.#weight)) + 1
  }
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
