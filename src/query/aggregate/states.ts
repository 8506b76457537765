// What is kept for each group while its values go by. Every kind can be exported, and merged into another of its kind.
import { byteWidthOf, type DataType, isVariableWidth } from '../../common/data-type.ts'
import { checkOffset } from '../../compute/gather.ts'
import { rowIndices } from '../../compute/sort.ts'
import { BYTES_STATE } from '../../kernels/assembly/aggregate/layout.ts'
import { newBitmap, nullsFrom, setBit } from '../../vectors/bitmap.ts'
import { bytesVector, fixedVector } from '../../vectors/create.ts'
import { viewAs } from '../../vectors/typed-arrays.ts'
import type { AnyFixedVector, Vector } from '../../vectors/vector.ts'
import { type Groups, PairTable } from './grouping.ts'
import type { Address, Workspace } from './kernel.ts'
import type { Input } from './terms.ts'
import { ValueTable } from './value-table.ts'
import {
  type Chunk,
  chunksOf,
  fitsWord,
  isFloating,
  loadBytes,
  loadFixed,
  loadIndices,
  loadNulls,
  loadWords,
} from './words.ts'

/** One array of states, of `width` bytes each, that grows with the groups. */
export abstract class States {
  readonly workspace: Workspace
  readonly width: number
  readonly #block: Address

  constructor(workspace: Workspace, width: number) {
    this.workspace = workspace
    this.width = width
    this.#block = workspace.kernels.newBlock(false)
  }

  abstract add(chunk: Chunk, groups: Groups): void

  /** Adds a chunk of what another's `export` gave. */
  abstract addExported(chunk: Chunk, groups: Groups): void

  /** The states of the groups below `bound`. */
  export(bound: number): Vector[] {
    return [this.at(rowIndices(bound), bound)]
  }

  /** Adds what another's `export` gave. `ids` holds our id for each of its groups. */
  merge([vector]: readonly Vector[], ids: Int32Array, bound: number): void {
    const { workspace } = this
    for (const chunk of chunksOf(vector)) {
      const { start, count } = chunk
      this.addExported(chunk, { ids: workspace.write(workspace.ids, ids, start * 4, (start + count) * 4), bound })
    }
  }

  /** A copy of the states of some groups. */
  at(ids: Int32Array, bound: number): Vector {
    const states = this.workspace.gather(this.address({ bound }), this.width, ids)
    return fixedVector({ kind: 'fixedBinary', byteWidth: this.width }, ids.length, states)
  }

  address({ bound }: Pick<Groups, 'bound'>): Address {
    return this.workspace.kernels.reserve(this.#block, bound * this.width)
  }
}

/** Little-endian signed integers. */
abstract class Integers extends States {
  addExported(chunk: Chunk, groups: Groups): void {
    const values = loadFixed(this.workspace, chunk)
    const width = byteWidthOf(chunk.vector.type)
    this.workspace.kernels.sumWide(this.address(groups), this.width, groups.ids, values, width, chunk.count)
  }
}

export class SlotCounts extends Integers {
  constructor(workspace: Workspace) {
    super(workspace, 8)
  }

  add({ count }: Pick<Chunk, 'count'>, groups: Groups): void {
    this.workspace.kernels.countSlots(this.address(groups), groups.ids, 0, count)
  }
}

/** A column's values are counted as the slots less its nulls, which costs nothing where there are none. */
export class NullCounts extends Integers {
  /** Until a null comes, no group has a state. */
  isEmpty = true

  constructor(workspace: Workspace) {
    super(workspace, 8)
  }

  add(chunk: Chunk, groups: Groups): void {
    const { workspace } = this
    const count = loadNulls(workspace, chunk)
    if (count === 0) return
    this.isEmpty = false
    workspace.kernels.countSlots(this.address(groups), groups.ids, workspace.nulls, count)
  }

  override addExported(chunk: Chunk, groups: Groups): void {
    this.isEmpty = false
    super.addExported(chunk, groups)
  }

  override export(bound: number): Vector[] {
    return super.export(this.isEmpty ? 0 : bound)
  }
}

/** Sums with 64 bits more than their values, so that only the result can overflow. Null slots add their zero. */
export class IntegerSums extends Integers {
  constructor(workspace: Workspace, type: DataType) {
    super(workspace, 8 + (fitsWord(type) ? 8 : byteWidthOf(type)))
  }

  add(chunk: Chunk, groups: Groups): void {
    const { workspace } = this
    const { type } = chunk.vector
    if (!fitsWord(type)) this.addExported(chunk, groups)
    else {
      const words = loadWords(workspace, chunk)
      workspace.kernels.sumIntegers(this.address(groups), groups.ids, words, chunk.count, type.kind === 'uint64')
    }
  }
}

/** Each is a sum and what rounding took from it, so that the order of the values hardly ever shows in the result. */
export class FloatSums extends States {
  constructor(workspace: Workspace) {
    super(workspace, 16)
  }

  add(chunk: Chunk, groups: Groups): void {
    const words = loadWords(this.workspace, chunk)
    this.workspace.kernels.sumDoubles(this.address(groups), groups.ids, groups.bound, words, chunk.count)
  }

  addExported(chunk: Chunk, groups: Groups): void {
    this.workspace.kernels.mergeDoubles(this.address(groups), groups.ids, loadFixed(this.workspace, chunk), chunk.count)
  }
}

/** The least or the greatest word, with the bits of `flip` turned over. */
export class ExtremeWords extends States {
  readonly flip: bigint

  constructor(workspace: Workspace, type: DataType, isLeast: boolean) {
    super(workspace, 8)
    const signBit = type.kind === 'uint64' ? 0n : -(2n ** 63n)
    this.flip = isLeast ? ~signBit : signBit
  }

  add(chunk: Chunk, groups: Groups): void {
    const { workspace, flip } = this
    const { kernels } = workspace
    const words = loadWords(workspace, chunk)
    if (isFloating(chunk.vector.type)) kernels.orderDoubles(words, chunk.count)
    if (chunk.vector.validity) kernels.setWords(words, workspace.nulls, loadNulls(workspace, chunk), flip)
    kernels.keepGreatest(this.address(groups), groups.ids, words, chunk.count, flip)
  }

  addExported(chunk: Chunk, groups: Groups): void {
    const { workspace } = this
    workspace.kernels.keepGreatest(this.address(groups), groups.ids, loadWords(workspace, chunk), chunk.count, 0n)
  }
}

/** The least or the greatest value of a type that fits no word. `at` gives the values themselves. */
export class ExtremeBytes extends States {
  readonly #type: DataType
  readonly #sign: number
  readonly #indices: Address
  /** The offsets and then the data of `#dictionary`. */
  readonly #entries: Address
  #dictionary: Vector | undefined

  constructor(workspace: Workspace, type: DataType, isLeast: boolean) {
    super(workspace, BYTES_STATE)
    this.#type = type
    this.#sign = isLeast ? -1 : 1
    this.#indices = workspace.newIds()
    this.#entries = workspace.kernels.newBlock(true)
  }

  add(chunk: Chunk, groups: Groups): void {
    const { workspace } = this
    const { kernels } = workspace
    const { vector, count, picks } = chunk
    const indices = this.#indices
    const nullCount = loadNulls(workspace, chunk)
    let { offsets } = workspace
    let data: Address
    if (vector.kind === 'dictionary') {
      const dictionary = vector.dictionary as Extract<Vector, { kind: 'binary' }>
      offsets = kernels.reserve(this.#entries, dictionary.offsets.byteLength + dictionary.data.length)
      data = offsets + dictionary.offsets.byteLength
      if (dictionary !== this.#dictionary) {
        workspace.write(offsets, dictionary.offsets)
        workspace.write(data, dictionary.data)
        this.#dictionary = dictionary
      }
      loadIndices(workspace, chunk, indices)
    } else {
      data = loadBytes(workspace, chunk)
      kernels.gather(picks?.address ?? workspace.everySlot, 4, workspace.everySlot, count, indices)
    }
    kernels.setIds(indices, workspace.nulls, nullCount, -1)
    const areDecimals = this.#type.kind === 'decimal'
    kernels.keepExtremeBytes(this.address(groups), groups.ids, data, offsets, indices, count, this.#sign, areDecimals)
  }

  addExported(chunk: Chunk, groups: Groups): void {
    this.add(chunk, groups)
  }

  override at(ids: Int32Array, bound: number): Vector {
    const { length } = ids
    const type = this.#type
    const states = viewAs(Uint32Array, (super.at(ids, bound) as AnyFixedVector).values)
    const stride = BYTES_STATE / 4
    const offsets = new Int32Array(length + 1)
    for (let i = 0; i < length; i++) {
      const end = offsets[i] + (byteWidthOf(type) || states[i * stride + 1])
      checkOffset(end)
      offsets[i + 1] = end
    }
    const data = new Uint8Array(offsets[length])
    const validity = newBitmap(length)
    for (let i = 0; i < length; i++) {
      if (states[i * stride] === 0) continue
      setBit(validity, i)
      data.set(this.workspace.view(states[i * stride], states[i * stride + 1]), offsets[i])
    }
    const nulls = nullsFrom(validity, length)
    return isVariableWidth(type) ? bytesVector(type, offsets, data, nulls) : fixedVector(type, length, data, nulls)
  }
}

/** Keeps each distinct pair of a group and a value. `at` counts them. */
export class DistinctCounts extends States {
  readonly #values: ValueTable
  readonly #pairs: PairTable
  readonly #ids: Address

  constructor(workspace: Workspace, input: Input) {
    super(workspace, 8)
    this.#values = new ValueTable(workspace, { text: '', input, type: input.type })
    this.#pairs = new PairTable(workspace, true)
    this.#ids = workspace.newIds()
  }

  add(chunk: Chunk, groups: Groups, isStored = false): void {
    this.#values.intern(chunk, this.#ids, isStored)
    this.#pairs.intern(groups, this.#ids, this.#values.bound, chunk.count, this.#ids)
  }

  addExported(chunk: Chunk, groups: Groups): void {
    this.add(chunk, groups, true)
  }

  /** The value and the group of each pair. */
  override export(): Vector[] {
    const { groups, values } = this.#pairs.partsAt(rowIndices(this.#pairs.bound).subarray(1))
    return [this.#values.storedAt(values), fixedVector({ kind: 'int32' }, groups.length, groups)]
  }

  override merge([values, groups]: readonly Vector[], ids: Int32Array, bound: number): void {
    const ours = groups.as('int32').values.map(group => ids[group])
    super.merge([values], ours, bound)
  }

  override at(ids: Int32Array, bound: number): Vector {
    const states = this.address({ bound })
    this.workspace.view(states, bound * this.width).fill(0)
    this.workspace.kernels.countPairs(states, this.#pairs.address, this.#pairs.bound)
    return super.at(ids, bound)
  }
}
