// Arrow arrays to vectors. Arrow allows anything in a null slot or under a null struct; such arrays are copied clean.
import type * as arrow from 'apache-arrow'
import { Type } from 'apache-arrow'
import { byteWidthOf, type DataType, type Field, isVariableWidth } from '../common/data-type.ts'
import { corrupt, locate } from '../common/errors.ts'
import { concat } from '../compute/concat.ts'
import { checkOffset } from '../compute/gather.ts'
import { expand } from '../compute/layout.ts'
import { take } from '../compute/take.ts'
import { validateLevel } from '../compute/validate.ts'
import { variantVector } from '../variant/vector.ts'
import { fullBitmap, getBit, nullsFrom, rankBits, setBitIndices, sliceBitmap } from '../vectors/bitmap.ts'
import {
  bytesVector,
  dictionaryVector,
  emptyOrNullVector,
  fixedVector,
  listVector,
  mapVector,
  structVector,
} from '../vectors/create.ts'
import { childrenOf, derive } from '../vectors/parts.ts'
import { spread } from '../vectors/spread.ts'
import { viewAs } from '../vectors/typed-arrays.ts'
import type { AnyFixedVector, DictionaryVector, Vector } from '../vectors/vector.ts'
import { fixedValues, offsetsOf, viewContents } from './import-leaves.ts'

const BINARY: DataType = { kind: 'binary' }

/** The children of a struct or a record batch, null wherever `validity` has a 0. */
export function importFields(
  data: arrow.Data,
  fields: readonly Field[],
  path: readonly string[],
  validity?: Uint8Array,
) {
  return fields.map((field, i) => importData(childOf(data, i), field.type, [...path, field.name], validity))
}

/** Returns a struct's child cut to the struct's length, which it may exceed. */
function childOf({ children, length }: arrow.Data, index: number): arrow.Data {
  return sliceChild(children[index], 0, length)
}

function sliceChild(data: arrow.Data | undefined, start: number, length: number): arrow.Data {
  if (!data || length < 0 || start + length > data.length) throw corrupt('An Arrow array is longer than its child')
  return length === data.length ? data : data.slice(start, length)
}

function importData(data: arrow.Data, type: DataType, path: readonly string[], mask?: Uint8Array): Vector {
  try {
    const { length } = data
    checkOffset(length)
    if (length === 0 || type.kind === 'null') return emptyOrNullVector(type, length)
    const nulls = nullsFrom(intersect(ownValidity(data), mask), length)
    const validity = nulls?.validity
    if (data.typeId === Type.Dictionary) return importDictionary(data, type, path, validity)
    if (type.kind === 'struct')
      return structVector(type, length, importFields(data, type.fields, path, validity), nulls)
    if (type.kind === 'variant') {
      const position = (name: string) => (data.type as arrow.Struct).children.findIndex(field => field.name === name)
      const named = (name: string) => importData(childOf(data, position(name)), BINARY, path, validity)
      return variantVector(type, named('metadata'), named('value'), nulls)
    }
    const vector = withoutNulls(data, type, path, validity)
    validateLevel(vector)
    if (!validity) return vector
    if (nullSlotsAreClean(vector, validity)) return derive(vector, { ...nulls })
    return spread(take(vector, setBitIndices(validity, length)), validity, length)
  } catch (error) {
    throw locate(error, { path })
  }
}

/** Returns an array's part of a bitmap. Slicing in Arrow moves all buffers but bitmaps, which count from `offset`. */
function bitsOf(bitmap: Uint8Array, { offset, length }: arrow.Data): Uint8Array {
  if (bitmap.length * 8 < offset + length) throw corrupt('An Arrow bitmap is shorter than its array')
  return sliceBitmap(bitmap, offset, offset + length)
}

function ownValidity(data: arrow.Data): Uint8Array | undefined {
  return data.nullCount > 0 ? bitsOf(data.nullBitmap, data) : undefined
}

/** The AND of two validity bitmaps. It is `a` itself if `a` has no bit that `b` lacks. */
function intersect(a: Uint8Array | undefined, b: Uint8Array | undefined): Uint8Array | undefined {
  if (!a || !b) return a ?? b
  return a.every((byte, i) => (byte & b[i]) === byte) ? a : a.map((byte, i) => byte & b[i])
}

/** Imports a leaf, list or map as if every slot were valid. */
function withoutNulls(
  data: arrow.Data,
  type: DataType,
  path: readonly string[],
  validity: Uint8Array | undefined,
): Vector {
  const { length, typeId } = data
  if (type.kind === 'boolean') return fixedVector(type, length, bitsOf(data.values, data))
  if (typeId === Type.Utf8View || typeId === Type.BinaryView) {
    const contents = viewContents(data, validity)
    return bytesVector(type, contents.offsets, contents.data)
  }
  if (typeId === Type.FixedSizeList && type.kind === 'list') {
    const { listSize } = data.type as arrow.FixedSizeList
    const child = importData(sliceChild(data.children[0], 0, length * listSize), type.item.type, path)
    const offsets = new Int32Array(length + 1).map((_, row) => row * listSize)
    return listVector(type, offsets, child)
  }
  if (isVariableWidth(type)) {
    const { offsets, base } = offsetsOf(data)
    return bytesVector(type, offsets, data.values.subarray(base))
  }
  if (type.kind !== 'list' && type.kind !== 'map') return fixedVector(type, length, fixedValues(data, type, validity))
  // Only the items that these rows span are imported, so that a slice costs no more than its own size.
  const stored = offsetsOf(data)
  const first = stored.offsets[0]
  if (first < 0) throw corrupt('An Arrow array has a negative offset')
  const offsets = first === 0 ? stored.offsets : stored.offsets.map(offset => offset - first)
  const items = sliceChild(data.children[0], stored.base + first, offsets[length])
  if (type.kind === 'list') return listVector(type, offsets, importData(items, type.item.type, path))
  const [keys, values] = [type.key, type.value].map((field, i) => importData(childOf(items, i), field.type, path))
  return mapVector(type, offsets, keys, values)
}

function nullSlotsAreClean(vector: Vector, validity: Uint8Array): boolean {
  if (vector.kind === 'boolean') return vector.values.every((byte, i) => (byte & ~validity[i]) === 0)
  const width = byteWidthOf(vector.type)
  const bytes = 'offsets' in vector ? undefined : viewAs(Uint8Array, (vector as AnyFixedVector).values)
  for (let row = 0; row < vector.length; row++) {
    if (getBit(validity, row)) continue
    if ('offsets' in vector && vector.offsets[row] !== vector.offsets[row + 1]) return false
    if (bytes) for (let at = row * width; at < (row + 1) * width; at++) if (bytes[at] !== 0) return false
  }
  return true
}

interface ImportedDictionary {
  readonly type: DataType
  /** Every entry, nulls included. */
  readonly all: Vector
  readonly valid: Vector
  /** Each entry's position in `valid`. */
  readonly positions: Int32Array
}

const importedDictionaries = new WeakMap<arrow.Vector, ImportedDictionary>()

function entriesOf(dictionary: arrow.Vector, type: DataType, path: readonly string[]): ImportedDictionary {
  const known = importedDictionaries.get(dictionary)
  if (known?.type === type) return known
  const joined = concat([emptyOrNullVector(type, 0), ...dictionary.data.map(chunk => importData(chunk, type, path))])
  const all = joined.kind === 'dictionary' ? expand(joined) : joined
  const valid = all.validity ? take(all, setBitIndices(all.validity, all.length)) : all
  const entries = { type, all, valid, positions: rankBits(all.validity, all.length) }
  importedDictionaries.set(dictionary, entries)
  return entries
}

/** Imports a dictionary array. A row with a null entry becomes null, and nested values are expanded. */
function importDictionary(
  data: arrow.Data,
  type: DataType,
  path: readonly string[],
  own: Uint8Array | undefined,
): Vector {
  const { length, values, dictionary } = data
  if (!dictionary || values.length < length) throw corrupt('An Arrow dictionary array is incomplete')
  const { all, valid, positions } = entriesOf(dictionary, type, path)
  const validity = own ? new Uint8Array(own) : fullBitmap(length)
  const indices = new Int32Array(length)
  for (let row = 0; row < length; row++) {
    if (!getBit(validity, row)) continue
    const index = Number(values[row])
    if (index < 0 || index >= all.length) throw corrupt(`The Arrow dictionary index ${index} is out of range`)
    if (!all.validity || getBit(all.validity, index)) indices[row] = positions[index]
    else validity[row >>> 3] &= ~(1 << (row & 7))
  }
  const vector = dictionaryVector(indices, valid, nullsFrom(validity, length)) as DictionaryVector
  return childrenOf(valid).length > 0 ? expand(vector) : vector
}
