import { describeType, type MapType } from '../../common/data-type.ts'
import type { MapVector, Vector } from '../vector.ts'
import { cannotHold, JSON_FORM, type ValueForm } from './form.ts'
import { setOwn } from './objects.ts'

/** Makes one map from entries [from, to), counted from the first entry that was converted. */
type MapBuilder = (from: number, to: number) => unknown

/** Chooses the builder for `form.maps`. `convert` converts the slots of a child that belong to the maps being built. */
export function mapBuilder(
  vector: MapVector,
  form: ValueForm,
  convert: (child: Vector, form: ValueForm) => unknown[],
): MapBuilder {
  const values = convert(vector.values, form)
  if (form.maps === 'object') return objects(convert(vector.keys, keyForm(form)), values, vector, form)
  const keys = convert(vector.keys, form)
  if (form.maps === 'entries') return entries(keys, values)
  // Map tells objects apart by identity, so equal dates, bytes and structs are found by their JSON.
  const keysAreObjects = typeof keys.find(key => key !== null) === 'object'
  if (keysAreObjects)
    return mapsByText(keys, values, convert(vector.keys, { ...JSON_FORM, temporal: 'raw', lenient: form.lenient }))
  return (from, to) => {
    const map = new Map<unknown, unknown>()
    for (let i = from; i < to; i++) map.set(keys[i], values[i])
    return map
  }
}

/** The form for the keys of an object, in which different keys have different texts. */
function keyForm(form: ValueForm): ValueForm {
  const temporal = form.temporal === 'raw' ? 'raw' : 'iso'
  return { ...form, int64: 'string', temporal, decimals: form.decimals === 'bigint' ? 'bigint' : 'string' }
}

function objects(keys: unknown[], values: unknown[], vector: MapVector, form: ValueForm): MapBuilder {
  return (from, to) => {
    const object: Record<string, unknown> = {}
    for (let i = from; i < to; i++) {
      const key = keys[i]
      if (typeof key === 'object') {
        const what = key === null ? 'a null key' : `a key of type ${describeType((vector.type as MapType).key.type)}`
        throw cannotHold(form, 'maps', what, "'map' or 'entries'")
      }
      setOwn(object, String(key), values[i])
    }
    return object
  }
}

function entries(keys: unknown[], values: unknown[]): MapBuilder {
  return (from, to) => {
    const pairs = new Array<unknown>(to - from)
    for (let i = from; i < to; i++) pairs[i - from] = [keys[i], values[i]]
    return pairs
  }
}

function mapsByText(keys: unknown[], values: unknown[], jsonKeys: unknown[]): MapBuilder {
  return (from, to) => {
    const pairs = new Map<string, [unknown, unknown]>()
    for (let i = from; i < to; i++) pairs.set(JSON.stringify(jsonKeys[i]), [keys[i], values[i]])
    return new Map(pairs.values())
  }
}
