import { viewAs } from '../../vectors/typed-arrays.ts'
import type { Key } from './bind.ts'
import type { Address, Workspace } from './kernel.ts'
import { ValueTable } from './value-table.ts'
import type { Chunk } from './words.ts'

/** The groups of a chunk's slots. */
export interface Groups {
  /** The id of each slot's group, or the address 0 where all slots are in group 0. */
  readonly ids: Address
  /** One more than the greatest id so far. */
  readonly bound: number
}

export const ONE_GROUP: Groups = { ids: 0, bound: 1 }

/** Gives each distinct pair of a group and a value's id an id of its own, from 1. */
export class PairTable {
  readonly #workspace: Workspace
  readonly #table: Address

  /** A set takes less memory, and `intern` then writes no ids. */
  constructor(workspace: Workspace, isSet: boolean) {
    this.#workspace = workspace
    this.#table = workspace.kernels.newWordTable(isSet)
  }

  /** One more than the greatest id. */
  get bound(): number {
    return this.#workspace.kernels.wordCount(this.#table)
  }

  /** For each id, that of its value and then that of its group, as 32-bit integers. */
  get address(): Address {
    return this.#workspace.kernels.wordKeys(this.#table)
  }

  intern(groups: Groups, values: Address, valueBound: number, count: number, ids: Address): void {
    const { kernels, words, zeros } = this.#workspace
    kernels.internPairs(this.#table, groups.ids || zeros, groups.bound, values, valueBound, count, words, ids)
  }

  /** The two parts of the pairs that have these ids. */
  partsAt(ids: Int32Array): { groups: Int32Array; values: Int32Array } {
    const pairs = viewAs(Int32Array, this.#workspace.view(this.address, this.bound * 8))
    return partsOfPairs(pairs, ids)
  }
}

function partsOfPairs(pairs: Int32Array, ids: Int32Array): { groups: Int32Array; values: Int32Array } {
  const groups = new Int32Array(ids.length)
  const values = new Int32Array(ids.length)
  for (let i = 0; i < ids.length; i++) {
    values[i] = pairs[ids[i] * 2]
    groups[i] = pairs[ids[i] * 2 + 1]
  }
  return { groups, values }
}

/**
 * Divides groups by one more key. The first key's ids are its groups; each later one pairs its ids with the groups so
 * far. So a key outside a list is looked up once for the list, not once for each item.
 */
export class Grouping {
  readonly values: ValueTable
  readonly #pairs: PairTable | undefined
  readonly #ids: Address

  constructor(workspace: Workspace, key: Key, isFirst: boolean) {
    this.values = new ValueTable(workspace, key)
    this.#pairs = isFirst ? undefined : new PairTable(workspace, false)
    this.#ids = workspace.newIds()
  }

  /** One more than the greatest id. */
  get bound(): number {
    return (this.#pairs ?? this.values).bound
  }

  /** The result lasts until the next call. `isStored` is for keys in the stored form of another's `values`. */
  divide(groups: Groups, chunk: Chunk, isStored = false): Groups {
    const ids = this.#ids
    this.values.intern(chunk, ids, isStored)
    this.#pairs?.intern(groups, ids, this.values.bound, chunk.count, ids)
    return { ids, bound: this.bound }
  }

  /** For some groups: those that they were divided from, and the ids of their keys in `values`. */
  partsAt(ids: Int32Array): { groups: Int32Array; values: Int32Array } {
    return this.#pairs?.partsAt(ids) ?? { groups: ids, values: ids }
  }
}
