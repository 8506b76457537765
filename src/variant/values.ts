// Converts variants to JavaScript values. Each primitive takes the form that a column of its type would have.
import type { DataType } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import type { Scalar } from '../common/statistics.ts'
import type { ValueForm } from '../vectors/values/form.ts'
import { eachValid } from '../vectors/values/leaves.ts'
import { setOwn } from '../vectors/values/objects.ts'
import { binaryValue, decimalValue, floatValue, int64Value, uuidText } from '../vectors/values/scalars.ts'
import { decodeUtf8 } from '../vectors/values/strings.ts'
import { dateValue, timestampValue, timeValue } from '../vectors/values/temporal.ts'
import type { VariantVector } from '../vectors/vector.ts'
import {
  bytesAt,
  Container,
  endOf,
  isContainer,
  keysByRow,
  primitiveAt,
  type VariantKeys,
  WorkBudget,
} from './binary.ts'

/** Converts rows [start, end) of a variant vector. `limits.variantDepth` was applied when the vector was read. */
export function variantValues(vector: VariantVector, start: number, end: number, form: ValueForm): unknown[] {
  const keysAt = keysByRow(vector.metadata)
  const budget = new WorkBudget()

  const decode = (bytes: Uint8Array, at: number, stop: number, keys: VariantKeys): unknown => {
    if (!isContainer(bytes, at, stop)) {
      budget.spend(endOf(bytes, at, stop) - at)
      const primitive = primitiveAt(bytes, at, stop)
      return primitive ? primitiveValue(primitive.type, primitive.value, form) : null
    }
    const container = new Container(bytes, at, stop)
    budget.spend(container.valuesStart - at)
    if (!container.isObject) {
      const items = new Array<unknown>(container.count)
      for (let i = 0; i < items.length; i++) items[i] = decode(bytes, container.startOf(i), container.end, keys)
      return items
    }
    const object: Record<string, unknown> = {}
    for (let i = 0; i < container.count; i++) {
      const name = keys.nameOf(container.keyIdOf(i), form.lenient)
      if (Object.hasOwn(object, name)) throw corrupt('A variant object has the same key twice')
      setOwn(object, name, decode(bytes, container.startOf(i), container.end, keys))
    }
    return object
  }

  return eachValid(vector.validity, start, end, row => {
    const bytes = bytesAt(vector.value, row)
    budget.reset(bytes)
    return decode(bytes, 0, bytes.length, keysAt(row))
  })
}

function primitiveValue(type: DataType, value: Scalar, form: ValueForm): unknown {
  if (typeof value === 'object') {
    if (type.kind === 'string') return decodeUtf8(value, 0, value.length, form.lenient)
    return type.kind === 'uuid' ? uuidText(value, 0) : binaryValue(value, 0, value.length, form)
  }
  switch (type.kind) {
    case 'boolean':
      return value === 1
    case 'int64':
      return int64Value(value as bigint, form)
    case 'decimal':
      return decimalValue(value, type.scale, form)
    case 'date':
      return dateValue(value as number, form)
    case 'time':
      return timeValue(value, type.unit, form)
    case 'timestamp':
      return timestampValue(value as bigint, type, form)
    default:
      return floatValue(value as number, form)
  }
}
