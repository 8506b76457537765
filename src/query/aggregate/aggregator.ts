import { pathKey } from '../../common/field-path.ts'
import { rowIndices, type SortColumn, sortIndices } from '../../compute/sort.ts'
import { take } from '../../compute/take.ts'
import { CHUNK } from '../../kernels/assembly/aggregate/layout.ts'
import type { MaskedBatch } from '../../scan/partition-scan.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import type { Batch } from '../../vectors/batch.ts'
import { fixedVector } from '../../vectors/create.ts'
import { viewAs } from '../../vectors/typed-arrays.ts'
import type { ListVector, Vector } from '../../vectors/vector.ts'
import type { Aggregation, Value } from './bind.ts'
import { Grouping, type Groups, ONE_GROUP } from './grouping.ts'
import { type Address, Workspace } from './kernel.ts'
import { asInt64, countVector, extremeVector, numbersOf, sumVector } from './results.ts'
import {
  DistinctCounts,
  ExtremeBytes,
  ExtremeWords,
  FloatSums,
  IntegerSums,
  NullCounts,
  SlotCounts,
  type States,
} from './states.ts'
import type { Input } from './terms.ts'
import { ownersOf, repeated, vectorAt } from './unnest.ts'
import type { ValueTable } from './value-table.ts'
import { type Chunk, chunksOf, fitsWord, isFloating } from './words.ts'

/** The groups of some of the rows, in a form that only `merge` reads. */
export type PartialGroups = readonly (readonly Vector[])[]

/** What statistics say of some rows that all fall in one group. Each vector has one slot. */
export interface Summary {
  readonly keys: readonly Vector[]
  /** Rows, or items of the innermost list. */
  readonly slots: number
  /** For each of the aggregation's values, the nulls of its column and, for `min` or `max`, the answer. */
  readonly values: readonly { readonly nulls: number; readonly extreme?: Vector }[]
}

/** A column that values are computed from. Terms that need the same states, as sum and avg do, share them. */
interface Source {
  readonly input: Input
  readonly states: Map<string, States>
}

type Slots = Omit<Chunk, 'vector'>

/** One batch's vectors. */
interface Columns {
  readonly offsets: readonly Int32Array[]
  readonly keys: readonly Vector[]
  readonly sources: readonly Vector[]
}

/**
 * Holds the groups of the batches that it is given. Some ids belong to no group, such as that of null before a null
 * has come, or of a row whose list is empty. Those have counted no slots, and are left out of the result.
 */
export class Aggregator {
  readonly #aggregation: Aggregation
  readonly #workspace: Workspace
  /** Outermost first. `key` is the position among the aggregation's keys. */
  readonly #groupings: readonly { key: number; level: number; grouping: Grouping }[]
  readonly #slots: SlotCounts
  readonly #sources: readonly Source[]
  /** For each value. */
  readonly #states: readonly { nulls?: NullCounts; own?: States }[]
  /** For each level of lists, buffers for a chunk's offsets and for the groups of its items. */
  readonly #levels: readonly { offsets: Address; ids: Address }[]
  readonly #picks: Address

  constructor(aggregation: Aggregation, maxBytes: number) {
    const workspace = Workspace.acquire(maxBytes)
    const { keys, values, lists } = aggregation
    this.#aggregation = aggregation
    this.#workspace = workspace
    this.#groupings = keys
      .map(({ input }, key) => ({ key, level: input.lists.length }))
      .sort((a, b) => a.level - b.level)
      .map(({ key, level }, i) => ({ key, level, grouping: new Grouping(workspace, keys[key], i === 0) }))
    this.#picks = workspace.newIds()
    this.#slots = new SlotCounts(workspace)
    const sources = new Map<string, Source>()
    this.#states = values.map(value => this.#statesFor(value, sources))
    this.#sources = [...sources.values()]
    this.#levels = lists.map(() => ({ offsets: workspace.newIds(), ids: workspace.newIds() }))
  }

  #statesFor({ op, input }: Value, sources: Map<string, Source>): { nulls?: NullCounts; own?: States } {
    if (!input) return {}
    const workspace = this.#workspace
    const { type } = input
    const source: Source = sources.get(pathKey(input.path)) ?? { input, states: new Map() }
    sources.set(pathKey(input.path), source)
    const { states } = source
    const shared = <Kind extends States>(name: string, make: () => Kind): Kind => {
      if (!states.has(name)) states.set(name, make())
      return states.get(name) as Kind
    }
    if (op === 'countDistinct') return { own: shared(op, () => new DistinctCounts(workspace, input)) }
    const nulls = shared('nulls', () => new NullCounts(workspace))
    if (op === 'count') return { nulls }
    if (op === 'sum' || op === 'avg') {
      return {
        nulls,
        own: shared<States>('sum', () =>
          isFloating(type) ? new FloatSums(workspace) : new IntegerSums(workspace, type),
        ),
      }
    }
    const Extremes = fitsWord(type) ? ExtremeWords : ExtremeBytes
    return { nulls, own: shared<States>(op, () => new Extremes(workspace, type, op === 'min')) }
  }

  get #bound(): number {
    return this.#groupings.at(-1)?.grouping.bound ?? 1
  }

  get #allStates(): States[] {
    return [this.#slots, ...this.#sources.flatMap(({ states }) => [...states.values()])]
  }

  /** The plan, with its batches in buffers that `add` takes back. Each must be added before the next is read. */
  lendingTo<Plan extends ScanPlan>(plan: Plan): Plan {
    return { ...plan, read: { ...plan.read, lend: this.#workspace.batchBuffers.lend } }
  }

  /** A MaskedBatch is taken only where the aggregation has no lists. */
  add(given: Batch | MaskedBatch): void {
    const { batch, mask } = 'mask' in given ? given : { batch: given, mask: undefined }
    const { lists, keys } = this.#aggregation
    const workspace = this.#workspace
    const columns: Columns = {
      offsets: lists.map(path => (vectorAt(batch, path) as ListVector).offsets),
      keys: keys.map(({ input }) => vectorAt(batch, input.path)),
      sources: this.#sources.map(({ input }) => vectorAt(batch, input.path)),
    }
    for (let start = 0; start < batch.numRows; start += CHUNK) {
      const span = Math.min(CHUNK, batch.numRows - start)
      const bits = mask && workspace.load(mask, start >>> 3, (start + span + 7) >>> 3)
      const count = bits ? workspace.kernels.findBits(bits, 0, span, true, this.#picks) : span
      const picks = count < span ? { address: this.#picks, span } : undefined
      if (count > 0) this.#addChunk(columns, 0, { start, count, picks }, ONE_GROUP)
    }
    workspace.batchBuffers.recycle()
  }

  /** Divides slots of one level by that level's keys, and goes on to their items, or at the last level to the values. */
  #addChunk(columns: Columns, level: number, slots: Slots, groups: Groups): void {
    const { start, count, picks } = slots
    for (const { key, level: keyLevel, grouping } of this.#groupings) {
      if (keyLevel === level) groups = grouping.divide(groups, { vector: columns.keys[key], start, count, picks })
    }
    if (level === this.#levels.length) {
      this.#addValues(columns, slots, groups)
      return
    }
    const workspace = this.#workspace
    const offsets = columns.offsets[level]
    const buffers = this.#levels[level]
    const end = offsets[start + count]
    if (groups.ids) workspace.write(buffers.offsets, offsets, start * 4, (start + count + 1) * 4)
    const items = groups.ids ? { ids: buffers.ids, bound: groups.bound } : groups
    for (let first = offsets[start], list = 0; first < end; first += CHUNK) {
      const last = Math.min(first + CHUNK, end)
      if (groups.ids) list = workspace.kernels.repeatIds(groups.ids, buffers.offsets, list, first, last, buffers.ids)
      this.#addChunk(columns, level + 1, { start: first, count: last - first }, items)
    }
  }

  #addValues({ offsets, sources }: Columns, { start, count, picks }: Slots, groups: Groups): void {
    this.#slots.add({ count }, groups)
    for (let i = 0; i < sources.length; i++) {
      const { input, states } = this.#sources[i]
      const level = input.lists.length
      const chunk =
        level === offsets.length
          ? { vector: sources[i], start, count, picks }
          : { vector: repeated(sources[i], ownersOf(offsets.slice(level), start, count)), start: 0, count }
      for (const each of states.values()) each.add(chunk, groups)
    }
  }

  addSummary({ keys, slots, values }: Summary): void {
    const chunk = (vector: Vector) => ({ vector, start: 0, count: 1 })
    const groups = this.#groupings.reduce(
      (outer, { key, grouping }) => grouping.divide(outer, chunk(keys[key])),
      ONE_GROUP,
    )
    this.#slots.addExported(chunk(countVector([slots])), groups)
    const counted = new Set<States>()
    for (const [i, { nulls, own }] of this.#states.entries()) {
      const { extreme } = values[i]
      if (extreme) own?.add(chunk(extreme), groups)
      if (!nulls || counted.has(nulls)) continue
      nulls.addExported(chunk(countVector([values[i].nulls])), groups)
      counted.add(nulls)
    }
  }

  export(): PartialGroups {
    const bound = this.#bound
    const keys = this.#aggregation.keys.map((_, index) => {
      const { table, ids } = this.#keyOf(index, rowIndices(bound))
      return table.storedAt(ids)
    })
    return [keys, ...this.#allStates.map(states => states.export(bound))]
  }

  /** Adds the groups that an aggregator of the same aggregation has exported. */
  merge([keys, ...exported]: PartialGroups): void {
    const ids = new Int32Array(exported[0][0].length)
    for (const { start, count } of keys.length > 0 ? chunksOf(keys[0]) : []) {
      let groups = ONE_GROUP
      for (const { key, grouping } of this.#groupings)
        groups = grouping.divide(groups, { vector: keys[key], start, count }, true)
      ids.set(viewAs(Int32Array, this.#workspace.view(groups.ids, count * 4)), start)
    }
    for (const [i, states] of this.#allStates.entries()) states.merge(exported[i], ids, this.#bound)
  }

  /** The ids of the result's groups, in no particular order. */
  groups(): Int32Array {
    const bound = this.#bound
    if (this.#groupings.length === 0) return Int32Array.of(0)
    return countedIds(viewAs(Int32Array, this.#workspace.view(this.#slots.address({ bound }), bound * 8)))
  }

  /** One column of the result, for these groups. */
  column(index: number, ids: Int32Array): Vector {
    const { keys, values } = this.#aggregation
    if (index < keys.length) {
      const key = this.#keyOf(index, ids)
      return key.table.valuesAt(key.ids)
    }
    const bound = this.#bound
    const value = values[index - keys.length]
    const { nulls, own } = this.#states[index - keys.length]
    const states = own?.at(ids, bound) as Vector
    if (own instanceof DistinctCounts) return asInt64(states)
    if (!own && (!nulls || nulls.isEmpty)) return asInt64(this.#slots.at(ids, bound))
    if (own instanceof ExtremeBytes) return states
    const counts = numbersOf(this.#slots.at(ids, bound))
    if (nulls && !nulls.isEmpty) {
      const nullCounts = numbersOf(nulls.at(ids, bound))
      for (let i = 0; i < counts.length; i++) counts[i] -= nullCounts[i]
    }
    if (own instanceof ExtremeWords) return extremeVector(value.type, states, own.flip, counts)
    return own ? sumVector(value, (value.input as Input).type, states, counts) : countVector(counts)
  }

  /** A column that puts these groups in the order that one of the result's does. */
  sortColumn(index: number, order: Omit<SortColumn, 'vector'>, ids: Int32Array): SortColumn {
    const key = index < this.#groupings.length ? this.#keyOf(index, ids) : undefined
    if (!key || 2 * key.table.bound > ids.length) return { ...order, vector: this.column(index, ids) }
    // Where groups share their keys, the distinct ones are sorted, and each group goes by its key's rank.
    const { bound } = key.table
    const sorted = sortIndices([{ ...order, vector: key.table.valuesAt(rowIndices(bound)) }], bound)
    const ranks = new Int32Array(bound)
    for (let rank = 0; rank < bound; rank++) ranks[sorted[rank]] = rank
    const vector = take(fixedVector({ kind: 'int32' }, bound, ranks), key.ids)
    return { vector, descending: false, nullsFirst: false }
  }

  /** The table of one of the keys, and the ids that these groups' values have in it. */
  #keyOf(index: number, groups: Int32Array): { table: ValueTable; ids: Int32Array } {
    for (let level = this.#groupings.length - 1; ; level--) {
      const { key, grouping } = this.#groupings[level]
      const parts = grouping.partsAt(groups)
      if (key === index) return { table: grouping.values, ids: parts.values }
      groups = parts.groups
    }
  }

  /** Ends its use. What it has returned stays valid. */
  release(): void {
    this.#workspace.release()
  }
}

/** The ids whose count, in two halves, is not zero. */
function countedIds(counts: Int32Array): Int32Array {
  const ids = new Int32Array(counts.length / 2)
  let length = 0
  for (let id = 0; id < ids.length; id++) if (counts[id * 2] | counts[id * 2 + 1]) ids[length++] = id
  return ids.subarray(0, length)
}
