// Avro's binary encoding. A schema is compiled to functions that read or skip one value.
import { corrupt } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import { decodeText, expectArray, expectCount, expectObject, expectText, type JsonObject } from './json.ts'

export class AvroInput {
  /** When a collection finds no object of this class, V8 drops the optimized code of all that reads Avro. */
  static readonly idle = new AvroInput(new Uint8Array(0))

  constructor(
    readonly bytes: Uint8Array,
    public at = 0,
  ) {}

  /** Reads an int or a long. It is a bigint only where a number would not hold it. */
  long(): number | bigint {
    const { bytes } = this
    const start = this.at
    if (bytes[start] < 128) return (bytes[this.at++] >>> 1) ^ -(bytes[start] & 1)
    this.skipLong()
    if (this.at - start <= 7) {
      let zigzag = 0
      for (let at = this.at - 1; at >= start; at--) zigzag = zigzag * 128 + (bytes[at] & 127)
      return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2
    }
    let zigzag = 0n
    for (let at = this.at - 1; at >= start; at--) zigzag = (zigzag << 7n) | BigInt(bytes[at] & 127)
    const value = BigInt.asIntN(64, (zigzag >> 1n) ^ -(zigzag & 1n))
    return Number.isSafeInteger(Number(value)) ? Number(value) : value
  }

  skipLong(): void {
    const { bytes } = this
    let end = this.at
    while (bytes[end] > 127) end++
    if (end - this.at > 9) throw corrupt('An Avro number is too long')
    this.advance(end + 1 - this.at)
  }

  /** Passes over `length` bytes and returns where they start. */
  advance(length: number | bigint): number {
    const start = this.at
    if (typeof length !== 'number' || length < 0 || length > this.bytes.length - start) {
      throw corrupt('The Avro data ends early')
    }
    this.at = start + length
    return start
  }

  take(length: number | bigint): Uint8Array {
    return this.bytes.subarray(this.advance(length), this.at)
  }

  /** The number of items in the next block of an array or a map, or 0 at its end. */
  blockLength(): number {
    const count = Number(this.long())
    // A negative count is followed by the block's size in bytes.
    if (count < 0) this.skipLong()
    if (Math.abs(count) > this.bytes.length - this.at) throw corrupt('An Avro block has more items than bytes')
    return Math.abs(count)
  }
}

export interface AvroType {
  read(input: AvroInput): unknown
  skip(input: AvroInput): void
  /** Whether its values take no bytes. */
  readonly isEmpty?: boolean
}

/** The name under which a record's field is read, or undefined to skip it. `parent` is the record's own such name. */
export type FieldNamer = (field: JsonObject, parent: string) => string | undefined

/** An array of records of an int key and a value. It is left encoded, since few of its entries are ever asked for. */
export class IntegerMap {
  readonly #bytes: Uint8Array
  readonly #start: number
  readonly #value: AvroType

  constructor({ bytes, at }: AvroInput, value: AvroType) {
    this.#bytes = bytes
    this.#start = at
    this.#value = value
  }

  get(key: number): unknown {
    const input = new AvroInput(this.#bytes, this.#start)
    for (let left = input.blockLength(); left > 0; left = left - 1 || input.blockLength()) {
      if (input.long() === key) return this.#value.read(input)
      this.#value.skip(input)
    }
    return undefined
  }
}

/** Fields that take no bytes cost time in every record, and nothing in the data bounds that. Manifests have hardly any. */
const MAX_EMPTY_FIELDS = 32

const skipBytes = (input: AvroInput): unknown => input.advance(input.long())
const LONG: AvroType = { read: input => input.long(), skip: input => input.skipLong() }
const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length)

function fixedType(size: number, convert: (bytes: Uint8Array) => unknown): AvroType {
  return { read: input => convert(input.take(size)), skip: input => input.advance(size), isEmpty: size === 0 }
}

const NULL: AvroType = { read: () => null, skip() {}, isEmpty: true }

const PRIMITIVES: readonly (readonly [string, AvroType])[] = [
  ['null', NULL],
  ['boolean', fixedType(1, bytes => bytes[0] !== 0)],
  ['int', LONG],
  ['long', LONG],
  ['float', fixedType(4, bytes => viewOf(bytes).getFloat32(0, true))],
  ['double', fixedType(8, bytes => viewOf(bytes).getFloat64(0, true))],
  ['bytes', { read: input => input.take(input.long()), skip: skipBytes }],
  ['string', { read: input => decodeText(input.take(input.long())), skip: skipBytes }],
]

/**
 * Compiles a schema. A record that contains itself is refused. A named type is compiled again at each use, so that
 * `limits.schemaFields` bounds the work of reading one value.
 */
export function compileAvro(schema: unknown, nameOf: FieldNamer, limits: Limits): AvroType {
  const primitives = new Map(PRIMITIVES)
  const named = new Map<string, JsonObject>()
  const shortName = (name: string): string => name.slice(name.lastIndexOf('.') + 1)
  let nodes = 0
  let emptyFields = 0

  function compile(node: unknown, parent: string, depth: number): AvroType {
    checkLimit(limits, 'schemaDepth', depth, "The Avro schema's depth")
    checkLimit(limits, 'schemaFields', ++nodes, 'The size of the Avro schema')
    const inner = (child: unknown, name = parent): AvroType => compile(child, name, depth + 1)
    if (Array.isArray(node)) return unionType(node.map(branch => inner(branch)))
    if (typeof node === 'string') {
      return primitives.get(node) ?? inner(expectObject(named.get(shortName(node)), `The Avro type "${node}"`))
    }
    const definition = expectObject(node, 'An Avro type')
    const { type, name, items } = definition
    if (typeof name === 'string') named.set(shortName(name), definition)
    if (type === 'enum') return LONG
    if (type === 'fixed') return fixedType(expectCount(definition.size, 'The size of an Avro fixed'), bytes => bytes)
    if (type === 'map') {
      const fields = [inner('string'), inner(definition.values)]
      return arrayType(recordType(['key', 'value'], fields))
    }
    if (type === 'array') {
      const [key, value] = fieldsOf(items, [])
      return key?.name === 'key' && key.type === 'int' && value
        ? integerMapType(inner(value.type))
        : arrayType(inner(items))
    }
    if (type !== 'record') return inner(type)
    const fields = fieldsOf(definition)
    for (const field of fields) expectText(field.name, 'The name of an Avro field')
    const names = fields.map(field => nameOf(field, parent))
    const types = fields.map((field, i) => inner(field.type, names[i] ?? ''))
    emptyFields += types.filter(type => type.isEmpty).length
    return recordType(names, types)
  }
  const root = compile(schema, '', 0)
  if (emptyFields > MAX_EMPTY_FIELDS) throw corrupt('The Avro schema has too many fields of no size')
  return root
}

function fieldsOf(record: unknown, otherwise?: readonly unknown[]): JsonObject[] {
  const fields = expectArray((record as JsonObject | undefined)?.fields ?? otherwise, 'The fields of an Avro record')
  return fields.map(field => expectObject(field, 'An Avro field'))
}

function unionType(branches: readonly AvroType[]): AvroType {
  const branchAt = (input: AvroInput): AvroType => {
    const branch = branches[input.long() as number]
    if (!branch) throw corrupt('An Avro union has no such branch')
    return branch
  }
  return { read: input => branchAt(input).read(input), skip: input => branchAt(input).skip(input) }
}

function recordType(names: readonly (string | undefined)[], types: readonly AvroType[]): AvroType {
  // Copying a record that has every member is quicker than adding them one by one.
  const blank = Object.fromEntries(names.flatMap(name => (name === undefined ? [] : [[name, null]])))
  return {
    isEmpty: types.every(type => type.isEmpty),
    read(input) {
      const record: Record<string, unknown> = { ...blank }
      for (let i = 0; i < types.length; i++) {
        const name = names[i]
        if (name === undefined) types[i].skip(input)
        else record[name] = types[i].read(input)
      }
      return record
    },
    skip(input) {
      for (let i = 0; i < types.length; i++) types[i].skip(input)
    },
  }
}

/** Calls `visit` for each item of an array. Items of no bytes are refused: nothing would bound their number. */
function forEachItem(input: AvroInput, visit: () => void): void {
  for (let left = input.blockLength(); left > 0; left = left - 1 || input.blockLength()) {
    const start = input.at
    visit()
    if (input.at === start) throw corrupt('An Avro array has items of no size')
  }
}

function arrayType(item: AvroType): AvroType {
  return {
    read(input) {
      const items: unknown[] = []
      forEachItem(input, () => items.push(item.read(input)))
      return items
    },
    skip: input => forEachItem(input, () => item.skip(input)),
  }
}

function integerMapType(value: AvroType): AvroType {
  const skip = (input: AvroInput): void => {
    for (let left = input.blockLength(); left > 0; left = left - 1 || input.blockLength()) {
      input.skipLong()
      value.skip(input)
    }
  }
  return {
    read(input) {
      const map = new IntegerMap(input, value)
      skip(input)
      return map
    },
    skip,
  }
}
