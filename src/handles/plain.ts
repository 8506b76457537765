// Vectors as trees of plain objects, which survive structured cloning.
import { type DataType, isVariableWidth } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import { stepsOf } from '../common/field-path.ts'
import { variantVector } from '../variant/vector.ts'
import { fromParts } from '../vectors/create.ts'
import { type Parts, partsOf } from '../vectors/parts.ts'
import { viewAs } from '../vectors/typed-arrays.ts'
import type { Vector } from '../vectors/vector.ts'

/** A vector taken apart at every depth. */
export interface PlainVector extends Parts<PlainVector> {}

/** Takes a vector apart at every depth, sharing every array. */
export function toPlain(vector: Vector): PlainVector {
  const parts = partsOf(vector)
  const plain: PlainVector = parts as Parts<never>
  if (parts.dictionary) plain.dictionary = toPlain(parts.dictionary)
  if (parts.children) plain.children = parts.children.map(toPlain)
  return plain
}

const BINARY: DataType = { kind: 'binary' }

/** Puts a vector together again. Its arrays may be any views of the right bytes; what they hold is not checked. */
export function fromPlain(type: DataType, plain: PlainVector | undefined): Vector {
  const { kind } = type
  if (!plain || !hasParts(type, plain)) throw corrupt(`A ${kind} vector arrived without all of its parts`)
  const offsets = plain.offsets && viewAs(Int32Array, plain.offsets)
  const dictionary = plain.dictionary && sharedDictionary(type, plain.dictionary)
  const childTypes = kind === 'variant' ? [BINARY, BINARY] : stepsOf(type).map(([, field]) => field.type)
  const children = dictionary ? [] : childTypes.map((child, i) => fromPlain(child, plain.children?.[i]))
  // No spread: V8 would make hidden classes for each vector, and with large buffers about, each starts a full collection.
  const { length, nullCount, validity, values } = plain
  return fromParts(type, { length, nullCount, validity, offsets, values, dictionary, children }, variantVector)
}

function hasParts(type: DataType, { length, nullCount, validity, offsets, values, dictionary }: PlainVector): boolean {
  if (!Number.isInteger(length) || length < 0) return false
  if (nullCount && !(validity && validity.length * 8 >= length)) return false
  if (dictionary) return Boolean(values)
  if (isVariableWidth(type)) return Boolean(offsets && values)
  if (type.kind === 'list' || type.kind === 'map') return Boolean(offsets)
  return type.kind === 'null' || type.kind === 'struct' || type.kind === 'variant' || Boolean(values)
}

const dictionaries = new WeakMap<PlainVector, Vector>()

/** Makes one vector for each plain dictionary, so that batches share it and its strings are decoded once. */
function sharedDictionary(type: DataType, plain: PlainVector): Vector {
  let dictionary = dictionaries.get(plain)
  if (dictionary?.type !== type) {
    dictionary = fromPlain(type, plain)
    dictionaries.set(plain, dictionary)
  }
  return dictionary
}
