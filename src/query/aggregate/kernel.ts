// The aggregation kernels, and the buffers through which one aggregation's chunks reach them.
import { ParquetError } from '../../common/errors.ts'
import { formatBytes } from '../../common/quantities.ts'
import { CHUNK, DECIMAL_TOO_LARGE, OVER_LIMIT } from '../../kernels/assembly/aggregate/layout.ts'
import { wasm } from '../../kernels/generated/aggregate.ts'
import { instantiate } from '../../kernels/instantiate.ts'
import { RecycledBuffers } from '../recycled-buffers.ts'

/** A position in the kernels' memory. One that a kernel returns is signed, and needs `>>> 0` to index an array. */
export type Address = number

/** The exports of src/kernels/assembly/aggregate, where each is described. */
export interface Kernels {
  readonly memory: WebAssembly.Memory
  reset(maxBytes: number, random: number): void
  allocate(size: number): Address
  newBlock(isScratch: boolean): Address
  reserve(block: Address, size: number): Address

  findBits(bitmap: Address, firstBit: number, count: number, areSet: boolean, positions: Address): number
  findPickedNulls(bitmap: Address, firstBit: number, picks: Address, count: number, positions: Address): number
  gather(source: Address, width: number, indices: Address, count: number, target: Address): void
  setIds(ids: Address, positions: Address, count: number, id: number): void
  setWords(words: Address, positions: Address, count: number, word: bigint): void
  firstOtherWord(words: Address, positions: Address, count: number): bigint
  sequence(target: Address, count: number, step: number): void
  translate(indices: Address, count: number, translation: Address): void
  repeatIds(ids: Address, offsets: Address, list: number, first: number, last: number, target: Address): number

  widen(form: number, source: Address, firstBit: number, count: number, words: Address): void
  toDoubles(words: Address, count: number, isUnsigned: boolean, scale: number): void
  doubleKeys(words: Address, count: number): void
  binDoubles(words: Address, count: number, width: number): void
  orderDoubles(words: Address, count: number): void
  floorDivide(words: Address, count: number, isUnsigned: boolean, divisor: bigint): void
  toMonths(words: Address, count: number): void

  newWordTable(isSet: boolean): Address
  wordCount(table: Address): number
  wordKeys(table: Address): Address
  internWords(table: Address, words: Address, count: number, ids: Address): void
  internPairs(
    table: Address,
    firsts: Address,
    firstBound: number,
    seconds: Address,
    secondBound: number,
    count: number,
    words: Address,
    ids: Address,
  ): void
  newBytesTable(): Address
  bytesCount(table: Address): number
  bytesOffsets(table: Address): Address
  bytesData(table: Address): Address
  newShortBytes(table: Address): Address
  internShortBytes(cache: Address, data: Address, offsets: Address, indices: Address, count: number, ids: Address): void

  countSlots(states: Address, groups: Address, positions: Address, count: number): void
  countPairs(states: Address, pairs: Address, bound: number): void
  sumIntegers(states: Address, groups: Address, words: Address, count: number, isUnsigned: boolean): void
  sumWide(states: Address, stateWidth: number, groups: Address, values: Address, width: number, count: number): void
  sumDoubles(states: Address, groups: Address, bound: number, words: Address, count: number): void
  mergeDoubles(states: Address, groups: Address, others: Address, count: number): void
  keepGreatest(states: Address, groups: Address, words: Address, count: number, flip: bigint): void
  keepExtremeBytes(
    states: Address,
    groups: Address,
    data: Address,
    offsets: Address,
    indices: Address,
    count: number,
    sign: number,
    areDecimals: boolean,
  ): void
}

/** WebAssembly memory never shrinks, so an instance that has grown past this is left to the garbage collector. */
const RETIREMENT = 2 ** 26

/** An instance that has finished. Using it again saves touching fresh memory, which costs more than most queries. */
let idle: { deref(): Workspace | undefined } | undefined

/** One instance of the kernels, for one aggregation at a time. */
export class Workspace {
  readonly kernels = instantiate<Kernels>(wasm, { memory: { fail: (fault: number) => this.#fail(fault) } })
  readonly batchBuffers = new RecycledBuffers()
  /** Buffers for one chunk, whose contents last for one step. */
  words!: Address
  ids!: Address
  offsets!: Address
  nulls!: Address
  /** Ids that are all 0. */
  zeros!: Address
  /** The indices 0, 1, 2 and so on. */
  everySlot!: Address
  #input!: Address
  #bytes = new Uint8Array(0)
  #maxBytes = 0

  /** A workspace whose tables and states may take `maxBytes`. */
  static acquire(maxBytes: number): Workspace {
    const workspace = idle?.deref() ?? new Workspace()
    idle = undefined
    const { kernels } = workspace
    kernels.reset(maxBytes, Math.random())
    workspace.batchBuffers.recycle()
    workspace.#maxBytes = maxBytes
    workspace.#input = kernels.newBlock(true)
    workspace.words = kernels.allocate(CHUNK * 8)
    workspace.ids = workspace.newIds()
    workspace.offsets = workspace.newIds()
    workspace.nulls = workspace.newIds()
    workspace.zeros = workspace.newIds()
    kernels.sequence(workspace.zeros, CHUNK, 0)
    workspace.everySlot = workspace.newIds()
    kernels.sequence(workspace.everySlot, CHUNK, 1)
    return workspace
  }

  /** Ends its use. A workspace that is never released is freed by the garbage collector. */
  release(): void {
    idle = this.#memory().length <= RETIREMENT ? { deref: () => this } : new WeakRef(this)
  }

  /** A buffer for a chunk's ids or offsets. */
  newIds(): Address {
    return this.kernels.allocate((CHUNK + 1) * 4)
  }

  /** A view that is valid until the next kernel call. */
  view(address: Address, length: number): Uint8Array<ArrayBuffer> {
    return this.#memory().subarray(address >>> 0, (address >>> 0) + length)
  }

  /** Copies an array's bytes from `start` up to `end` to `address`, and returns that. */
  write(address: Address, array: ArrayBufferView, start = 0, end = array.byteLength): Address {
    this.#memory().set(new Uint8Array(array.buffer, array.byteOffset + start, end - start), address >>> 0)
    return address
  }

  /** Copies bytes to a buffer that holds them until the next call. */
  load(array: ArrayBufferView, start: number, end: number): Address {
    return this.write(this.input(end - start), array, start, end)
  }

  /** The buffer of `load`, with room for `size` bytes. */
  input(size: number): Address {
    return this.kernels.reserve(this.#input, size)
  }

  /** The whole memory, valid until the next kernel call. */
  int32s(): Int32Array {
    return new Int32Array(this.#memory().buffer)
  }

  /** A copy of the values at `ids` of an array whose values have `width` bytes, a multiple of 4. */
  gather(address: Address, width: number, ids: Int32Array): Uint8Array {
    const values = new Uint8Array(ids.length * width)
    const target = this.input(Math.min(ids.length, CHUNK) * width)
    for (let start = 0; start < ids.length; start += CHUNK) {
      const count = Math.min(CHUNK, ids.length - start)
      this.kernels.gather(address, width, this.write(this.ids, ids, start * 4, (start + count) * 4), count, target)
      values.set(this.view(target, count * width), start * width)
    }
    return values
  }

  /** Growing the memory leaves the old view empty. */
  #memory(): Uint8Array<ArrayBuffer> {
    if (this.#bytes.length === 0) this.#bytes = new Uint8Array(this.kernels.memory.buffer)
    return this.#bytes
  }

  #fail(fault: number): never {
    if (fault === DECIMAL_TOO_LARGE) throw new ParquetError('CORRUPT', 'A decimal has more digits than its precision')
    const advice = 'Filter the rows, or use fewer or coarser keys'
    throw new ParquetError(
      'LIMIT',
      fault === OVER_LIMIT
        ? `The groups and distinct values take more than the ${formatBytes(this.#maxBytes)} set by limits.queryBytes. ${advice}, or raise the limit`
        : `The groups and distinct values do not fit in WebAssembly memory. ${advice}`,
    )
  }
}
