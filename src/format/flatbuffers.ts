// Reads FlatBuffers, the encoding of Arrow's metadata, with every position checked. A table is given by its position,
// and a member by its slot.
import { corrupt } from '../common/errors.ts'

/**
 * Bounds the work of a walk, for each byte of input. It is above 1 because writers may share strings between tables.
 */
const VISITS_PER_BYTE = 16

export class FlatBufferReader {
  readonly #view: DataView
  #budget: number

  constructor(bytes: Uint8Array) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    this.#budget = bytes.length * VISITS_PER_BYTE
  }

  /** Checks that `size` bytes lie at `at`, and returns `at`. */
  #visit(at: number, size: number): number {
    this.#budget -= size
    if (at < 0 || size < 0 || at + size > this.#view.byteLength || this.#budget < 0) throw damaged()
    return at
  }

  #int32(at: number): number {
    return this.#view.getInt32(this.#visit(at, 4), true)
  }

  follow(at: number): number {
    return at + this.#int32(at)
  }

  /** Where a table's member is stored; undefined if it is absent. */
  member(table: number, slot: number): number | undefined {
    const vtable = table - this.#int32(table)
    const entry = 4 + slot * 2
    if (entry >= this.#view.getInt16(this.#visit(vtable, 2), true)) return undefined
    const offset = this.#view.getInt16(this.#visit(vtable + entry, 2), true)
    return offset === 0 ? undefined : table + offset
  }

  byte(table: number, slot: number): number {
    const at = this.member(table, slot)
    return at === undefined ? 0 : this.#view.getUint8(this.#visit(at, 1))
  }

  int16(table: number, slot: number, absent: number): number {
    const at = this.member(table, slot)
    return at === undefined ? absent : this.#view.getInt16(this.#visit(at, 2), true)
  }

  int64(table: number, slot: number): number {
    const at = this.member(table, slot)
    return at === undefined ? 0 : this.int64At(at)
  }

  int64At(at: number): number {
    return Number(this.#view.getBigInt64(this.#visit(at, 8), true))
  }

  table(table: number, slot: number): number {
    const at = this.member(table, slot)
    if (at === undefined) throw damaged()
    return this.follow(at)
  }

  /** Checks a vector of `width`-byte items, or a string, and calls `each` with the position of every item. */
  vector(table: number, slot: number, width: number, each?: (at: number) => void): void {
    const at = this.member(table, slot)
    if (at === undefined) return
    const start = this.follow(at)
    const count = this.#int32(start)
    this.#visit(start + 4, count * width)
    if (each) for (let i = 0; i < count; i++) each(start + 4 + i * width)
  }

  tables(table: number, slot: number, each: (table: number) => void): void {
    this.vector(table, slot, 4, at => each(this.follow(at)))
  }
}

export function damaged(): Error {
  return corrupt('The Arrow IPC metadata is damaged')
}
