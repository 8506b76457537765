// Reads the Variant binary encoding. Every position is checked against `end`, the end of the enclosing value.
import type { DataType } from '../common/data-type.ts'
import { corrupt, ParquetError } from '../common/errors.ts'
import { compareBytes, type Scalar } from '../common/statistics.ts'
import { decodeUtf8 } from '../vectors/values/strings.ts'
import type { AnyBytesVector, Vector } from '../vectors/vector.ts'

// The two low bits of a value's first byte; 0 is any other primitive.
export const SHORT_STRING = 1
export const OBJECT = 2
export const ARRAY = 3

const SIZED = -1
const STRING: DataType = { kind: 'string' }

/** Each type id's type and payload size. A decimal's payload starts with its scale, and a SIZED one with its length. */
export const PRIMITIVES: readonly (readonly [type: DataType, size: number])[] = [
  [{ kind: 'null' }, 0],
  [{ kind: 'boolean' }, 0],
  [{ kind: 'boolean' }, 0],
  [{ kind: 'int8' }, 1],
  [{ kind: 'int16' }, 2],
  [{ kind: 'int32' }, 4],
  [{ kind: 'int64' }, 8],
  [{ kind: 'float64' }, 8],
  [{ kind: 'decimal', precision: 9, scale: 0 }, 5],
  [{ kind: 'decimal', precision: 18, scale: 0 }, 9],
  [{ kind: 'decimal', precision: 38, scale: 0 }, 17],
  [{ kind: 'date' }, 4],
  [{ kind: 'timestamp', unit: 'us', utc: true }, 8],
  [{ kind: 'timestamp', unit: 'us', utc: false }, 8],
  [{ kind: 'float32' }, 4],
  [{ kind: 'binary' }, SIZED],
  [STRING, SIZED],
  [{ kind: 'time', unit: 'us', utc: false }, 8],
  [{ kind: 'timestamp', unit: 'ns', utc: true }, 8],
  [{ kind: 'timestamp', unit: 'ns', utc: false }, 8],
  [{ kind: 'uuid' }, 16],
]

const MAX_SCALE = 38
/** The decimal type of each scale. Each is made once, so that types can be compared by identity. */
const decimalTypes: DataType[] = []
let scratch: DataView | undefined

function checkPosition(position: number, end: number): number {
  if (position > end) throw corrupt('A variant points past its own end')
  return position
}

function unsignedAt(bytes: Uint8Array, at: number, width: number, end: number): number {
  let value = 0
  for (let i = checkPosition(at + width, end) - 1; i >= at; i--) value = value * 256 + bytes[i]
  return value
}

export function isContainer(bytes: Uint8Array, at: number, end: number): boolean {
  checkPosition(at + 1, end)
  return (bytes[at] & 3) >= OBJECT
}

/** Reads the header of the object at `at`. Returns undefined for any other value. */
export function objectAt(bytes: Uint8Array, at: number, end: number): Container | undefined {
  return isContainer(bytes, at, end) && (bytes[at] & 3) === OBJECT ? new Container(bytes, at, end) : undefined
}

/** Where the value that starts at `at` ends. */
export function endOf(bytes: Uint8Array, at: number, end: number): number {
  if (isContainer(bytes, at, end)) return new Container(bytes, at, end).end
  const id = bytes[at] >>> 2
  if ((bytes[at] & 3) === SHORT_STRING) return checkPosition(at + 1 + id, end)
  if (id >= PRIMITIVES.length) throw new ParquetError('UNSUPPORTED', `Variant type ${id} is not supported`)
  const size = PRIMITIVES[id][1]
  return checkPosition(at + 1 + (size === SIZED ? 4 + unsignedAt(bytes, at + 1, 4, end) : size), end)
}

/** Reads a value that is not a container. Null gives undefined, and bytes are a view, not a copy. */
export function primitiveAt(bytes: Uint8Array, at: number, end: number): { type: DataType; value: Scalar } | undefined {
  const stop = endOf(bytes, at, end)
  if ((bytes[at] & 3) === SHORT_STRING) return { type: STRING, value: bytes.subarray(at + 1, stop) }
  const id = bytes[at] >>> 2
  if (id === 0) return undefined
  const [type, size] = PRIMITIVES[id]
  if (size === 0) return { type, value: id === 1 ? 1 : 0 }
  if (size === SIZED || size === 16) return { type, value: bytes.subarray(at + (size === SIZED ? 5 : 1), stop) }

  // The payload is sign-extended to 16 bytes, so that an integer reads the same at any greater width.
  scratch ??= new DataView(new ArrayBuffer(16))
  const first = type.kind === 'decimal' ? at + 2 : at + 1
  const fill = bytes[stop - 1] & 0x80 ? 0xff : 0
  for (let i = 0; i < 16; i++) scratch.setUint8(i, first + i < stop ? bytes[first + i] : fill)
  if (type.kind === 'float64') return { type, value: scratch.getFloat64(0, true) }
  if (type.kind === 'float32') return { type, value: scratch.getFloat32(0, true) }
  if (type.kind !== 'decimal')
    return { type, value: size === 8 ? scratch.getBigInt64(0, true) : scratch.getInt32(0, true) }
  const scale = bytes[at + 1]
  if (scale > MAX_SCALE) throw corrupt(`A variant decimal has scale ${scale}`)
  decimalTypes[scale] ??= { kind: 'decimal', precision: MAX_SCALE, scale }
  return { type: decimalTypes[scale], value: (scratch.getBigInt64(8, true) << 64n) | scratch.getBigUint64(0, true) }
}

/** The header of an object or an array. */
export class Container {
  readonly isObject: boolean
  readonly count: number
  readonly valuesStart: number
  readonly end: number
  readonly #bytes: Uint8Array
  readonly #ids: number
  readonly #idWidth: number
  readonly #offsets: number
  readonly #offsetWidth: number

  constructor(bytes: Uint8Array, at: number, end: number) {
    const header = bytes[at]
    this.isObject = (header & 3) === OBJECT
    const countWidth = header & (this.isObject ? 0x40 : 0x10) ? 4 : 1
    this.count = unsignedAt(bytes, at + 1, countWidth, end)
    this.#bytes = bytes
    this.#ids = at + 1 + countWidth
    this.#idWidth = this.isObject ? ((header >>> 4) & 3) + 1 : 0
    this.#offsets = this.#ids + this.count * this.#idWidth
    this.#offsetWidth = ((header >>> 2) & 3) + 1
    this.valuesStart = checkPosition(this.#offsets + (this.count + 1) * this.#offsetWidth, end)
    this.end = checkPosition(this.startOf(this.count), end)
  }

  /** The position of an entry's value. Values may lie in any order, so the next one's start is not this one's end. */
  startOf(index: number): number {
    const at = this.#offsets + index * this.#offsetWidth
    return this.valuesStart + unsignedAt(this.#bytes, at, this.#offsetWidth, this.valuesStart)
  }

  keyIdOf(index: number): number {
    return unsignedAt(this.#bytes, this.#ids + index * this.#idWidth, this.#idWidth, this.#offsets)
  }

  /** Finds an object's key or an array's position, or gives -1. The search is linear: writers differ on key order. */
  indexOf(key: string | number, keys: VariantKeys): number {
    if (typeof key === 'number') return !this.isObject && key < this.count ? key : -1
    for (let i = 0; this.isObject && i < this.count; i++) if (keys.nameOf(this.keyIdOf(i)) === key) return i
    return -1
  }
}

/** Stops a walk that reads more bytes than a variant has, since overlapping entries could yield billions of values. */
export class WorkBudget {
  #left = 0

  reset(bytes: Uint8Array): void {
    this.#left = bytes.length
  }

  spend(bytes: number): void {
    this.#left -= bytes
    if (this.#left < 0) throw corrupt('The entries of a variant overlap')
  }
}

/** A variant's metadata: the object keys that its values refer to by number. */
export class VariantKeys {
  readonly bytes: Uint8Array
  readonly count: number
  readonly #width: number
  readonly #names: string[] = []
  readonly #budget = new WorkBudget()
  #ids?: Map<string, number>

  constructor(bytes: Uint8Array) {
    const version = unsignedAt(bytes, 0, 1, bytes.length) & 15
    if (version !== 1) {
      throw new ParquetError(version > 1 ? 'UNSUPPORTED' : 'CORRUPT', `A variant has encoding version ${version}`)
    }
    this.bytes = bytes
    this.#width = (bytes[0] >>> 6) + 1
    this.count = unsignedAt(bytes, 1, this.#width, bytes.length)
    // Empty metadata may leave out its one offset.
    if (this.count > 0) checkPosition(1 + (this.count + 2) * this.#width, bytes.length)
    this.#budget.reset(bytes)
  }

  checkId(id: number): void {
    if (id >= this.count) throw corrupt(`A variant refers to key ${id}, but has ${this.count} keys`)
  }

  idOf(name: string): number {
    this.#ids ??= new Map(Array.from({ length: this.count }, (_, id) => [this.nameOf(id), id]))
    const id = this.#ids.get(name)
    if (id === undefined) throw corrupt(`The shredded key ${JSON.stringify(name)} is not in its variant's metadata`)
    return id
  }

  nameOf(id: number, lenient = false): string {
    const known = this.#names[id]
    if (known !== undefined) return known
    const { bytes, count } = this
    this.checkId(id)
    const text = 1 + (count + 2) * this.#width
    const start = text + unsignedAt(bytes, 1 + (id + 1) * this.#width, this.#width, text)
    const end = checkPosition(text + unsignedAt(bytes, 1 + (id + 2) * this.#width, this.#width, text), bytes.length)
    this.#budget.spend(end - checkPosition(start, end))
    this.#names[id] = decodeUtf8(bytes, start, end, lenient)
    return this.#names[id]
  }
}

/** The bytes in one slot of a binary vector or of a dictionary of them. */
export function bytesAt(vector: Vector, slot: number): Uint8Array {
  if (vector.kind === 'dictionary') return bytesAt(vector.dictionary, vector.indices[slot])
  const { data, offsets } = vector as AnyBytesVector
  return data.subarray(offsets[slot], offsets[slot + 1])
}

/** Returns a lookup of each row's keys. Rows with the same metadata share them, so each name is decoded once. */
export function keysByRow(metadata: Vector): (row: number) => VariantKeys {
  if (metadata.kind === 'dictionary') {
    const byEntry = new Map<number, VariantKeys>()
    return row => {
      const keys = byEntry.get(metadata.indices[row]) ?? new VariantKeys(bytesAt(metadata, row))
      byEntry.set(metadata.indices[row], keys)
      return keys
    }
  }
  let last: VariantKeys | undefined
  let lastRow = -1
  return row => {
    if (last && row === lastRow) return last
    const bytes = bytesAt(metadata, row)
    if (!last || compareBytes(last.bytes, bytes) !== 0) last = new VariantKeys(bytes)
    lastRow = row
    return last
  }
}
