// Addresses the rows of a provider by position, and lists the partitions that hold them.

import { ParquetError } from '../../common/errors.ts'
import { FOOTERS_AT_ONCE } from '../../scan/members.ts'
import { phasesOf, type ScanPlan } from '../../scan/plan.ts'
import type { Member, Partition, Provider } from '../../scan/provider.ts'
import { judgeUnder } from '../../scan/prune.ts'
import type { RunScope } from '../../scan/run-scope.ts'
import { viewAs } from '../../vectors/typed-arrays.ts'
import type { AnyFixedVector, Vector } from '../../vectors/vector.ts'

/** A partition and its place in the provider. */
export interface Part {
  readonly member: Member
  readonly partition: Partition
  /** The position of the partition's first row. */
  readonly start: number
}

/**
 * A row's position is its member's index times this stride, plus the number of rows before it in the member. So
 * positions ascend in file order, and finding one needs no other member's footer.
 */
export function strideOf({ members }: Provider): number {
  return 2 ** (52 - (32 - Math.clz32(members.length)))
}

/** The partitions of the members at `indices`, ready for reading the plan's fields, a wave of footers at a time. */
export async function* wavesOfParts(
  plan: ScanPlan,
  indices: Iterable<number>,
  scope: RunScope,
): AsyncGenerator<Part[]> {
  const all = [...indices]
  for (let at = 0; at < all.length; at += FOOTERS_AT_ONCE) {
    const wave = all.slice(at, at + FOOTERS_AT_ONCE)
    yield (await Promise.all(wave.map(index => partsOfMember(plan, index, scope)))).flat()
    await scope.yieldIfBusy()
  }
}

/** The partitions of the members at `indices`. A member that the plan's filter rules out is not opened. */
export async function listParts(plan: ScanPlan, indices: Iterable<number>, scope: RunScope): Promise<Part[]> {
  const waves: Part[][] = []
  for await (const wave of wavesOfParts(plan, indices, scope)) waves.push(wave)
  return waves.flat()
}

async function partsOfMember(plan: ScanPlan, index: number, scope: RunScope): Promise<Part[]> {
  const member = plan.provider.members[index]
  if ((await judgeUnder(plan, plan.filter, member)) === 'none') return []
  const stride = strideOf(plan.provider)
  const parts: Part[] = []
  let rows = 0
  for (const partition of await member.partitions(scope)) {
    if (partition.unlock) await partition.unlock(phasesOf(plan, plan.filter).all)
    parts.push({ member, partition, start: index * stride + rows })
    rows += partition.numRows
  }
  if (rows <= stride) return parts
  throw new ParquetError('LIMIT', `The file claims ${rows} rows, and a query can address ${stride}`, {
    file: member.name,
  })
}

/** Rows that follow one another in file order, among those that a query considers. */
export interface Stretch {
  readonly count: number
  /** The position of the first row, if the rows are neighbours, or else those of all. */
  readonly positions: number | Float64Array
}

export function positionAt({ positions }: Stretch, row: number): number {
  return typeof positions === 'number' ? positions + row : positions[row]
}

/** All rows of the provider, as a stretch for each member. A footer is read only if nothing else gives the count. */
export async function* memberStretches({ provider }: ScanPlan, scope: RunScope): AsyncGenerator<Stretch> {
  const { members } = provider
  const stride = strideOf(provider)
  const countOf = async (member: Member): Promise<number> =>
    member.numRows ?? (await member.partitions(scope)).reduce((rows, { numRows }) => rows + numRows, 0)
  for (let at = 0; at < members.length; ) {
    // The first footer is read on opening, and its file may hold every row that is wanted.
    const wave = members.slice(at, at + (at > 0 && members[at].remote ? FOOTERS_AT_ONCE : 1))
    for (const count of await Promise.all(wave.map(countOf))) yield { count, positions: at++ * stride }
    await scope.yieldIfBusy()
  }
}

/** The positions of a partition's rows, from the vector that the option `rowNumber` gives for them. */
export function positionsOf({ partition, start }: Part, rowNumbers: Vector): Float64Array {
  const { firstRow, deleted } = partition
  const halves = viewAs(Uint32Array, (rowNumbers as AnyFixedVector).values)
  const positions = new Float64Array(rowNumbers.length)
  for (let i = 0; i < positions.length; i++) {
    const row = halves[2 * i] + halves[2 * i + 1] * 2 ** 32 - firstRow
    positions[i] = start + (deleted ? deleted.liveBefore(row) : row)
  }
  return positions
}

/** How many of the ascending `values` are below `value`. */
export function countBelow(values: ArrayLike<number>, value: number): number {
  let low = 0
  for (let high = values.length; low < high; ) {
    const middle = (low + high) >>> 1
    if (values[middle] < value) low = middle + 1
    else high = middle
  }
  return low
}
