import { type DataType, isVariableWidth } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import { stepsOf } from '../common/field-path.ts'
import { variantVector } from '../variant/vector.ts'
import { ownArraysOf } from '../vectors/buffers.ts'
import { childrenOf } from '../vectors/children.ts'
import {
  bytesVector,
  dictionaryVector,
  fixedVector,
  listVector,
  mapVector,
  nullVector,
  structVector,
} from '../vectors/create.ts'
import { viewAs } from '../vectors/parts.ts'
import type { Vector } from '../vectors/vector.ts'

export { validateVector } from '../compute/validate.ts'

/** A vector without its type and its methods. It survives structured cloning. */
export interface PlainVector {
  length: number
  nullCount: number
  validity?: Uint8Array
  values?: ArrayBufferView
  offsets?: Int32Array
  data?: Uint8Array
  indices?: Int32Array
  structOffsets?: Int32Array
  dictionary?: PlainVector
  /** A list's item, a map's keys and values, a struct's fields, or a variant's metadata and value. */
  children?: PlainVector[]
}

/** Shares every array. Use `compact` first where a slice should not bring its whole buffers along. */
export function toPlain(vector: Vector): PlainVector {
  const { length, nullCount } = vector
  const plain: PlainVector = { length, nullCount, ...Object.fromEntries(ownArraysOf(vector)) }
  if (vector.kind === 'dictionary') plain.dictionary = toPlain(vector.dictionary)
  const children = childrenOf(vector)
  if (children.length > 0) plain.children = children.map(toPlain)
  return plain
}

/** So that vectors whose plain forms share a dictionary share it too, and its strings are made once. */
const dictionaries = new WeakMap<PlainVector, Vector>()

/** Shares the arrays, which may be any views of the right bytes. Untrusted ones need `validateVector` afterwards. */
export function fromPlain(type: DataType, plain: PlainVector): Vector {
  const required = <T>(member: T | undefined, name: string): T => {
    if (member === undefined || member === null) throw corrupt(`A stored ${type.kind} vector has no ${name}`)
    return member
  }
  const { length, nullCount } = required(plain, 'description')
  const integers = (name: 'offsets' | 'indices' | 'structOffsets') => viewAs(Int32Array, required(plain[name], name))
  const bytes = (name: 'validity' | 'data') => viewAs(Uint8Array, required(plain[name], name))
  const child = (i: number, childType: DataType) => fromPlain(childType, required(plain.children?.[i], `child ${i}`))
  if (!Number.isInteger(length) || length < 0) throw corrupt(`A stored ${type.kind} vector has length ${length}`)
  const nulls = nullCount ? { validity: bytes('validity'), nullCount } : undefined
  if (nulls && nulls.validity.length * 8 < length) throw corrupt(`A stored ${type.kind} vector's validity is too short`)
  if (plain.dictionary) {
    let dictionary = dictionaries.get(plain.dictionary)
    if (dictionary?.type !== type) {
      dictionary = fromPlain(type, plain.dictionary)
      dictionaries.set(plain.dictionary, dictionary)
    }
    return dictionaryVector(integers('indices'), dictionary, nulls)
  }
  if (isVariableWidth(type)) return bytesVector(type, integers('offsets'), bytes('data'), nulls)
  const children = stepsOf(type).map(([, field], i) => child(i, field.type))
  switch (type.kind) {
    case 'null':
      if (length > 0) required(nulls, 'validity')
      return nullVector(length)
    case 'list':
      return listVector(type, integers('offsets'), children[0], nulls)
    case 'map':
      return mapVector(type, integers('offsets'), children[0], children[1], nulls)
    case 'struct':
      return structVector(type, length, children, nulls, plain.structOffsets && integers('structOffsets'))
    case 'variant':
      return variantVector(type, child(0, { kind: 'binary' }), child(1, { kind: 'binary' }), nulls)
    default:
      return fixedVector(type, length, required(plain.values, 'values'), nulls)
  }
}
