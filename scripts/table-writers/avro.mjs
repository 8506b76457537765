// Writes Avro container files for tests and benchmarks. It shares no code with the reader.
import { deflateRawSync } from 'node:zlib'

const MARKER = Buffer.from('0123456789abcdef')

function long(value) {
  const bytes = []
  let rest = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n))
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128)
  return Buffer.from([...bytes, Number(rest)])
}

const sized = bytes => [long(bytes.length), bytes]

/** The parts of one value. A union is `['null', type]`, and takes its first branch for null and undefined. */
function encode(type, value) {
  if (Array.isArray(type)) return value == null ? [long(0)] : [long(1), ...encode(type[1], value)]
  switch (type.type ?? type) {
    case 'record':
      return type.fields.flatMap(field => encode(field.type, value[field.name]))
    case 'array':
      return [
        ...(value.length > 0 ? [long(value.length)] : []),
        ...value.flatMap(item => encode(type.items, item)),
        long(0),
      ]
    case 'null':
      return []
    case 'boolean':
      return [Buffer.of(Number(value))]
    case 'float':
      return [Buffer.from(Float32Array.of(value).buffer)]
    case 'double':
      return [Buffer.from(Float64Array.of(value).buffer)]
    case 'fixed':
      return [Buffer.from(value)]
    case 'string':
    case 'bytes':
      return sized(Buffer.from(value))
    default:
      return [long(value)]
  }
}

/** `codec` is `{ name, compress(bytes) }`. */
export function writeAvro(schema, records, { metadata, codec = DEFLATE, blockRecords = 1000 } = {}) {
  const header = Object.entries({ ...metadata, 'avro.schema': JSON.stringify(schema), 'avro.codec': codec.name })
  const parts = [Buffer.from('Obj\x01'), long(header.length)]
  parts.push(...header.flat().flatMap(text => sized(Buffer.from(text))), long(0), MARKER)
  for (let at = 0; at < records.length; at += blockRecords) {
    const block = records.slice(at, at + blockRecords)
    const bytes = Buffer.concat(block.flatMap(record => encode(schema, record)))
    parts.push(long(block.length), ...sized(codec.compress(bytes)), MARKER)
  }
  return Buffer.concat(parts)
}

export const DEFLATE = { name: 'deflate', compress: bytes => deflateRawSync(bytes) }
