import { corrupt } from '../common/errors.ts'
import { memberName } from '../common/parquet-enums.ts'

// Wire types of the compact protocol. 0 ends a struct.
const TRUE = 1
const FALSE = 2
const BYTE = 3
const I16 = 4
const I64 = 6
const DOUBLE = 7
const BINARY = 8
const LIST = 9
const SET = 10
const MAP = 11
const STRUCT = 12
const UUID = 13

/** The deepest nesting that is skipped. Parquet's own structs nest 7 deep. */
const MAX_DEPTH = 64
const NO_BYTES = /* @__PURE__ */ new Uint8Array(0)
const utf8 = /* @__PURE__ */ new TextDecoder('utf-8', { ignoreBOM: true })

/**
 * A cursor over Thrift's compact protocol. A struct is read with
 *
 *     for (let id = reader.field(0); reader.type; id = reader.field(id)) ...
 *
 * taking or skipping one value per turn. A value of another wire type than the one asked for is skipped and reads as
 * undefined, as Thrift prescribes: vendors have reused field ids.
 */
export class ThriftReader {
  readonly bytes: Uint8Array
  at: number
  /** Wire type of the value at the cursor; 0 at the end of a struct. */
  type = STRUCT
  /** Set when a read failed for want of bytes, so that more of them might have helped. */
  exhausted = false
  readonly #subject: string

  /** `subject` opens every error message, as in "The footer". */
  constructor(bytes: Uint8Array, at: number, subject: string) {
    this.bytes = bytes
    this.at = at
    this.#subject = subject
  }

  fail(problem: string): never {
    throw corrupt(`${this.#subject} ${problem}`)
  }

  required<T>(value: T | undefined, name: string): T {
    return value === undefined ? this.fail(`lacks ${name}`) : value
  }

  /** Checks a required size, count or position, and returns it. */
  natural(value: number | undefined, name: string): number {
    if (value !== undefined && value >= 0 && value <= Number.MAX_SAFE_INTEGER) return value
    return this.fail(`gives ${this.required(value, name)} as ${name}`)
  }

  /** Moves to the next field of a struct and returns its id. */
  field(previousId: number): number {
    const header = this.#byte()
    this.type = header & 15
    if (this.type === 0) return 0
    return header > 15 ? previousId + (header >> 4) : this.#zigzag()
  }

  /** Any integer type. Past 2^53 the result is rounded, and no longer a safe integer. */
  int(): number | undefined {
    if (this.type >= I16 && this.type <= I64) return this.#zigzag()
    return this.type === BYTE ? (this.#byte() << 24) >> 24 : this.skip()
  }

  /** An integer that means nothing unless it is exact and not negative. */
  count(): number | undefined {
    const value = this.int()
    return value !== undefined && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : undefined
  }

  /** The name of an enum's member, or `UNKNOWN(n)`. */
  member(names: readonly string[]): string | undefined {
    const value = this.int()
    return value === undefined ? undefined : memberName(names, value)
  }

  bool(): boolean | undefined {
    return this.type <= FALSE ? this.type === TRUE : this.skip()
  }

  double(): number | undefined {
    if (this.type !== DOUBLE) return this.skip()
    return new DataView(this.bytes.buffer, this.bytes.byteOffset + this.#advance(8), 8).getFloat64(0, true)
  }

  /** Reads a byte string, as a view of the input. */
  binary(): Uint8Array | undefined {
    if (this.type !== BINARY) return this.skip()
    const length = this.#varint()
    return length === 0
      ? NO_BYTES
      : new Uint8Array(this.bytes.buffer, this.bytes.byteOffset + this.#advance(length), length)
  }

  string(): string | undefined {
    // Bytes in shared memory are copied first, because a browser's TextDecoder refuses them.
    const bytes = this.binary()
    return bytes && utf8.decode(bytes.buffer instanceof ArrayBuffer ? bytes : bytes.slice())
  }

  isStruct(): boolean {
    return this.type === STRUCT
  }

  struct<T>(read: (reader: ThriftReader) => T): T | undefined {
    return this.type === STRUCT ? read(this) : this.skip()
  }

  /** Reads a union. `read` gets the id of the member that is set, and must take or skip its value. */
  union<T>(read: (id: number) => T | undefined): T | undefined {
    if (this.type !== STRUCT) return this.skip()
    let result: T | undefined
    for (let id = this.field(0); this.type; id = this.field(id)) result = read(id)
    return result
  }

  /** A union of empty structs: the id of its member. */
  unionId(): number | undefined {
    return this.union(id => this.skip() ?? id)
  }

  /** Enters a list and returns its length, which is at most the bytes left. `type` becomes that of the items. */
  listLength(): number | undefined {
    if (this.type !== LIST && this.type !== SET) return this.skip()
    const header = this.#byte()
    const length = header >= 0xf0 ? this.#varint() : header >> 4
    if (length > this.bytes.length - this.at) this.#runOut()
    // A boolean in a list takes a byte, unlike one in a field.
    this.type = (header & 15) === TRUE || (header & 15) === FALSE ? BYTE : header & 15
    return length
  }

  /** Reads a list; undefined if `read` gives that for any item. `checkLength` runs before the first item is read. */
  list<T>(read: (reader: ThriftReader) => T | undefined, checkLength?: (length: number) => void): T[] | undefined {
    const length = this.listLength()
    if (length === undefined) return undefined
    checkLength?.(length)
    const itemType = this.type
    const items: T[] = []
    for (let i = 0; i < length; i++) {
      this.type = itemType
      const item = read(this)
      if (item !== undefined) items.push(item)
    }
    return items.length === length ? items : undefined
  }

  structs<T>(read: (reader: ThriftReader) => T, checkLength?: (length: number) => void): T[] | undefined {
    return this.list(reader => reader.struct(read), checkLength)
  }

  skip(): undefined {
    if (this.type !== TRUE && this.type !== FALSE) this.at = this.#skipValue(this.at, this.type, 0)
    return undefined
  }

  #skipStruct(start: number, depth: number): number {
    if (depth > MAX_DEPTH) this.fail('is nested too deeply')
    const bytes = this.bytes
    const end = bytes.length
    let at = start
    while (at < end) {
      const header = bytes[at++]
      const type = header & 15
      if (type === 0) return at
      if (header < 16) while (at < end && bytes[at++] > 127);
      if (type >= I16 && type <= I64) while (at < end && bytes[at++] > 127);
      else if (type === BINARY && at < end && bytes[at] < 128) at += bytes[at] + 1
      else if (type === STRUCT) at = this.#skipStruct(at, depth + 1)
      else if (type > FALSE) at = this.#skipValue(at, type, depth + 1)
    }
    return this.#runOut()
  }

  /**
   * Skips a value, and returns the position after it. Every value takes at least a byte, so the time is linear in the
   * input whatever lengths it claims.
   */
  #skipValue(start: number, type: number, depth: number): number {
    if (type === STRUCT) return this.#skipStruct(start, depth)
    if (depth > MAX_DEPTH) this.fail('is nested too deeply')
    this.at = start
    if (type >= I16 && type <= I64) this.#varint()
    else if (type === BINARY) this.#advance(this.#varint())
    else if (type === LIST || type === SET) {
      const header = this.#byte()
      const length = header >= 0xf0 ? this.#varint() : header >> 4
      for (let i = 0; i < length; i++) this.at = this.#skipValue(this.at, header & 15, depth + 1)
    } else if (type === MAP) {
      const length = this.#varint()
      const types = length > 0 ? this.#byte() : 0
      for (let i = 0; i < length; i++) {
        this.at = this.#skipValue(this.#skipValue(this.at, types >> 4, depth + 1), types & 15, depth + 1)
      }
    } else if (type >= TRUE && type <= BYTE) this.#advance(1)
    else if (type === DOUBLE) this.#advance(8)
    else if (type === UUID) this.#advance(16)
    else this.fail(`holds a value of the unknown Thrift type ${type}`)
    return this.at
  }

  #byte(): number {
    return this.at < this.bytes.length ? this.bytes[this.at++] : this.#runOut()
  }

  /** Steps over `length` bytes and returns where they start. */
  #advance(length: number): number {
    const start = this.at
    if (length > this.bytes.length - start) this.#runOut()
    this.at = start + length
    return start
  }

  #varint(): number {
    let value = 0
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = this.#byte()
      value |= (byte & 127) << shift
      if (byte < 128) return value
    }
    for (let scale = 2 ** 28; scale < 2 ** 64; scale *= 128) {
      const byte = this.#byte()
      value += (byte & 127) * scale
      if (byte < 128) return value
    }
    return this.fail('holds an integer of more than 64 bits')
  }

  /** Reads a zigzag varint. The sign bit is taken off first, so that every safe integer comes out exact. */
  #zigzag(): number {
    const first = this.#byte()
    const magnitude = first < 128 ? first >> 1 : ((first & 127) >> 1) + this.#varint() * 64
    return first & 1 ? -magnitude - 1 : magnitude
  }

  #runOut(): never {
    this.exhausted = true
    return this.fail('ends in the middle of a value')
  }
}

/** A record while its fields are being read. */
export type Draft<T> = { -readonly [K in keyof T]?: T[K] }
