import { DataType, makeVector, TimeUnit } from 'apache-arrow'
import { bytesOf, Digest } from '../harness/digest.mjs'

const UNITS = { [TimeUnit.MILLISECOND]: 'ms', [TimeUnit.MICROSECOND]: 'us', [TimeUnit.NANOSECOND]: 'ns' }

export function digestArrowTables(tables) {
  const digest = new Digest()
  for (const batch of tables.flatMap(table => table.batches)) digest.addColumns(fieldsOf(batch.data), batch.numRows)
  return digest
}

export const digestArrowTable = table => digestArrowTables([table])

const fieldsOf = data => data.type.children.map((field, index) => [field.name, columnOf(data.children[index])])

function offsetsOf({ type, valueOffsets, length }) {
  if (DataType.isFixedSizeList(type)) return Int32Array.from({ length: length + 1 }, (_, at) => at * type.listSize)
  if (!(valueOffsets instanceof BigInt64Array)) return valueOffsets
  const halves = new Int32Array(valueOffsets.buffer, valueOffsets.byteOffset, 2 * valueOffsets.length)
  return new Int32Array(valueOffsets.length).map((_, at) => halves[2 * at])
}

function columnOf(data) {
  const { type, values } = data
  const validity = data.nullCount > 0 ? data.nullBitmap : undefined
  const offsets = offsetsOf(data)
  if (DataType.isStruct(type)) return { kind: 'struct', validity, fields: fieldsOf(data) }
  if (offsets && data.children.length === 1)
    return { kind: 'list', validity, offsets, child: columnOf(data.children[0]) }
  if (offsets) return { kind: 'bytes', validity, offsets, data: values }
  if (DataType.isBool(type)) return { kind: 'boolean', validity, values }
  if (DataType.isTimestamp(type)) return { kind: 'timestamp', validity, values, unit: UNITS[type.unit] }
  if (DataType.isTime(type)) return { kind: 'time', validity, values, unit: UNITS[type.unit] }
  if (DataType.isDecimal(type)) return { kind: 'decimal', validity, data: bytesOf(values), width: type.bitWidth / 8 }
  if (DataType.isDate(type)) return { kind: 'date', validity, values }
  if (DataType.isInt(type) || DataType.isFloat(type)) return { kind: 'number', validity, values }
  const vector = makeVector(data)
  return { kind: 'boxed', get: index => vector.get(index) }
}
