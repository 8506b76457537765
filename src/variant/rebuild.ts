// Rebuilds a vector in the unshredded encoding from the columns that store a variant, shredded or not.
//
// A slot is a group of `value`, which holds variant bytes, and `typed_value`, which holds a primitive, a list of slots
// or a struct of slots. Either column may be absent from the file, or have been left unread.
import type { StructType, VariantType } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import type { Limits } from '../common/limits.ts'
import { type KeyTree, keyTreeOf } from '../common/variant-paths.ts'
import { getBit, nullsOf } from '../vectors/bitmap.ts'
import type { ListVector, StructVector, VariantVector, Vector } from '../vectors/vector.ts'
import { bytesAt, keysByRow, objectAt, type VariantKeys, WorkBudget } from './binary.ts'
import { checkVariants } from './check.ts'
import { copyValue } from './project.ts'
import { typedWriter } from './typed-value.ts'
import { variantVector } from './vector.ts'
import { type VariantWriter, writeVariants } from './writer.ts'

/** Writes the value at one position of a slot. Returns false, writing nothing, when the value is missing. */
type SlotWriter = (writer: VariantWriter, at: number, keys: VariantKeys) => boolean

/** Writes a `typed_value` that is not null. `residual` is the `value` beside it, if that is set too. */
type ShreddedWriter = (writer: VariantWriter, at: number, keys: VariantKeys, residual: Uint8Array | undefined) => void

/** Rebuilds the variants of one column. `storage` needs only the columns that the paths of `type` lead to. */
export function rebuildVariants(storage: StructVector, type: VariantType, limits: Limits): Vector {
  const metadata = storage.field('metadata')
  const { value, typed } = columnsOfSlot(storage)
  const wanted = keyTreeOf(type)
  let vector: Vector
  if (value && !typed && !wanted && value.nullCount === storage.nullCount) {
    vector = variantVector(type, metadata, value, nullsOf(storage))
  } else {
    const write = slotWriter(storage, wanted, limits)
    const keysAt = keysByRow(metadata)
    const rebuilt = writeVariants(storage, (writer, row) => write(writer, row, keysAt(row)))
    vector = variantVector(type, metadata, rebuilt, nullsOf(storage))
  }
  if (!isTypedThroughout(storage, limits.variantDepth)) checkVariants(vector as VariantVector, limits)
  return vector
}

/** Whether every value comes from typed columns at most `depth` levels down, so that we wrote all of its bytes. */
function isTypedThroughout(slot: Vector, depth: number): boolean {
  if (slot.kind !== 'struct') return false
  const { value, typed } = columnsOfSlot(slot)
  if (value && value.nullCount < value.length) return false
  const inner = typed?.kind === 'struct' ? typed.children : typed?.kind === 'list' ? [typed.child] : []
  return inner.every(child => depth >= 1 && isTypedThroughout(child, depth - 1))
}

function columnsOfSlot(slot: Vector): { value?: Vector; typed?: Vector } {
  if (slot.kind !== 'struct')
    throw corrupt('A shredded variant has a column where a group of value and typed_value belongs')
  const part = (name: string): Vector | undefined =>
    (slot.type as StructType).fields.some(field => field.name === name) ? slot.field(name) : undefined
  const value = part('value')
  if (value && value.type.kind !== 'binary') throw corrupt('The value column of a variant is not plain binary')
  return { value, typed: part('typed_value') }
}

const isSet = (vector: Vector, at: number): boolean => !vector.validity || getBit(vector.validity, at) === 1

function slotWriter(slot: Vector, wanted: KeyTree | undefined, limits: Limits): SlotWriter {
  const { value, typed } = columnsOfSlot(slot)
  const writeShredded = typed && shreddedWriter(typed, wanted, limits)
  const budget = new WorkBudget()
  return (writer, at, keys) => {
    const bytes = value && isSet(value, at) ? bytesAt(value, at) : undefined
    if (writeShredded && isSet(typed, at)) {
      writeShredded(writer, at, keys, bytes)
      return true
    }
    if (!bytes) return false
    budget.reset(bytes)
    return copyValue({ writer, bytes, keys, budget, limits }, 0, bytes.length, wanted)
  }
}

/** Chooses the writer for a `typed_value`. Returns undefined when keys are wanted of a primitive, which has none. */
function shreddedWriter(typed: Vector, wanted: KeyTree | undefined, limits: Limits): ShreddedWriter | undefined {
  if (typed.kind === 'struct') return objectWriter(typed, wanted, limits)
  if (wanted && typed.kind !== 'list') return undefined
  const write = typed.kind === 'list' ? arrayWriter(typed, wanted, limits) : typedWriter(typed)
  return (writer, at, keys, residual) => {
    if (residual) throw corrupt('A shredded variant has both a value and a typed_value')
    write(writer, at, keys)
  }
}

function arrayWriter(
  { offsets, child }: ListVector,
  wanted: KeyTree | undefined,
  limits: Limits,
): (writer: VariantWriter, at: number, keys: VariantKeys) => void {
  const writeItem = slotWriter(child, wanted, limits)
  return (writer, at, keys) => {
    const start = writer.length
    const starts: number[] = []
    for (let item = offsets[at]; item < offsets[at + 1]; item++) {
      starts.push(writer.length)
      if (!writeItem(writer, item, keys)) writer.null()
    }
    writer.wrap(start, starts)
  }
}

function objectWriter(typed: StructVector, wanted: KeyTree | undefined, limits: Limits): ShreddedWriter {
  const names = (typed.type as StructType).fields.map(field => field.name).filter(name => wanted?.has(name) ?? true)
  const shredded = new Set(names)
  const fields = names
    .sort(byUtf8)
    .map(name => ({ name, write: slotWriter(typed.field(name), wanted?.get(name), limits) }))
  const budget = new WorkBudget()

  return (writer, at, keys, bytes) => {
    const start = writer.length
    const starts: number[] = []
    const ids: number[] = []
    let next = 0
    /** Writes the shredded fields that sort before `name`, or all that are left. */
    const writeFields = (name?: string): void => {
      for (; next < fields.length && (name === undefined || byUtf8(fields[next].name, name) < 0); next++) {
        const position = writer.length
        if (!fields[next].write(writer, at, keys)) continue
        starts.push(position)
        ids.push(keys.idOf(fields[next].name))
      }
    }

    if (bytes) {
      const rest = objectAt(bytes, 0, bytes.length)
      if (!rest) throw corrupt('A variant has shredded fields beside a value that is not an object')
      budget.reset(bytes)
      for (let i = 0; i < rest.count; i++) {
        const id = rest.keyIdOf(i)
        const name = keys.nameOf(id)
        if (wanted && !wanted.has(name)) continue
        if (shredded.has(name)) throw corrupt('A variant has a shredded key in its value column too')
        writeFields(name)
        const position = writer.length
        if (!copyValue({ writer, bytes, keys, budget, limits }, rest.startOf(i), rest.end, wanted?.get(name))) continue
        starts.push(position)
        ids.push(id)
      }
    }
    writeFields()
    writer.wrap(start, starts, ids)
  }
}

/** Compares strings by their UTF-8 bytes. That is the order of code points, in which surrogate pairs come last. */
function byUtf8(a: string, b: string): number {
  const shared = Math.min(a.length, b.length)
  for (let i = 0; i < shared; i++) {
    if (a[i] !== b[i]) return (a.codePointAt(i) as number) - (b.codePointAt(i) as number)
  }
  return a.length - b.length
}
